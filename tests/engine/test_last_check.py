"""A rule that goes wrong holds its own flow, and the others are written."""

import pytest

from migrator.rewrite.edits import Replace
from migrator.rules import direct
from tests.engine.projects import applied, audited, write_tree

PROGRAM = """\
from openai import OpenAI

client = OpenAI()


def first(messages=[{"role": "user", "content": "a"}]):
    reply = client.chat.completions.create(model="gpt-4.1", messages=messages, max_tokens=50)
    return reply.choices[0].message.content


def second(messages=[{"role": "user", "content": "b"}]):
    reply = client.chat.completions.create(model="gpt-4.1", messages=messages)
    return reply.choices[0].message.content


print(first(), second())
"""


def breaks_the_syntax(draft, *given):
    draft.edits.append(Replace(draft.call.node.statement.kids[0], "1"))


def forgets(draft, *given):
    pass


def sabotage(monkeypatch, name, mistake):
    """Put a faulty rule in this one's place, for the call that sets a cap."""
    rule = getattr(direct, name)

    def chosen(draft, *given):
        return (mistake if "max_tokens" in draft.request.keywords else rule)(draft, *given)

    monkeypatch.setattr(direct, name, chosen)


@pytest.mark.parametrize(
    ("rule", "mistake", "cause"),
    [
        ("check_errors", breaks_the_syntax, "would not compile"),
        ("plan_storage", forgets, "would not set `store`"),
        ("plan_keywords", forgets, "would keep one of Chat's keywords"),
    ],
)
def test_a_faulty_flow_is_held_alone(rule, mistake, cause, tmp_path, monkeypatch):
    sabotage(monkeypatch, rule, mistake)
    first, second = audited(write_tree(tmp_path, {"main.py": PROGRAM}))["calls"]
    finding = next(each for each in first["findings"] if each["blocks"])
    assert (finding["code"], first["strategy"]) == ("faulty-rewrite", "none")
    assert any(cause in each["message"] for each in first["findings"])
    assert second["strategy"] == "direct"
    held, moved = applied(tmp_path)["main.py"].decode().split("def second")
    assert held == PROGRAM.split("def second")[0]
    assert "reply.output_text" in moved


def test_a_read_that_no_rule_saw_holds_its_flow(tmp_path, monkeypatch):
    sabotage(monkeypatch, "plan_result", forgets)
    first, second = audited(write_tree(tmp_path, {"main.py": PROGRAM}))["calls"]
    assert [(f["code"], f["line"]) for f in first["findings"] if f["blocks"]] == [
        ("result-escapes", 8)
    ]
    assert second["strategy"] == "direct"


def test_a_keyword_that_is_left_in_a_dict_holds_its_flow(tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.rules.request.paths.plan_paths", lambda *given: {})
    program = PROGRAM.replace("max_tokens=50", '**{"max_tokens": 50}')
    first, second = audited(write_tree(tmp_path, {"main.py": program}))["calls"]
    assert "`max_tokens` would still be sent" in first["findings"][0]["message"]
    assert (first["strategy"], second["strategy"]) == ("none", "direct")
