"""A type checker sees the same types through the bridge, and finds no fault in the copy."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CALLER = """\
import asyncio
from typing import Any, Optional, Protocol, Union

import openai
from openai import AsyncAzureOpenAI, AsyncOpenAI, AzureOpenAI, OpenAI
from pydantic import BaseModel
from responses_bridge import via_responses as via_responses

class Grade(BaseModel):
    score: int

class Completions:
    def create(self, *, model: str) -> int:
        return 1

class Chat:
    completions = Completions()

class LookAlike:
    chat = Chat()

class Described(Protocol):
    chat: Chat

async def calls(
    client: OpenAI,
    waiting: AsyncOpenAI,
    azure: Union[OpenAI, AzureOpenAI],
    either: Union[OpenAI, AsyncAzureOpenAI],
    mixed: Union[OpenAI, LookAlike],
    described: Described,
    optional: Optional[OpenAI],
    unknown: Any,
    flag: bool,
) -> None:
    reveal_type(<client>.create(model="m", messages=[{"role": "user", "content": "a"}]))
    reveal_type(<client>.create(model="m", messages=[], stream=True))
    reveal_type(<client>.create(model="m", messages=[], stream=flag))
    reveal_type(<client>.parse(model="m", messages=[], response_format=Grade))
    reveal_type(<client.beta>.parse(model="m", messages=[], response_format=Grade))
    reveal_type(<client.with_options(timeout=1)>)
    reveal_type(await <waiting>.create(model="m", messages=[], stream=True))
    reveal_type(await asyncio.to_thread(lambda: <client>.create(model="m", messages=[])))
    reveal_type(<azure>)
    reveal_type(<either>)
    reveal_type(<openai>)
    reveal_type(<unknown>)
    if optional:
        reveal_type(<optional>)
    reveal_type(<LookAlike()>.create(model="m"))
    reveal_type(<described>)
    reveal_type(<mixed>)
    reveal_type(<client.with_raw_response>)
"""
MAY_BE_ANY = 2  # the last lines: another SDK's resource is not always told
COMMANDS = {"mypy": ["--strict", "--config-file="], "pyright": ["--pythonpath", sys.executable]}


def copy_of_bridge():
    if path := os.environ.get("BRIDGE_COPY"):
        return Path(path).read_text("utf-8")
    from migrator.rewrite.bridge_module import bridge_text

    return bridge_text()


@pytest.mark.parametrize("checker", COMMANDS)
def test_calls_keep_their_types(checker, tmp_path, pytestconfig):
    if find_spec(checker) is None:
        pytest.skip(f"{checker} is not installed; scripts/bridge_matrix.py runs it")
    client = re.compile(r"<([\w.]+(?:\([\w=]*\))?)>")
    (tmp_path / "responses_bridge.py").write_text(copy_of_bridge(), "utf-8")
    (tmp_path / "before.py").write_text(client.sub(r"\1.chat.completions", CALLER))
    (tmp_path / "after.py").write_text(client.sub(r"via_responses(\1)", CALLER))

    cache = pytestconfig.rootpath / ".mypy_cache"  # which holds the SDK once the source is checked
    done = subprocess.run(
        [sys.executable, "-m", checker, *COMMANDS[checker], "."],
        cwd=tmp_path,
        env={**os.environ, "MYPY_CACHE_DIR": str(cache), "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout
    before, after = (
        [
            set(kind.replace(f"{name}.", "").replace("Unknown", "Any").split(" | "))
            for kind in re.findall(rf'{name}\.py:.* is "(.*)"', done.stdout)
        ]
        for name in ("before", "after")
    )
    assert len(before) == CALLER.count("reveal_type")
    assert after[:-MAY_BE_ANY] == before[:-MAY_BE_ANY]
    for old, new in zip(before[-MAY_BE_ANY:], after[-MAY_BE_ANY:], strict=True):
        assert new in (old, {"Any"})
