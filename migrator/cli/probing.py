"""`probe`: ask a host whether it serves Responses."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated

import typer

from migrator import config
from migrator.api.hosts import name_at
from migrator.cli import output
from migrator.model import UsageError

if TYPE_CHECKING:
    from migrator.probe.trials import Result
    from migrator.report.screen import Screen

_LONGEST_TIMEOUT = 3600
_MARKS = {"served": ("✓", "green"), "failed": ("✗", "red"), "not tried": ("○", "dim")}


def probe(
    url: Annotated[str, typer.Argument(metavar="URL", help="The client's base_url.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="A model that your code uses there.")],
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long to wait for each answer.")
    ] = 30,
    key_env: Annotated[
        str, typer.Option(metavar="VARIABLE", help="The variable that holds this host's key.")
    ] = "",
) -> None:
    """Ask a host whether it serves Responses.

    Sends five tiny requests to URL alone, which may bill them. OPENAI_API_KEY goes only to
    OpenAI, to the host in OPENAI_BASE_URL and to this machine; for another, give --key-env.
    The key is never printed, and no redirect is followed.

    Exits 0 if all are served, and 1 if not.
    """
    from migrator.probe import trials
    from migrator.probe.endpoint import Endpoint

    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise UsageError(f"--timeout must be above 0 and at most {_LONGEST_TIMEOUT} seconds")
    Endpoint.at(url, "", timeout)  # so that a wrong URL gets its own message
    host = config.host_name(url)
    endpoint = Endpoint.at(url, _key_for(url, host, key_env), timeout)
    with output.screen() as screen:
        screen.text("Probing ", (endpoint.address, "bold"), f" with {endpoint.quote(model)}.")
        if not endpoint.key:
            screen.text(("No key is sent; --key-env names the variable that holds one.", "yellow"))
        screen.blank()
    results: list[Result] = []
    for result in trials.run(endpoint, model):
        with output.screen() as screen:
            _draw_row(screen, result, is_new=all(result.cause != r.cause for r in results))
        results.append(result)
    output.emit("\n")
    is_served = all(result.verdict == "served" for result in results)
    with output.screen() as screen:
        if is_served:
            _draw_served(screen, host)
        else:
            _draw_unserved(screen, host, results)
    raise typer.Exit(0 if is_served else 1)


def _key_for(url: str, host: str, variable: str) -> str:
    is_local = host in ("localhost", "127.0.0.1", "::1")
    is_its_own = is_local or host in ("api.openai.com", name_at(os.getenv("OPENAI_BASE_URL", "")))
    key = os.getenv(variable or "OPENAI_API_KEY" * is_its_own, "").strip()
    if variable and not key:
        raise UsageError("the variable that --key-env names is not set")
    return key if variable or is_local or url.startswith("https:") else ""


def _draw_row(screen: Screen, result: Result, is_new: bool) -> None:
    from migrator.report.screen import prose

    mark, colour = _MARKS[result.verdict]
    name = (f"{result.name:<20}", "bold")
    screen.text((f"{mark} ", colour), name, (result.verdict, colour), indent=2)
    if result.cause:
        screen.text(*prose(result.cause if is_new else "For the same cause."), indent=4)


def _draw_served(screen: Screen, host: str) -> None:
    screen.text(
        (f"{host} serves Responses for this model.", "bold green"),
        " Add it under [tool.migrator] in pyproject.toml, or to migrator.toml:",
    )
    screen.blank()
    screen.verbatim((f'host = ["{host}"]', "bold cyan"), indent=2)


def _draw_unserved(screen: Screen, host: str, results: list[Result]) -> None:
    statuses = {result.status for result in results}
    if statuses & {None, 402, 408, 429, 500, 502, 503, 504}:
        verdict, step = f"{host} did not answer every request.", "Check the URL, or try again."
    elif statuses & {401, 403}:
        verdict, step = f"{host} refused the key.", "Give --key-env the variable with its key."
    elif any(result.verdict == "served" for result in results):
        verdict, step = f"{host} serves only a part of Responses.", "Leave its calls on Chat."
    else:
        verdict = f"{host} did not serve Responses."
        step = "If the URL and the model are those that your client uses, leave its calls on Chat."
    screen.text((verdict, "bold red"), f" {step}")
