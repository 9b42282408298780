"""A test's patches, and what must change in that test when the calls that it fakes move."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from migrator.rewrite.edits import Edit
from migrator.rules.doubles.suite import parts_of, suite_of, unit_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Refusal, excerpt
from migrator.syntax.literals import STRINGS, argument_at, arguments, call_of, keyword, string
from migrator.syntax.scopes import is_target, sole_binding, variable, visible
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.origins import OriginKind, Origins, union
from migrator.trace.steps import Path, Step, StepKind
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind

MAGIC_MOCKS = ("MagicMock", "AsyncMock", "NonCallableMagicMock")
SDK_REPLY = "ChatCompletion"
LIMITS = ("spec", "spec_set", "wraps")  # these limit a mock's attributes, or hand its calls on
_SDK_PARTS = ("Choice", "ChatCompletionMessage", "CompletionUsage")
_MAKERS = (*MAGIC_MOCKS, "Mock", "NonCallableMock", "SimpleNamespace", SDK_REPLY, *_SDK_PARTS)
_BLIND = (
    UseKind.TESTED, UseKind.NONE_TESTED, UseKind.ANNOTATED, UseKind.UNSEEN, UseKind.RETURNED,
    UseKind.COPIED, UseKind.CALLED,
)  # fmt: skip

_JOINING = (Kind.CONCATENATED_STRING, Kind.FORMATTED_STRING, Kind.FORMATTED_STRING_EXPRESSION)


class Obstacle(StrEnum):
    """The subjects of `test-double`. Each has its own advice."""

    REPLY = "reply"
    IMPOSSIBLE = "impossible reply"
    INCOMPLETE = "incomplete reply"
    SHARED = "shared"
    OUTPUT = "output"
    INPUT = "input"
    CLIENT = "client"
    ASSERTION = "assertion"
    HTTP = "http"
    PROGRAM = "program"

    def at(self, node: Node, message: str = "") -> Refusal:
        message = message or f"The test's {excerpt(node)} cannot be rewritten."
        return Refusal("test-double", node, message, subject=self.value)


@dataclass(eq=False)
class Move:
    """It is filled by following a test's mocks, and then serves every call that they reach."""

    tracer: Tracer
    units: frozenset[Node]  # the test, and the fixtures and helpers that it runs
    adds_store: bool
    sees_requests: bool = True  # false for the mock of a function of the project
    anchors: list[Node] = field(default_factory=list)  # where the method is named or replaced
    edits: list[Edit] = field(default_factory=list)
    obstacles: list[Refusal] = field(default_factory=list)
    fields: dict[str, list[Node]] = field(default_factory=dict)  # of its fake choices, by name
    answers: set[Node] = field(default_factory=set)  # what its mocks are set to give
    other_uses: list[Use] = field(default_factory=list)  # of its fake replies
    keywords: dict[str, Node] = field(default_factory=dict)  # of the request, that it asks about
    lists_keywords: bool = False  # one more, or one less, would fail it
    seen: set[tuple[object, Node]] = field(default_factory=set)

    def follow(self, rule: Callable[[Move, Node], None], node: Node) -> None:
        """Apply a rule to a node once. Its refusal becomes an obstacle."""
        if (rule, node) not in self.seen:
            self.seen.add((rule, node))
            try:
                rule(self, node)
            except Refusal as refusal:
                self.obstacles.append(refusal)

    def uses(self, node: Node, path: Path = ()) -> list[Use]:
        """Within this test, less those that cannot tell one value from another."""
        is_unpacked = node.kind is Kind.NAME and is_target(node) and node.field == "elements"
        starts = variable(node).reads_of(node) if is_unpacked else [node]
        found = (use for each in starts for use in self.tracer.uses(each, path, copies=True))
        return [u for u in found if unit_of(u.node) in self.units and u.how not in _BLIND]

    def nodes(self, within: Callable[[Node], Iterable[Node]] = parts_of) -> Iterator[Node]:
        return chain.from_iterable(map(within, sorted(self.units, key=lambda unit: unit.order)))


def is_maker(node: Node, makers: tuple[str, ...] = _MAKERS) -> bool:
    """Whether it is a call that makes an object out of its keywords."""
    binding = sole_binding(node["func"]) if node.callee else None
    is_imported = binding is not None and binding.kind is Kind.IMPORT_ALIAS
    return (binding.imported if binding and is_imported else node.callee) in makers


class Patch(NamedTuple):
    call: Node
    target: Node  # a dotted name as a string, or the object that has the member
    member: Node | None  # the string that names it
    given: Node | None  # what is put there; else the patch makes a mock

    @property
    def literals(self) -> list[Node]:
        """The pieces of text that make up a dotted name, here or in the file's constants."""
        return [] if self.member else _literals(self.target) or []

    @property
    def dotted(self) -> str:
        """Empty if the target is an object, or is computed."""
        return "".join(string(each) or each.text for each in self.literals)

    @property
    def name(self) -> str:
        """Of what is replaced, or empty if it is computed."""
        return (string(self.member) or self.dotted).rpartition(".")[2]


def _literals(node: Node) -> list[Node] | None:
    if node.kind in (Kind.SIMPLE_STRING, Kind.FORMATTED_STRING_TEXT):
        return [node]
    if node.kind is Kind.NAME:
        binding = sole_binding(node)
        is_constant = binding and binding.is_in(Kind.ASSIGN, "targets")
        if not binding or not is_constant or binding.parent.contains(node):
            return None
        return _literals(binding.parent["value"])
    if node.kind not in _JOINING and node.operator is not Op.ADD:
        return None
    parts = [_literals(kid) for kid in node.kids]
    return None if None in parts else [each for part in parts for each in part or []]


def patch_at(call: Node) -> Patch | None:
    if call.kind is not Kind.CALL:
        return None
    function, values = call["func"], arguments(call)
    target = argument_at(call, 0) or keyword(call, "target")
    if target is None:
        return None
    is_a_url = target.kind in STRINGS and "/" in target.text  # an HTTP client has a `patch` too
    if function.name == "patch" and not is_a_url:
        return Patch(call, target, None, argument_at(call, 1) or keyword(call, "new"))
    if function.name == "object" and function.kind is Kind.ATTRIBUTE:
        member = argument_at(call, 1) or keyword(call, "attribute")
        given = argument_at(call, 2) or keyword(call, "new")
        return Patch(call, target, member, given) if member else None
    if function.name == "setattr" and len(values) in (2, 3):
        return Patch(call, target, values[1] if len(values) == 3 else None, values[-1])
    return None


def mocks_made_by(move: Move, patch: Patch) -> Iterator[Node]:
    """Where the test gets hold of what a patch puts in place."""
    call, parent = patch.call, patch.call.parent
    yield from filter(None, [patch.given])
    if parent.kind is Kind.WITH_ITEM:
        yield from parent.all("asname")
    elif parent.kind is Kind.DECORATOR:
        functions = (unit for unit in move.units if parent.parent.contains(unit))
        params = (param for function in functions for param in function.all("params"))
        yield from (param for param in params if _injecting(param) is call)
    else:
        yield call
        starts = (use.node.parent for use in move.uses(call) if use.node.parent.name == "start")
        yield from filter(None, map(call_of, starts))


def _injecting(param: Node) -> Node | None:
    """The `@patch` that fills a parameter. The lowest fills the first, and a class's come last."""
    function = param.parent
    decorators = function.all("decorators")
    if function.parent.kind is Kind.CLASS_DEF and function.name.startswith("test"):
        decorators = function.parent.all("decorators") + decorators
    calls = (each["decorator"] for each in reversed(decorators))
    making = [patch.call for patch in map(patch_at, calls) if patch and not patch.given]
    params = [each for each in function.all("params") if each.name not in ("self", "cls")]
    return dict(zip(params, making, strict=False)).get(param)


def patched_values(analysis: Analysis, patch: Patch, owner: bool = False) -> tuple[str, Origins]:
    """The project's file that a patch names, if any, and what it replaces, or the owner of that."""
    tracer = analysis.tracer
    if not patch.name:
        return "", ()
    if patch.member:
        owners = tracer.origins(patch.target)
        files = (analysis.index.file_of(o.file) for o in owners if o.kind is OriginKind.MODULE)
        file = next(filter(None, files), "")
        step = Step(StepKind.ATTRIBUTE, patch.name)
        return file, owners if owner else tracer.select(owners, step)
    file, names = suite_of(analysis).file_named(patch.call.module.path, patch.dotted)
    module = analysis.index.module(file) if names else None
    bindings = visible(module.root, names[0]).bindings if module else []
    path = (Step(StepKind.ATTRIBUTE, name) for name in names[1 : -1 if owner else None] if name)
    return file, tracer.select(union(map(tracer.bound_value, bindings)), *path)
