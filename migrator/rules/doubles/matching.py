"""Each test's double of Chat's method, and the calls that it reaches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse

from migrator.api.keywords import REQUESTS
from migrator.api.packages import SDK_CLASS, SDK_MODULES
from migrator.rules.doubles.methods import plan_methods
from migrator.rules.doubles.moves import Move, Obstacle, is_maker, patch_at, patched_values
from migrator.rules.doubles.suite import callers_of, suite_of, tests_in, unit_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Refusal, excerpt
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.literal_values import is_absent
from migrator.syntax.literals import string
from migrator.syntax.scopes import is_read, is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin, Origins, union, unknown
from migrator.trace.shared.classes import OBJECTS

_REPLACES = re.compile(rb"\.[\s\\]*completions(\.\w+)?\s*(=[^=]|[,)])")  # a target or an argument


@dataclass(eq=False)
class Double:
    test: Node
    move: Move
    shown: list[ChatCall] = field(default_factory=list)
    possible: list[ChatCall] = field(default_factory=list)


def may_fake(analysis: Analysis) -> list[str]:
    """The tests that are worth parsing: they, or what they build on, spell the way."""
    suite = suite_of(analysis)
    spelling = filter(suite.has, analysis.containing(b"ompletions"))
    return sorted({user for path in spelling for user in suite.users(path) if suite.has(user)})


def calls_near(analysis: Analysis, path: str) -> list[ChatCall]:
    scope = suite_of(analysis).scope_of(path)
    paths = (each for each in analysis.files_with_calls() if each in scope)
    modules = analysis.index.modules(paths)
    return [c for module in modules for c in analysis.finder.calls_in(module) if not c.is_legacy]


def doubles_in(analysis: Analysis, path: str, adds_store: bool) -> list[Double]:
    module, found = analysis.index.module(path) if path in analysis.survey(may_fake) else None, []
    for test, units in analysis.once(tests_in, module).items() if module else ():
        move = Move(analysis.tracer, units, adds_store)
        calls = (c for each in {u.module for u in units} for c in analysis.finder.calls_in(each))
        made = (call for call in calls if call.node.kind is Kind.CALL)
        plan_methods(move, {endpoint.resource for call in made for endpoint in call.endpoints})
        if move.anchors:
            found.append(Double(test, move))
            _match(analysis, found[-1])
    # A test whose way to a call is hidden is taken to be like those that share its double.
    for double in [double for double in found if not double.shown]:
        alike = (other for other in found if share_edits(double, other))
        double.shown = list(dict.fromkeys(call for other in alike for call in other.shown))
    return found


def share_edits(one: Double, other: Double) -> bool:
    return not set(one.move.edits).isdisjoint(other.move.edits)


def _match(analysis: Analysis, double: Double) -> None:
    suite, path, units = suite_of(analysis), double.test.module.path, double.move.units
    near = {call: analysis.once(callers_of, call) for call in analysis.once(calls_near, path)}
    nodes = list(double.move.nodes())
    texts = (text for text in map(string, nodes) if text and text.endswith(".py"))
    scripts = {script for text in texts for script in suite.scripts_named(path, text)}
    patched = {patched_values(analysis, patch)[0] for patch in map(patch_at, nodes) if patch}
    is_own = any(unit_of(anchor) is double.test for anchor in double.move.anchors)
    for call, callers in near.items():
        if callers.units & units or callers.files & scripts:
            double.shown.append(call)
    for call, callers in near.items():
        clients = analysis.once(clients_of, call)
        is_placed = bool(patched & {call.path, *(c.node.module.path for c in clients)})
        # A call that makes its own client elsewhere is out of the way of a patch in the project.
        is_apart = not is_placed and "" not in patched and all(map(is_the_sdks, clients))
        is_guessed = is_own and not double.shown and (callers.is_unseen or is_placed)
        is_hidden = is_guessed or callers.open_files & suite.scope_of(path)
        if call not in double.shown and is_hidden and not is_apart:
            double.possible.append(call)
    placed = [c for c in double.possible if c.node.module.path in patched]
    if placed and not double.shown:
        double.shown, double.possible = placed, [c for c in double.possible if c not in placed]


def clients_of(analysis: Analysis, call: ChatCall) -> Origins:
    tracer, nodes = analysis.tracer, [e.client or e.resource for e in call.endpoints]
    found = union(tracer.within_budget(partial(tracer.origins, n), unknown(n)) for n in nodes)
    return tuple(filterfalse(is_absent, found))


def is_the_sdks(client: Origin) -> bool:
    return bool(SDK_CLASS.fullmatch(client.name)) or client.name in SDK_MODULES


def patches_a_real_client(double: Double) -> bool:
    """Whether the test leaves the SDK's client in place, and replaces only its Chat method."""
    patches = list(filter(None, map(patch_at, double.move.nodes())))
    names = (*REQUESTS, "chat", "completions", "Completions", "AsyncCompletions", "")
    set_up = (node for node in double.move.anchors if node.kind is Kind.ATTRIBUTE)
    is_set = any(is_target(node) or is_target(node.parent) for node in set_up)
    parts = (node for anchor in double.move.anchors for node in anchor.walk())
    reads = (node for node in parts if node.kind is Kind.NAME and is_read(node))
    is_real = any(map(is_the_sdks, union(map(double.move.tracer.origins, reads))))
    return any(patch.name in names for patch in patches) or (is_set and (is_real or not patches))


def stand_ins(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    """Outside the tests, a stand-in for the method is part of what the program does."""
    suite, index = suite_of(analysis), analysis.index
    for path in analysis.survey(_replacing_files):
        module = index.module(path) if call.path in suite.scope_of(path) else None
        for resource in module.dotted("completions") if module else ():
            method = resource.parent if resource.parent.name in REQUESTS else resource
            patch = patch_at(resource.parent.parent)
            is_replaced = is_target(method) or (patch and patch.member)
            if is_replaced and _may_share_a_client(analysis, resource, call):
                message = f"The program puts its own code in Chat's place, at {excerpt(resource)}."
                yield Obstacle.PROGRAM.at(resource, message)


def _replacing_files(analysis: Analysis) -> list[str]:
    paths = filterfalse(suite_of(analysis).has, analysis.containing(b"ompletions"))
    return [path for path in paths if _REPLACES.search(analysis.index.code(path))]


def _may_share_a_client(analysis: Analysis, resource: Node, call: ChatCall) -> bool:
    owners = analysis.tracer.origins(resource["value"].get("value") or resource["value"])
    clients = analysis.once(clients_of, call)
    is_made = (o.kind in OBJECTS or is_maker(o.node) or SDK_CLASS.fullmatch(o.name) for o in owners)
    is_apart = all(is_made) and {o.node for o in owners}.isdisjoint(c.node for c in clients)
    return not is_apart or not all(map(is_the_sdks, clients))
