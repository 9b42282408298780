"""The way from a fake or patched client to its method, and what stands in for the method.

patch("app.client.chat.completions.create")  ->  patch("app.client.responses.create")
NS(chat=NS(completions=NS(create=create)))   ->  NS(responses=NS(create=create))
"""

import re
from collections.abc import Container

from migrator.api.keywords import REQUESTS, VIEWS
from migrator.api.packages import SDK_CLASS
from migrator.rewrite.edits import Remove, Rename, Replace, code, survives
from migrator.rules.doubles import assertions, replies
from migrator.rules.doubles.moves import LIMITS, Move, Obstacle, is_maker, mocks_made_by, patch_at
from migrator.rules.doubles.suite import parts_of, unit_of
from migrator.rules.shared.attempt import excerpt
from migrator.syntax.literals import are_alike, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import FUNCTIONS, Kind, Node, remembered
from migrator.trace.origins import CODE, Origin
from migrator.trace.shared import edges
from migrator.trace.shared.classes import OBJECTS
from migrator.trace.steps import Step, StepKind
from migrator.trace.uses import Use, UseKind

_WAY = re.compile(r"(beta\.)?chat\.completions\b")
_SDK_CLASS = re.compile(r"(?<=resources\.)(beta\.)?chat\.(completions\.)*(Async)?Completions\b")
_NAMES_THE_WAY = re.compile(r"([\w.]*\.)?(Async)?[cC]ompletions(\.[\w.]*)?")
_BLIND = re.compile(
    r"start|stop|called|reset_mock|(call|await)_count|assert_(not_)?(called|awaited)(_once)?"
)
_CREATE = Step(StepKind.ATTRIBUTE, "create")
_ANSWERS = {"return_value": replies.plan_answer, "side_effect": replies.plan_effect}


def plan_methods(move: Move, real: Container[Node]) -> None:
    """`real` are the spellings of `chat.completions` through which the test itself calls."""
    nodes = list(move.nodes(_near_the_way))
    for node in nodes:
        if patch_at(node):
            move.follow(_patch, node)
        elif node.kind is Kind.ATTRIBUTE and node.name == "completions" and node not in real:
            move.follow(_spelled, node)
        elif node.name == "chat" and (node.kind is Kind.ARG or is_target(node)):
            move.follow(_chat, node)
    for node in nodes:
        is_named = _names_the_way(node) and node.statement.kind is not Kind.IMPORT_FROM
        is_variable = node.kind in (Kind.NAME, Kind.PARAM) and node.name == "completions"
        if is_named and not is_variable and node not in real and survives(node, move.edits):
            move.anchors.append(node)
            move.obstacles.append(Obstacle.CLIENT.at(node))


@remembered
def _near_the_way(unit: Node) -> list[Node]:
    """Many tests share a unit, so it is searched once."""
    return [n for n in parts_of(unit) if n.name == "chat" or patch_at(n) or _names_the_way(n)]


def _names_the_way(node: Node) -> bool:
    text = node.text if node.kind is Kind.FORMATTED_STRING_TEXT else string(node) or node.name
    return bool(_NAMES_THE_WAY.fullmatch(text))


def _spelled(move: Move, resource: Node) -> None:
    chat = resource["value"]
    if chat.kind is not Kind.ATTRIBUTE or chat.name != "chat":
        return
    client = chat["value"]["value"] if chat["value"].name == "beta" else chat["value"]
    move.anchors.append(resource)
    if client.name in (*VIEWS, "resources"):
        return
    for origin in move.tracer.origins(client):
        for limit in (each for each in origin.node.all("args") if each.name in LIMITS):
            if not SDK_CLASS.fullmatch(f"openai.{limit['value'].name}"):
                raise Obstacle.CLIENT.at(limit, "This mock is limited to what Chat needs.")
    move.edits.append(Replace(resource, code("$client.responses", client=client)))
    move.follow(_resource, resource)


def _chat(move: Move, site: Node) -> None:
    """`chat=`, or `.chat =`, given an object that only leads on to `completions`."""
    value = site["value"] if site.kind is Kind.ARG else site.parent.get("value")
    if value is None or not is_maker(value) or site.kind is Kind.NAME:
        return
    given = value.all("args")
    if [each.name for each in given] == ["completions"]:
        move.anchors.append(site)
        move.edits += [Rename(site, "responses"), Replace(value, given[0]["value"])]
        move.follow(_resource, given[0]["value"])
    elif not given and site.kind is Kind.ATTRIBUTE:
        steps = (node["value"] for node in move.nodes() if node.name == "completions" and node.kids)
        move.edits += [Remove(site.statement) for step in steps if are_alike(step, site)][:1]


def _patch(move: Move, call: Node) -> None:
    patch = patch_at(call)
    if patch is None or patch.member or any(view in patch.dotted for view in VIEWS):
        return
    for literal in patch.literals:
        if found := _SDK_CLASS.search(literal.text):
            new = f"responses.{found[3] or ''}Responses"
        elif found := _WAY.search(literal.text):
            new = "responses"
        else:
            continue
        move.anchors.append(patch.target)
        move.edits.append(Rename(literal, new, found[0]))
        if patch.name in REQUESTS:
            move.follow(plan_patched_method, call)
        for mock in mocks_made_by(move, patch) if patch.name not in REQUESTS else ():
            move.follow(_resource, mock)


def _resource(move: Move, node: Node) -> None:
    """What stands for `chat.completions`."""
    if node.kind is Kind.ATTRIBUTE and is_target(node):
        move.follow(_resource, node.statement["value"])
        return
    for origin in _made_here(move, node):
        if is_maker(origin.node) and origin.node is not node:
            move.follow(_resource, origin.node)
        for method in move.tracer.select((origin,), _CREATE) if origin.kind in OBJECTS else ():
            move.follow(_function, method.node)
    for argument in node.all("args") if is_maker(node) else ():
        if argument.name not in REQUESTS:
            raise Obstacle.CLIENT.at(argument)
        move.follow(plan_method, argument["value"])
    for use in (use for use in move.uses(node) if not use.path):
        parent, patch = use.node.parent, patch_at(use.node.parent.parent)
        if patch and patch.target is use.node and patch.name in REQUESTS:
            move.follow(plan_patched_method, patch.call)
        elif use.how is UseKind.ATTRIBUTE and parent.name in REQUESTS:
            move.follow(plan_method, parent)
        elif not _is_put_in_place(use):
            raise Obstacle.CLIENT.at(parent)


def plan_patched_method(move: Move, call: Node) -> None:
    _plan_options(move, call)
    patch = patch_at(call)
    for mock in mocks_made_by(move, patch) if patch else ():
        move.follow(plan_method, mock)


def plan_method(move: Move, node: Node) -> None:
    """A mock or a function that stands for the method."""
    if node.kind is Kind.ATTRIBUTE and is_target(node):
        move.follow(plan_method, node.statement["value"])
        return
    for origin in _made_here(move, node):
        if origin.kind in CODE:
            move.follow(_function, origin.node)
        elif is_maker(origin.node) and origin.node is not node:
            move.follow(plan_method, origin.node)
    if is_maker(node):
        _plan_options(move, node)
    for use in move.uses(node):
        parent = use.node.parent
        if use.path or _is_put_in_place(use):
            continue
        if use.how is not UseKind.ATTRIBUTE:
            raise Obstacle.ASSERTION.at(use.node.statement)
        if parent.name in _ANSWERS and is_target(parent):
            _plan_option(move, parent.name, parent.statement["value"])
        elif parent.name == "return_value":
            move.follow(replies.plan_reply, parent)
        elif move.sees_requests and not _BLIND.fullmatch(parent.name):
            made = (each.node for each in move.tracer.origins(use.node) if not each.path)
            if any((plan_method, mock) not in move.seen for mock in filter(is_maker, made)):
                raise Obstacle.SHARED.at(parent, f"{excerpt(parent)} also serves another mock.")
            move.follow(assertions.plan_question, parent)


def _plan_options(move: Move, call: Node) -> None:
    for argument in call.all("args"):
        if argument.name in _ANSWERS:
            _plan_option(move, argument.name, argument["value"])
        elif argument.star or argument.name == "wraps":
            raise Obstacle.CLIENT.at(argument)


def _plan_option(move: Move, name: str, value: Node) -> None:
    functions = [each.node for each in move.tracer.origins(value) if each.kind in CODE]
    for function in functions:
        move.follow(_function, function)
    if not functions:
        move.follow(_ANSWERS[name], value)


def _function(move: Move, function: Node) -> None:
    if function.kind not in FUNCTIONS:
        raise Obstacle.CLIENT.at(function)
    if any(node.kind is Kind.YIELD for node in function.walk()):
        raise Obstacle.OUTPUT.at(function, "This fakes a stream of chunks.")
    if move.sees_requests:
        move.follow(assertions.plan_parameters, function)
    values = function.all("body") if function.kind is Kind.LAMBDA else edges.return_values(function)
    for value in values:
        move.follow(replies.plan_answer, value)


def _made_here(move: Move, node: Node) -> list[Origin]:
    """What the test makes, among the values of an expression."""
    is_binding = node.kind is Kind.PARAM or is_target(node)
    origins = () if is_binding else move.tracer.origins(node)
    return [each for each in origins if not each.path and unit_of(each.node) in move.units]


def _is_put_in_place(use: Use) -> bool:
    """Whether it only becomes part of a fake client, or the value of a patch."""
    node, holder = use.node, use.node.parent
    if holder.kind is Kind.ARG:
        return holder.name in ("completions", *REQUESTS) or patch_at(holder.parent) is not None
    return is_target(node) or holder.kind in (Kind.ASSIGN, Kind.EXPR)
