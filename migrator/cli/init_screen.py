"""The screens of `init`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from migrator.interview import saving
from migrator.interview.questions import Interview, Question
from migrator.interview.reach import Reach
from migrator.model import Plan
from migrator.report.screen import Piece, Screen, prose
from migrator.report.view import View
from migrator.report.words import counted

# By key: a title, what a yes means, and the question. `{}` is the host or the formatter.
_WORDING = {
    "upgrade": (
        "Upgrade",
        "The pinned SDK, or Azure's `api_version`, is too old for Responses. `apply` raises it, "
        "with the pins that stand in its way. You then reinstall.",
        "Allow the upgrade?",
    ),
    "helpers": (
        "Converters",
        "Some values have a shape that is known only at run time. `apply` adds a small module, "
        "`responses_helpers.py`, that converts them, so that the call can be rewritten directly.",
        "Add the converters?",
    ),
    "bridge": (
        "The bridge",
        "A call with no direct rewrite becomes `via_responses(client).create(...)`, from a module "
        "that `apply` adds. It sends a request to Responses when that gives the same result, and "
        "otherwise to Chat. Your code gets the same Chat objects, and `USE_RESPONSES_API=0` turns "
        "it off.",
        "Use the bridge?",
    ),
    "host": (
        "Host {}",
        "Some hosts serve only Chat, or accept a field and ignore it. To find out, run "
        "`migrator probe URL --model NAME`. A no leaves this host's requests on Chat.",
        "Does {} serve Responses?",
    ),
    "accept": (
        "Hosts chosen at run time",
        "The source does not show which host these calls reach. After a yes they fail on any host "
        "that serves only Chat. To test one, run `migrator probe URL --model NAME`.",
        "Does every host that they can reach serve Responses?",
    ),
    "formatter": (
        "Formatter",
        "`diff` and `apply` pipe a changed file through {}, with the project's settings, if it is "
        "new or was formatted that way before.",
        "Format with {}?",
    ),
}


def prompt(question: Question) -> str:
    return _WORDING[question.key][2].format(question.value)


def draw_start(screen: Screen, reach: Reach) -> None:
    if not reach.calls:
        screen.text(("No Chat Completions calls found", "bold"), ", so there is nothing to set up.")
        return
    calls = counted(reach.calls, "Chat Completions call")
    screen.text((f"{calls}.", "bold"), f" As things are, apply moves {_moved(reach)}.")


def draw_question(
    screen: Screen, interview: Interview, question: Question, cwd: Path, is_first_of_its_kind: bool
) -> None:
    title, meaning, _ = _WORDING[question.key]
    screen.heading(title.format(question.value), _gain(interview, question), "cyan")
    if question.place:
        view = View(Plan(interview.root), interview.options, cwd)
        screen.source(view.place(question.place), question.place.text, indent=2)
    if is_first_of_its_kind:
        screen.text(*prose(meaning.format(question.value)), indent=2)


def draw_end(screen: Screen, interview: Interview, cwd: Path) -> None:
    name = os.path.relpath(interview.file.path, cwd)
    if interview.answers:
        screen.heading("Saved", f"to {name}; no code was changed", "green")
        for key, value in interview.answers.items():
            screen.verbatim(saving.line(key, value), indent=2)
        screen.blank()
        screen.text((f"Now apply moves {_moved(interview.reach)}.", "bold"), _left(interview.reach))
    else:
        where = f" The earlier answers are in {name}." if interview.file.settings else ""
        title = ("Nothing to save", "bold")
        screen.text(
            title, ": no open question would move another call.", _left(interview.reach), where
        )
    for note in _notes(interview):
        screen.blank()
        screen.text(*prose(note))
    screen.heading("Next")
    screen.pairs(_next(interview, cwd))


def _gain(interview: Interview, question: Question) -> str:
    if question.key == "formatter" and (habit := interview.habit):
        return f"{habit.name} passes {habit.formatted} of {counted(habit.files, 'file')} to change"
    gains = []
    if question.calls > 0:
        gains.append(f"moves {counted(question.calls, 'call')}")
    if (unbridged := question.direct - max(question.calls, 0)) > 0:
        gains.append(f"moves {counted(unbridged, 'call')} directly, not by the bridge")
    if not gains:
        return f"lets {counted(question.routed, 'bridged call')} use Responses there"
    return "; ".join(gains)


def _moved(reach: Reach) -> str:
    if not reach.moved:
        return "none"
    calls = counted(reach.moved, "call")
    if reach.direct and reach.bridged:
        return f"{calls}: {reach.direct:,} directly and {reach.bridged:,} by the bridge"
    return f"{calls} {'directly' if reach.direct else 'by the bridge'}"


def _left(reach: Reach) -> str:
    counts = {"bridged already": reach.done, "held": reach.held, "kept on Chat": reach.kept}
    parts = [f"{counted(count, 'call')} {state}" for state, count in counts.items() if count]
    return f" Left: {', '.join(parts)}." if parts else ""


def _notes(interview: Interview) -> list[str]:
    notes = []
    if named := sorted({finding.subject for finding in interview.reach.unknown_hosts} - {""}):
        notes.append(
            f"Requests to {', '.join(named)} stay on Chat. Once you know that a host serves "
            "Responses, list it under `host`, or run `migrator init` again."
        )
    at_run_time = any(not finding.subject for finding in interview.reach.unknown_hosts)
    if at_run_time and interview.options.bridge and interview.reach.bridged:
        notes.append(
            "Some calls get their host at run time. The bridge uses Responses only if that is "
            "OpenAI, xAI, Azure, or a host that you list under `host`."
        )
    if "formatter" not in interview.file.settings and (habit := interview.habit) and habit.trouble:
        notes.append(
            f"The project names {habit.name}, but {habit.trouble}. If you format with it, "
            "mend that and run `migrator init` again."
        )
    return notes


def _next(interview: Interview, cwd: Path) -> list[tuple[Piece, str]]:
    folder = os.path.relpath(interview.file.path.parent, cwd)
    paths = "" if folder == "." else f" {shlex.quote(folder)}"
    rows = []
    if interview.reach.moved:
        rows.append((f"diff{paths}", "shows the patch"))
        rows.append((f"apply{paths} --summary pr.md", "writes it, and the pull request's text"))
    if interview.reach.held or not rows:
        rows.append((f"audit{paths}", "shows what is left, and why"))
    if (
        any(finding.subject for finding in interview.reach.unknown_hosts)
        or interview.reach.bridged_to
    ):
        rows.append(("probe URL --model NAME", "asks a host whether it serves Responses"))
    return [((f"migrator {command}", "bold cyan"), effect) for command, effect in rows]
