"""Where each kind of file states its constraint on a package."""

from __future__ import annotations

import posixpath
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any

from migrator.source.lexing import COMMENT, STRING
from migrator.source.locks import LOCKS

Span = tuple[int, int]  # of a constraint; empty where the package is named without one

# In these, PACKAGE stands for the package's name in any of its spellings.
_NAME = r"(?<![\w./-])PACKAGE(?![\w./-])"
_EXTRAS = r"[ \t]*(?:\[[^\]\n]*\])?[ \t]*"
_CLAUSE = r"(?:===|[=~!<>]=|[<>])[ \t]*v?\d[\w.*+!]*"
_REQUIREMENT = rf"{_NAME}{_EXTRAS}\(?[ \t]*(?P<spec>{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*|)"
_OWN_LINE = rf"^[ \t]*{_REQUIREMENT}"
_WHOLE_LINE = rf"""(?:^|\A["']+)[ \t]*{_REQUIREMENT}\)?[ \t\r]*(?:$|[;"'@])"""
_CFG_LINE = rf"^(?:[ \t]+|[\w.-]+[ \t]*=[ \t]*(?:[^#\n]*?;[ \t]*)??){_REQUIREMENT}"
_CONDA_LINE = (
    rf"""^[ \t]*-[ \t]*["']?(?:[\w-]+::)?{_NAME}{_EXTRAS}(?P<spec>[\w.*+!=<>~,| ]*[\w*]|)"""
)
_JSON_LOCK = r'"PACKAGE":\s*\{[^{}]*?"version":\s*"(?P<spec>[^"]*)"'
_TOML_WORD = r"(?<![\w-])PACKAGE(?![\w-])"
_TOML_VALUE = r"""PACKAGE["']?\s*=\s*["'](?P<spec>[^"'\n]*)"""

_FLAGS = re.IGNORECASE | re.MULTILINE
_CFG_SECTION = re.compile(r"^\[options(?:\.extras_require)?\](?:.|\n(?!\[))*+", _FLAGS)
_SETUP_TOKEN = re.compile(
    rf"keywords\s*=\s*[\[(][^\])]*|{COMMENT}|(?P<string>{STRING})(?P<key>\s*:)?"
)
_SCRIPT_BLOCK = re.compile(r"^# /// script\r?\n((?:#.*\n)+?)# ///\r?$", re.MULTILINE)
_DATABRICKS_PREFIX = re.compile(r"^# MAGIC(?= [%!]pip\b)", re.MULTILINE)
_INSTALL = re.compile(
    r"^[^#\n]*?\b(?:pip3?\b[^#\n]*?\binstall|uv add|poetry add)\b(?:\\\r?\n|[^#\n])*", re.MULTILINE
)
_INCLUDE = re.compile(r"^[ \t]*(?:-[rc]|--requirement|--constraint)[ \t=]*(\S+)", re.MULTILINE)
_FILE_DIRECTIVE = re.compile(r"^(?:.*dependencies|install_requires).*\bfile\s*[=:](.*)", _FLAGS)
_TAG = re.compile(r"\s*package--(\d+)--")
_TOML_VERSION = re.compile(r"""^[ \t]*#.*|\bversion\s*=\s*["'](?P<spec>[^"'\n]*)""", re.MULTILINE)

_MANIFESTS = frozenset({"pyproject.toml", "Pipfile", "setup.py", "setup.cfg"})
_CONDA_FILE = re.compile(r"(environment|conda)[\w.-]*\.ya?ml", re.IGNORECASE)
_PIP_FILE = re.compile(r".*(requirements|constraints).*\.(txt|in)", re.IGNORECASE)
_DOCKERFILE = re.compile(r"(Docker|Container)file([._-][\w.-]+)?|.+\.Dockerfile", re.IGNORECASE)


def with_plain_line_ends(text: str) -> str:
    """pip also ends a line at a lone CR. Every offset stays as it is."""
    return re.sub(r"\r(?!\n)", "\n", text)


def is_dockerfile(name: str) -> bool:
    return bool(_DOCKERFILE.fullmatch(name)) and not name.endswith(".py")


def is_requirements_file(name: str) -> bool:
    known = name in LOCKS or name in _MANIFESTS or is_dockerfile(name)
    return known or bool(_CONDA_FILE.fullmatch(name) or _PIP_FILE.fullmatch(name))


def in_file(path: str, text: str, package: str) -> list[Span]:
    """The constraints in any file but a notebook."""
    name = posixpath.basename(path)
    if name not in LOCKS and package.partition("-")[0] not in text.lower():
        return []
    if name in LOCKS and not name.startswith("requirements"):
        return _spans(_JSON_LOCK, package, text) if "Pipfile" in name else _in_lock(text, package)
    if name in ("pyproject.toml", "Pipfile"):
        return _in_toml(text, package)
    if name == "setup.py":
        return _in_strings(text, package)
    if name == "setup.cfg":
        sections = (section.span() for section in _CFG_SECTION.finditer(text))
        return [span for within in sections for span in _spans(_CFG_LINE, package, text, within)]
    if _CONDA_FILE.fullmatch(name):
        return _spans(_CONDA_LINE, package, text)
    if is_dockerfile(name):
        return in_commands(text, package)
    if name.lower().endswith((".py", ".pyw")) or text.startswith("#!"):
        return _in_script(text, package) or _in_databricks(text, package)
    return _spans(_OWN_LINE, package, text)


def in_commands(text: str, package: str) -> list[Span]:
    """Only installs that give a version: a bare one keeps whatever is installed already."""
    if "install" not in text and " add" not in text:
        return []
    return [
        (start, end)
        for command in _INSTALL.finditer(text)
        for start, end in _spans(_REQUIREMENT, package, text, command.span())
        if start < end
    ]


def includes(path: str, text: str) -> list[str]:
    """What a pip file pulls in with `-r` and `-c`, or a project with setuptools' `file`."""
    if posixpath.basename(path) in _MANIFESTS:
        return re.findall(r"[\w./-]+\.(?:txt|in|pip)\b", " ".join(_FILE_DIRECTIVE.findall(text)))
    return _INCLUDE.findall(text) if path.endswith((".txt", ".in", ".pip")) else []


@cache
def _for(pattern: str, package: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("PACKAGE", package.replace("-", "[-_.]")), _FLAGS)


def _spans(pattern: str, package: str, text: str, within: Span | None = None) -> list[Span]:
    matches = _for(pattern, package).finditer(text, *(within or (0, len(text))))
    return [match.span("spec") for match in matches]


def _in_lock(text: str, package: str) -> list[Span]:
    """Locks are large and spell a name in one way, so a plain search finds it fast."""
    entries = re.finditer(rf'\nname = "{package}"\r?\nversion = "([^"]*)"', text)
    return [entry.span(1) for entry in entries]


def _in_strings(text: str, package: str) -> list[Span]:
    return [
        (token.start() + start, token.start() + end)
        for token in _SETUP_TOKEN.finditer(text)
        if token["string"] and not token["key"]
        for start, end in _spans(_WHOLE_LINE, package, token["string"])
    ]


def _in_script(text: str, package: str) -> list[Span]:
    """PEP 723: TOML in a comment block."""
    block = _SCRIPT_BLOCK.search(text)
    if block is None:
        return []
    spans = _in_toml(re.sub(r"(?m)^#", " ", block[1]), package)
    return [(block.start(1) + start, block.start(1) + end) for start, end in spans]


def _in_databricks(text: str, package: str) -> list[Span]:
    return [
        (line.end() + start, line.end() + end)
        for line in _DATABRICKS_PREFIX.finditer(text)
        for start, end in in_commands(text[line.end() :].partition("\n")[0], package)
    ]


def _in_toml(text: str, package: str) -> list[Span]:
    # `tomllib` gives no positions, so each use of the name carries its own through the parser.
    tagged, count = _for(_TOML_WORD, package).subn(lambda word: f"package--{word.start()}--", text)
    try:
        document = tomllib.loads(tagged) if count else {}
    except tomllib.TOMLDecodeError:  # it may be TOML 1.1, which uv reads
        return _in_strings(text, package) + _spans(rf"^{_TOML_VALUE}", package, text)
    spans = []
    for offset, value in _tagged_dependencies(document, in_dependencies=False):
        if value is not None:
            spans += _keyed_spans(text, offset, value, package)
        elif requirement := _for(_REQUIREMENT, package).match(text, offset):
            spans.append(requirement.span("spec"))
    return sorted(set(spans))


def _tagged_dependencies(value: Any, in_dependencies: bool) -> Iterator[tuple[int, Any]]:
    """The offset of each, and its value if it is a key."""
    if isinstance(value, dict):
        for key, item in value.items():
            if in_dependencies and (tag := _TAG.fullmatch(key)) and not _is_group(item):
                yield int(tag[1]), item
            elif key not in ("build-system", "deptry", "extras"):
                lists = "dependenc" in key or key in ("packages", "dev-packages")
                yield from _tagged_dependencies(item, in_dependencies or lists)
    elif isinstance(value, list):
        for item in value:
            yield from _tagged_dependencies(item, in_dependencies)
    elif in_dependencies and isinstance(value, str) and (tag := _TAG.match(value)):
        yield int(tag[1]), None


def _is_group(value: Any) -> bool:
    """An extra or a dependency group may itself be called `openai`."""
    return isinstance(value, list) and any(isinstance(item, str) for item in value)


def _keyed_spans(text: str, offset: int, value: Any, package: str) -> list[Span]:
    """Poetry's and Pipfile's `openai = ...`: a string, a table, or a list of tables."""
    if plain := _for(_TOML_VALUE, package).match(text, offset):
        return [plain.span("spec")]
    tables = value if isinstance(value, list) else [value]
    count = sum(isinstance(table, dict) and "version" in table for table in tables)
    versions = [m.span("spec") for m in _TOML_VERSION.finditer(text, offset) if m["spec"]]
    return versions[:count] or [(offset, offset)]
