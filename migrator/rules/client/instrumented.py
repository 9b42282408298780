"""Tracing packages that wrap Chat's `create`, by what the project imports and declares."""

import re
from collections.abc import Iterator

from packaging.version import Version

from migrator.api.packages import INSTRUMENTORS, Instrumentor, is_harmless
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Refusal, excerpt
from migrator.syntax.literals import call_of, keyword
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import OriginKind

_IMPORT = r"\b(import|from) [\w, ]*\bWORD\b"
_SWITCH = "instrument|autolog|monitor|patch|trace|track"


def files_around(
    analysis: Analysis, user: str, word: str, pattern: str = r"\bWORD\b", also: str = ""
) -> list[Module]:
    """The files with this word, and any other, that may run in one program with `user`."""
    index = analysis.index
    paths = index.near(user, word, pattern)
    return modules_near(analysis, user, [p for p in paths if also.encode() in index.code(p)])


def modules_near(analysis: Analysis, user: str, paths: list[str]) -> list[Module]:
    return list(analysis.index.modules(p for p in paths if analysis.index.speaks_for(p, user)))


def always_runs(analysis: Analysis, node: Node, user: str) -> bool:
    """Whether each program that the file `user` is part of runs this node as it starts."""
    if node.statement.parent.kind is not Kind.MODULE:
        return False
    index, path = analysis.index, node.module.path
    programs = {each for each in index.dependents(user) if index.speaks_for(each, user)}
    starts = [each for each in programs if programs.isdisjoint(index.importers_of(each))]
    return all(path in index.dependencies(start) for start in starts or [user])


def instrumentations(analysis: Analysis, user: str, may_stream: bool) -> Iterator[Refusal]:
    """What patches the SDK itself, in a program that the file `user` is part of."""
    for row in (row for row in INSTRUMENTORS if not row.wraps_one_client):
        modules = files_around(analysis, user, row.module.partition(".")[0], _IMPORT)
        switches = [node for module in modules if (node := _switch(analysis, module, row))]
        for node in switches:
            yield from judged(analysis, row, node, may_stream, always_runs(analysis, node, user))
        if row.starts_itself and not switches:
            yield from _declared_only(analysis, row, user)
    paths = sorted(p for p in analysis.index.neighbours(user) if analysis.survey(_has_a_switch, p))
    for module in modules_near(analysis, user, paths):
        yield from _of_unlisted_packages(analysis, module)


def _has_a_switch(analysis: Analysis, path: str) -> bool:
    """Worth parsing: a line, or one name's import, has the SDK beside a word like `trace`."""
    code = analysis.index.code(path).lower()
    lines = (line for line in code.splitlines() if b"openai" in line) if b"openai" in code else ()
    parted = (line.partition(b" import ") for line in lines)
    texts = (head + name for head, _, names in parted for name in names.split(b","))
    return any(b"openai" in text and re.search(_SWITCH.encode(), text) for text in texts)


def judged(
    analysis: Analysis, row: Instrumentor, node: Node, may_stream: bool, is_always: bool
) -> Iterator[Refusal]:
    """With no pin, the newest release is taken to be installed."""
    name = row.distribution
    declared = analysis.requirements.declared(node.module.path, name)
    if not row.covering:
        message = f"{name} is not known to wrap Responses in any release."
        yield Refusal("patched-create", node, message, subject=name, is_final=is_always)
        return
    for pin in (each for each in declared if each.constraint.stops_below(Version(row.covering))):
        message = f"{name} wraps Chat's `create`, and that of Responses from {row.covering}."
        is_blind = pin.constraint.stops_below(Version(f"{row.chat_only}.post1"))
        yield Refusal("patched-create", pin.place, message, (), name, is_always and is_blind)
    if may_stream:
        message = f"{name} wraps each stream, and the new loop needs the SDK's own."
        yield Refusal("patched-create", node, message, subject=name)


def _declared_only(analysis: Analysis, row: Instrumentor, user: str) -> Iterator[Refusal]:
    name = row.distribution
    for pin in analysis.requirements.declared(user, name):
        if not row.covering or pin.constraint.stops_below(Version(row.covering)):
            message = f"A launcher may turn on {name}, which is not known to wrap Responses."
            yield Refusal("wrapped-client", pin.place, message, subject=name)


def _switch(analysis: Analysis, module: Module, row: Instrumentor) -> Node | None:
    """The place where this file turns the package on."""
    imports = (alias for alias in module.imported if _is_under(analysis, alias, row.module))
    alias = next(imports, None)
    if alias is None or not row.switch:
        return alias
    for node in module.spelled(row.switch):
        names = (origin.name for origin in analysis.tracer.origins(node))
        if node.field == "func" and any(name.startswith(row.module) for name in names):
            return node
    return None


def _is_under(analysis: Analysis, alias: Node, package: str) -> bool:
    origins = analysis.tracer.bound_value(alias)
    names = [origin.name for origin in origins if origin.kind is OriginKind.IMPORTED]
    if names and alias.parent.kind is Kind.IMPORT:
        names = [alias.imported]  # `import a.b` binds only `a`
    return any(f"{name}.".startswith(f"{package}.") for name in names)


def _of_unlisted_packages(analysis: Analysis, module: Module) -> Iterator[Refusal]:
    """Such as `mlflow.openai.autolog()`, `spans.instrument_openai()` or `patch(openai=True)`."""
    spelled = (*module.names.items(), *module.attributes.items())
    nodes = (node for name, each in spelled if re.search(_SWITCH, name) for node in each)
    for call in filter(None, map(call_of, nodes)):
        for origin in analysis.tracer.origins(call["func"]):
            package = origin.name.partition(".")[0]
            is_about_the_sdk = "openai" in origin.name.lower() or keyword(call, "openai")
            is_listed = any(origin.name.startswith(row.module) for row in INSTRUMENTORS)
            is_outside = origin.kind in (OriginKind.IMPORTED, OriginKind.RESULT)
            if is_outside and is_about_the_sdk and not is_listed and not is_harmless(package):
                message = f"{excerpt(call['func'])} may wrap Chat's `create`, and no other."
                yield Refusal("wrapped-client", call, message, subject=package)
