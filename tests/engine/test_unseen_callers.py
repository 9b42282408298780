"""A split library behaves as before for callers that the project does not show."""

import pytest

from tests.engine.projects import applied, write_tree
from tests.running import difference, run_program

pytestmark = pytest.mark.slow

LIBRARY = """\
import os

from openai import OpenAI

client = OpenAI(base_url=os.getenv("LLM_BASE_URL"))
__all__ = ["send"]


def send(**request):
    reply = client.chat.completions.create(  # every request passes here
        **request,
    )
    return reply
"""
CALLER = """\
from library import send

REQUEST = {"model": "gpt-5.2", "messages": [{"role": "user", "content": "look"}]}
LOOK = {"type": "function", "function": {"name": "look"}}
"""


@pytest.mark.parametrize(
    ("use", "endpoint"),
    [
        ("send(**REQUEST).choices[0].message.content", "responses"),
        ("send(**REQUEST, tools=[LOOK]).choices[0].finish_reason", "responses"),
        ("send(**REQUEST, tools=[LOOK], tool_choice=LOOK).choices[0].finish_reason", "responses"),
        ("[chunk.object for chunk in send(**REQUEST, stream=True)]", "chat"),
        ("send(**REQUEST, seed=1).choices[0].message.content", "chat"),
    ],
)
def test_each_request_takes_a_branch_that_serves_it(tmp_path, use, endpoint):
    caller = {"main.py": f"{CALLER}print({use})\n"}
    old = run_program(write_tree(tmp_path / "old", {"library.py": LIBRARY, **caller}))
    after = applied(write_tree(tmp_path / "new", {"library.py": LIBRARY}), "--helpers", "--split")
    new = run_program(write_tree(tmp_path / "new", caller))
    assert difference(old, new) is None
    assert (new.exit_status, new.endpoints) == (0, {endpoint})
    assert after["library.py"].count(b"# every request passes here") == 2  # once in each branch


def test_a_client_that_only_lends_the_sdks_method_stays_on_chat(tmp_path):
    library = {
        "library.py": LIBRARY + "\n\ndef use(other):\n    global client\n    client = other\n"
    }
    after = applied(write_tree(tmp_path, library), "--helpers", "--split")
    assert b"serves_responses(client)" in after["library.py"]
    caller = (
        f"{CALLER}from types import SimpleNamespace as Bag\nimport library\n"
        "lent = Bag(create=library.client.chat.completions.create)\n"
        "library.use(Bag(chat=Bag(completions=lent)))\n"
        "print(send(**REQUEST).choices[0].message.content)\n"
    )
    run = run_program(write_tree(tmp_path, {"main.py": caller}))
    assert (run.exit_status, run.endpoints) == (0, {"chat"})


@pytest.mark.parametrize(("more", "endpoint"), [("", "responses"), (', "seed": 1', "chat")])
def test_options_that_hold_the_model_are_tried_and_not_tested_for_emptiness(
    tmp_path, more, endpoint
):
    program = (
        "import json, os\nfrom openai import OpenAI\n"
        'client = OpenAI(base_url=os.getenv("LLM_BASE_URL"))\n'
        "settings = json.loads(os.environ['SETTINGS'])\n"
        "reply = client.chat.completions.create(\n"
        '    messages=[{"role": "user", "content": "a"}], **settings.get("options", {})\n)\n'
        "print(reply.choices[0].message.content)\n"
    )
    env = {"SETTINGS": f'{{"options": {{"model": "gpt-5.2"{more}}}}}'}
    old = run_program(write_tree(tmp_path, {"main.py": program}), env)
    applied(tmp_path, "--helpers", "--split")
    new = run_program(tmp_path, env)
    assert (difference(old, new), new.endpoints) == (None, {endpoint})
