"""The deprecated `functions` moves directly only while its call is merely read."""

import pytest

from tests.engine.projects import audited, write_tree

pytestmark = pytest.mark.slow

PROGRAM = """\
import store
from openai import OpenAI
SPECS = [{{"name": "stock", "parameters": {{"type": "object", "properties": {{}}}}}}]
turns = [{{"role": "user", "content": "Check stock."}}]
{before}
def ask():
    reply = OpenAI().chat.completions.create(model="gpt-4.1", messages=turns, {keywords})
    {after}
ask()
"""
MESSAGE = "reply.choices[0].message"
CALL = f"{MESSAGE}.function_call"
MOCK = """\
from unittest.mock import Mock, patch
import main
@patch("main.OpenAI")
def test(sdk):
    sdk().chat.completions.create.return_value = Mock(choices=[Mock(message=Mock(content="a"))])
    main.ask()
"""
PLAIN = {"before": "", "keywords": "functions=SPECS", "after": f"print({CALL}.name)"}
HELD = {
    "the reason for finishing": {"after": "print(reply.choices[0].finish_reason == 'stop')"},
    "the same in a dump": {"after": "print(reply.model_dump()['choices'][0]['finish_reason'])"},
    "tool calls": {"after": f"print(bool({MESSAGE}.tool_calls))"},
    "a replayed reply": {"after": f"turns.append({MESSAGE})"},
    "a result": {"after": "turns.append({'role': 'function', 'name': 'stock', 'content': '1'})"},
    "a dumped call": {"after": f"print({CALL}.model_dump())"},
    "a call that is handed on": {"after": f"store.save({CALL})"},
    "a call that is changed": {"after": f"{CALL}.name = 'a'"},
    "a message that is handed on": {"after": f"store.save({MESSAGE})"},
    "an untraced history": {"before": "turns = store.load()"},
    "untraced functions": {"keywords": "functions=store.load()"},
    "functions that may be left out": {"keywords": "functions=SPECS if store.on else None"},
    "functions that others see": {"before": "store.save(SPECS)"},
    "a function that is changed": {"before": "SPECS[0]['description'] = 'a'"},
    "a key of the project's own": {"before": "SPECS.append({'name': 'a', 'run': print})"},
    "an annotation": {"before": "KEPT: list[store.Function] = SPECS"},
    "a choice made at run time": {"keywords": "functions=SPECS, function_call=store.choice"},
    "unpacked keywords": {"keywords": "**{'functions': SPECS}"},
    "untraced keywords": {"keywords": "functions=SPECS, **store.options"},
    "a stream": {"keywords": "functions=SPECS, stream=True", "after": "for _ in reply: pass"},
    "tools beside an empty list": {
        "keywords": "functions=[], tools=[{'type': 'function', 'function': {'name': 'a'}}]"
    },
}


def codes_and_strategy(root, files=(), **parts):
    write_tree(root, {"main.py": PROGRAM.format(**PLAIN | parts), **dict(files)})
    [call] = audited(root, "--helpers", "--accept", "all")["calls"]
    return {each["code"] for each in call["findings"] if each["blocks"]}, call["strategy"]


def test_a_call_that_is_only_read_moves(tmp_path):
    assert codes_and_strategy(tmp_path) == (set(), "direct")


@pytest.mark.parametrize("parts", HELD.values(), ids=HELD)
def test_any_other_use_holds_it(tmp_path, parts):
    codes, strategy = codes_and_strategy(tmp_path, **parts)
    assert ("legacy-functions" in codes, strategy) == (True, "none")


def test_a_mock_holds_it(tmp_path):
    assert "legacy-functions" in codes_and_strategy(tmp_path, {"test_main.py": MOCK})[0]
