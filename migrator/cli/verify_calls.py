"""The part of `verify`'s screen that is about single calls: their routes, and those it missed."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Sequence

from migrator.model import Call
from migrator.report.screen import Screen, prose
from migrator.report.view import View
from migrator.report.words import counted, listed
from migrator.verify.outcome import Route, Sighting, Verification

_NUMBERS_LISTED = 8
_PRINT_NOTEBOOK = "jupyter nbconvert --execute --to markdown --no-input --stdout"


def draw(screen: Screen, view: View, outcome: Verification, with_every_route: bool) -> None:
    routed = [s for s in outcome.sightings if s.routes and (with_every_route or s.call.causes)]
    if routed:
        _routes(screen, view, routed, outcome.chat_reasons)
    missed = [seen for seen in outcome.sightings if not seen.is_answered]
    if missed:
        _missed(screen, view, missed)


def _routes(screen: Screen, view: View, routed: Sequence[Sighting], reasons: Sequence[str]) -> None:
    screen.heading("Routes", counted(len(routed), "call"))
    for seen in routed:
        screen.call(view, seen.call, ("●", "cyan"))
        requests: defaultdict[str, list[int]] = defaultdict(list)
        for route in seen.routes:
            requests[_way(route)].append(route.request)
        for way, numbers in requests.items():
            screen.text(f"{_numbered(numbers)} to {way}", indent=4, hang=2)
    if reasons:
        screen.blank()
        screen.text("The bridge logged:", indent=2)
        for reason in reasons:
            screen.text(*prose(reason, "dim"), indent=4, hang=2)


def _way(route: Route) -> str:
    if route.refused_first:
        return f"Chat, after Responses refused: {route.refused_first}"
    return "Chat" if route.endpoint == "chat" else "Responses"


def _numbered(numbers: Sequence[int]) -> str:
    return f"request{'s' * (len(numbers) > 1)} {listed(map(str, numbers), _NUMBERS_LISTED)}"


def _missed(screen: Screen, view: View, missed: Sequence[Sighting]) -> None:
    screen.heading("Never reached", counted(len(missed), "call"), "yellow")
    for seen in missed:
        screen.call(view, seen.call, ("○", "yellow"))
        if seen.rejection:
            why = f"The stand-in rejected the old code's request: {seen.rejection}"
            screen.text((why, "dim"), indent=4, hang=2)
        elif seen.is_mocked:
            why = f"Ran in {counted(seen.passing_tests, 'passing test')}, and sent no request."
            screen.text((why, "dim"), indent=4, hang=2)
    screen.blank()
    silent = [seen for seen in missed if not seen.rejection]
    if len(silent) < len(missed):
        screen.text("Give the command the settings that a rejected request lacks.", indent=2)
    if silent:
        screen.text(
            "To reach a call, give a command that makes it with a real client and no mock."
            " The stand-in answers, so it needs no key. For example:",
            indent=2,
        )
        screen.verbatim((_command_for(view, silent[0].call), "bold cyan"), indent=4)


def _command_for(view: View, call: Call) -> str:
    verify = f"{view.command('verify')} --"
    path = view.path(call.place.path)
    if call.place.cell:
        return f"{verify} {_PRINT_NOTEBOOK} {shlex.quote(path)}"
    folder, source_root, inner = path.rpartition("src/")
    if not source_root or not f"/{folder}".endswith("/"):
        folder, source_root, inner = "", "", path
    module = [part for part in inner.removesuffix(".py").split("/") if part != "__init__"]
    names = call.function.split(".")
    if not module or not all(part.isidentifier() for part in (*module, *names)):
        return f"{verify} python {shlex.quote(path)}"
    is_method = len(names) > 1 and names[0].lstrip("_")[:1].isupper()
    use = f"{names[0]}(...).{names[1]}(...)" if is_method else f"{names[0]}(...)"
    command = f'{verify} python -c "from {".".join(module)} import {names[0]}; print({use})"'
    return f"PYTHONPATH={shlex.quote(folder + 'src')} {command}" if source_root else command
