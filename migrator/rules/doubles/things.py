"""An object that a test makes or names, and the steps from one object to the next."""

from __future__ import annotations

from typing import NamedTuple

from migrator.syntax.kinds import Kind
from migrator.syntax.literals import constant
from migrator.syntax.tree import Node

ELEMENT = "[*]"
RETURN, EFFECT = "return_value", "side_effect"
# Every recorded call of a mock is found under these steps, however the test gets at it.
CALL, CALLS, ARGS, KWARGS = "call_args", "call_args_list", "args", "kwargs"
ALSO = ""  # not a step: the object has been updated with the entries of another
_SYNONYMS = {"await_args": CALL, "await_args_list": CALLS}
_MAX_PATH = 16


class Thing(NamedTuple):
    """What `root` makes or imports, or what a mock or an unknown object has at a path below it."""

    root: Node | str
    path: tuple[str, ...] = ()

    @property
    def node(self) -> Node | None:
        """Where it is made, if the tests make it."""
        return self.root if isinstance(self.root, Node) and not self.path else None

    def is_a(self, *kinds: Kind) -> bool:
        return self.node is not None and self.node.kind in kinds

    def child(self, step: str) -> Thing:
        last, path = self.path[-1:], self.path
        if last == (CALLS,) and is_position(step):
            return Thing(self.root, (*path[:-1], CALL))
        if last == (CALL,) and is_position(step):
            step = {"[0]": ARGS, "[1]": KWARGS, "[-1]": KWARGS}.get(step, step)
        elif is_position(step):
            step = ELEMENT
        return Thing(self.root, (*path, _SYNONYMS.get(step, step))[:_MAX_PATH])


Things = frozenset[Thing]


class Store(NamedTuple):
    """`site` puts `value` on an object, at `step`."""

    site: Node
    step: str
    value: Node


def step_for(key: object) -> str:
    return f"[{key!r}]" if isinstance(key, str | int) else ELEMENT


def subscript_step(subscript: Node) -> str:
    return step_for(constant(subscript["slice"]))


def key_of(step: str) -> str | None:
    """The string that a step looks up, if it is one."""
    return step[2:-2] if step.startswith("['") else None


def is_position(step: str) -> bool:
    return step.startswith("[") and key_of(step) is None


def finds(taken: str, stored: str) -> bool:
    if taken.startswith("[") and stored.startswith("["):
        return taken == stored or ELEMENT in (taken, stored) or taken.startswith("[-")
    return taken == stored
