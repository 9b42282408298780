"""What a project's tests mean for a call that goes through the bridge.

A fake client, or a patched `create`, is handed the call as before. A double below the SDK is not.
"""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.doubles import wire
from migrator.rules.doubles.loading import loader_of
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.suite import Suite
from migrator.rules.doubles.switch import is_switched_off
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal, excerpt


def check_doubles_for_bridge(draft: Draft, doubles: Doubles) -> None:
    suite = doubles.suite
    for refusal in (*_cassettes(draft, suite), *_http_fakes(draft, suite)):
        draft.refuse(refusal)
    if loader := loader_of(suite, draft.call.node.module.path):
        message = f"{excerpt(loader)} loads this file where it could not import the bridge."
        draft.refuse(Refusal("loaded-by-path", loader, message))
    fake = draft.tracer.within_budget(lambda: doubles.client_fake(draft.call), None)
    if fake and not draft.analysis.once(wire.http_fake, fake.module.path):
        message = f"Tests that use {excerpt(fake)} take the Chat route."
        draft.note("tests-use-chat", fake, message)


def _cassettes(draft: Draft, suite: Suite) -> Iterator[Refusal]:
    cassettes = draft.analysis.once(wire.cassettes)
    if not cassettes:
        return
    # With no test that names its cassettes, a plugin may replay them for any.
    tests = draft.analysis.once(wire.replaying_tests) or suite.files
    if not tests or any(_is_exposed(draft, suite, path) for path in tests):
        yield Refusal("http-double", cassettes[0], "A cassette replays Chat requests only.")


def _http_fakes(draft: Draft, suite: Suite) -> Iterator[Refusal]:
    home = draft.call.node.module.path
    for path in draft.analysis.once(wire.may_fake_http):
        fake = draft.analysis.once(wire.http_fake, path) if home in suite.scope_of(path) else None
        if fake and _is_exposed(draft, suite, path):
            yield Refusal("http-double", fake, f"{excerpt(fake)} answers Chat requests only.")


def _is_exposed(draft: Draft, suite: Suite, path: str) -> bool:
    """Whether a test that has this file's doubles may run the call with the bridge on."""
    if not suite.may_run(path, draft.call) or is_switched_off(suite, path):
        return False
    others = suite.users(path) - {path}
    running = [user for user in others if suite.may_run(user, draft.call)]
    return not running or not all(is_switched_off(suite, user) for user in running)
