"""Test doubles belong to the flow that they reach. They are rewritten with it, or they hold it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import filterfalse

from migrator.api.keywords import REQUESTS
from migrator.api.packages import SDK_CLASS
from migrator.findings import CODES, Status
from migrator.rules.doubles import wire
from migrator.rules.doubles.callers import is_shown_to_run, may_run
from migrator.rules.doubles.matching import Double, clients_of, doubles_in, is_the_sdks, may_fake
from migrator.rules.doubles.moves import Obstacle, is_maker, patch_at
from migrator.rules.doubles.moving import Mover, fakes_read_with
from migrator.rules.doubles.suite import suite_of
from migrator.rules.doubles.wrappers import mocked_wrappers
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared.classes import OBJECTS
from migrator.trace.values import Origin

_REPLACES = re.compile(rb"""completions(\.\w+)? *=[^=]|ompletions(\.\w+|, *)?["']""")


class Doubles:
    """What the other rules ask about a project's doubles."""

    analysis: Analysis

    def __init__(self, adds_store: bool) -> None:
        self.adds_store = adds_store

    def reaching(self, call: ChatCall) -> list[Double]:
        """The doubles of Chat's method that may get this call."""
        suite, home = self.analysis.once(suite_of), call.node.module.path
        paths = (path for path in self.analysis.once(may_fake) if home in suite.scope_of(path))
        found = (d for path in paths for d in self.analysis.once(doubles_in, path, self.adds_store))
        return [double for double in found if call in (*double.shown, *double.possible)]

    def may_fake(self, call: ChatCall) -> bool:
        return bool(self.reaching(call) or self.analysis.once(fakes_read_with, call))

    def client_fake(self, call: ChatCall) -> Node | None:
        """A test's fake of the client, or of its Chat method, that is shown to get the call."""
        return next((d.move.anchors[0] for d in self.reaching(call) if call in d.shown), None)

    def inspect_messages(self, call: ChatCall) -> bool:
        """Whether a test would notice if the messages were sent in their short form."""
        moves = (double.move for double in self.reaching(call))
        return any("messages" in move.keywords or move.lists_keywords for move in moves)

    def rewrites(self, origin: Origin) -> bool:
        """Whether a value is a test's fake, which either moves with the flow or holds it."""
        node = origin.node
        if not self.analysis.once(suite_of).has(node.module.path):
            return False
        if node.kind is Kind.CLASS_DEF:
            return any(part.name == "completions" for part in node.walk())
        around = (each.name for each in node.ancestors() if each.kind is Kind.ARG)
        uses = self.analysis.tracer.uses(node) if is_maker(node) else ()
        names = {*around, *(a.name for a in node.all("args")), *(u.node.parent.name for u in uses)}
        return is_maker(node) and not names.isdisjoint(("choices", "usage"))


def plan_doubles(draft: Draft, doubles: Doubles, rewrite: Attempt) -> None:
    analysis, call = draft.analysis, draft.call
    for refusal in (*below_the_sdk(analysis, call), *_in_the_program(analysis, call)):
        draft.hold(refusal)
    mover = Mover(draft, rewrite)
    for double in doubles.reaching(call):
        mover.move_double(double)
    if any(CODES[refusal.code].status is Status.MANUAL for refusal in rewrite.refusals):
        return  # the rest asks what the edits change, and these are not all of them
    for move in mocked_wrappers(draft, rewrite):
        mover.take(move)
    mover.move_arrivals()
    mover.hold_for_strays()


def _in_the_program(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    """Outside the tests, a stand-in for the method is part of what the program does."""
    suite, index = analysis.once(suite_of), analysis.index
    for path in analysis.once(_replacing_files):
        module = index.module(path) if call.node.module.path in suite.scope_of(path) else None
        for resource in module.dotted("completions") if module else ():
            is_set = is_target(resource) or (
                resource.parent.name in REQUESTS and is_target(resource.parent)
            )
            patch = patch_at(resource.parent.parent)
            if (is_set or (patch and patch.member)) and _may_share_a_client(
                analysis, resource, call
            ):
                message = f"The program puts its own code in Chat's place, at {excerpt(resource)}."
                yield Obstacle.PROGRAM.at(resource, message)


def _replacing_files(analysis: Analysis) -> list[str]:
    paths = filterfalse(analysis.once(suite_of).has, analysis.containing(b"ompletions"))
    return [path for path in paths if _REPLACES.search(analysis.index.code(path))]


def _may_share_a_client(analysis: Analysis, resource: Node, call: ChatCall) -> bool:
    owners = analysis.tracer.origins(resource["value"].get("value") or resource["value"])
    clients = analysis.once(clients_of, call)
    is_one_object = (
        o.kind in OBJECTS or is_maker(o.node) or SDK_CLASS.fullmatch(o.name) for o in owners
    )
    is_apart = all(is_one_object) and {o.node for o in owners}.isdisjoint(c.node for c in clients)
    return not is_apart or not all(map(is_the_sdks, clients))


def below_the_sdk(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    message = "A cassette replays Chat requests."
    for place in analysis.once(wire.cassettes)[:1]:
        tests = analysis.once(wire.replaying_tests)
        if any(is_shown_to_run(analysis, path, call) for path in tests):
            yield Refusal("test-double", place, message, subject=Obstacle.HTTP.value)
        else:
            yield Refusal("possible-test-double", place, message)
    for path in analysis.once(wire.may_fake_http):
        fake = analysis.once(wire.http_fake, path) if may_run(analysis, path, call) else None
        if fake and is_shown_to_run(analysis, path, call):
            yield Obstacle.HTTP.at(fake, f"{excerpt(fake)} answers Chat requests only.")
        elif fake:
            yield Refusal("possible-test-double", fake, f"{excerpt(fake)} may get this call.")
