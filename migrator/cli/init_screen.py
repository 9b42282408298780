"""The screens of `init`."""

import os
from collections.abc import Sequence

from migrator.findings import CODES
from migrator.interview import saving
from migrator.interview.questions import Interview, Question
from migrator.model import Call, ClientSite
from migrator.report.screen import Screen, prose
from migrator.report.sections import Section, item_of, routing_remark
from migrator.report.view import View, counted, listed, shares
from migrator.rewrite.bridge_module import bridge_text

# By key: a title, what a yes means, and the question. `{}` is the question's value.
_WORDING = {
    "client": (
        "Client",
        "`always`: every host that it can reach serves Responses, so its calls are rewritten in "
        "place. `both`: a test at run time picks Responses or the old call. `leave`: no change.",
        "Does it use Responses always, both endpoints, or do you leave it?",
    ),
    "upgrade": (
        "Upgrade",
        "The pinned SDK, or Azure's set-up, is too old for Responses. `apply` raises it, with the "
        "pins that stand in its way. You then reinstall.",
        "Allow the upgrade?",
    ),
    "helpers": (
        "Converters",
        "Some values have a shape that is known only at run time. `apply` adds the few functions "
        "that convert them, in `responses_helpers.py`.",
        "Add the converters?",
    ),
    "split": (
        "The split",
        "Where only some requests can go to Responses, `apply` adds a native call under a plain "
        "test, and keeps the old call for the rest.",
        "Allow the split?",
    ),
    "accept": ("Assumption {}", "", "Accept it?"),
    "drop": ("Parameter {}", "Responses has no `{}`, so replies may change.", "Drop `{}`?"),
    "formatter": (
        "Formatter",
        "`apply` pipes a changed file through {}, if it is new or was formatted that way before.",
        "Format with {}?",
    ),
    "bridge": (
        "The bridge",
        "The last resort: `apply` copies in a module of {} lines, which gives Chat's objects and "
        "uses Responses where it can. The calls gain nothing that only native code has.",
        "Use the bridge?",
    ),
}
_CALLS_LISTED = 4


def prompt(question: Question) -> str:
    return _WORDING[question.key][2].format(question.value)


def draw_start(screen: Screen, view: View, interview: Interview) -> None:
    calls = view.plan.calls
    if not calls:
        screen.text(("No Chat Completions calls found", "bold"), ", so there is nothing to set up.")
        return
    screen.text((counted(len(calls), "Chat Completions call"), "bold"), f": {shares(calls)}.")
    screen.heading("Clients")
    for client, its_calls in interview.clients.items():
        _client(screen, view, client, its_calls)
    retired = {f for c in calls for f in c.causes if "is retired" in f.message}
    screen.section(view, Section("Retired hosts", [item_of([f]) for f in sorted(retired)], "red"))


def _client(screen: Screen, view: View, client: ClientSite, calls: Sequence[Call]) -> None:
    screen.source(view.place(client.place), client.place.text, indent=2)
    host = client.default or "no host that the source shows"
    if client.setting:
        host = f"`{client.setting}` names its host, by default {client.default or 'none'}"
    screen.text(*prose(f"{counted(len(calls), 'call')}; {host}", "dim"), indent=4, hang=2)


def draw_question(screen: Screen, view: View, question: Question) -> None:
    title, meaning, _ = _WORDING[question.key]
    value, calls = question.value, question.calls
    if question.key == "bridge":
        value = f"{len(bridge_text().splitlines()):,}"
    if question.key == "accept":
        meaning = "{0.why} {0.risk}".format(CODES[str(value)])
    screen.heading(title.format(value), f"for {counted(len(calls), 'call')}" * bool(calls), "cyan")
    if question.client:
        _client(screen, view, question.client, calls)
    elif calls:
        screen.text((listed((view.place(c.place) for c in calls), _CALLS_LISTED), "cyan"), indent=2)
    screen.text(*prose(meaning.replace("{}", str(value))), indent=2)


def draw_end(screen: Screen, view: View, interview: Interview) -> None:
    name = os.path.relpath(interview.file.path, view.cwd)
    if interview.answers:
        screen.heading("Saved", f"to {name}; no code was changed", "green")
    else:
        screen.text(("Nothing to save", "bold"), ": no open question would move another call.")
    for key, value in interview.answers.items():
        screen.verbatim(saving.line(key, value), indent=2)
    calls = interview.prospects
    screen.blank()
    screen.text(("After apply: ", "bold"), f"{shares(calls)}. ", *prose(routing_remark(calls)))
    if "formatter" not in interview.file.settings and (habit := interview.habit) and habit.trouble:
        screen.text(f"The project names {habit.name}, but {habit.trouble}, so it is not used.")
    if any(call.is_edited for call in calls):
        screen.next(
            (view.command("diff"), "shows the patch"),
            (view.command("apply", "--summary", "pr.md"), "writes it, and the pull request's text"),
        )
    else:
        screen.next((view.command("audit"), "shows what is left, and why"))
