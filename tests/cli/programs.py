"""Small programs for the tests that run the engine. Only `verify` runs one, on its stand-in."""

import json

SIMPLE = """\
from openai import OpenAI

client = OpenAI()


def ask(question):
    reply = client.chat.completions.create(
        model="gpt-4.1",
        messages=[{"role": "user", "content": question}],
    )
    return reply.choices[0].message.content
"""
CALL_LINE = 7

SEEDED = SIMPLE.replace('"gpt-4.1",', '"gpt-4.1", seed=7,')
HOSTED = "import os; " + SIMPLE.replace("OpenAI()", 'OpenAI(base_url=os.environ["LLM_URL"])')
LOOK_ALIKE = SIMPLE.replace("openai", "groq").replace("OpenAI", "Groq")
JSON_MODE = SIMPLE.replace('"gpt-4.1",', '"gpt-4.1", response_format={"type": "json_object"},')
HALF_MIGRATED = SIMPLE.replace("chat.completions", "responses").replace("messages=", "input=")
UNPARSABLE = SIMPLE.replace("def ask(question):", "def ask(question:")


def notebook(code):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["# Lesson"]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": code.splitlines(True)},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1) + "\n"
