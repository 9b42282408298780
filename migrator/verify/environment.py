"""The environment that makes a command load the hook, and repeat itself as far as it can."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from migrator.model import Call, Plan, Unreadable
from migrator.source.project import Project
from migrator.verify.workspace import Workspace

_SITECUSTOMIZE = "from _migrator_hook.startup import start\n\nstart()\n"
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_PROVIDER_KEY = re.compile(
    rb"\b(?:AZURE|DASHSCOPE|DEEPSEEK|FIREWORKS|GEMINI|GROK|GROQ|LLM|MISTRAL|MOONSHOT|NVIDIA|OPENAI"
    rb"|OPENROUTER|PERPLEXITY|TOGETHER|XAI)_(?:[A-Z]+_)*KEY\b"
)
_REQUIRED_KEY = re.compile(rb"""environ\[\s*["'](%b)""" % _PROVIDER_KEY.pattern)


def placeholder_keys(plan: Plan) -> dict[str, str]:
    """Only keys that the code names: another could make the program choose another provider."""
    project = Project(plan.root)
    paths = {place.path for call in plan.calls for place in (call.place, *call.provenance.client)}
    source = b"\n".join(map(project.text, paths))
    named = [*_PROVIDER_KEY.findall(source), *_required_keys(project)]
    names = ["OPENAI_API_KEY", *(name.decode() for name in named)]
    if b"AzureOpenAI" in source:
        names.append("AZURE_OPENAI_API_KEY")
    return dict.fromkeys(names, "stand-in")


def _required_keys(project: Project) -> Iterator[bytes]:
    """Those without which any module, such as one of settings, would raise `KeyError`."""
    for path in filter(project.is_code, project.files):
        with suppress(Unreadable):
            yield from _REQUIRED_KEY.findall(project.code_bytes(path))


def _by_file(calls: Sequence[Call], copy: Path) -> dict[str, list[tuple[int, int, int]]]:
    files: dict[str, list[tuple[int, int, int]]] = {}
    for number, call in enumerate(calls):
        in_file = files.setdefault(os.path.realpath(copy / call.place.path), [])
        in_file.append((number, call.place.line, call.last_line))
    return files


def hooked(
    workspace: Workspace, port: int, closed_port: int, watched: Sequence[Call], host: str = ""
) -> dict[str, str]:
    """Writes the hook for a stand-in at `port`, and returns the environment that loads it."""
    # A process that skips the hook (`python -I`, curl) is sent to a proxy that is not there.
    dead_end = {**dict.fromkeys(_PROXIES, f"http://127.0.0.1:{closed_port}"), "no_proxy": ""}
    dead_end |= {name.upper(): value for name, value in dead_end.items()}
    settings = {
        "port": port,
        "root": str(workspace.root),
        "copy": str(workspace.copy),
        "roll": str(workspace.roll),
        "calls": _by_file(watched, workspace.copy),
        "host": host,
        "dead_end": dead_end,
        "proxies": {name: os.environ[name] for name in dead_end if name in os.environ},
    }
    home = workspace.scratch / "hook"
    hook, ignore = Path(__file__).with_name("hook"), shutil.ignore_patterns("__pycache__")
    shutil.copytree(hook, home / "_migrator_hook", ignore=ignore, dirs_exist_ok=True)
    (home / "sitecustomize.py").write_text(_SITECUSTOMIZE, "utf-8")
    (home / "settings.json").write_text(json.dumps(settings), "utf-8")

    env = {name: workspace.moved(value) for name, value in os.environ.items()}
    return {
        "PYTHONHASHSEED": "0",
        **env,
        **dead_end,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(home), env.get("PYTHONPATH")])),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONUNBUFFERED": "1",
        # pytest's tracebacks quote the code, which is meant to differ. The hook reports each error.
        "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} --tb=no",
        # Or `uv run` would point the linked environment's editable install at the copy.
        "UV_NO_SYNC": "1",
    }
