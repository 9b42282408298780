"""Long but ordinary code migrates, and a trace that runs out of budget holds only its own flow."""

import pytest

from migrator.trace.memo import FILE_BYTES, MAX_DEPTH, MAX_FILES
from tests.engine.projects import applied, audited, migrator, write_tree
from tests.running import difference, run_program

pytestmark = pytest.mark.slow

HEADER = "from openai import OpenAI\n\nclient = OpenAI()\n"


def call(content):
    turn = f'{{"role": "user", "content": {content}}}'
    return f'client.chat.completions.create(model="any-model", messages=[{turn}])'


def relayed(hops):
    """A program whose reply passes through this many functions."""
    lines = [HEADER, f"def hop_0():\n    return {call(repr('Hello'))}\n"]
    lines += [f"def hop_{n + 1}():\n    return hop_{n}()\n" for n in range(hops)]
    return "\n".join([*lines, f"print(hop_{hops}().choices[0].message.content)\n"])


def assert_migrates(root, program):
    old = run_program(write_tree(root, {"main.py": program}))
    after = applied(root)["main.py"].decode()
    new = run_program(root)
    assert difference(old, new, allow_known=False) is None
    assert (new.exit_status, new.endpoints) == (0, {"responses"})
    return after


def test_a_prompt_of_450_adjacent_strings_migrates(tmp_path):
    lines = "".join(f'    "Rule {number}. "\n' for number in range(450))
    reply = call(f"(\n{lines})")
    after = assert_migrates(tmp_path, f"{HEADER}print({reply}.choices[0].message.content)\n")
    assert after.count('"Rule ') == 450


def test_a_reply_is_followed_through_twenty_functions(tmp_path):
    assert "hop_20().output_text" in assert_migrates(tmp_path, relayed(20))


def test_a_spent_budget_is_a_finding_and_spares_other_flows(tmp_path):
    far = relayed(2 * MAX_DEPTH)
    write_tree(tmp_path, {"far.py": far, "near.py": relayed(1).replace("hop", "step")})
    codes = {c["path"]: {f["code"] for f in c["findings"]} for c in audited(tmp_path)["calls"]}
    assert codes == {"far.py": {"trace-budget"}, "near.py": set()}
    after = applied(tmp_path, "--helpers", "--accept", "all")
    assert after["far.py"] == far.encode()
    assert b"output_text" in after["near.py"]


def test_text_that_travels_too_far_is_up_for_review_and_keeps_its_none(tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", 500)
    lines = [HEADER, f"text_0 = {call(repr('Hello'))}.choices[0].message.content"]
    lines += [f"text_{n + 1} = text_{n}" for n in range(1000)]
    program = "\n".join([*lines, "print(text_1000 is None)\n"])
    (found,) = audited(write_tree(tmp_path, {"main.py": program}))["calls"]
    assert (found["status"], [f["code"] for f in found["findings"]]) == (
        "review",
        ["untraced-text"],
    )
    assert applied(tmp_path)["main.py"] == program.encode()
    assert b"output_text or None" in applied(tmp_path, "--accept", "untraced-text")["main.py"]


def aliases(name, count):
    return "".join(f"{name}_{n + 1} = {name}_{n}\n" for n in range(count))


def test_a_long_trace_hides_no_half_migrated_code(tmp_path):
    program = (
        f"{HEADER}cap_0 = {{'max_tokens': 50}}\n{aliases('cap', 200)}"
        "reply = client.responses.create(model='m', input='a', **cap_200)\n"
        "print(reply.choices[0])\n"
    )
    faults = audited(write_tree(tmp_path, {"main.py": program}))["half_migrated"]
    assert {fault["code"] for fault in faults} == {"trace-budget", "half-migrated-read"}
    assert migrator(tmp_path, "check").status == 1


@pytest.mark.parametrize(
    "program",
    [
        f"import openai as m_0\n{aliases('m', 200)}m_200.ChatCompletion.create(model='m')\n",
        f"{HEADER}c_0 = client.chat.completions\n{aliases('c', 900)}c_900.create(model='m')\n",
        f"{HEADER}c_0 = client.chat.completions.create\n{aliases('c', 900)}c_900(model='m')\n",
    ],
    ids=["module", "resource", "method"],
)
def test_a_call_at_the_end_of_a_long_trace_is_listed_and_held(program, tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", 500)
    (found,) = audited(write_tree(tmp_path, {"main.py": program}))["calls"]
    assert (found["status"], found["strategy"]) == ("manual", "none")


def test_a_rule_that_fails_holds_its_own_flow_and_no_other(tmp_path, monkeypatch):
    def fail_in_odd(draft):
        if draft.call.node.module.path == "odd.py":
            raise KeyError("value")

    monkeypatch.delenv("MIGRATOR_DEBUG")
    monkeypatch.setattr("migrator.rules.direct.check_errors", fail_in_odd)
    write_tree(tmp_path, {"odd.py": relayed(1), "near.py": relayed(1).replace("hop", "step")})
    codes = {c["path"]: {f["code"] for f in c["findings"]} for c in audited(tmp_path)["calls"]}
    assert codes == {"odd.py": {"faulty-rewrite"}, "near.py": set()}
    after = applied(tmp_path, "--accept", "all")
    assert (after["odd.py"], b"output_text" in after["near.py"]) == (relayed(1).encode(), True)


def test_a_call_in_a_loop_of_the_module_migrates_beside_tests_that_patch(tmp_path):
    program = f"{HEADER}for url in 'ab':\n    reply = {call('url')}\n"
    program += "    print(reply.choices[0].message.content)\n"
    test = "from unittest.mock import patch\nimport main\n\npatch('main.url', 'c')\n"
    after = applied(write_tree(tmp_path, {"main.py": program, "test_main.py": test}))
    assert b"reply.output_text" in after["main.py"]


def test_a_host_that_is_too_far_to_trace_still_shows_its_nearer_literals(tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", 2000)
    program = (
        f"import sys\nfrom openai import OpenAI\nurls_0 = {{}}\n{aliases('urls', 1000)}"
        "url = 'https://api.perplexity.ai' if sys.argv else urls_0['own']\n"
        f"client = OpenAI(base_url=url)\nprint({call(repr('Hello'))}.choices[0].message.content)\n"
    )
    (found,) = audited(write_tree(tmp_path, {"main.py": program}), "--accept", "all")["calls"]
    assert {f["code"] for f in found["findings"]} == {"unknown-host", "sometimes-needs-chat"}
    assert found["strategy"] == "none"


def test_a_long_trace_of_one_keyword_hides_no_later_one(tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", 500)
    program = (
        f"{HEADER}tools_0 = []\n{aliases('tools', 1000)}"
        "reply = client.chat.completions.create(model='m', messages=[], tools=tools_1000, seed=1)\n"
    )
    (found,) = audited(write_tree(tmp_path, {"main.py": program}), "--helpers")["calls"]
    assert found["strategy"] == "none"
    assert "no-equivalent" in {finding["code"] for finding in found["findings"]}


PROVIDER = """
from openai import OpenAI

class Provider:
    def __init__(self, url={url!r}):
        self.client = OpenAI(base_url=url)

    def ask(self, request):
        reply = self.client.chat.completions.create(**request)
        return reply.choices[0].message.content or ""
"""
USER = """
import sys
from provider import Provider

provider = Provider(sys.argv[1])
provider.client = provider.client
print(provider.ask({"model": "m", "messages": []}))
"""


@pytest.mark.parametrize(
    ("url", "strategy"), [("https://api.deepseek.com", "none"), ("https://api.x.ai/v1", "split")]
)
def test_a_class_with_too_many_users_is_judged_by_its_own_file(
    tmp_path, monkeypatch, url, strategy
):
    monkeypatch.setattr("migrator.trace.memo.MAX_FILES", 10)
    users = {f"user_{number}.py": USER for number in range(20)}
    write_tree(tmp_path, {"provider.py": PROVIDER.format(url=url), **users})
    (found,) = audited(tmp_path, "--helpers", "--split")["calls"]
    assert found["strategy"] == strategy
    assert ("other-vendor" in {each["code"] for each in found["findings"]}) == (strategy == "none")


def test_a_reply_that_travels_too_far_is_not_converted(tmp_path):
    program = relayed(2 * MAX_DEPTH).replace("OpenAI()", "OpenAI(base_url=input())")
    (found,) = audited(write_tree(tmp_path, {"main.py": program}), "--helpers", "--split")["calls"]
    assert (found["strategy"], found["split_blockers"]) == ("none", ["trace-budget"])


@pytest.mark.parametrize(
    ("readers", "size", "codes"),
    [
        (MAX_FILES // 2, 0, []),
        (MAX_FILES // 2, 2 * FILE_BYTES, ["trace-budget"]),
        (2, 25 * FILE_BYTES, []),
    ],
    ids=["many short", "many long", "a few very long"],
)
def test_a_long_file_counts_as_several(readers, size, codes, tmp_path):
    reader = f"from llm import hop_0\nprint(hop_0().usage.total_tokens)\n# {'-' * size}\n"
    files = {f"reader_{number}.py": reader for number in range(readers)}
    (found,) = audited(write_tree(tmp_path, {"llm.py": relayed(0), **files}))["calls"]
    assert [each["code"] for each in found["findings"] if each["blocks"]] == codes


def test_a_file_that_only_mentions_the_api_is_listed_and_not_parsed(tmp_path):
    mention = "from langchain_openai import ChatOpenAI\nmodel = ChatOpenAI()\n"
    report = audited(write_tree(tmp_path, {"broken.py": mention + "def ("}))
    assert [(each["path"], each["line"]) for each in report["mentions"]] == [("broken.py", 2)]
    write_tree(tmp_path, {"latin.py": f"{mention}name = 'é'".encode("latin-1")})
    assert "skipped latin.py" in migrator(tmp_path, "audit").err


@pytest.mark.parametrize(
    ("users", "codes"), [(MAX_FILES + 10, []), (2 * MAX_FILES, ["wrapped-client"])]
)
def test_a_client_is_followed_further_than_the_values_of_one_call(users, codes, tmp_path):
    files = {f"user_{n}.py": "from llm import client\nclient.close()\n" for n in range(users)}
    files["llm.py"] = f"{HEADER}{call(repr('Hello'))}\n"
    (found,) = audited(write_tree(tmp_path, files))["calls"]
    assert [each["code"] for each in found["findings"] if each["blocks"]] == codes
