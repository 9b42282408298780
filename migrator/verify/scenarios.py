"""The scenarios, as the stand-in's markers for each round of runs."""

from collections.abc import Callable
from typing import NamedTuple

from migrator.verify.standin import providers
from migrator.verify.standin.api import Exchange


class Round(NamedTuple):
    markers: frozenset[str]
    # The round is played only if an earlier request of the old code is one that it would affect.
    affects: Callable[[Exchange], bool] | None = None
    host: str = ""  # "responses" or "chat": each client gets a host that sends a split that way


def _has(parameter: str) -> Callable[[Exchange], bool]:
    return lambda exchange: parameter in exchange.request


def _model(is_such: Callable[[str], bool]) -> Callable[[Exchange], bool]:
    return lambda exchange: is_such(str(exchange.request.get("model")))


PLAIN = "plain"  # always run, before any that the user asks for
ROUNDS = {
    PLAIN: [Round(frozenset())],
    "tools": [
        Round(frozenset({"tools"})),
        Round(frozenset({"tools", "parallel", "preamble"}), _has("tools")),
    ],
    "truncation": [
        Round(frozenset({"cut"})),
        Round(frozenset({"exhaust"}), _model(providers.reasons)),
    ],
    "refusal": [Round(frozenset({"refuse"}))],
    "failure": [Round(frozenset({"fail"})), Round(frozenset({"error"}), _has("stream"))],
    "filter": [
        Round(frozenset({"filtered"})),
        Round(frozenset({"blocked"}), lambda exchange: exchange.is_azure),
    ],
    "rate-limit": [Round(frozenset({"busy"}))],
    "commentary": [Round(frozenset({"commentary"}), _model(providers.comments))],
}
SCENARIOS = tuple(name for name in ROUNDS if name != PLAIN)
# For each endpoint that the plain run leaves out, in a split call that it reaches.
BRANCHES = {"responses": "native branch", "chat": "Chat branch"}
ROUNDS |= {name: [Round(frozenset(), host=host)] for host, name in BRANCHES.items()}
