"""A content that comes from too far to trace is text only if the project shows no part."""

import pytest

from tests.engine.projects import audited, write_tree

PART = "[{'type': 'image_url', 'image_url': {'url': 'https://example.com/a.png'}}]"
PROGRAM = """from openai import OpenAI

def ask(content):
    turns = [{'role': 'user', 'content': content}]
    return OpenAI().chat.completions.create(model='m', messages=turns).choices[0].message.content

"""


@pytest.mark.parametrize(("last", "codes"), [("'Bye'", set()), (PART, {"needs-helpers"})])
def test_content_from_very_many_callers(last, codes, tmp_path, monkeypatch):
    monkeypatch.setattr("migrator.rules.request.content.BOUNDED_SHARE", 1200)
    monkeypatch.setattr("migrator.rules.request.content._SHARE_WITHOUT_PARTS", 1200)
    callers = "".join(f"ask('Question {number}')\n" for number in range(60))
    write_tree(tmp_path, {"main.py": f"{PROGRAM}{callers}ask({last})\n"})
    (call,) = audited(tmp_path)["calls"]
    assert {finding["code"] for finding in call["findings"]} == codes
