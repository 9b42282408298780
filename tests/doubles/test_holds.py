"""A double that cannot move holds its call at the line to change, and its advice works."""

import pytest

from migrator.findings import CODES
from migrator.rules.doubles.moves import Obstacle
from tests.engine.projects import audited, write_tree

APP = """\
import other
from openai import OpenAI
client = OpenAI()
LIMITS = {"max_tokens": 40}
def cost(usage):
    return usage.prompt_tokens
def ask():
    reply = client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "a"}], **LIMITS
    )
    cost(reply.usage)
    return reply.choices[0].message.content
"""
WITH_TOOLS = APP.replace(
    "**LIMITS", 'tools=[{"type": "function", "function": {"name": "f", "parameters": {}}}]'
).replace(".content\n", ".tool_calls[0].id\n")
PATCH = "@patch('app.client.chat.completions.create')"
REPLY = "Mock(choices=[Mock(message=Mock(content='a'))])"
ANSWER = f"create.return_value = {REPLY}"
BUILT = f"reply = {REPLY}; create.return_value = reply"
LOOK_UP = "assert create.call_args.kwargs"
STEP_BY_STEP = "reply = MagicMock(); create.return_value = reply"
CHECK = "def check(mock): mock.assert_called_with(model='m', max_tokens=40)"

# The obstacle, the lines before it, its line, and that line once the advice is followed.
HOLDS = [
    (Obstacle.REPLY, "", "create.return_value = other.load('reply.json')", ANSWER),
    (Obstacle.REPLY, STEP_BY_STEP, "setattr(reply, 'choices', [])", ANSWER),
    (Obstacle.REPLY, "", "create.return_value = Mock(choices=[], output_text='b')", ANSWER),
    (
        Obstacle.IMPOSSIBLE,
        "",
        "create.return_value = Mock(choices=[])",
        "create.side_effect = IndexError",
    ),
    (Obstacle.IMPOSSIBLE, "", "create.return_value = Mock()", "create.side_effect = TypeError"),
    (Obstacle.IMPOSSIBLE, "", ANSWER.replace("'a'", "None"), ""),
    (
        Obstacle.SHARED,
        BUILT,
        "patch('other.send', return_value=reply)",
        f"patch('other.send', return_value={REPLY})",
    ),
    (
        Obstacle.SHARED,
        "",
        f"{CHECK}\n    check(create)\n    check(Mock())",
        f"{CHECK}\n    check(create)",
    ),
    (Obstacle.OUTPUT, "", "create.return_value = iter([Mock()])", ""),
    (Obstacle.INPUT, "", "patch('app.LIMITS', {'max_tokens': 99}).start()", ""),
    (
        Obstacle.CLIENT,
        "",
        "Mock(**{'chat.completions.create.return_value': 1})",
        "Mock().chat.completions.create.side_effect = KeyError",
    ),
    (
        Obstacle.CLIENT,
        "",
        "Mock(spec=['chat']).chat.completions.create.assert_not_called()",
        "MagicMock().chat.completions.create.assert_not_called()",
    ),
    (Obstacle.ASSERTION, "", f"{LOOK_UP} == other.EXPECTED", ""),
    (Obstacle.ASSERTION, "", f"{LOOK_UP}.get('store') is None", ""),
    (Obstacle.ASSERTION, "", f"{LOOK_UP}.get('max_completion_tokens') is None", ""),
    (
        Obstacle.ASSERTION,
        "cost = patch('app.cost').start()",
        "assert cost.call_args[0][0].prompt_tokens",
        "",
    ),
    (Obstacle.HTTP, "", "respx.post('/v1/chat/completions')", ANSWER),
]


def holds(root, lines, app=APP):
    """The doubles' findings as (line of the test's body, advice), and whether the call moves."""
    body = "".join(f"    {line}\n" for line in (*lines, "app.ask()"))
    test = f"import app, other\n{PATCH}\ndef test(create):\n{body}"
    [call] = audited(write_tree(root, {"app.py": app, "test_app.py": test}))["calls"]
    found = {(f["line"] - 4, f["advice"]) for f in call["findings"] if f["code"] == "test-double"}
    return found, call["status"] == "ready"


def advice_for(obstacle):
    return CODES["test-double"].advice_on(obstacle.value)


@pytest.mark.parametrize(("obstacle", "before", "line", "mended"), HOLDS)
def test_the_line_is_named_and_its_advice_frees_the_call(obstacle, before, line, mended, tmp_path):
    lead = before.split("; ")
    found, moves = holds(tmp_path / "held", [*lead, line])
    assert (len(lead), advice_for(obstacle)) in found
    assert not moves
    assert holds(tmp_path / "freed", [*lead, mended]) == (set(), True)


def test_a_fake_needs_tool_calls_where_the_new_code_reads_the_output(tmp_path):
    assert holds(tmp_path / "held", [ANSWER], WITH_TOOLS) == (
        {(0, advice_for(Obstacle.INCOMPLETE))},
        False,
    )
    mended = ANSWER.replace("content='a'", "content='a', tool_calls=None")
    assert holds(tmp_path / "freed", [mended], WITH_TOOLS) == (set(), True)


def test_a_program_that_replaces_the_method_is_never_taken_for_a_test(tmp_path):
    found, moves = holds(tmp_path, [], APP + "client.chat.completions.create = other.offline\n")
    assert [advice for _, advice in found] == [advice_for(Obstacle.PROGRAM)]
    assert not moves


def test_each_obstacle_has_advice_of_its_own():
    assert len(set(map(advice_for, Obstacle))) == len(Obstacle)


def test_of_several_like_obstacles_the_first_is_named(tmp_path):
    fakes = [f"if other.turn == {n}: return Mock(choices=[], output_text='b')" for n in range(12)]
    lines = ["def answer(**options):", *(f"    {line}" for line in fakes)]
    found, _ = holds(tmp_path, [*lines, "create.side_effect = answer"])
    assert min(line for line, advice in found if advice == advice_for(Obstacle.REPLY)) == 1
