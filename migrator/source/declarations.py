"""Where a file states a package's version, and raising it there. One search serves every format."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.version import Version

from migrator.model import SettingChange
from migrator.source import notebooks
from migrator.source.locks import LOCKS
from migrator.source.splicing import Replacement, replaced
from migrator.source.versions import Constraint

Span = tuple[int, int]  # of a constraint; empty where the package is named without one

# In these, PACKAGE stands for the package's name in any of its spellings.
_NAME = r"(?<![\w./-])PACKAGE(?![\w./-])[ \t]*(?:\[[^\]\n]*\])?[ \t]*"
_CLAUSE = r"(?:===|[=~!<>]=|[<>])[ \t]*v?\d[\w.*+!]*"
_KEY = r"""^[ \t]*["']?PACKAGE["']?[ \t]*=[ \t]*"""
_REQUIREMENT = rf"{_NAME}\(?[ \t]*(?P<spec>{_CLAUSE}(?:[ \t]*[,|][ \t]*{_CLAUSE})*)"
_FORMS = (
    _REQUIREMENT,  # openai>=1.2,<2
    rf"""(?:^|-[ \t]|::|[\[,])[ \t]*["']?{_NAME}(?P<spec>=?\d+\.[\w.*=|]*)""",  # openai=1.2
    rf"""{_KEY}["'](?P<spec>[^"'\n]*)""",  # openai = "^1.2"
    rf"""(?:{_KEY}[\s\[]*\{{[^}}]*?|\.PACKAGE\](?:(?!\n\[)[\s\S])*?)"""
    r"""\bversion\s*=\s*["'](?P<spec>[^"'\n]*)""",  # openai = {version = "1.2"}
    r"""(?:^[ \t-]*|["'])PACKAGE(?:\[[^\]\n]*\])?(?P<spec>)[ \t\r]*"""
    r"""(?:$|[;@,]|["'](?![ \t]*[:=]))""",  # openai
)
_ARCHIVE = (
    r"(?<![\w-])PACKAGE(?:-python)?(?:\.git)?"
    r"""(?:@|-|/archive/(?:refs/tags/)?|["'],\s*(?:tag|rev)\s*=\s*["'])v?(?P<spec>\d+\.\d+\.\d+)"""
)
_LOCKED = (
    r'"PACKAGE"(?:(?<=^name = "PACKAGE")\r?\nversion = |:\s*\{[^{}]*?"version":\s*)"(?P<spec>[^"]*)'
)
_FLAGS = re.IGNORECASE | re.MULTILINE

_NOT_REQUIREMENTS = re.compile(
    r"(?<!\S)#.*|^[ \t]*;.*|\b(?:keywords|extras)\s*=\s*[\[(][^\])]*"
    r"|^[ \t]*(?:keywords|description|name)[ \t]*[=:].*",
    _FLAGS,
)
_COMMENTS_THAT_RUN = re.compile(r"^# /// script\r?\n(?:#.*\n)+?# ///|^# MAGIC [%!]pip\b.*", _FLAGS)
INSTALL = re.compile(
    r"^[^#\n]*?\b(?:pip3?\b[^#\n]*?\binstall|uv add|poetry add)\b(?:\\\r?\n|[^#\n])*", re.MULTILINE
)
_INCLUDE = re.compile(
    r"""(?:(?<!\S)(?:-[rc]|--requirement|--constraint)[ \t=]*|\bfile\s*[=:][ \t\["']*)"""
    r"([\w./-]+\.(?:txt|in|pip))\b"
)

_MANIFEST = re.compile(
    r"(?i)(pyproject|pixi)\.toml|Pipfile|setup\.(py|cfg)|(env|conda)[\w.-]*\.ya?ml"
    r"|.*(requirement|constraints).*\.(txt|in|lock)"
)
_DOCKERFILE = re.compile(r"(?i)(Docker|Container)file([._-][\w.-]+)?(?<!\.py)|.+\.Dockerfile")
_LIST = re.compile(r"(?i).*\.(txt|in|pip|toml|ini)")
_SHELL = re.compile(r"(?i).*\.(ya?ml|sh|bat|cmd|ps1)|Makefile|\.?justfile")

_PYTHON_RANGE = r"""["']?[ \t]*=[ \t]*["']?(?P<spec>[\d.*<>=!~^,| ]*[\d*])"""
_PYTHON_MINOR = r"(?P<spec>3\.\d+)"
_PYTHONS = {
    "pyproject.toml": rf"(?:requires-python|^python){_PYTHON_RANGE}",
    "setup.py": rf"python_requires{_PYTHON_RANGE}",
    "setup.cfg": rf"python_requires{_PYTHON_RANGE}",
    "Pipfile": rf"""python_(?:full_)?version\s*=\s*["']{_PYTHON_MINOR}""",
    ".python-version": rf"^{_PYTHON_MINOR}",
    "runtime.txt": rf"python-{_PYTHON_MINOR}",
    "environment.yml": rf"-\s*python\s*==?\s*{_PYTHON_MINOR}",
    "environment.yaml": rf"-\s*python\s*==?\s*{_PYTHON_MINOR}",
}


def with_plain_line_ends(text: str) -> str:
    """pip also ends a line at a lone CR. Every offset stays as it is."""
    return re.sub(r"\r(?!\n)", "\n", text)


def is_requirements_file(name: str) -> bool:
    return name in LOCKS or bool(_MANIFEST.fullmatch(name) or _DOCKERFILE.fullmatch(name))


def may_install(name: str) -> bool:
    """A workflow, a script or a list of any name may pin a package too."""
    return is_requirements_file(name) or bool(_LIST.fullmatch(name) or _SHELL.fullmatch(name))


def in_file(path: str, text: str, package: str) -> list[Span]:
    """The constraints that can be raised in place, in any file but a notebook."""
    name = posixpath.basename(path)
    if name in LOCKS and not _MANIFEST.fullmatch(name):
        return _spans(_LOCKED, package, text)
    if not may_install(name):  # a program, which may state its own needs
        text = _only(_COMMENTS_THAT_RUN, text).replace("#", " ")
    elif not _MANIFEST.fullmatch(name) and not _LIST.fullmatch(name):
        return in_commands(text, package)
    text = _blanked(text).replace("\\\n", "  ")
    forms = _FORMS if _MANIFEST.fullmatch(name) or not _LIST.fullmatch(name) else _FORMS[:1]
    return sorted({span for form in forms for span in _spans(form, package, text)})


def in_archives(text: str, package: str) -> list[Span]:
    """The version in a git tag, or in the name of a wheel."""
    return _spans(_ARCHIVE, package, _blanked(text)) if package in text else []


def in_commands(text: str, package: str) -> list[Span]:
    """Only installs that give a version: a bare one keeps whatever is installed already."""
    installs = "install" in text or " add" in text
    return _spans(_REQUIREMENT, package, _only(INSTALL, text)) if installs else []


def includes(text: str) -> list[str]:
    """What a file pulls in with pip's `-r` and `-c`, or with setuptools' `file`."""
    return _INCLUDE.findall(_blanked(text))


def may_name_python(name: str) -> bool:
    return name in _PYTHONS or bool(_DOCKERFILE.fullmatch(name))


def pythons_in(name: str, text: str) -> list[Span]:
    image, script = rf"^FROM\s.*\bpython:{_PYTHON_MINOR}", rf"^# requires-python{_PYTHON_RANGE}"
    return _spans(_PYTHONS.get(name, image if _DOCKERFILE.fullmatch(name) else script), "", text)


def _spans(pattern: str, package: str, text: str) -> list[Span]:
    spelled = pattern.replace("PACKAGE", package.replace("-", "[-_.]"))
    return [match.span("spec") for match in re.finditer(spelled, text, _FLAGS)]


def _blanked(text: str) -> str:
    """Without comments and descriptions. Every offset stays as it is, here and in `_only`."""
    return _NOT_REQUIREMENTS.sub(lambda match: " " * len(match[0]), text)


def _only(pattern: re.Pattern[str], text: str) -> str:
    kept = ""
    for match in pattern.finditer(text):
        kept = kept.ljust(match.start(), "\n") + match[0]
    return kept


class Raise(NamedTuple):
    """What stops below `pin` goes there. What only starts below `floor` starts at it."""

    package: str
    floor: Version | None = None
    pin: Version | None = None

    def target(self, constraint: Constraint) -> Version | None:
        if self.pin and constraint.stops_below(self.pin):
            return self.pin
        return self.floor if self.floor and constraint.is_below(self.floor) else None


def decode(data: bytes, errors: str = "surrogateescape") -> str:
    """By the BOM, like pip: PowerShell saves its scripts, and what it redirects, as UTF-16."""
    return data.decode(json.detect_encoding(data), errors)


def with_setting(data: bytes, change: SettingChange) -> bytes:
    lines = data.split(b"\n")
    at = change.place.line - 1
    lines[at] = lines[at].replace(change.old.encode(), change.new.encode())
    return b"\n".join(lines)


def raised(path: str, data: bytes, change: Raise) -> bytes:
    if notebooks.is_notebook(path):
        edits = {}
        for cell in notebooks.code_cells(data):
            spans = in_commands(cell.text, change.package)
            if replacements := list(_replacements(cell.text, spans, change)):
                edits[cell.number] = notebooks.CellEdit(replacements)
        return notebooks.splice(data, edits)
    text = decode(data)
    spans = in_file(path, with_plain_line_ends(text), change.package)
    text = replaced(text, _replacements(text, spans, change))
    return text.encode(json.detect_encoding(data), "surrogateescape")


def _replacements(text: str, spans: list[Span], change: Raise) -> Iterator[Replacement]:
    commands = [command.span() for command in INSTALL.finditer(text)]
    for start, end in spans:
        in_shell = any(first <= start < last for first, last in commands)
        constraint = Constraint(text[start:end])
        if target := change.target(constraint):
            new = constraint.raised(target)
            yield _quoted(text, start, end, new) if in_shell else (start, end, new)


def _quoted(text: str, start: int, end: int, constraint: str) -> Replacement:
    """To a shell, a bare `<` or `>` is a redirection."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    name = before.rstrip().split()[-1]
    if not {"<", ">"} & set(constraint) or {"'", '"'} & set(name):
        return start, end, constraint
    quote = "'" if before.count('"') % 2 else '"'  # the command may be a Python string
    name_start = text.rindex(name, 0, start)
    return name_start, end, f"{quote}{text[name_start:start]}{constraint}{quote}"
