"""The two queries, `origins` and `uses`. Whatever they do not understand is part of the answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from migrator.syntax.literals import arguments, string
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.index import Index
from migrator.trace.memo import Memo
from migrator.trace.origins import Origin, Origins, unknown
from migrator.trace.steps import ANY_CLASS, Classes, Path, Step
from migrator.trace.uses import Uses

T = TypeVar("T")
# A side query gets the budget divided by this, and a local one far less.
_SIDE_SHARE, _LOCAL_SHARE = 3, 20
_MORE_FILES_FOR_ALL_CALLS = 20


class Hints(NamedTuple):
    """What the tracer's user knows about the packages that a project calls."""

    is_opaque: Callable[[Node], bool]  # a call that is not to be looked into
    only_reads: Callable[[Tracer, Origin, Node], bool]  # a callee, spelled so, changes no argument
    builds_dict: Callable[[str], bool]  # the dotted name of a TypedDict
    holds_attributes: Callable[[Origin], bool]  # an object whose attributes are worth following
    is_client: Callable[[Origin], bool]  # a value that no package puts on its own objects
    is_decisive: Callable[[Origin], bool]  # a true value, after which an `or` is not followed


@dataclass(eq=False)
class Tracer(Memo, ABC):
    """Each half of the analysis asks the other through this, and `queries` joins them."""

    index: Index
    hints: Hints
    share: int = 1
    follows_callers: bool = True
    follows_changes: bool = True
    only_in: str = ""

    def __post_init__(self) -> None:
        super().__init__(self.share)
        self.is_side_query = self.share > 1  # which does not look for reflection itself
        self._sides: dict[tuple[bool, bool, str], Tracer] = {}

    @abstractmethod
    def origins(self, node: Node, classes: Classes = ANY_CLASS) -> Origins:
        """Everything that this expression may evaluate to, where `self` has one of these classes.

        For an argument of the call that made an origin, pass that origin's `classes`.
        """

    @abstractmethod
    def select(self, origins: Origins, *path: Step) -> Origins:
        """What those values hold at a path."""

    @abstractmethod
    def bound_value(self, binding: Node) -> Origins: ...

    @abstractmethod
    def uses(self, node: Node, path: Path = (), *, copies: bool = False) -> Uses:
        """Everywhere that the value of this expression or binding, or its part at `path`, goes."""

    @abstractmethod
    def uses_until(self, node: Node, stop: Callable[[Node], bool]) -> Uses: ...

    @abstractmethod
    def uses_outside_objects(self, node: Node) -> Uses:
        """Where a class goes as a value, short of a method, a constructor or an attribute."""

    def side_query(
        self,
        question: Callable[[Tracer], T],
        otherwise: T,
        *,
        follows_callers: bool = True,
        follows_changes: bool = True,
        only_in: str = "",
    ) -> T:
        """Asked with its own memory and a smaller budget, so that it cannot sink the main query.

        It may stop at parameters or at one file, or take as unknown what a container gets later.
        """
        if self.is_side_query:
            return question(self)
        key = follows_callers, follows_changes, only_in
        if key not in self._sides:
            share = _SIDE_SHARE if follows_callers else _LOCAL_SHARE
            self._sides[key] = type(self)(self.index, self.hints, share, *key)
        side = self._sides[key]
        side.renew_budget()
        return side.within_budget(lambda: question(side), otherwise)

    def local_origins(self, node: Node, path: Path = ()) -> Origins:
        """Its origins, as a side query that stops at parameters."""

        def origins(side: Tracer) -> Origins:
            return side.select(side.origins(node), *path)

        return self.side_query(origins, unknown(node), follows_callers=False)

    def near_origins(self, node: Node) -> Origins:
        """None at all, if the way is long."""
        return self.bounded(node, lambda: self.origins(node), ())

    def far_uses(self, node: Node) -> Uses | None:
        """With a larger budget, for an object that all calls share. None if that is spent too."""
        self.renew_budget(_MORE_FILES_FOR_ALL_CALLS)
        return self.within_budget(lambda: self.uses(node), None)

    def origins_in_file(self, node: Node) -> Origins:
        """Some of its origins: what other files give it is left out."""
        return self.side_query(lambda side: side.origins(node), (), only_in=node.module.path)

    def module(self, path: str) -> Module | None:
        if self.only_in not in ("", path):
            return None
        self.visit(path, len(self.index.code(path)))
        return self.index.module(path)

    def modules(self, paths: Iterable[str]) -> list[Module]:
        """All count before any is parsed, so a search that is too wide ends at no cost."""
        paths = [path for path in paths if self.only_in in ("", path)]
        for path in paths:
            self.visit(path, len(self.index.code(path)))
        return list(self.index.modules(paths))

    def attribute_sites(self, module: Module, name: str) -> Iterator[tuple[Node, Node]]:
        """Each `owner.name` and `getattr(owner, "name")`, with its owner."""
        for site in module.dotted(name):
            yield site, site["value"]
        for function in module.named("getattr"):
            values = arguments(function.parent) if function.is_in(Kind.CALL, "func") else []
            if len(values) > 1 and string(values[1]) == name:
                yield function.parent, values[0]
