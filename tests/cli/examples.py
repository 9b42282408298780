"""Makes a project of a finding's example.

An example stays short by using the names in `STOCK` without defining them. `Explanation` lists
the other keys that an entry may have.
"""

import ast
import re
import shlex

from tests.engine.projects import write_tree

SMALL_BUDGET = 400  # steps of a trace; `through_many_layers` takes more
_CALL = "client.chat.completions.create(model=model, messages=messages"
_LAYERS = "".join(
    f"def layer_{number + 1}(value):\n    return layer_{number}(value)\n"
    for number in range(SMALL_BUDGET)
)

# Each definition may use those before it.
STOCK = {
    "json": "import json",
    "os": "import os",
    "openai": "import openai",
    "MagicMock": "from unittest.mock import MagicMock",
    "patch": "from unittest.mock import patch",
    "OpenAI": "from openai import OpenAI",
    "AzureOpenAI": "from openai import AzureOpenAI",
    "Plan": "from pydantic import BaseModel\nclass Plan(BaseModel):\n    steps: list[str]",
    "client": "client = OpenAI()",
    "model": 'model = "gpt-4.1"',
    "question": "question = input()",
    "messages": 'messages = [{"role": "user", "content": question}]',
    "tools": 'tools = [{"type": "function", "function": {"name": "now"}}]',
    "reply": f"reply = {_CALL})",
    "stream": f"stream = {_CALL}, stream=True)",
    "through_many_layers": f"def layer_0(value):\n    return value\n{_LAYERS}"
    f"def through_many_layers(value):\n    return layer_{SMALL_BUDGET}(value)",
}
_PLAIN_PROGRAM = 'print(reply.choices[0].message.content or "")\n'


def completed(code):
    """The code, after the stock definitions that it needs."""
    for name, definition in reversed(STOCK.items()):
        if name in _undefined(code):
            code = f"{definition}\n{code}"
    return code


def _undefined(code):
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:
        return set()
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return {node.id for node in names} - bound


def write_example(root, entry, text):
    """Write the project around `text`, and return the arguments to run `migrator` with."""
    arguments = entry.flags.split()
    if entry.language == "sh":
        arguments += shlex.split(text.splitlines()[-1].removeprefix("migrator apply"))
        text = ""
    files = {**entry.files, entry.path: entry.setup + text}
    if not any(path.endswith(".py") for path in files):
        files["main.py"] = _PLAIN_PROGRAM
    for path in files:
        if path.endswith(".py"):
            files[path] = completed(files[path])
    write_tree(root, files)
    return arguments


def without_layout(code, language):
    """Text that is the same however the code is wrapped, indented or commented."""
    if language == "python":
        code = ast.unparse(ast.parse(code))
    return re.sub(r"\s+", " ", code).strip()
