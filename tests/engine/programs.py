"""Composes small programs from the routes that a client, messages and a result can take."""

import re
from dataclasses import dataclass
from textwrap import indent

IMPORTS = """\
import asyncio
import functools
import json
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import openai
"""

# A route is its definitions, the statements that use them, and the expression that comes out.
# `X` is the value that goes in, and `N` keeps the names of one route from those of another.
ROUTES = {
    "variable": ("", "valueN = X", "valueN"),
    "branch": ("", "valueN = None\nif prompt:\n    valueN = X", "valueN"),
    "unpacking": ("", "_, valueN = 1, X", "valueN"),
    "walrus": ("", "assert (valueN := X) is not None", "valueN"),
    "function": ("def toolN(value):\n    return value", "", "toolN(X)"),
    "keyword": ("def toolN(*, value=None):\n    return value", "", "toolN(value=X)"),
    "star arguments": ("def toolN(*values):\n    return values[0]", "", "toolN(X)"),
    "star keywords": ("def toolN(**values):\n    return values['it']", "", "toolN(it=X)"),
    "closure": ("def toolN(value):\n    return lambda: value", "", "toolN(X)()"),
    "generator": ("def toolN(value):\n    yield value", "", "next(toolN(X))"),
    "coroutine": ("async def toolN(value):\n    return value", "", "asyncio.run(toolN(X))"),
    "partial": ("def toolN(tag, value):\n    return value", "", "functools.partial(toolN, 1)(X)"),
    "executor": (
        "def toolN(value):\n    return value",
        "with ThreadPoolExecutor() as poolN:\n    valueN = poolN.submit(toolN, X).result()",
        "valueN",
    ),
    "decorator": (
        "def wrapN(function):\n    @functools.wraps(function)\n    def inner(*args, **kwargs):\n"
        "        return function(*args, **kwargs)\n\n    return inner\n\n\n"
        "@wrapN\ndef toolN(value):\n    return value",
        "",
        "toolN(X)",
    ),
    "attribute": (
        "class toolN:\n    def __init__(self, value):\n        self.heldN = value",
        "",
        "toolN(X).heldN",
    ),
    "inherited property": (
        "class BaseN:\n    @property\n    def shownN(self):\n        return self._held\n\n\n"
        "class toolN(BaseN):\n    def keep(self, value):\n        self._held = value",
        "valueN = toolN()\nvalueN.keep(X)",
        "valueN.shownN",
    ),
    "dataclass": ("@dataclass\nclass toolN:\n    heldN: object", "", "toolN(X).heldN"),
    "named tuple": (
        "class toolN(typing.NamedTuple):\n    tag: int\n    heldN: object",
        "_, valueN = toolN(1, X)",
        "valueN",
    ),
    "key function": ("", "valueN = max([X], key=lambda each: each is None)", "valueN"),
    "thread": (
        "def toolN(into, value):\n    into.append(value)",
        "valueN = []\nworkerN = threading.Thread(target=toolN, args=(valueN, X))\n"
        "workerN.start()\nworkerN.join()",
        "valueN[0]",
    ),
    "global": (
        "keptN = None\n\n\ndef toolN(value=None):\n    global keptN\n"
        "    if value is not None:\n        keptN = value\n    return keptN",
        "toolN(X)",
        "toolN()",
    ),
    "list": ("", "valueN = []\nvalueN.append(X)", "valueN[-1]"),
    "popped list": ("", "valueN = [X]", "valueN.pop()"),
    "dict": ("", "valueN = {'it': X, 'other': 1}", "valueN['it']"),
    "dict of lists": ("", "valueN = {}\nvalueN.setdefault('a', []).append(X)", "valueN['a'][0]"),
    "dict from pairs": ("", "valueN = dict([('it', X)])", "valueN.get('it')"),
    "zip": ("", "for _, valueN in zip('a', [X]):\n    pass", "valueN"),
    "comprehension": ("", "valueN = [each for each in (X,)]", "valueN[0]"),
    "out parameter": (
        "def toolN(into, value):\n    into['it'] = value",
        "valueN = {}\ntoolN(valueN, X)",
        "valueN['it']",
    ),
}

# How the call gets its keywords: `C` is the client, `M` the messages and `K` the other keywords.
CALLS = {
    "direct": ("", "", "C.chat.completions.create(messages=M, K)"),
    "alias": ("", "createN = C.chat.completions.create", "createN(messages=M, K)"),
    "dict": (
        "",
        "requestN = dict(K)\nrequestN['messages'] = M",
        "C.chat.completions.create(**requestN)",
    ),
    "forwarded": (
        "def toolN(client, **request):\n    return client.chat.completions.create(**request)",
        "",
        "toolN(C, messages=M, K)",
    ),
    "partial": (
        "",
        "createN = functools.partial(C.chat.completions.create, K)",
        "createN(messages=M)",
    ),
}

MESSAGES = {
    "text": "[{'role': 'user', 'content': prompt}]",
    "system": "[{'role': 'system', 'content': 'Be brief.'}, {'role': 'user', 'content': prompt}]",
    "parts": "[{'role': 'user', 'content': [{'type': 'text', 'text': prompt}]}]",
}
TOOLS = "[{'type': 'function', 'function': {'name': 'stock', 'parameters': {'type': 'object'}}}]"

# A kind is its keywords, its prompts, and what it does with the result `R` and the `history`.
KINDS = {
    "text": (
        "max_tokens=99",
        ["Hello", "<refuse>"],
        "text = R.choices[0].message.content\nprint('none' if text is None else text)",
    ),
    "ending": (
        "n=1",
        ["Hello", "<cut>"],
        "reply = R\nprint(reply.usage.prompt_tokens, reply.choices[0].finish_reason == 'length')",
    ),
    "streamed chat": (
        "stream=True",
        ["Hello", "<cut>", "<fail>"],
        "text = ''\nfor chunk in R:\n    text += chunk.choices[0].delta.content or ''\n"
        "print(text)\nhistory.append({'role': 'assistant', 'content': text})\n"
        "history.append({'role': 'user', 'content': 'Go on.'})",
    ),
    "agent loop": (
        f"tools={TOOLS}",
        ["Hello", "stock <parallel> <preamble>"],
        "message = R.choices[0].message\nhistory.append(message)\nif not message.tool_calls:\n"
        "    print(message.content)\n    break\nfor call in message.tool_calls:\n"
        "    print(call.function.name, json.loads(call.function.arguments))\n"
        "    history.append({'role': 'tool', 'tool_call_id': call.id, 'content': '4'})",
    ),
}


@dataclass(frozen=True)
class Recipe:
    """Each stop on a way is a route's name, and whether it is defined in another module."""

    kind: str
    messages: str
    call: tuple[str, bool]
    client_way: list[tuple[str, bool]]
    messages_way: list[tuple[str, bool]]
    result_way: list[tuple[str, bool]]


class _Writer:
    def __init__(self):
        self.definitions = {"main.py": [], "library.py": []}
        self.statements = []
        self.count = 0

    def step(self, templates, is_elsewhere, values):
        self.count += 1
        definition, statement, result = (_filled(t, {"N": str(self.count)}) for t in templates)
        if definition:
            self.definitions["library.py" if is_elsewhere else "main.py"].append(definition)
        if is_elsewhere:
            statement, result = (
                re.sub(r"\btool(?=\d)", "library.tool", t) for t in (statement, result)
            )
        if statement:
            self.statements.append(_filled(statement, values))
        return _filled(result, values)

    def travel(self, value, way):
        for route, is_elsewhere in way:
            value = self.step(ROUTES[route], is_elsewhere, {"X": value})
        return value


def _filled(template, values):
    pattern = rf"[{''.join(values)}](?![A-Za-z])"
    return re.sub(pattern, lambda match: values[match[0]], template)


def compose(recipe):
    keywords, prompts, reader = KINDS[recipe.kind]
    writer = _Writer()
    values = {
        "C": writer.travel("openai.OpenAI()", recipe.client_way),
        "M": writer.travel("history", recipe.messages_way),
        "K": f"model='gpt-5', {keywords}",
    }
    name, is_elsewhere = recipe.call
    result = writer.travel(writer.step(CALLS[name], is_elsewhere, values), recipe.result_way)
    turn = "\n".join([*writer.statements, _filled(reader, {"R": result})])
    run = (
        f"def run(prompt):\n    history = {MESSAGES[recipe.messages]}\n"
        f"    for _ in range(2):\n{indent(turn, 8 * ' ')}"
    )
    main = (
        f"for question in {prompts}:\n    try:\n        run(question)\n"
        "    except openai.APIError as error:\n        print(type(error).__name__)\n"
    )
    own, library = writer.definitions.values()
    return {
        "main.py": "\n\n\n".join([f"{IMPORTS}\nimport library", *own, run, main]).encode(),
        "library.py": ("\n\n\n".join([IMPORTS, *library]) + "\n").encode(),
    }
