"""The floor that each kind of call gets, and the names that an upgrade must not take away."""

import pytest

from tests.engine.projects import applied, audited, findings_in, write_tree

HEAD = """\
from openai import NOT_GIVEN, OpenAI
from pydantic import BaseModel
class Plan(BaseModel):
    steps: list[str]
client = OpenAI()
messages = [{"role": "user", "content": "a"}]
"""


def program(method="create", keywords="", model="gpt-4.1"):
    call = f'client.chat.completions.{method}(model="{model}", messages=messages, {keywords})'
    if "stream=True" in keywords:
        return f'{HEAD}for chunk in {call}:\n    print(chunk.choices[0].delta.content or "")\n'
    return f'{HEAD}print({call}.choices[0].message.content or "")\n'


@pytest.mark.parametrize(
    ("code", "floor"),
    [
        (program(), "1.66.0"),
        (program(keywords="stream=True"), "1.97.2"),
        (program(keywords='reasoning_effort="low"'), "1.66.0"),
        (program(keywords='reasoning_effort="low" if input() else NOT_GIVEN'), "1.73.0"),
        (program(keywords='service_tier="flex"'), "1.75.0"),
        (program("parse", 'response_format=Plan, service_tier="flex"'), "1.93.1"),
        (program("parse", 'response_format=Plan, prompt_cache_key="a"'), "1.99.1"),
        (program("parse", "response_format=Plan", "gpt-5.4"), "3.14.1"),
    ],
)
def test_floors(tmp_path, code, floor):
    write_tree(tmp_path, {"main.py": code, "requirements.txt": "openai>=1.60"})
    after = applied(tmp_path, "--accept", "commentary-in-json")
    assert after["requirements.txt"] == f"openai>={floor}".encode()


@pytest.mark.parametrize(
    ("code", "is_held"),
    [
        ("from openai.resources.chat.completions import ChatCompletion", True),
        ("from openai.types.beta.vector_store import VectorStore as Store", True),
        ("import openai.types.beta.vector_store", True),
        ("import openai\nprint(openai.types.beta.VectorStore)", True),
        ("from openai.types import beta as b\nprint(b.VectorStore)", True),
        ("def stores(client):\n    return client.beta.vector_stores.list()", True),
        ("from openai.types import VectorStore  # was in beta", False),
        ("try: from openai.types.beta import VectorStore\nexcept ImportError: pass", False),
        ("import httpx", False),
    ],
)
def test_a_name_that_the_new_sdk_lacks_holds_the_flow(tmp_path, code, is_held):
    files = {"main.py": program(), "other.py": code, "requirements.txt": "openai==1.50.2"}
    findings = findings_in(audited(write_tree(tmp_path, files), "--upgrade"))
    assert any(each.endswith("removed-import") for each in findings) == is_held
    assert (b"responses" not in applied(tmp_path, "--upgrade")["main.py"]) == is_held


TYPED_BY_A_LOST_IMPORT = """\
from openai import OpenAI
from openai.resources.chat.completions import ChatCompletion

client = OpenAI()


def ask(question) -> ChatCompletion:
    messages = [{"role": "user", "content": question}]
    return client.chat.completions.create(model="gpt-4.1", messages=messages)


print(ask("Why?").choices[0].message.content)
"""


@pytest.mark.parametrize("flags", [[], ["--bridge"]])
@pytest.mark.parametrize(
    ("more", "other", "moves"),
    [
        ("", "", True),
        ("def log(reply: ChatCompletion): ...", "", False),
        ("print(ChatCompletion)", "", False),
        ("later: 'ChatCompletion'", "", False),
        ("", "from typed import ChatCompletion", False),
        ("import pickle; pickle.dumps(ask('How?'))", "", False),
    ],
)
def test_a_lost_import_that_the_rewrite_removes_holds_nothing(tmp_path, more, other, moves, flags):
    files = {"typed.py": f"{TYPED_BY_A_LOST_IMPORT}{more}\n", "main.py": program(), "o.py": other}
    write_tree(tmp_path, {**files, "requirements.txt": "openai==1.50.2"})
    after = applied(tmp_path, "--upgrade", *flags)
    assert (b"responses" in after["typed.py"], b"responses" in after["main.py"]) == (moves, moves)
    assert (b"openai.resources" in after["typed.py"]) != moves
    assert applied(tmp_path, "--upgrade", *flags) == after


def test_a_file_with_an_sdk_of_its_own_holds_nothing(tmp_path):
    old = {"old/a.py": "from openai.types import Edit", "old/requirements.txt": "openai==1.2.0"}
    write_tree(tmp_path, {"main.py": program(), "requirements.txt": "openai>=1", **old})
    assert b"responses" in applied(tmp_path)["main.py"]


def test_a_pin_is_not_raised_past_httpx_while_the_project_imports_it(tmp_path):
    code = "import httpx\n" + program("parse", "response_format=Plan", "gpt-5.4")
    write_tree(tmp_path, {"main.py": code, "requirements.txt": "openai==2.8.0"})
    assert "main.py:1 removed-import" in findings_in(audited(tmp_path, "--upgrade"))
