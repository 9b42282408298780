"""The questions that matter to one project, found by planning with and without each answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from migrator import config
from migrator.interview.formatters import Habit, find_habit
from migrator.interview.reach import Reach
from migrator.model import Place, Plan


@dataclass(frozen=True)
class Question:
    key: str  # of the configuration
    value: str | bool  # what yes sets it to, or adds to its list
    calls: int = 0  # that move only on a yes
    direct: int = 0  # that get a direct rewrite only on a yes
    routed: int = 0  # that are bridged either way, and use Responses on this host only on a yes
    place: Place | None = None  # where an unknown host is set

    @property
    def is_assumption(self) -> bool:
        return config.KEYS[self.key] is list


class Interview:
    def __init__(
        self, root: Path, file: config.ConfigFile, plan: Callable[[config.Options], Plan]
    ) -> None:
        self.root, self.file = root, file
        self.answers: dict[str, Any] = {}  # by key; a list has only its new items
        self._configured = config.load(root, file.path.parent, {})
        self._asked: set[tuple[str, str | bool]] = set()
        self._reach = cache(lambda options: Reach.of(plan(options)))

    def questions(self, with_assumptions: bool) -> Iterator[Question]:
        """Answer each before taking the next: a yes can make an earlier question matter."""
        while question := next(filter(self._matters, self._open_questions(with_assumptions)), None):
            self._asked.add((question.key, question.value))
            yield question
        if self._is_open("formatter") and self.habit and self.habit.formatted:
            yield Question("formatter", self.habit.name)

    def answer(self, question: Question, is_yes: bool) -> None:
        """A no is saved too, so that it is not asked again. A host can be vouched for later."""
        if not question.is_assumption:
            no = "none" if question.key == "formatter" else False
            self.answers[question.key] = question.value if is_yes else no
        elif is_yes:
            self.answers.setdefault(question.key, []).append(question.value)

    @property
    def reach(self) -> Reach:
        """With the answers so far."""
        return self._reach(self.options)

    @property
    def options(self) -> config.Options:
        options = self._configured
        switches: dict[str, Any] = {k: v for k, v in self.answers.items() if k in config.SWITCHES}
        return replace(
            options,
            hosts=options.hosts.union(self.answers.get("host", ())),
            accept=options.accept.union(self.answers.get("accept", ())),
            **switches,
        )

    @cached_property
    def habit(self) -> Habit | None:
        """Ask for it last, when it is known which files change."""
        return find_habit(self.root, self.reach.paths)

    def _is_open(self, key: str) -> bool:
        is_ruled_out = key == "bridge" and self._configured.coexist
        return not (is_ruled_out or key in self.answers or key in self.file.settings)

    def _matters(self, question: Question) -> bool:
        return question.calls > 0 or question.direct > 0 or question.routed > 0

    def _open_questions(self, with_assumptions: bool) -> Iterator[Question]:
        # One answer often moves nothing without another, so the open ones count as yes.
        switches: dict[str, Any] = dict.fromkeys(filter(self._is_open, config.SWITCHES), True)
        hopeful = replace(self.options, **switches)
        best = self._reach(hopeful)
        if best.moved > self.reach.moved or best.direct > self.reach.direct:
            yield from self._switch_questions(hopeful, list(switches))
        if with_assumptions:
            yield from self._host_questions(hopeful)

    def _switch_questions(self, options: config.Options, keys: list[str]) -> Iterator[Question]:
        """One that is passed over does not matter, and stays off: that saves a plan."""
        for key in keys:
            off: dict[str, Any] = {key: False}
            without = replace(options, **off)
            yield self._weighed(Question(key, True), options, without)
            options = without

    def _host_questions(self, hopeful: config.Options) -> Iterator[Question]:
        reach = self._reach(hopeful)
        places: dict[str, Place] = {}
        for finding in reach.unknown_hosts:
            places.setdefault(finding.subject, finding.place)
        for name, place in places.items():
            if not name or ("host", name) in self._asked:
                continue
            question = Question("host", name, routed=reach.bridged_to[name], place=place)
            if name in reach.decisive:
                vouched = replace(hopeful, hosts=hopeful.hosts | {name})
                question = self._weighed(question, vouched, hopeful)
            yield question
        # Accepting the code vouches for every host, a refused one too. The bridge needs no promise.
        is_needed = list(places) == [""] and not hopeful.bridge
        if is_needed and ("accept", "unknown-host") not in self._asked:
            accepted = replace(hopeful, accept=hopeful.accept | {"unknown-host"})
            question = Question("accept", "unknown-host", place=places[""])
            yield self._weighed(question, accepted, hopeful)

    def _weighed(self, question: Question, yes: config.Options, no: config.Options) -> Question:
        more, less = self._reach(yes), self._reach(no)
        return replace(question, calls=more.moved - less.moved, direct=more.direct - less.direct)
