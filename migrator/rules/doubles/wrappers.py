"""Mocks of the project's own functions, whose arguments or results change with a call."""

import re
from collections.abc import Iterator

from migrator.api.results import Shape
from migrator.rules.doubles.methods import plan_method, plan_patched_method
from migrator.rules.doubles.moves import Move, Obstacle, is_maker, patch_at, patched_values
from migrator.rules.doubles.suite import callers_of, suite_of, tests_in, unit_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, excerpt
from migrator.syntax.literals import call_of
from migrator.syntax.tree import FUNCTIONS, Kind, Node
from migrator.trace.origins import CODE
from migrator.trace.shared import calls
from migrator.trace.steps import ELEMENT, ENTRY, Step, StepKind

_MOCKED = r"""[."']WORD["']|\.WORD\.(return_value|side_effect|assert_|call_|await_)|\bWORD *=[^=]"""
_SAME_SHAPES = (None, Shape.CONTENT, Shape.FINISH, Shape.TOOL_TYPE)
_INPUT = (Kind.ARG, Kind.DICT, Kind.DICT_ELEMENT, Kind.SIMPLE_STRING)
_ASKING = re.compile(r"(call|await)_args|assert_\w+_with|assert_any|assert_has|side_effect")


def mocked_wrappers(draft: Draft, rewrite: Attempt) -> Iterator[Move]:
    analysis, suite = draft.analysis, suite_of(draft.analysis)
    # What is written inside the call is seen by no other function.
    outside = [edit.node for edit in rewrite.edits if not draft.call.node.contains(edit.node)]
    edited = {each: True for node in outside for each in _definitions_around(node)}
    inputs = {each for node in outside if node.kind in _INPUT for each in _definitions_around(node)}
    if not inputs and edited.keys() <= {unit_of(draft.call.node)}:
        return  # no value crosses a function's border in its new form
    is_tested = suite.loading(draft.call.path)
    on_the_way = analysis.once(callers_of, draft.call).functions if is_tested else []
    for definition in dict.fromkeys([*on_the_way, *edited]):
        home, name = definition.module.path, definition.name
        near = suite.loading(home) if name and not suite.has(home) else []
        paths = analysis.index.mentioning(name, near, _MOCKED)
        shapes = _shapes_given(draft, definition) if paths else set()
        is_given_input = bool(inputs) or (definition in edited and definition not in on_the_way)
        users = set[str]().union(*map(suite.users, paths if shapes or is_given_input else ()))
        for module in analysis.index.modules(sorted(filter(suite.has, users))):
            for units in analysis.once(tests_in, module).values():
                move = Move(draft.tracer, units, adds_store=False, sees_requests=False)
                for mock in _mocks(analysis, move, definition):
                    if definition in inputs and definition not in on_the_way:
                        message = f"{excerpt(mock)} stands in for input whose form changes."
                        move.obstacles.append(Obstacle.INPUT.at(mock, message))
                    _plan(move, mock, shapes, is_given_input)
                yield move


def _definitions_around(node: Node) -> list[Node]:
    """Its outermost function, or the variable of a module or a class that it is part of."""
    unit = unit_of(node)
    if unit.kind is Kind.FUNCTION_DEF:
        return [unit]
    return unit.targets if unit.get("value") else []


def _shapes_given(draft: Draft, function: Node) -> set[Shape | None]:
    """The parts of the call's reply that a function returns. None stands for one in a container."""
    tracer, found = draft.tracer, set[Shape | None]()
    returned = calls.returned(tracer, function) if function.kind in FUNCTIONS else ()
    built = tuple(origin for origin in returned if origin.is_built)
    for origin in (*returned, *tracer.select(built, ELEMENT), *tracer.select(built, ENTRY)):
        call, shape = draft.finder.reply_part(origin) or (None, None)
        if call is draft.call and shape not in _SAME_SHAPES:
            found.add(shape if origin in returned else None)
    return found


def _mocks(analysis: Analysis, move: Move, definition: Node) -> Iterator[Node]:
    """The patches and attributes of that name, unless they are seen to replace something else."""
    for node in move.nodes():
        patch = patch_at(node)
        is_set_up = node.kind is Kind.ATTRIBUTE and not call_of(node)
        if patch and patch.name == definition.name:
            real = patched_values(analysis, patch)[1]
        elif is_set_up and node.name == definition.name:
            step = Step(StepKind.ATTRIBUTE, node.name)
            real = move.tracer.select(move.tracer.origins(node["value"]), step)
        else:
            continue
        if not real or any(each.kind not in CODE or each.node is definition for each in real):
            yield node


def _plan(move: Move, mock: Node, shapes: set[Shape | None], is_given_input: bool) -> None:
    questions = [n for n in move.nodes() if n.kind is Kind.ATTRIBUTE and _ASKING.match(n.name)]
    patch = patch_at(mock)
    if is_given_input and (questions or (patch and patch.given and not is_maker(patch.given))):
        message = f"The test sees the arguments of {excerpt(mock)}, whose form changes."
        move.obstacles.append(Obstacle.ASSERTION.at(next(iter(questions), mock), message))
    elif shapes == {Shape.COMPLETION}:
        move.follow(plan_patched_method if patch else plan_method, mock)
    elif shapes:
        message = f"{excerpt(mock)} fakes a part of the reply, whose form changes."
        move.obstacles.append(Obstacle.OUTPUT.at(mock, message))
