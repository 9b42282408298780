"""What a test asks of a mock's calls. An assertion is renamed whole, or it holds the flow.

create.call_args.kwargs["max_tokens"]  ->  create.call_args.kwargs["max_output_tokens"]
"""

import re

from migrator.api.keywords import KEYWORDS, Conversion
from migrator.rewrite.edits import Append, Item, Rename, Replace, code, set_string
from migrator.rules.doubles.moves import Move, Obstacle
from migrator.rules.shared.attempt import Refusal, excerpt
from migrator.syntax.literals import arguments, call_of, comparison, constant, keyword, string
from migrator.syntax.tree import Node, Op
from migrator.trace.shared.access import access_of
from migrator.trace.steps import ELEMENT, Path
from migrator.trace.uses import UseKind

_WITH_ARGUMENTS = re.compile(r"assert_((called|awaited)(_once)?_with|any_(call|await))")
_PLAIN_FORMATS = ("json_object", "text")


def plan_question(move: Move, attribute: Node) -> None:
    name, call = attribute.name, call_of(attribute)
    if call and _WITH_ARGUMENTS.fullmatch(name):
        _expected_call(move, call)
    elif name in ("call_args", "await_args"):
        _recorded_call(move, attribute, ())
    elif name in ("call_args_list", "await_args_list"):
        _recorded_call(move, attribute, (ELEMENT,))
    else:
        raise Obstacle.ASSERTION.at(attribute)


def plan_parameters(move: Move, function: Node) -> None:
    """A function in the method's place must take the new keywords as it stands."""
    rest = function.get("star_kwarg")
    for param in (kid for kid in function.parameters if not kid.star):
        if param.name in KEYWORDS and _path_of(move, param.name, param) != (param.name,):
            raise _changing(param)
    if rest is None:
        raise _changing(function)
    _keywords(move, rest)


def _expected_call(move: Move, call: Node) -> None:
    move.lists_keywords = True
    for argument in call.all("args"):
        value = argument["value"]
        name, *keys = _path_of(move, argument.name, argument, value)
        move.edits += [Rename(argument, name)] * (name != argument.name)
        move.edits += [Replace(value, code(f'{{"{key}": $value}}', value=value)) for key in keys]
    if move.adds_store and not keyword(call, "store"):
        move.edits.append(Append(call, Item("store", "False")))


def _recorded_call(move: Move, record: Node, path: Path) -> None:
    for use in move.uses(record, path):
        node, parent = use.node, use.node.parent
        unpacked = parent.get("targets") or parent.get("target")
        expected = _compared_with(node)
        if expected and not use.path and expected.callee == "call":
            _expected_call(move, expected)
        elif use.path and use.how in (UseKind.SUBSCRIPTED, UseKind.ITERATED, UseKind.COUNTED):
            continue
        elif parent.name == "kwargs" or {1, -1} & set(map(constant, parent.all("slice"))):
            _keywords(move, parent)
        elif unpacked and len(unpacked.all("elements")) == 2:
            _keywords(move, unpacked.kids[1])
        elif parent.name != "args":
            raise Obstacle.ASSERTION.at(node.statement)


def _keywords(move: Move, mapping: Node) -> None:
    for use in move.uses(mapping):
        access, sought = access_of(use.node), _sought_in(use.node)
        if use.path and use.how not in (UseKind.COMPARED, UseKind.PASSED, UseKind.ESCAPED):
            continue
        if access and access.is_by_key and access.literal:
            read, literal = access.node, access.literal
            name, *keys = _path_of(move, access.name, literal, _compared_with(read))
            move.edits += [Replace(read, code(f'$read["{key}"]', read=read)) for key in keys]
        elif sought and (key := string(sought)):
            literal, name = sought, KEYWORDS[key].becomes or key if key in KEYWORDS else key
            move.keywords[key] = sought
        elif use.node.parent.name in ("update", "clear"):
            continue
        else:
            raise _changing(use.node.statement)
        if name != string(literal):
            move.edits.append(set_string(literal, name))


def _path_of(move: Move, key: str, at: Node, expected: Node | None = None) -> tuple[str, ...]:
    """Where the keyword's value now is. Refuses one whose value changes too."""
    row = KEYWORDS.get(key)
    move.keywords[key] = at
    if row and (row.conversion is Conversion.SAME or key == "messages"):
        return row.path or (key,)
    if row and row.conversion is Conversion.MOVED:
        return row.path
    kinds = [string(each.get("value")) for each in expected.kids] if expected else []
    is_plain_format = key == "response_format" and len(kinds) == 1 and kinds[0] in _PLAIN_FORMATS
    if row and (is_plain_format or (key == "tool_choice" and string(expected))):
        return row.path
    raise _changing(at)


def _asserted_with(value: Node, *methods: str) -> Node | None:
    given = arguments(value.parent.parent)[:2] if value.passed_to in methods else []
    return next((each for each in given if each is not value), None)


def _compared_with(value: Node) -> Node | None:
    operator, other = comparison(value) or (None, None)
    return other if operator is Op.EQUAL else _asserted_with(value, "assertEqual")


def _sought_in(mapping: Node) -> Node | None:
    """The key in `key in mapping`."""
    operator, other = comparison(mapping) or (None, None)
    if operator in (Op.IN, Op.NOT_IN) and mapping.field != "left":
        return other
    return _asserted_with(mapping, "assertIn", "assertNotIn")


def _changing(node: Node) -> Refusal:
    return Obstacle.ASSERTION.at(node, f"The test relies on {excerpt(node)}, whose form changes.")
