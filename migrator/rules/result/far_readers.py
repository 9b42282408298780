"""Readers that no import leads to: a framework's other handlers, templates and doctests.

They are found by the name of the function that returns a result, or of the attribute that keeps
it. A match that is not traced to something else holds the flow.
"""

import re
from collections.abc import Container, Iterator
from itertools import takewhile

from migrator.api.results import Shape, renamed
from migrator.model import Place
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.syntax.literals import call_of
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node
from migrator.trace.steps import Path

_CHAT_FIELDS = ("choices", "tool_calls", *renamed(Shape.USAGE))
_READ = rf"\bWORD\b[^\n]{{0,80}}\.({'|'.join(_CHAT_FIELDS)})\b"
_TEMPLATES = (".html", ".htm", ".j2", ".jinja", ".jinja2", ".tmpl", ".mako")


def carriers_of(draft: Draft, value: Node, path: Path) -> Iterator[str]:
    for holder in () if path else draft.tracer.holders_of(value):
        if holder.parent.kind is Kind.RETURN:
            yield frame_of(holder).name
        elif holder.field == "value":
            targets = holder.parent.targets
            yield from (target.name for target in targets if target.kind is Kind.ATTRIBUTE)


def check_far_readers(draft: Draft, carriers: set[str], traced: Container[Node]) -> None:
    for name in sorted(filter(None, carriers)):
        for at in draft.analysis.once(_readers, name, draft.call.path):
            if at not in traced:
                message = f"`{name}` is read as a Chat result here, and may be this one."
                draft.refuse("result-escapes", at, message, subject="untraced")


def _readers(analysis: Analysis, name: str, user: str) -> list[Node | Place]:
    index, found = analysis.index, list[Node | Place]()
    pattern = re.compile(_READ.replace("WORD", re.escape(name)))
    paths = (path for path in index.project_around(user) if name.encode() in index.code(path))
    for module in index.modules(index.mentioning(name, paths, _READ)):
        found += (site for site in module.dotted(name) if _is_untraced_read(analysis, site))
        examples = (text for text in module.strings if ">>>" in text.text)
        found += (text for text in examples if pattern.search(text.text))
    for path in analysis.survey(_templates):
        text = index.code(path).decode(errors="replace")
        lines = (text.count("\n", 0, match.start()) + 1 for match in pattern.finditer(text))
        found += (Place(path, 0, line) for line in lines)
    return found


def _templates(analysis: Analysis) -> list[str]:
    paths = (path for path in analysis.index.project.files if path.endswith(_TEMPLATES))
    return [p for p in paths if any(f.encode() in analysis.index.code(p) for f in _CHAT_FIELDS)]


def _is_untraced_read(analysis: Analysis, site: Node) -> bool:
    above = takewhile(lambda node: node.kind is not Kind.ARG, site.ancestors())
    if analysis.index.is_test(site.module.path) or all(n.name not in _CHAT_FIELDS for n in above):
        return False
    owners = analysis.tracer.local_origins(site["value"])
    # `reply.usage` on a parameter is a reply's own field, and no attribute of the project's.
    is_field = site.name == "usage" and site["value"].kind is Kind.NAME
    hidden = (each for each in owners if each.is_opaque and not each.name)
    if is_field or all(map(analysis.finder.reply_part, hidden)):
        return False
    return not any(map(analysis.finder.reply_part, analysis.tracer.origins(call_of(site) or site)))
