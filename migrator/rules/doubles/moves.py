"""What must change in one test when the calls that it fakes are rewritten."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from migrator.rewrite.edits import Edit
from migrator.rules.doubles.units import parts_of, unit_of
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import is_target, sole_binding, variable
from migrator.syntax.tree import Node
from migrator.trace.tracer import Tracer
from migrator.trace.values import Path, Use, UseKind

MAGIC_MOCKS = ("MagicMock", "AsyncMock", "NonCallableMagicMock")
SDK_REPLY = "ChatCompletion"
LIMITS = ("spec", "spec_set", "wraps")  # these limit a mock's attributes, or hand its calls on
_SDK_PARTS = ("Choice", "ChatCompletionMessage", "CompletionUsage")
_MAKERS = (*MAGIC_MOCKS, "Mock", "NonCallableMock", "SimpleNamespace", SDK_REPLY, *_SDK_PARTS)
_BLIND = (
    UseKind.TESTED, UseKind.NONE_TESTED, UseKind.ANNOTATED, UseKind.UNSEEN, UseKind.RETURNED,
    UseKind.COPIED, UseKind.CALLED,
)  # fmt: skip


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

    def nodes(self) -> Iterator[Node]:
        return (
            node for unit in sorted(self.units, key=lambda n: n.order) for node in parts_of(unit)
        )


def is_maker(node: Node, makers: tuple[str, ...] = _MAKERS) -> bool:
    """Whether it is a call that makes an object out of its keywords."""
    if node.kind is not Kind.CALL:
        return False
    function = node["func"]
    binding = sole_binding(function) if function.kind is Kind.NAME else None
    is_imported = binding is not None and binding.kind is Kind.IMPORT_ALIAS
    return (binding.imported if binding and is_imported else function.name) in makers
