"""Plans built by hand, so that a report's tests do not depend on the engine."""

import io
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from migrator.config import Options
from migrator.findings import Status
from migrator.model import Call, Finding, Flow, Mention, Outcome, Place, Plan, Skipped, Strategy
from migrator.report.screen import Screen
from migrator.report.view import View

ROOT = Path("/project")
AWKWARD_PATH = "app/[id]/a, b:c%`x`|<b>.py"
AWKWARD_TEXT = 'd[a:smile:b] = choices[i] + "[/INST] <img> \x1b[2J @team *x* [a](b)"'


def finding(
    code, path="app.py", line=1, message="Something is in the way.", text="use(reply)", subject=""
):
    return Finding(Place(path, 0, line, text), code, message, subject=subject)


def flow(path, line, *findings, function="ask", features=("basic",), cell=0, accept=()):
    options = Options(accept=frozenset(accept))
    place = Place(path, cell, line, "reply = client.chat.completions.create(")
    ordered = tuple(sorted(findings, key=lambda found: -found.status.rank))
    blockers = tuple(found for found in ordered if options.blocks(found.code))
    keeps = tuple(found for found in blockers if found.status is Status.KEEP)
    call = Call(
        place,
        line + 2,
        function,
        features,
        Outcome.STAYS if keeps else Outcome.NEEDS_YOU if blockers else Outcome.REWRITTEN,
        Strategy.NONE if blockers else Strategy.DIRECT,
        is_edited=not blockers,
        causes=keeps or blockers,
        notes=tuple(found for found in findings if found.status is Status.READY),
        assumptions=tuple(f for f in findings if f.status is Status.REVIEW and not blockers),
    )
    return Flow(0, (call,), ordered, blockers, paths=(path,))


def view(*flows, cwd=ROOT, options=None, **fields):
    numbered = tuple(replace(each, id=number) for number, each in enumerate(flows, 1))
    calls = {call.place: call for each in flows for call in each.calls}
    fields.setdefault("forecast", lambda options, places: {at: calls[at] for at in places})
    return View(Plan(ROOT, numbered, **fields), options or Options(), cwd)


def mixed(cwd=ROOT):
    """One of everything."""
    host = finding("unknown-host", "app/client.py", 3, "The host is unknown.", "OpenAI(base_url=u)")
    return view(
        flow("app/agent.py", 30, finding("result-escapes", "app/log.py", 9), features=("tools",)),
        flow("app/chat.py", 20, host, features=("streaming",)),
        flow("app/chat.py", 40, host, function="retry"),
        flow("app/groq.py", 5, finding("look-alike-sdk", "app/groq.py", 2), host),
        flow("app/print.py", 7, finding("printed-object"), accept=["all"]),
        flow("app/tools.py", 8, features=("tools",)),
        flow("lesson.ipynb", 2, finding("empty-content"), function="<module>", cell=4),
        cwd=cwd,
        half_migrated=(finding("half-migrated-read", "app/new.py", 12),),
        mentions=(Mention(Place("web/chat.ts", 0, 6, "openai.chat.completions"), "javascript"),),
        skipped=(Skipped("old.py", "line 3 is not Python 3"),),
    )


def awkward():
    """A user's text in every field that can hold some."""
    blocker = finding("result-escapes", AWKWARD_PATH, 9, AWKWARD_TEXT, AWKWARD_TEXT)
    return view(
        flow(AWKWARD_PATH, 3, blocker, function="__call__"),
        skipped=(Skipped("two\nlines.py", AWKWARD_TEXT),),
    )


def crowded():
    return view(
        *(
            flow(
                f"course/part_{n}/lab.py", 3, finding("result-escapes", f"m{n}.py", text="x" * 300)
            )
            if n % 2
            else flow(f"course/part_{n}/lab.py", 3)
            for n in range(1000)
        )
    )


def in_order(text, *parts):
    """Whether the parts follow one another, however the lines were wrapped."""
    text, position = " ".join(text.split()), 0
    for part in parts:
        position = text.find(" ".join(part.split()), position)
        if position < 0:
            return False
    return True


def drawn(draw, *arguments, width=80, **keywords):
    screen = Screen(width)
    draw(screen, *arguments, **keywords)
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(screen, crop=False)
    return console.file.getvalue()
