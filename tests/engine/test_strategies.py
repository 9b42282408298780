"""A call's way from Chat to the bridge, and from the bridge to a direct rewrite."""

from tests.engine.projects import applied, audited, migrator, write_tree
from tests.running import difference, run_program

PROGRAM = """\
from openai import OpenAI

client = OpenAI()
reply = client.chat.completions.create(model="gpt-4.1", messages=[{"role": "user", "content": "a"}])
print(reply.choices[0].message.content)
"""
DUMP = "print(len(reply.model_dump_json()) > 0)\n"


def bridged(root, *flags):
    return applied(write_tree(root, {"main.py": PROGRAM + DUMP}), "--bridge", *flags)


def test_the_audit_counts_what_the_bridge_would_unlock(tmp_path):
    report = audited(write_tree(tmp_path, {"main.py": PROGRAM + DUMP}))
    assert report["calls"][0]["strategy"] == "none"
    assert report["unlocks"] == {"--bridge": 1}


def test_a_bridged_call_passes_the_check_and_is_still_listed(tmp_path):
    assert set(bridged(tmp_path)) == {"main.py", "responses_bridge.py"}
    (call,) = audited(tmp_path)["calls"]
    assert (call["strategy"], call["status"], call["rewrites"]) == ("bridge", "manual", False)
    assert migrator(tmp_path, "check").status == 0


def test_a_later_apply_rewrites_it_directly_once_the_blocker_is_gone(tmp_path):
    files = bridged(tmp_path / "staged")
    write_tree(tmp_path / "staged", {"main.py": files["main.py"].decode().replace(DUMP, "")})
    old = run_program(write_tree(tmp_path / "direct", {"main.py": PROGRAM}))
    assert applied(tmp_path / "staged")["main.py"] == applied(tmp_path / "direct")["main.py"]
    assert difference(old, run_program(tmp_path / "staged"), allow_known=False) is None


def test_a_new_call_on_a_bridged_client_is_rewritten_directly(tmp_path):
    new_call = PROGRAM.split("\n", 3)[3].replace("reply", "other")
    write_tree(tmp_path, {"main.py": bridged(tmp_path)["main.py"].decode() + new_call})
    assert [call["strategy"] for call in audited(tmp_path)["calls"]] == ["bridge", "direct"]


def test_a_later_apply_teaches_an_unedited_copy_a_host(tmp_path):
    before = bridged(tmp_path)
    after = applied(tmp_path, "--host", "llm.example.com")
    assert after["main.py"] == before["main.py"]
    assert b'["llm.example.com"]' in after["responses_bridge.py"]


def test_an_edited_copy_is_left_and_named(tmp_path):
    edited = bridged(tmp_path)["responses_bridge.py"] + b"\nRETRIES = 3\n"
    write_tree(tmp_path, {"responses_bridge.py": edited})
    result = migrator(tmp_path, "apply", "--host", "llm.example.com")
    assert b"responses_bridge.py was edited" in result.out
    assert (tmp_path / "responses_bridge.py").read_bytes() == edited


def test_a_call_that_stays_on_chat_is_not_traced_further(tmp_path):
    program = PROGRAM.replace('"gpt-4.1"', '"o1-mini", seed=7')
    (call,) = audited(write_tree(tmp_path, {"main.py": program}))["calls"]
    assert call["status"] == "keep"
    assert [each["code"] for each in call["findings"] if each["blocks"]] == ["chat-only-model"]
