"""Where new imports go, and which old ones stay."""

import pytest

from migrator.rewrite.edits import Replace, Symbol
from migrator.rewrite.files import rewrite
from migrator.source.project import Project
from migrator.syntax.twins import Twins
from migrator.trace.index import Index
from tests.engine.projects import applied, write_tree

ERROR = Symbol("openai", "APIError")
BRIDGE = Symbol("responses_bridge", "via_responses")


def with_symbol(root, path, symbol):
    """The file, with the symbol in place of each `HERE`."""
    index = Index(Project(root), frozenset({"openai"}), frozenset())
    module = index.module(path)
    edits = [Replace(node, symbol) for node in module.named("HERE")]
    return rewrite(index, Twins(module), edits, {BRIDGE.module: BRIDGE.module}).text


def check(tmp_path, marked, symbol, **files):
    """The lines that start with `+` are the new ones."""
    lines = marked.splitlines(keepends=True)
    before = "".join(line for line in lines if not line.startswith("+"))
    after = "".join(line.removeprefix("+") for line in lines).replace("HERE", symbol.name)
    write_tree(tmp_path, {"app.py": before, **files})
    assert with_symbol(tmp_path, "app.py", symbol) == after


@pytest.mark.parametrize(
    "marked",
    [
        "+from responses_bridge import via_responses\n+\n+\n"
        "def f():\n    import openai\n    HERE\n",
        "import json\n+\n+from responses_bridge import via_responses\n\n"
        "try:\n    import openai\nexcept ImportError:\n    openai = None\nHERE\n",
        '"""Doc."""\n\n+from responses_bridge import via_responses\n+\n# About x\nx = HERE\n',
        "#!/usr/bin/env python\n+from responses_bridge import via_responses\n+\nHERE\n",
        "import yaml\nimport json\nimport tools\n"
        "+\n+from responses_bridge import via_responses\nHERE\n",
        "import sys\n\nsys.path.append('lib')\nimport openai  # noqa: E402\n"
        "+\n+from responses_bridge import via_responses  # noqa: E402\n\nHERE\n",
    ],
)
def test_the_bridge_is_imported_at_the_top(tmp_path, marked):
    check(tmp_path, marked, BRIDGE)


@pytest.mark.parametrize(
    "marked",
    [
        "def f():\n    import openai\n+    from openai import APIError\n\n    x = 1\n    HERE\n",
        "try:\n    import openai\n+    from openai import APIError\n"
        "except ImportError:\n    pass\ndef f():\n    HERE\n",
        "def client():\n    import openai\ndef f(x):\n    if x:\n"
        "+        from openai import APIError\n+\n        HERE\n        HERE\n"
        "    else:\n+        from openai import APIError\n+\n        HERE\n",
    ],
)
def test_an_optional_sdk_stays_optional(tmp_path, marked):
    check(tmp_path, marked, ERROR)


@pytest.mark.parametrize(
    ("other", "marked"),
    [
        ("import openai\n", "+from openai import APIError\n+\n+\ndef f():\n    HERE\n"),
        ("if x:\n    import openai\n", "def f():\n+    from openai import APIError\n+\n    HERE\n"),
    ],
)
def test_a_file_that_is_handed_its_client_follows_the_project(tmp_path, other, marked):
    check(tmp_path, marked, ERROR, **{"main.py": f"import app\n{other}"})


def test_a_new_local_import_does_not_hide_a_global(tmp_path):
    code = "if x:\n    from openai import APIError\ndef f():\n    print(APIError)\n    HERE\n"
    write_tree(tmp_path, {"app.py": code})
    assert "import APIError as OpenAIAPIError\n" in with_symbol(tmp_path, "app.py", ERROR)


def test_with_coexist_an_optional_sdk_stays_in_its_function(tmp_path):
    code = """\
def tell(messages=[{"role": "user", "content": "Hi"}]):
    client = make()
    stream = client.chat.completions.create(model="gpt-4.1", messages=messages, stream=True)
    for chunk in stream:
        print(chunk.choices[0].delta.content or "")


def make():
    import openai

    return openai.OpenAI()


tell()
"""
    new = applied(write_tree(tmp_path, {"app.py": code}), "--coexist")["app.py"].decode()
    assert "from openai import APIError\n" in new.partition("def tell")[2]


TYPED = """\
from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam


def ask(question):
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": question}]
    OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""


@pytest.mark.parametrize(
    ("other", "stays"),
    [
        ("from llm import ChatCompletionMessageParam as Turn", True),
        ("import llm as m\nm.ChatCompletionMessageParam", True),
        ("from llm import *\nChatCompletionMessageParam", True),
        ("from between import ChatCompletionMessageParam", True),
        ("patch('llm.ChatCompletionMessageParam')", True),
        ("import llm\nfrom openai.types.chat import ChatCompletionMessageParam", False),
        ("import llm  # not ChatCompletionMessageParam", False),
    ],
)
def test_a_type_that_another_file_takes_from_here_stays(tmp_path, other, stays):
    files = {"llm.py": TYPED, "main.py": other + "\n", "between.py": "from llm import *\n"}
    code = applied(write_tree(tmp_path, files))["llm.py"].decode()
    assert "responses.create" in code
    assert ("import ChatCompletionMessageParam" in code) == stays
