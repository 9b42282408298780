"""What the decorators of a function do with its arguments and its result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.syntax.literals import arguments, call_of, string
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import Kind, Node, implicit_none
from migrator.trace.backward import changes
from migrator.trace.library.rows import BLIND_HOOKS, row_named
from migrator.trace.memo import query
from migrator.trace.origins import CODE, Origin, OriginKind, Origins, union
from migrator.trace.shared.edges import may_return_nothing, return_values, yielded
from migrator.trace.tracer import Tracer

_INSPECTORS = ("wraps", "iscoroutinefunction", "signature")
_LABELS = ("__name__", "__qualname__", "__doc__", "__module__")
# What a retry hook may read of an attempt without seeing its arguments or its result.
_PROGRESS = (
    "attempt_number", "next_action", "idle_for", "seconds_since_start", "upcoming_sleep", "fn",
    "tries", "wait", "elapsed", "exception", "target",
)  # fmt: skip


@dataclass(frozen=True)
class Wrapping:
    """An understood decorator calls the function with the arguments that it was given."""

    is_understood: bool = True
    argument_reads: tuple[Node, ...] = ()  # of a wrapper's parameters
    result_reads: tuple[Node, ...] = ()
    fallbacks: tuple[Node, ...] = ()  # expressions and bindings that may take the result's place

    def __add__(self, other: Wrapping) -> Wrapping:
        return Wrapping(
            self.is_understood and other.is_understood,
            self.argument_reads + other.argument_reads,
            self.result_reads + other.result_reads,
            self.fallbacks + other.fallbacks,
        )

    def fallback_values(self, tracer: Tracer) -> Origins:
        return union(
            tracer.bound_value(node) if is_target(node) else tracer.origins(node)
            for node in self.fallbacks
        )


_PLAIN = Wrapping()
_UNKNOWN = Wrapping(is_understood=False)


@query(empty=_PLAIN)
def wrapping(tracer: Tracer, function: Node) -> Wrapping:
    found = _PLAIN
    for decorator in function.all("decorators"):
        origins = tracer.origins(decorator["decorator"])
        effects = (_by(tracer, each, function) for each in origins)
        found = sum(effects, found if origins else _UNKNOWN)
    return found


def _by(tracer: Tracer, decorator: Origin, function: Node) -> Wrapping:
    if decorator.kind in CODE:
        return _by_project(tracer, decorator, function)
    return _PLAIN if _is_plain_library(tracer, decorator) else _UNKNOWN


def _is_plain_library(tracer: Tracer, decorator: Origin) -> bool:
    if decorator.name == "staticmethod":
        return True
    is_library = decorator.kind in (OriginKind.IMPORTED, OriginKind.RESULT) and not decorator.path
    row = row_named(decorator.name) if is_library else None
    if row is None or row.wraps is None:
        return False
    settings, hooks = row.wraps.settings.split(), row.wraps.hooks.split()
    given = [each for each in decorator.node.all("args") if each.name or each.star]
    rest = (each for each in given if each.name not in settings)
    return all(each.name in hooks and _is_blind(tracer, each["value"]) for each in rest)


def _is_blind(tracer: Tracer, hook: Node) -> bool:
    """Whether a retry hook sees neither the arguments nor the result."""
    for origin in tracer.origins(hook):
        package, _, name = origin.name.partition(".")
        if origin.is_built:
            is_blind = all(_is_blind(tracer, kid) for kid in origin.node.kids)
        elif origin.kind is OriginKind.FUNCTION:
            params = origin.node.parameters
            is_blind = all(_reads_progress(read) for p in params for read in variable(p).reads)
        else:
            is_blind = package == "tenacity" and name.rpartition(".")[2].startswith(BLIND_HOOKS)
        if not is_blind:
            return False
    return True


def _reads_progress(state: Node) -> bool:
    read = state.parent
    if read.kind is Kind.SUBSCRIPT:
        return string(read["slice"]) in _PROGRESS
    if read.kind is Kind.ATTRIBUTE and read.name == "outcome":
        return read.field == "test" or read.parent.name in ("exception", "failed")
    return read.kind is Kind.ATTRIBUTE and read.name in _PROGRESS


def _by_project(tracer: Tracer, decorator: Origin, function: Node) -> Wrapping:
    definition = decorator.node
    declared = definition.all("params")[1 if decorator.kind is OriginKind.METHOD else 0 :]
    if definition.kind is Kind.LAMBDA or not declared or len(variable(declared[0]).bindings) > 1:
        return _UNKNOWN
    given = declared[0]
    outcomes = [each for value in return_values(definition) for each in _outcomes(value)]
    wrappers = list(dict.fromkeys(each for each in outcomes if each is not given))
    if not outcomes or not all(_is_wrapper(tracer, each, definition) for each in wrappers):
        return _UNKNOWN
    runs: dict[Node, list[Node]] = {wrapper: [] for wrapper in wrappers}
    for read in variable(given).reads:
        if (call := call_of(read)) and frame_of(call) in runs:
            runs[frame_of(call)].append(call)
        elif not _is_inert(read, definition):
            return _UNKNOWN
    return sum((_by_wrapper(tracer, *each, function) for each in runs.items()), _PLAIN)


def _outcomes(value: Node) -> Iterator[Node]:
    """The bindings that a decorator's return value may mean, else the expression itself."""
    if value.kind is Kind.NAME:
        yield from variable(value).bindings or [value]
    elif value.kind is Kind.IF_EXP:
        yield from (*_outcomes(value["body"]), *_outcomes(value["orelse"]))
    elif value.kind is Kind.CALL and _keeps_its_last(value):
        yield from _outcomes(arguments(value)[-1])
    else:
        yield value


def _keeps_its_last(call: Node) -> bool:
    """`cast(Type, wrapper)` or `wraps(function)(wrapper)`."""
    callee = call["func"]
    name = callee.callee if callee.kind is Kind.CALL else callee.name
    return name in ("cast", "wraps") and bool(arguments(call))


def _is_wrapper(tracer: Tracer, node: Node, decorator: Node) -> bool:
    if node.kind is not Kind.FUNCTION_DEF or frame_of(node) is not decorator or yielded(node):
        return False
    reads = variable(node).reads
    is_private = all(_is_returned(r, decorator) or r.parent.kind is Kind.ATTRIBUTE for r in reads)
    return is_private and wrapping(tracer, node) == _PLAIN


def _is_returned(read: Node, decorator: Node) -> bool:
    return read.statement.kind is Kind.RETURN and frame_of(read) is decorator


def _is_inert(read: Node, decorator: Node) -> bool:
    """Whether this read of the decorated function neither calls it nor lets it go."""
    if read.taker:
        return read.passed_to in _INSPECTORS
    return read.parent.name in _LABELS or _is_returned(read, decorator)


def _by_wrapper(tracer: Tracer, wrapper: Node, runs: list[Node], function: Node) -> Wrapping:
    declared = wrapper.parameters
    if not _keeps_arguments(tracer, declared, runs, function):
        return _UNKNOWN
    forwarded = {argument["value"] for call in runs for argument in call.all("args")}
    reads = (read for param in declared for read in variable(param).reads)
    found = Wrapping(argument_reads=tuple(read for read in reads if read not in forwarded))
    results = [call.awaited for call in runs]
    return found + _around_result(wrapper, results)


def _keeps_arguments(tracer: Tracer, declared: list[Node], runs: list[Node], own: Node) -> bool:
    spelled = [(param.star, param.name) for param in declared]
    for call in runs:
        given = call.all("args")
        is_plain = all(not each.name and each["value"].kind is Kind.NAME for each in given)
        if not is_plain or spelled != [(each.star, each["value"].name) for each in given]:
            return False
    named = [param for param in declared if not param.star]
    leading = [param.name for param in own.all("params")[: len(named)]]
    if [param.name for param in named] != leading or any(p.get("default") for p in named):
        return False
    is_rebound = any(len(variable(param).bindings) > 1 for param in declared)
    return not is_rebound and not any(changes.changes(tracer, p) for p in declared if p.star)


def _around_result(wrapper: Node, results: list[Node]) -> Wrapping:
    """What the wrapper reads of the result, and what else it returns."""
    kept: list[Node] = []
    for result in results:
        statement = result.parent
        targets = statement.targets
        if statement.is_assignment and len(targets) == 1:
            kept += targets
        elif statement.kind not in (Kind.RETURN, Kind.EXPR):
            return _UNKNOWN
    if any(name.kind is not Kind.NAME or variable(name).scope is not wrapper for name in kept):
        return _UNKNOWN
    reads = dict.fromkeys(read for name in kept for read in variable(name).reads_of(name))
    returns = return_values(wrapper)
    fallbacks = [value for value in returns if value not in results and value not in reads]
    for read in (value for value in returns if value in reads):
        fallbacks += [other for other in variable(read).bindings_at(read) if other not in kept]
    if may_return_nothing(wrapper):
        fallbacks.append(implicit_none(wrapper))
    others = tuple(read for read in reads if read not in returns)
    return Wrapping(result_reads=others, fallbacks=tuple(fallbacks))
