"""The questions that matter to one project, found by forecasts with and without each answer."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from migrator import config
from migrator.model import Call, ClientSite, Finding, Outcome, Plan, UsageError
from migrator.source.formatting import Formatter
from migrator.source.project import Project

_ABOUT_THE_CLIENT = ("unknown-host", "unknown-client", "unknown-api-version", "other-vendor")
_DOUBTS = (*_ABOUT_THE_CLIENT, "sometimes-needs-chat", "unknown-sdk")
_PROGRAMS = (".py", ".ipynb")

_TOOL_LISTS = (
    *("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", "Pipfile"),
    *(".pre-commit-config.yaml", "Makefile", "*requirements*.txt", ".github/workflows/*.y*ml"),
)


class Question(NamedTuple):
    key: str  # of the configuration, or "client"
    value: str | bool = True  # what yes sets it to, or adds to its list
    calls: tuple[Call, ...] = ()  # that the answer moves
    choices: tuple[str, ...] = ("yes", "no")  # the default is first
    client: ClientSite | None = None


class Habit(NamedTuple):
    name: str
    formatted: int = 0  # of the files that will change
    trouble: str = ""  # why the formatter could not be asked


class Interview:
    def __init__(self, plan: Plan, file: config.ConfigFile, options: config.Options) -> None:
        self.plan, self.file, self.options = plan, file, options
        self.answers: dict[str, Any] = {}  # by key; a list has only its new items
        self._asked: set[tuple[str, str | bool]] = set()
        self._forecasts = {options: plan.calls}

    def calls(self, options: config.Options) -> list[Call]:
        if options not in self._forecasts:
            places = [c.place for c in self.plan.calls if c.outcome is not Outcome.REWRITTEN]
            found = self.plan.forecast(options, places)
            self._forecasts[options] = [found.get(call.place, call) for call in self.plan.calls]
        return self._forecasts[options]

    @property
    def prospects(self) -> list[Call]:
        """One answer often moves nothing without another, so the open switches count as yes."""
        return self.calls(self.options.hopeful())

    @cached_property
    def clients(self) -> dict[ClientSite, list[Call]]:
        found = defaultdict(list)
        for call in self.plan.calls:
            for client in call.clients:
                found[client].append(call)
        return dict(sorted(found.items()))

    def questions(self, with_assumptions: bool) -> Iterator[Question]:
        """Answer each before taking the next: one answer can make another question matter."""
        if with_assumptions:
            yield from filter(None, map(self._about, self.clients))
        while question := next(self._open(with_assumptions), None):
            self._asked.add((question.key, question.value))
            yield question
        if "formatter" not in self.file.settings and self.habit and self.habit.formatted:
            yield Question("formatter", self.habit.name)
        offered = self.options.hopeful("bridge")
        if with_assumptions and offered.bridge and not self.options.bridge:
            calls = tuple(call for call in self.calls(offered) if "bridge" in call.needs)
            if calls:
                yield Question("bridge", True, calls, ("no", "yes"))

    def answer(self, question: Question, choice: str) -> None:
        """A no to a switch is saved too, so that it is not asked again."""
        if question.client and choice == "always":
            for call in question.calls:
                for finding in call.causes:
                    self._vouch(finding, call)
        elif question.client and choice == "both":
            self._set("split", True)
        elif question.client:
            if any(call.outcome is not Outcome.STAYS for call in question.calls):
                self._set("leave", question.client.place.path)
        elif choice == "yes":
            self._set(question.key, question.value)
        elif question.key == "formatter":
            self.answers["formatter"] = "none"
        elif question.key in config.SWITCHES:
            self.answers[question.key] = False
            self.options = replace(self.options, declined=self.options.declined | {question.key})
        if question.key == "bridge" and choice == "yes":
            for key in {key for call in question.calls for key in call.needs}:
                self._set(key, True)

    @cached_property
    def habit(self) -> Habit | None:
        """Ask for it last, when it is known which files change."""
        return find_habit(self.plan.root, {c.place.path for c in self.prospects if c.is_edited})

    def _about(self, client: ClientSite) -> Question | None:
        calls = [c for c in self.clients[client] if any(f.code in _DOUBTS for f in c.causes)]
        codes = {finding.code for call in calls for finding in call.causes}
        if not calls:
            return None
        if "other-vendor" in codes:
            return Question("client", True, tuple(calls), ("leave", "always"), client)
        choices = {
            "both": self.options.hopeful().split,
            "leave": True,
            "always": codes.isdisjoint(_DOUBTS[len(_ABOUT_THE_CLIENT) :]),
        }
        return Question("client", True, tuple(calls), tuple(filter(choices.get, choices)), client)

    def _open(self, with_assumptions: bool) -> Iterator[Question]:
        for key in config.NATIVE_SWITCHES:
            calls = tuple(call for call in self.prospects if key in call.needs)
            if calls and not getattr(self.options, key):
                yield Question(key, True, calls)
        movable = defaultdict(list)
        for call in self.prospects if with_assumptions else ():
            answers = {self.options.answer_to(finding) for finding in call.causes}
            is_asked = answers & {None, *self._asked} or any(f.code in _DOUBTS for f in call.causes)
            for answer in answers if call.outcome is Outcome.NEEDS_YOU and not is_asked else ():
                movable[answer].append(call)
        for key, value in sorted(filter(None, movable)):
            yield Question(key, value, tuple(movable[key, value]), ("no", "yes"))

    def _vouch(self, finding: Finding, call: Call) -> None:
        answer = self.options.answer_to(finding) if finding.code in _ABOUT_THE_CLIENT else None
        if answer and answer[0] == "accept":
            # A settings file may be missing from another checkout.
            place = finding.place if finding.place.path.endswith(_PROGRAMS) else call.place
            answer = "accept", f"{finding.code}:{place.path}"
        if answer:
            self._set(*answer)

    def _set(self, key: str, value: str | bool) -> None:
        options, self.options = self.options, self.options.adding([(key, value)])
        if key == "formatter":
            self.options = options  # it changes no plan
        if not isinstance(value, str) or config.KEYS[key] is not list:
            self.answers[key] = value
        elif options != self.options:
            code, colon, path = ("", "", value) if key == "leave" else value.partition(":")
            path = path and os.path.relpath(self.plan.root / path, self.file.path.parent)
            self.answers.setdefault(key, []).append(code + colon + path.replace(os.sep, "/"))


def find_habit(root: Path, paths: Iterable[str]) -> Habit | None:
    project = Project(root)
    files = [path for path in paths if project.is_code(path) and (root / path).is_file()]
    habits = [_habit(name, project, files) for name in _named_formatters(root, files)]
    return max(habits, key=lambda habit: habit.formatted, default=None)


def _named_formatters(root: Path, paths: list[str]) -> list[str]:
    """The likelier comes first. Many projects lint with ruff and format with black."""
    folders = {folder for path in paths for folder in config.folders(root, (root / path).parent)}
    lists = [file for folder in folders for name in _TOOL_LISTS for file in folder.glob(name)]
    text = "\n".join(
        f"{file.name}\n{file.read_text('utf-8', 'replace')}" for file in lists if file.is_file()
    )
    order = ("ruff", "black") if re.search(r"ruff[ .-]format", text) else ("black", "ruff")
    return [name for name in order if re.search(rf"\b{name}\b", text)]


def _habit(name: str, project: Project, paths: list[str]) -> Habit:
    if not shutil.which(name):
        return Habit(name, trouble="it is not on PATH")
    formatter = Formatter.find(name, project.root)
    try:
        return Habit(name, sum(formatter.is_formatted(path, project.read(path)) for path in paths))
    except UsageError:
        return Habit(name, trouble="it fails with the project's settings")
