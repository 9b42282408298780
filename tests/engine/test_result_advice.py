"""Each piece of advice on a result or a stream is given on its line, and works when followed."""

import pytest

from migrator.findings import CODES
from tests.engine.projects import audited, write_tree

pytestmark = pytest.mark.slow

REPLY = """\
from openai import OpenAI
client = OpenAI()
def ask():
    hello = [{"role": "user", "content": "Hi"}]
    return client.chat.completions.create(model="gpt-4.1", messages=hello)
reply = ask()
"""
STREAM = """\
from openai import OpenAI
client = OpenAI()
hello = [{"role": "user", "content": "Hi"}]
size = 0
stream = client.chat.completions.create(model="gpt-4.1", messages=hello, stream=True)
"""
METERED = STREAM.replace("stream=True", 'stream=True, stream_options={"include_usage": True}')
LOOP = "for chunk in stream:\n"
TEXT = "chunk.choices[0].delta.content"
INNER = 'client.chat.completions.create(model="gpt-4.1", messages=[*hello]).model'

# The line that must change is marked with `#!`.
EXAMPLES = {
    ("unsupported-read", "dump"): (
        REPLY + "print(sorted(reply.model_dump()))  #!\n",
        REPLY + 'print(sorted({"text": reply.choices[0].message.content}))\n',
    ),
    ("unsupported-read", "edit"): (
        REPLY + 'reply.choices[0].message.content += "!"  #!\n',
        REPLY + 'text = reply.choices[0].message.content + "!"\n',
    ),
    ("unsupported-read", "constant"): (
        REPLY + "print(ask().choices[0].index)  #!\n",
        REPLY + "print(reply.choices[0].index)\n",
    ),
    ("mixed-origins", "placeholder"): (
        REPLY + "def show(r):\n    print(len(r.choices) > 0 or r.choices[0].index)  #!\n"
        "show(reply), show(None)\n",
        REPLY + "def show(r):\n    if r is None:\n        return\n"
        "    print(len(r.choices) > 0 or r.choices[0].index)\nshow(reply), show(None)\n",
    ),
    ("stream-use", "textless"): (
        f"{STREAM}{LOOP}    size += len({TEXT})  #!\n",
        f"{STREAM}{LOOP}    if {TEXT}:\n        size += len({TEXT})\n",
    ),
    ("stream-use", "count"): (
        f"{STREAM}{LOOP}    if text := {TEXT}:\n        size += 1  #!\n",
        f"{STREAM}{LOOP}    if text := {TEXT}:\n        size += len(text)\n",
    ),
    ("stream-use", "choices"): (
        f"{METERED}{LOOP}    print({TEXT})  #!\n",
        f"{METERED}{LOOP}    if not chunk.choices:\n        continue\n    print({TEXT})\n",
    ),
    ("stream-use", "later"): (
        f"{METERED}{LOOP}    pass\nprint(chunk.usage.total_tokens)  #!\n",
        f"{METERED}{LOOP}    if chunk.usage:\n        size = chunk.usage.total_tokens\n"
        "print(size)\n",
    ),
    ("stream-use", "usage"): (
        f"{METERED}{LOOP}    if chunk.choices and chunk.choices[0].finish_reason == 'length':\n"
        "        continue  #!\n    print(bool(chunk.usage))\n",
        f"{METERED}{LOOP}    if chunk.usage:\n        print(chunk.usage.total_tokens)\n",
    ),
    ("stream-use", "call"): (
        f"{STREAM}{LOOP}    if {TEXT}:\n        print({INNER})  #!\n",
        f"{STREAM}def check():\n    print({INNER})\n{LOOP}    if {TEXT}:\n        check()\n",
    ),
    ("stream-use", "field"): (
        f"{STREAM}{LOOP}    print(chunk.created)  #!\n",
        f"{STREAM}{LOOP}    print({TEXT})\n",
    ),
    ("stream-use", "forwarded"): (
        f"{STREAM}{LOOP}    print(chunk)  #!\n",
        f"{STREAM}{LOOP}    print({TEXT})\n",
    ),
}


def calls_in(tmp_path, source):
    return audited(write_tree(tmp_path, {"main.py": source}))["calls"]


@pytest.mark.parametrize(("code", "subject"), EXAMPLES)
def test_the_advice_points_at_the_line_and_works(tmp_path, code, subject):
    before, after = EXAMPLES[code, subject]
    line = before[: before.index("#!")].count("\n") + 1
    findings = [finding for call in calls_in(tmp_path, before) for finding in call["findings"]]
    assert (line, CODES[code].by_subject[subject]) in [(f["line"], f["advice"]) for f in findings]
    assert {call["strategy"] for call in calls_in(tmp_path, after)} == {"direct"}
