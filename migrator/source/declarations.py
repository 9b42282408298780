"""Where each kind of file states its constraint on the `openai` package."""

from __future__ import annotations

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from typing import Any

from migrator.source.lexing import COMMENT, STRING

Span = tuple[int, int]  # of a constraint; empty where the package is named without one

_NAME = r"(?<![\w./-])openai(?![\w./-])"
_EXTRAS = r"[ \t]*(?:\[[^\]\n]*\])?[ \t]*"
_CLAUSE = r"(?:===|[=~!<>]=|[<>])[ \t]*v?\d[\w.*+!]*"
_REQUIREMENT = rf"{_NAME}{_EXTRAS}\(?[ \t]*(?P<spec>{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*|)"
_FLAGS = re.IGNORECASE | re.MULTILINE

_ANYWHERE = re.compile(_REQUIREMENT, _FLAGS)
_OWN_LINE = re.compile(rf"^[ \t]*{_REQUIREMENT}", _FLAGS)
_WHOLE_LINE = re.compile(rf"""(?:^|\A["']+)[ \t]*{_REQUIREMENT}\)?[ \t\r]*(?:$|[;"'@])""", _FLAGS)
_CFG_SECTION = re.compile(r"^\[options(?:\.extras_require)?\](?:.|\n(?!\[))*+", _FLAGS)
_CFG_LINE = re.compile(
    rf"^(?:[ \t]+|[\w.-]+[ \t]*=[ \t]*(?:[^#\n]*?;[ \t]*)??){_REQUIREMENT}", _FLAGS
)
_CONDA_LINE = re.compile(
    rf"""^[ \t]*-[ \t]*["']?(?:[\w-]+::)?{_NAME}{_EXTRAS}(?P<spec>[\w.*+!=<>~,| ]*[\w*]|)""", _FLAGS
)
_SETUP_TOKEN = re.compile(
    rf"keywords\s*=\s*[\[(][^\])]*|{COMMENT}|(?P<string>{STRING})(?P<key>\s*:)?"
)
_TOML_LOCK = re.compile(r'^name = "openai"\r?\nversion = "(?P<spec>[^"]*)"', _FLAGS)
_JSON_LOCK = re.compile(r'"openai":\s*\{[^{}]*?"version":\s*"(?P<spec>[^"]*)"', _FLAGS)
_SCRIPT_BLOCK = re.compile(r"^# /// script\r?\n((?:#.*\n)+?)# ///\r?$", re.MULTILINE)
_INSTALL = re.compile(
    r"^[^#\n]*?\b(?:pip3?\b[^#\n]*?\binstall|uv add|poetry add)\b(?:\\\n|[^#\n])*", re.MULTILINE
)
_INCLUDE = re.compile(r"^[ \t]*(?:-[rc]|--requirement|--constraint)[ \t=]*(\S+)", re.MULTILINE)
_FILE_DIRECTIVE = re.compile(r"^(?:.*dependencies|install_requires).*\bfile\s*[=:](.*)", _FLAGS)
_TOML_WORD = re.compile(r"(?<![\w-])openai(?![\w-])", re.IGNORECASE)
_TAG = re.compile(r"\s*openai--(\d+)--", re.IGNORECASE)
_TOML_VALUE = re.compile(r"""openai["']?\s*=\s*["'](?P<spec>[^"'\n]*)""", re.IGNORECASE)
_TOML_VERSION = re.compile(r"""^[ \t]*#.*|\bversion\s*=\s*["'](?P<spec>[^"'\n]*)""", re.MULTILINE)

# Each lock file, the file that it is made from, and the command that refreshes it.
LOCKS = {
    "uv.lock": ("pyproject.toml", "uv lock --upgrade-package openai"),
    "poetry.lock": ("pyproject.toml", "poetry update openai"),
    "pdm.lock": ("pyproject.toml", "pdm update openai"),
    "pylock.toml": ("pyproject.toml", "uv export -o pylock.toml --upgrade-package openai"),
    "requirements.lock": ("pyproject.toml", "rye lock --update openai"),
    "requirements-dev.lock": ("pyproject.toml", "rye lock --update openai"),
    "Pipfile.lock": ("Pipfile", "pipenv update openai"),
}
_MANIFESTS = frozenset({"pyproject.toml", "Pipfile", "setup.py", "setup.cfg"})
_CONDA_FILE = re.compile(r"(environment|conda)[\w.-]*\.ya?ml", re.IGNORECASE)
_PIP_FILE = re.compile(r".*(requirements|constraints).*\.(txt|in)", re.IGNORECASE)
_COMPILE_COMMAND = re.compile(
    r"^#[ \t]+((?:pip-compile|uv pip compile|uv export)[\w ./=,-]*?)[ \r]*$", re.MULTILINE
)


def is_requirements_file(name: str) -> bool:
    known = name in LOCKS or name in _MANIFESTS
    return known or bool(_CONDA_FILE.fullmatch(name) or _PIP_FILE.fullmatch(name))


def in_file(path: str, text: str) -> list[Span]:
    """The constraints in any file but a notebook."""
    name = posixpath.basename(path)
    if name in LOCKS and not name.startswith("requirements"):
        return _spans(_JSON_LOCK if name == "Pipfile.lock" else _TOML_LOCK, text)
    if name in ("pyproject.toml", "Pipfile"):
        return _in_toml(text)
    if name == "setup.py":
        return _in_setup_py(text)
    if name == "setup.cfg":
        sections = _CFG_SECTION.finditer(text)
        return [span for section in sections for span in _spans(_CFG_LINE, text, *section.span())]
    if _CONDA_FILE.fullmatch(name):
        return _spans(_CONDA_LINE, text)
    if name.lower().endswith((".py", ".pyw")) or text.startswith("#!"):
        return _in_script(text)
    return _spans(_OWN_LINE, text)


def in_cell(text: str) -> list[Span]:
    """Only installs that give a version: a bare one keeps whatever is installed already."""
    return [
        (start, end)
        for command in _INSTALL.finditer(text)
        for start, end in _spans(_ANYWHERE, text, *command.span())
        if start < end
    ]


def includes(path: str, text: str) -> list[str]:
    """What a pip file pulls in with `-r` and `-c`, or a project with setuptools' `file`."""
    if posixpath.basename(path) in _MANIFESTS:
        return re.findall(r"[\w./-]+\.(?:txt|in|pip)\b", " ".join(_FILE_DIRECTIVE.findall(text)))
    return _INCLUDE.findall(text) if path.endswith((".txt", ".in", ".pip")) else []


def lock_command(path: str, text: str) -> str | None:
    """What refreshes a file that is never edited, run in its folder. NEEDED is the version."""
    name = posixpath.basename(path)
    if name in LOCKS:
        return LOCKS[name][1]
    if name != "setup.py" and _SCRIPT_BLOCK.search(text):  # a comment, and comments never change
        return f"uv add --script {shlex.quote(name)} 'openai>=NEEDED'"
    if name.lower().endswith((".txt", ".in", ".pip")):
        if header := _COMPILE_COMMAND.search(text, 0, 500):
            return f"{header[1]} --upgrade-package openai"
        if re.search(r"^[^#\n]*--hash[= ]", text, re.MULTILINE):
            return "pip-compile --generate-hashes --upgrade-package openai"
    return None


def _spans(pattern: re.Pattern[str], text: str, start: int = 0, end: int = -1) -> list[Span]:
    return [m.span("spec") for m in pattern.finditer(text, start, len(text) if end < 0 else end)]


def _in_setup_py(text: str) -> list[Span]:
    return [
        (token.start() + start, token.start() + end)
        for token in _SETUP_TOKEN.finditer(text)
        if token["string"] and not token["key"]
        for start, end in _spans(_WHOLE_LINE, token["string"])
    ]


def _in_script(text: str) -> list[Span]:
    """PEP 723: TOML in a comment block."""
    block = _SCRIPT_BLOCK.search(text)
    if block is None:
        return []
    toml = re.sub(r"(?m)^#", " ", block[1])
    return [(block.start(1) + start, block.start(1) + end) for start, end in _in_toml(toml)]


def _in_toml(text: str) -> list[Span]:
    # `tomllib` gives no positions, so each `openai` carries its own through the parser.
    tagged = _TOML_WORD.sub(lambda word: f"openai--{word.start()}--", text)
    try:
        document = tomllib.loads(tagged)
    except tomllib.TOMLDecodeError:
        return []
    return sorted(set(_toml_spans(text, document, in_dependencies=False)))


def _toml_spans(text: str, value: Any, in_dependencies: bool) -> Iterator[Span]:
    if isinstance(value, dict):
        for key, item in value.items():
            if in_dependencies and (tag := _TAG.fullmatch(key)) and not _is_group(item):
                yield from _keyed_spans(text, int(tag[1]), item)
            elif key not in ("build-system", "deptry", "extras"):
                lists = "dependenc" in key or key in ("packages", "dev-packages")
                yield from _toml_spans(text, item, in_dependencies or lists)
    elif isinstance(value, list):
        for item in value:
            yield from _toml_spans(text, item, in_dependencies)
    elif in_dependencies and isinstance(value, str) and (tag := _TAG.match(value)):
        requirement = _ANYWHERE.match(text, int(tag[1]))
        if requirement:
            yield requirement.span("spec")


def _is_group(value: Any) -> bool:
    """An extra or a dependency group may itself be called `openai`."""
    return isinstance(value, list) and any(isinstance(item, str) for item in value)


def _keyed_spans(text: str, offset: int, value: Any) -> list[Span]:
    """Poetry's and Pipfile's `openai = ...`: a string, a table, or a list of tables."""
    if plain := _TOML_VALUE.match(text, offset):
        return [plain.span("spec")]
    tables = value if isinstance(value, list) else [value]
    count = sum(isinstance(table, dict) and "version" in table for table in tables)
    versions = [m.span("spec") for m in _TOML_VERSION.finditer(text, offset) if m["spec"]]
    return versions[:count] or [(offset, offset)]
