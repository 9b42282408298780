"""The bridge in a project that has the converters too."""

from tests.engine.projects import applied, write_tree

PROGRAM = """\
import json
import sys

from openai import OpenAI

client = OpenAI()
history = json.load(sys.stdin)
print(client.chat.completions.create(model="m", messages=history).choices[0].message.content)
reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": "a"}])
open("reply.json", "w").write(reply.model_dump_json())
"""


def test_a_file_that_imports_both_keeps_the_bridge(tmp_path):
    once = applied(write_tree(tmp_path, {"main.py": PROGRAM}), "--helpers", "--bridge")
    assert set(once) == {"main.py", "responses_bridge.py", "responses_helpers.py"}
    assert applied(tmp_path, "--helpers", "--bridge") == once
