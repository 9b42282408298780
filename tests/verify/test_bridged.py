"""`verify` on the real bridge: each route is the same behaviour, and is shown."""

import sys

import pytest

from migrator.model import Call, FileChange, Flow, Outcome, Place, Plan, Strategy
from migrator.rewrite.bridge_module import bridge_text
from migrator.verify.runner import verify
from tests.running import difference, fallbacks, run_program

pytestmark = pytest.mark.slow

PROGRAM = """\
import asyncio, logging, os, openai
logging.basicConfig(level=logging.INFO)
client = openai.AsyncOpenAI(base_url=os.environ["OWN_SERVER"] + "/v1", timeout=5)
def ask(text, **more):
    return CHAT.create(model="m", messages=[{"role": "user", "content": text}], **more)
async def main():
    replies = await asyncio.gather(ask("a"), ask("b", stop="."), ask("<unsupported>"))
    print([reply.choices[0].message.content for reply in replies])
asyncio.run(main())
"""
ON_AZURE = """\
import openai
client = openai.AzureOpenAI(
    azure_endpoint="http://stand-in.invalid", api_version="2025-04-01-preview"
)
try:
    for chunk in CHAT.create(model="m", messages=[{"role": "user", "content": TEXT}], stream=True):
        print(chunk.choices[0].delta.content or "", end="")
except openai.BadRequestError as error:
    print(error.body["innererror"])
"""


def both_forms(program):
    bridged = program.replace("CHAT", "via_responses(client)")
    return (
        program.replace("CHAT", "client.chat.completions"),
        f"from responses_bridge import via_responses\n{bridged}",
    )


def test_each_request_is_tied_to_its_call_and_its_route(project, own_server):
    old, new = both_forms(PROGRAM)
    project.write("main.py", old)
    call = Call(
        Place("main.py", 0, 5), 5, "ask", ("basic",), Outcome.BRIDGED, Strategy.BRIDGE, True
    )
    changes = (
        FileChange("main.py", old.encode(), new.encode()),
        FileChange("responses_bridge.py", None, bridge_text(("127.0.0.1",), False).encode()),
    )
    plan = Plan(project.root, (Flow(1, (call,)),))
    command = [sys.executable, "main.py"]
    outcome = verify(plan, changes, command, project.root, (), allow_storage=False)
    assert outcome.scenarios[0].difference is None and outcome.passed
    routes = {(route.endpoint, bool(route.refused_first)) for route in outcome.sightings[0].routes}
    assert routes == {("responses", False), ("chat", False), ("chat", True)}
    assert any("stop" in reason for reason in outcome.chat_reasons)


@pytest.mark.parametrize("marker", ["<busy>", "<blocked>", "<missing>"])
def test_a_refused_attempt_is_no_difference_unless_chat_is_asked_otherwise(project, marker):
    def run(code, text=marker):
        project.write("main.py", code.replace("TEXT", repr(text)))
        return run_program(project.root)

    project.write("responses_bridge.py", bridge_text(("stand-in.invalid",), False))
    old, new = both_forms(ON_AZURE)
    before, after = run(old), run(new)
    assert difference(before, after, allow_known=False) is None
    assert len(fallbacks(after)) == 1
    assert difference(before, run(new, f"other {marker}")).startswith("request")
