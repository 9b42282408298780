"""`verify`, through the real SDK, passes a right migration and catches the usual wrong ones."""

import subprocess
import sys

import pytest

from migrator.model import Place
from migrator.verify.standin.answer import ASIDE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_server")]

START = """\
import openai
client = openai.OpenAI(timeout=5)
messages = [{"role": "user", "content": "Use look."}]
look = {"name": "look", "parameters": {"type": "object", "properties": {"at": {"type": "string"}}}}
"""
OLD_LOOP = f"""{START}
tools = [{{"type": "function", "function": look}}]
while True:
    response = client.chat.completions.create(model="o3", messages=messages, tools=tools)  # call
    message = response.choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        messages.append({{"role": "tool", "tool_call_id": call.id, "content": "cat"}})
print(message.content)
"""
NEW_LOOP = f"""{START}
tools = [{{"type": "function", **look, "strict": False}}]
while True:
    response = client.responses.create(model="o3", input=messages, tools=tools, store=False)
    calls = [item for item in response.output if item.type == "function_call"]
    if not calls:
        break
    messages.extend(response.output)
    for call in calls:
        result = {{"type": "function_call_output", "call_id": call.call_id, "output": "cat"}}
        messages.append(result)
print(response.output_text)
"""


def test_a_right_migration_of_a_tool_loop_passes(project):
    outcome = project.verify(OLD_LOOP, NEW_LOOP)
    assert outcome.passed
    assert (outcome.scenarios[0].requests, outcome.scenarios[0].exit_status) == (2, 0)


@pytest.mark.parametrize(
    ("right", "wrong", "kind", "subject"),
    [
        (", store=False", "", "storage", "request 1"),
        (', "strict": False', "", "request", "request 1: tools[0].strict"),
        ("call.call_id", "call.id", "rejected", "request 2"),
    ],
)
def test_a_mistake_in_a_tool_loop(project, right, wrong, kind, subject):
    outcome = project.verify(OLD_LOOP, NEW_LOOP.replace(right, wrong))
    found = outcome.scenarios[0].difference
    assert not outcome.passed
    assert (found.kind, found.subject, found.place) == (kind, subject, Place("main.py", 0, 8))


def test_accepting_that_messages_are_plain_text_when_they_are_not(project):
    project.write("saved.log", '[{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]')
    project.write(
        "main.py",
        """\
        import json, openai
        messages = json.load(open("saved.log"))
        openai.OpenAI(timeout=5).chat.completions.create(model="gpt-4o", messages=messages)
        """,
    )
    command = [sys.executable, "-m", "migrator", "verify", "--accept", "all"]
    command += ["--", sys.executable, "main.py"]
    result = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert result.returncode == 1
    assert "main.py:3" in result.stdout
    assert "'input[0].content[0].type' is 'text'" in " ".join(result.stdout.split())


def test_commentary_in_the_text_shows_in_its_scenario(project):
    old = f"""{START}
reply = client.chat.completions.create(model="gpt-5.4", messages=messages)  # call
print(reply.choices[0].message.content)
"""
    new = f"""{START}
print(client.responses.create(model="gpt-5.4", input=messages, store=False).output_text)
"""
    plain, commentary = project.verify(old, new, "commentary").scenarios
    assert plain.difference is None
    assert commentary.difference.new.startswith(ASIDE)


def test_a_swallowed_stream_failure(project):
    failing = START.replace("Use look.", "<fail>")
    old = f"""{failing}
stream = client.chat.completions.create(model="m", messages=messages, stream=True)  # call
for chunk in stream:
    print(chunk.choices[0].delta.content or "", end="")
"""
    new = f"""{failing}
stream = client.responses.create(model="m", input=messages, stream=True, store=False)
for event in stream:
    if event.type == "response.output_text.delta":
        print(event.delta, end="")
"""
    found = project.verify(old, new).scenarios[0].difference
    assert found.old.startswith("openai.APIError")
    assert (found.new, found.place.line) == ("no error", 6)


def test_a_right_migration_of_gathered_azure_calls_passes(project, own_server):
    start = f"""
        import asyncio, openai
        client = openai.AsyncAzureOpenAI(
            azure_endpoint="{own_server}", api_version="2025-04-01-preview", timeout=5
        )
        async def main():
            asks = [[{{"role": "user", "content": text}}] for text in "ab"]"""
    old = f"""{start}
            calls = [client.chat.completions.create(model="m", messages=m) for m in asks]  # call
            print([r.choices[0].message.content for r in await asyncio.gather(*calls)])
        asyncio.run(main())
    """
    new = f"""{start}
            calls = [client.responses.create(model="m", input=m, store=False) for m in asks]
            print([r.output_text for r in await asyncio.gather(*calls)])
        asyncio.run(main())
    """
    outcome = project.verify(old, new)
    assert outcome.passed
    assert (outcome.scenarios[0].requests, outcome.scenarios[0].exit_status) == (2, 0)
