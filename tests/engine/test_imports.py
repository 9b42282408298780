"""Where new imports go, and which old ones stay."""

import random
import subprocess
import sys

import pytest

from migrator.rewrite.edits import HELPERS, Replace, Symbol
from migrator.rewrite.files import rewrite
from migrator.source.project import Project
from migrator.trace.index import Index
from tests.engine.projects import applied, write_tree

ERROR = Symbol("openai", "APIError")
BRIDGE = Symbol("responses_bridge", "via_responses")
SYMBOLS = [
    *(ERROR, BRIDGE, Symbol("os", ""), Symbol("typing", "cast")),
    *(Symbol("types", "SimpleNamespace"), Symbol(HELPERS, "to_input_items")),
    *(Symbol("openai.types.responses", name) for name in ("Response", "ResponseStreamEvent")),
]
OLD_IMPORTS = [
    *("import json", "import sys", "import openai", "import requests", "import yaml as y"),
    *("from __future__ import annotations", "from typing import TYPE_CHECKING, Any, overload"),
    *("from typing import List as L", "from uuid import uuid4", "from attr import define"),
    "from openai import NOT_GIVEN, APIConnectionError, AsyncAzureOpenAI, AsyncOpenAI, OpenAI",
    *("from tqdm import tqdm", "import pkg.zoo", "from pkg import api", "from zebra import z"),
    *("from . import near", "from .zone import far", "# Why\nfrom pydantic import BaseModel"),
]
SETTINGS = [
    "",
    "line-length = 60\nsrc = ['lib']",
    "[lint.isort]\nforce-single-line = true",
    "[lint.isort]\nforce-sort-within-sections = true\norder-by-type = false",
    "[lint.isort]\nfrom-first = true\nlines-between-types = 1\nlines-after-imports = 2",
    "[lint.isort]\nknown-first-party = ['openai']\ncombine-as-imports = true",
    "[lint.isort]\nno-lines-before = ['local-folder']\ndetect-same-package = false",
    "[lint.isort]\nsections = {ai = ['openai']}\nsection-order = "
    "['future', 'standard-library', 'ai', 'third-party', 'first-party', 'local-folder']",
]
# A file, the folder of the modules that migrator adds, and the prefix of their imports.
LAYOUTS = [
    ("app.py", "", ""),
    ("scripts/app.py", "scripts/", ""),
    ("pkg/sub/app.py", "pkg/", "pkg."),
    ("pkg/app.py", "pkg/", "."),
    ("src/inner/app.py", "src/inner/", "inner."),
]


def with_symbols(root, path, symbols, prefix=""):
    """The file, with the symbols in place of each `HERE`."""
    index = Index(Project(root), frozenset({"openai"}))
    module = index.module(path)
    pieces = tuple(piece for symbol in symbols for piece in (symbol, ", "))[:-1]
    edits = [Replace(module, node.start, node.end, pieces) for node in module.named("HERE")]
    spellings = {name: prefix + name for name in (HELPERS, BRIDGE.module)}
    return rewrite(index, module, edits, spellings).decode()


def ruff(root, *arguments):
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--select", "I", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def test_a_file_that_ruff_had_sorted_stays_sorted(tmp_path):
    chance = random.Random(1)
    cases = []
    for number in range(200):
        path, folder, prefix = chance.choice(LAYOUTS)
        imports = sorted(chance.sample(OLD_IMPORTS, chance.randrange(7)), key=OLD_IMPORTS.index)
        code = chance.choice(["", '"""Doc."""\n\n']) + "".join(f"{line}\n" for line in imports)
        code += chance.choice(["HERE\n", "def f():\n    HERE\n"])
        files = {"ruff.toml": chance.choice(SETTINGS), path: code, "zebra.py": ""}
        packages = ("pkg/__init__.py", "pkg/zoo.py", "pkg/sub/__init__.py", "src/inner/__init__.py")
        root = write_tree(tmp_path / str(number), files | dict.fromkeys(packages, ""))
        cases.append((root, path, folder, prefix))
    assert ruff(tmp_path, "--fix").returncode == 0
    for root, path, folder, prefix in cases:
        code = with_symbols(root, path, chance.sample(SYMBOLS, chance.randint(1, 5)), prefix)
        added = {f"{folder}{name}.py": "" for name in (HELPERS, BRIDGE.module)}
        write_tree(root, {path: code} | added)
    assert ruff(tmp_path, "--diff").stdout == ""


def check(tmp_path, marked, symbol, **files):
    """The lines that start with `+` are the new ones."""
    lines = marked.splitlines(keepends=True)
    before = "".join(line for line in lines if not line.startswith("+"))
    after = "".join(line.removeprefix("+") for line in lines).replace("HERE", symbol.name)
    write_tree(tmp_path, {"app.py": before, **files})
    assert with_symbols(tmp_path, "app.py", [symbol]) == after


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("pyproject.toml", "[tool.isort]\nprofile = 'google'"),
        ("setup.cfg", "[isort]\nforce_single_line = True"),
        (".isort.cfg", "[settings]\nforce_single_line = true"),
        ("ruff.toml", "extend = 'base.toml'"),
    ],
)
def test_each_kind_of_settings_file_is_read(tmp_path, file, settings):
    files = {file: settings, "base.toml": "lint.isort.force-single-line = true"}
    check(
        tmp_path, "+from openai import APIError\nfrom openai import OpenAI\nHERE\n", ERROR, **files
    )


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
    assert "import APIError as OpenAIAPIError\n" in with_symbols(tmp_path, "app.py", [ERROR])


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
    assert "\n    from openai import APIError\n\n    if os.environ" in new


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
