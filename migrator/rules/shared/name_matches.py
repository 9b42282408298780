"""Chat-shaped code at the far end of a route that no trace sees.

A result may arrive at a read through a computed `getattr`, and a message that is put in a session
may come back out of it. A match of names can block, so such code holds the flow.
"""

import re
from collections.abc import Container, Iterator
from functools import partial
from itertools import filterfalse, takewhile

from migrator.api.keywords import CONTENT_PARTS
from migrator.api.results import Shape, renamed
from migrator.model import Place
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.request import Fields, fields_of
from migrator.source.paths import is_test_file
from migrator.syntax.literals import STRINGS, call_of, string
from migrator.syntax.scopes import frame_of, is_in_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.backward.changes import leaves_unchanged
from migrator.trace.forward.search import Walk
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared.edges import edges
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

_READ = r"\.\s*WORD\s*\[\s*0\s*\]\s*\.\s*(message|delta|finish_reason)"
_PART_TYPES = (*CONTENT_PARTS, "input_audio")
_PART = r"""WORD["']?\s*[:=]\s*["'](""" + "|".join(_PART_TYPES) + ")"
_TEXT_MAKERS = {*dir(str), "str", "dumps", "dedent", "decode", "render"}
_TEXT_MAKERS |= {"input", "getenv", "read", "read_text", "chat_input", "text_input", "text_area"}
_CHAT_FIELDS = ("choices", "tool_calls", *renamed(Shape.USAGE))
_FAR_READ = rf"\bWORD\b[^\n]{{0,80}}\.({'|'.join(_CHAT_FIELDS)})\b"
_TEMPLATES = (".html", ".htm", ".j2", ".jinja", ".jinja2", ".tmpl", ".mako")
_SAVERS = ("dump", "dumps")


def stray_read(analysis: Analysis, path: str) -> Node | None:
    for module in analysis.index.modules(analysis.index.near(path, "choices", _READ)):
        for read in module.dotted("choices"):
            is_indexed = read.is_in(Kind.SUBSCRIPT, "value") and read.parent.parent.name != "text"
            if is_indexed and not is_in_target(read):
                origins = analysis.tracer.origins(read["value"])
                if not origins or any(_is_hidden(analysis, origin) for origin in origins):
                    return read
    return None


def stray_dicts(draft: Draft, hidden: Origin, key: str) -> Iterator[tuple[Node, Fields]]:
    """The dicts with this key that go out of sight near the call, or near an untraced input."""
    for module in dict.fromkeys([draft.call.node.module, hidden.node.module]):
        yield from draft.analysis.once(_escaping_dicts, module, key)


def _escaping_dicts(analysis: Analysis, module: Module, key: str) -> list[tuple[Node, Fields]]:
    tracer, found = analysis.tracer, []
    for label in module.strings:
        if label.is_in(Kind.DICT_ELEMENT, "key") and string(label) == key:
            display = label.parent.parent
            if any(use.how is UseKind.ESCAPED for use in tracer.uses(display)):
                found.append((display, fields_of(tracer, Origin(OriginKind.BUILT, display))))
    return found


def stray_part(draft: Draft, content: Node) -> Node | None:
    """A content part that goes out of sight, if it may come back as this untraced content."""
    analysis = draft.analysis
    doubts = _doubtful(analysis, content, set())
    hidden = draft.tracer.bounded((_doubtful, content), lambda: next(doubts, None), content)
    if hidden is None:
        return None
    index, home = analysis.index, draft.call.path
    near = index.dependents(home) | index.dependencies(home) | index.imports_of(hidden.module.path)
    paths = index.mentioning("type", near | {hidden.module.path}, _PART)
    modules = index.modules(filterfalse(is_test_file, paths))
    return next(filter(None, (analysis.once(_lost_part, module) for module in modules)), None)


def may_have_parts(analysis: Analysis, path: str) -> bool:
    """Whether a file near this one spells a content part's type."""
    return bool(analysis.index.near(path, "type", _PART))


def any_part(draft: Draft, content: Node) -> Node | None:
    """A content part in any file that this content may come from."""
    index = draft.index
    paths = index.near(content.module.path, "type", _PART)
    modules = index.modules(filterfalse(is_test_file, paths))
    return next((part for module in modules for part in _parts_in(module)), None)


def _doubtful(analysis: Analysis, value: Node, seen: set[Node]) -> Iterator[Node]:
    """The sources of a content that do not show whether they give text."""
    tracer = analysis.tracer
    for origin in tracer.origins(value):
        node = origin.node
        if origin.is_built and node not in seen:
            seen.add(node)
            operands = [edge.source for edge in edges(tracer, node) if edge.taken]
            if not any(operand.kind in STRINGS for operand in operands):
                yield from (each for o in operands for each in _doubtful(analysis, o, seen))
        elif not origin.is_built and not _is_text(analysis, origin):
            yield node


def _is_text(analysis: Analysis, origin: Origin) -> bool:
    if not origin.is_result:
        return origin.kind is OriginKind.UNSEEN
    is_whole = origin.node.kind is Kind.CALL and not origin.path
    is_made = is_whole and origin.node.callee in _TEXT_MAKERS
    return is_made or analysis.finder.reply_part(origin) is not None


def _parts_in(module: Module) -> Iterator[Node]:
    for kind in module.strings:
        site = kind.parent
        key = site.name if site.kind is Kind.ARG else string(site.get("key"))
        if key == "type" and string(kind) in _PART_TYPES:
            yield site.parent


def _lost_part(analysis: Analysis, module: Module) -> Node | None:
    lost = (p for p in _parts_in(module) if analysis.tracer.side_query(partial(_is_lost, p), True))
    return next(lost, None)


def _is_lost(part: Node, tracer: Tracer) -> bool:
    """Whether it goes where it cannot be followed, or into a file that may be read back."""
    for use in tracer.uses(part):
        is_saved = use.how is UseKind.PASSED and use.node.passed_to in _SAVERS
        if is_saved or not leaves_unchanged(tracer, use):
            return True
    return False


def _is_hidden(analysis: Analysis, origin: Origin) -> bool:
    """A named library's result is not the project's own, and nor is a method's of its objects."""
    if not origin.is_result:
        return origin.kind is OriginKind.UNKNOWN
    if origin.name or analysis.finder.reply_part(origin):
        return False
    function = origin.node.get("func")
    return function is not None and function.kind is not Kind.ATTRIBUTE


def carriers_of(draft: Draft, value: Node) -> Iterator[str]:
    """The names of the functions that return a result, and of the attributes that keep it."""
    walk = Walk(draft.tracer, copies=True)
    walk.run(value)
    for holder in walk.shapes:
        if holder.parent.kind is Kind.RETURN:
            yield frame_of(holder).name
        elif holder.field == "value":
            targets = holder.parent.targets
            yield from (target.name for target in targets if target.kind is Kind.ATTRIBUTE)


def check_far_readers(draft: Draft, carriers: set[str], traced: Container[Node]) -> None:
    """Those that no import leads to: a framework's other handlers, templates and doctests."""
    for name in sorted(filter(None, carriers)):
        for at in draft.analysis.once(_readers, name, draft.call.path):
            if at not in traced:
                message = f"`{name}` is read as a Chat result here, and may be this one."
                draft.refuse("result-escapes", at, message, subject="untraced")


def _readers(analysis: Analysis, name: str, user: str) -> list[Node | Place]:
    index, found = analysis.index, list[Node | Place]()
    pattern = re.compile(_FAR_READ.replace("WORD", re.escape(name)))
    paths = (path for path in index.project_around(user) if name.encode() in index.code(path))
    for module in index.modules(index.mentioning(name, paths, _FAR_READ)):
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
