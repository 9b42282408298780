"""The project as the rules see it, with answers that all of its calls share."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from migrator.rules.shared.finder import ENTRY_POINT, ChatCall, Finder
from migrator.rules.shared.request import Request
from migrator.source.requirements import Requirements
from migrator.syntax.tree import Module
from migrator.trace.origins import Origin

P = ParamSpec("P")
T = TypeVar("T")


class Doubles(Protocol):
    """What the other families ask about a project's test doubles."""

    def inspect_messages(self, call: ChatCall) -> bool: ...

    def may_fake(self, call: ChatCall) -> bool: ...

    def rewrites(self, origin: Origin) -> bool: ...


class Analysis:
    def __init__(
        self,
        finder: Finder,
        doubles: Doubles,
        requirements: Requirements,
        surveys: dict[Hashable, Any],
    ) -> None:
        self.finder, self.doubles = finder, doubles
        self.requirements, self.surveys = requirements, surveys
        self.tracer = finder.tracer
        self.index = finder.tracer.index
        self.request: Callable[[ChatCall], Request] = cache(partial(Request, self.tracer))
        self.plain_messages: dict[Origin, set[Any]] = {}  # that need no edit, with their traits
        self._answers: dict[Hashable, Any] = {}

    def once(
        self, question: Callable[Concatenate[Self, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Ask a question about the project, and remember the answer for every other call."""
        key = (question, *args)
        if key not in self._answers:
            self._answers[key] = question(self, *args, **kwargs)
        answer: T = self._answers[key]
        return answer

    def survey(
        self, question: Callable[Concatenate[Self, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The same for a search of bytes. Its answer holds no tree, so all regions share it."""
        if (key := (question, *args)) not in self.surveys:
            self.surveys[key] = question(self, *args, **kwargs)
        answer: T = self.surveys[key]
        return answer

    def files_around(self, user: str, word: str, pattern: str = r"\bWORD\b") -> list[Module]:
        """The files with this word that may run in one program with `user`."""
        return self.modules_for(user, self.index.near(user, word, pattern))

    def modules_for(self, user: str, paths: Iterable[str]) -> list[Module]:
        return list(self.index.modules(p for p in paths if self.index.speaks_for(p, user)))

    def containing(self, text: bytes) -> list[str]:
        return self.survey(_containing, text)

    def files_with_calls(self) -> list[str]:
        """Those that may have a Chat call, bridged or not."""
        return sorted({*self.containing(b"completions"), *self.containing(ENTRY_POINT.encode())})


def _containing(analysis: Analysis, text: bytes) -> list[str]:
    return [path for path in analysis.index.code_files if text in analysis.index.code(path)]
