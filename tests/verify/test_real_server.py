"""Migrated programs get the same text and token counts from a real server.

MIGRATOR_TEST_SERVER is the base URL of a server that has both endpoints and needs no key, and
MIGRATOR_TEST_MODEL is its model, if the name matters.
"""

import os
import subprocess
import sys

import pytest

SERVER = os.environ.get("MIGRATOR_TEST_SERVER")
MODEL = os.environ.get("MIGRATOR_TEST_MODEL", "local")

pytestmark = pytest.mark.skipif(not SERVER, reason="MIGRATOR_TEST_SERVER is not set")

START = f"""\
from openai import OpenAI

client = OpenAI()
result = client.chat.completions.create(
    model={MODEL!r},
    temperature=0,
    max_tokens=60,
"""
READ = """
print(result.choices[0].message.content)
print(result.usage.prompt_tokens, result.usage.completion_tokens)
"""
PROGRAMS = {
    "plain": f"""{START}\
    messages=[{{"role": "user", "content": "What is the capital of France?"}}],
){READ}""",
    "system-prompt": f"""{START}\
    messages=[
        {{"role": "system", "content": "You are a sailor. Answer in one sentence."}},
        {{"role": "user", "content": "Why is the sea salty?"}},
    ],
){READ}""",
    "streamed": f"""{START}\
    messages=[{{"role": "user", "content": "Name three colours."}}],
    stream=True,
    stream_options={{"include_usage": True}},
)
for chunk in result:
    if chunk.choices and chunk.choices[0].delta.content:
        print(chunk.choices[0].delta.content, end="")
    if chunk.usage:
        print()
        print(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_same_text_and_token_counts(name, tmp_path):
    def python(*arguments, **env):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | env, text=True)

    server = {"OPENAI_BASE_URL": SERVER, "OPENAI_API_KEY": "none"}
    program = tmp_path / "main.py"
    program.write_text(PROGRAMS[name])
    before = python("main.py", **server)
    python("-m", "migrator", "apply")
    assert "client.responses.create" in program.read_text()
    after = python("main.py", **server)

    print(after)
    *text, counts = before.splitlines()
    assert "".join(text).strip() and all(int(count) for count in counts.split())
    assert after == before
