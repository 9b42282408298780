"""Chat's keywords and reads beside a Responses call: in a rewrite, or in a half-migrated program.

A rewrite is checked here without the rules that made it.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat

from migrator.api.keywords import CHAT_ONLY, CONTENT_PARTS, TOOL_TURN_KEYS
from migrator.api.results import Shape, renamed
from migrator.model import Finding
from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Gather, survives
from migrator.rules.gates import ignore_reason
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import OVER_BUDGET, Refusal, excerpt
from migrator.rules.shared.finder import ChatCall, Finder, responses_calls
from migrator.rules.shared.request import Fields, fields_of, keywords_of
from migrator.syntax.literals import call_of, is_condition, string
from migrator.syntax.scopes import is_in_target, variable
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import OriginKind, union
from migrator.trace.steps import ELEMENT, Entry, Path, Step
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

_CONVERTER = "to_responses_keywords"
_STORAGE_KEYWORDS = ("store", "previous_response_id")  # the second is what --chain asks for
_CHOICE_FIELDS = ("message", "delta", "finish_reason")
_FLAT = "Responses takes this flat, not under `{}`."
_PLAIN_URL = "Responses takes `image_url` as a string."
_HIDDEN = (OriginKind.UNKNOWN, OriginKind.UNSEEN)


def request_fault(
    analysis: Analysis, old: Module, new: Module, calls: list[ChatCall], *, may_store: bool
) -> str | None:
    """What is wrong with the Responses calls that the new text adds."""
    before, after = responses_calls(old), responses_calls(new)
    if _chat_keywords(after) > _chat_keywords(before):
        return "a call would keep one of Chat's keywords"
    own = [call for call in calls if call.args and call.args[-1].module is old]
    holders = {c.args[-1].parent for c in own if "store" not in analysis.request(c).keywords}
    is_missing = _storage_settings(new) - _storage_settings(old) < len(holders)
    if not may_store and (is_missing or _storing(after) > _storing(before)):
        return "a call would not set `store`"
    return None


def _chat_keywords(calls: list[Node]) -> int:
    return sum(argument.name in CHAT_ONLY for call in calls for argument in call.all("args"))


def _storing(calls: list[Node]) -> int:
    spelled = ({each.name or each.star for each in call.all("args")} for call in calls)
    return sum(names.isdisjoint((*_STORAGE_KEYWORDS, "**")) for names in spelled)


def _storage_settings(module: Module) -> int:
    keywords = (node for node in module.root.walk() if node.kind is Kind.ARG)
    return sum(
        each.name in _STORAGE_KEYWORDS or (each.star == "**" and _CONVERTER in each["value"].callee)
        for each in keywords
    )


def leftover_keywords(analysis: Analysis, call: ChatCall, edits: list[Edit]) -> Iterator[Refusal]:
    """Chat's keywords that are written away from the call, and would still arrive there."""
    if any(isinstance(edit, Gather) and edit.node is call.node for edit in edits):
        return
    keywords = analysis.request(call).keywords
    for key in sorted(CHAT_ONLY & keywords.entries.keys()):
        for entry in (entry for entry in keywords[key] if entry.site.parent is not call.node):
            if survives(builders.key_node(entry) or entry.site, edits):
                message = f"The rewrite is not offered: `{key}` would still be sent."
                yield Refusal("faulty-rewrite", entry.site, message, subject=key)


def leftover_reads(
    analysis: Analysis, module: Module, edits: list[Edit], calls: list[ChatCall]
) -> Iterator[tuple[ChatCall, Refusal]]:
    """Chat-shaped reads that stay, and that are not traced to something else than these calls."""
    tracer = analysis.tracer
    for read in (n for name in ("choices", *renamed(Shape.USAGE)) for n in module.dotted(name)):
        if call_of(read) or is_in_target(read) or not survives(read, edits):
            continue
        tracer.renew_budget()
        sources = tracer.within_budget(partial(_sources, analysis, read["value"]), [None])
        suspects = [call for call in calls if call in sources]
        is_indexed = read.is_in(Kind.SUBSCRIPT, "value")
        if None in sources and is_indexed and read.parent.parent.name in _CHOICE_FIELDS:
            suspects += [call for call in calls if _may_leave(call.node)]
        message = f"{excerpt(read['value'])} is read as a Chat result, and may be this one."
        for call in dict.fromkeys(suspects):
            yield call, Refusal("result-escapes", read, message)


def _sources(analysis: Analysis, value: Node) -> list[ChatCall | None]:
    """The calls that a value may come from. None stands for a source that is hidden."""
    origins = analysis.tracer.origins(value)
    parts = (analysis.finder.reply_part(origin) for origin in origins)
    found: list[ChatCall | None] = [part[0] for part in parts if part]
    if not origins or any(origin.kind in _HIDDEN for origin in origins):
        found.append(None)
    return found


def _may_leave(call: Node) -> bool:
    """False if the result is only read where it stands, or through one variable."""
    result = call.awaited
    targets = result.parent.all("targets")
    is_named = len(targets) == 1 and targets[0].kind is Kind.NAME
    reads = variable(targets[0]).reads_of(targets[0]) if is_named else [result]
    return not all(n.parent.kind in (Kind.ATTRIBUTE, Kind.EXPR) or is_condition(n) for n in reads)


def half_migrated(finder: Finder, module: Module) -> Iterator[Finding]:
    for call in responses_calls(module):
        if call.receiver.name == "responses" and ignore_reason(call) is None:
            yield from _faults(finder.tracer, call)


def _faults(tracer: Tracer, call: Node) -> Iterator[Finding]:
    """Each question has its own budget, so that one long trace hides no other fault."""
    spent = Finding(call.place, "trace-budget", OVER_BUDGET)
    tracer.renew_budget()
    keywords = tracer.within_budget(lambda: keywords_of(tracer, call.all("args")), None)
    if keywords is None:
        yield spent
        keywords = keywords_of(tracer, [given for given in call.all("args") if given.name])
    elif "model" not in keywords and "input" not in keywords:
        return  # other packages have `responses` too
    reads = (_reads(tracer, call, path) for path in ((), (ELEMENT,)))
    for question in (*(_sent(tracer, call, f(tracer, keywords)) for f in (_keys, _forms)), *reads):
        tracer.renew_budget()
        yield from tracer.within_budget(partial(list, question), [spent])


def _shared_with_chat(tracer: Tracer, entry: Entry) -> bool:
    """A key that code reads or removes may never reach the call."""
    uses = tracer.uses_until(entry.value, lambda node: node is not entry.value)
    keyed = (use.node.statement.kind for use in uses if use.how is UseKind.SUBSCRIPTED)
    return any(use.how is UseKind.STOPPED for use in uses) or Kind.DEL in keyed


def _sent(tracer: Tracer, call: Node, suspects: Iterable[tuple[Entry, str]]) -> Iterator[Finding]:
    for entry, why in suspects:
        if entry.site.parent is call or not _shared_with_chat(tracer, entry):
            yield Finding(entry.site.place, "half-migrated-request", why)


def _keys(tracer: Tracer, keywords: Fields) -> Iterator[tuple[Entry, str]]:
    for key in sorted(CHAT_ONLY):
        yield from zip(keywords[key], repeat(f"Responses has no keyword `{key}`."))


def _forms(tracer: Tracer, keywords: Fields) -> Iterator[tuple[Entry, str]]:
    def dicts(entries: list[Entry], *path: Step) -> list[Fields]:
        origins = tracer.select(union(tracer.origins(entry.value) for entry in entries), *path)
        return [fields_of(tracer, origin) for origin in origins if origin.is_built]

    def under(holders: list[Fields], key: str, why: str) -> list[tuple[Entry, str]]:
        return [(entry, why.format(key)) for fields in holders for entry in fields[key]]

    tools = dicts(keywords["tools"], ELEMENT) + dicts(keywords["tool_choice"])
    yield from under(tools, "function", _FLAT)
    for message in dicts(keywords["input"], ELEMENT):
        for key in TOOL_TURN_KEYS:
            yield from under([message], key, "Responses has no `{}` on an input item.")
        # Content that cannot be traced is taken for text, as it is in a rewrite.
        for part in tracer.within_budget(partial(dicts, message["content"], ELEMENT), ()):
            for entry in part["type"]:
                if (kind := string(entry.value)) in CONTENT_PARTS:
                    yield entry, f"`{kind}` is a Chat content part."
                elif kind == CONTENT_PARTS["image_url"]:
                    yield from under(dicts(part["image_url"]), "url", _PLAIN_URL)
    for text in dicts(keywords["text"]):
        yield from under(dicts(text["format"]), "json_schema", _FLAT)
    yield from under(dicts(keywords["stream_options"]), "include_usage", "Responses rejects `{}`.")


def _reads(tracer: Tracer, call: Node, path: Path) -> Iterator[Finding]:
    for read in _attributes(tracer, call, path):
        wrong = [read] if read.name == "choices" else []
        if read.name == "usage":
            wrong += [n for n in _attributes(tracer, read, ()) if n.name in renamed(Shape.USAGE)]
        for node in wrong:
            origins = tracer.origins(node["value"])
            sources = [origin.node for origin in origins if not origin.is_built]
            if sources and all(each in responses_calls(each.module) for each in sources):
                message = f"A Responses result has no `{node.name}`."
                yield Finding(node.place, "half-migrated-read", message, subject=node.name)


def _attributes(tracer: Tracer, node: Node, path: Path) -> list[Node]:
    uses = (use for use in tracer.uses(node, path) if use.how is UseKind.ATTRIBUTE and not use.path)
    return [use.node.parent for use in uses if use.node.parent.kind is Kind.ATTRIBUTE]
