"""What a project's tests mean for a call that goes through the bridge.

A fake client, or a patched `create`, is handed the call as before. A double below the SDK is not.
"""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.doubles import wire
from migrator.rules.doubles.callers import may_run
from migrator.rules.doubles.loading import loader_of
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.suite import suite_of
from migrator.rules.doubles.switch import is_switched_off
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.refusals import Refusal, excerpt


def check_doubles_for_bridge(draft: Draft, doubles: Doubles) -> None:
    analysis, call = doubles.analysis, draft.call
    for refusal in (*_cassettes(analysis, call), *_http_fakes(analysis, call)):
        draft.refuse(refusal)
    if loader := loader_of(analysis.once(suite_of), call.node.module.path):
        message = f"{excerpt(loader)} loads this file where it could not import the bridge."
        draft.refuse(Refusal("loaded-by-path", loader, message))
    fake = draft.tracer.within_budget(lambda: doubles.client_fake(call), None)
    if fake and not analysis.once(wire.http_fake, fake.module.path):
        draft.note("tests-use-chat", fake, f"Tests that use {excerpt(fake)} take the Chat route.")


def _cassettes(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    for cassette in analysis.once(wire.cassettes)[:1]:
        # With no test that names its cassettes, a plugin may replay them for any.
        tests = analysis.once(wire.replaying_tests) or analysis.once(suite_of).files
        if not tests or any(_is_exposed(analysis, path, call) for path in tests):
            yield Refusal("http-double", cassette, "A cassette replays Chat requests only.")


def _http_fakes(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    for path in analysis.once(wire.may_fake_http):
        fake = analysis.once(wire.http_fake, path) if may_run(analysis, path, call) else None
        if fake and _is_exposed(analysis, path, call):
            yield Refusal("http-double", fake, f"{excerpt(fake)} answers Chat requests only.")


def _is_exposed(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether a test that has this file's doubles may run the call with the bridge on."""
    suite = analysis.once(suite_of)
    if not may_run(analysis, path, call) or is_switched_off(suite, path):
        return False
    running = [user for user in suite.users(path) - {path} if may_run(analysis, user, call)]
    return not running or not all(is_switched_off(suite, user) for user in running)
