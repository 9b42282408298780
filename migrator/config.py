"""The options that shape a plan, from flags, `[tool.migrator]` and `migrator.toml`."""

import difflib
import glob
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from migrator.api.keywords import DROPPABLE
from migrator.findings import CODES, Status
from migrator.model import Complexity, Finding, Place, UsageError


@dataclass(frozen=True)
class Options:
    accept: frozenset[str] = frozenset()  # CODE, or CODE:PATH from the project's root
    max_complexity: Complexity = Complexity.COMPLEX
    only: tuple[Place, ...] = ()  # a cell of 0 matches any cell
    exclude: tuple[str, ...] = ()  # globs, relative to the project's root
    leave: frozenset[str] = frozenset()  # the files whose clients stay on Chat
    helpers: bool = False
    drop: frozenset[str] = frozenset()
    store: bool = False
    coexist: bool = False
    chain: bool = False
    finish: bool = False
    split: bool = False
    bridge: bool = False
    upgrade: bool = False
    hosts: frozenset[str] = frozenset()  # names that the user says serve Responses
    formatter: str = ""
    declined: frozenset[str] = frozenset()  # the `SWITCHES` that are set to false, not just unset

    def blocks(self, code: str, *paths: str) -> bool:
        """Whether a finding with this code keeps a call from being rewritten.

        `paths` are the files of the call and of the finding, which `CODE:PATH` may name.
        """
        rule = CODES[code]
        if rule.status is not Status.REVIEW:
            return rule.status is not Status.READY
        if code == "sdk-too-old" and self.upgrade:
            return False
        if not self.accept:
            return True
        names = [code] if rule.by_name_only else [code, "all"]
        places = [f":{each}" for path in paths for each in (path, *PurePosixPath(path).parents)]
        return self.accept.isdisjoint(name + place for name in names for place in ("", *places))

    def answer_to(self, finding: Finding) -> tuple[str, str] | None:
        """The key and the value that settle a finding with no edit, unless they are set."""
        code, subject = finding.code, finding.subject
        if code in ("unknown-host", "other-vendor") and subject:
            return None if subject in self.hosts else ("host", subject)
        if code == "no-equivalent" and subject in DROPPABLE - {"n"} - self.drop:
            return "drop", subject
        is_open = finding.status is Status.REVIEW and self.blocks(code)
        return ("accept", code) if is_open and code != "sdk-too-old" else None

    def adding(self, answers: Iterable[tuple[str, str | bool]]) -> Self:
        """Each sets a switch, or adds to a list."""
        fields: dict[str, Any] = {}
        for key, value in answers:
            name = "hosts" if key == "host" else key
            known = fields.get(name, getattr(self, name))
            fields[name] = known | {value} if KEYS[key] is list else value
        return replace(self, **fields)

    def hopeful(self, *more: str) -> Self:
        """With each switch for native code that the user has not declined."""
        barred = self.declined | ({"split", "bridge"} if self.coexist else set())
        return self.adding((key, True) for key in (*NATIVE_SWITCHES, *more) if key not in barred)


NATIVE_SWITCHES = ("helpers", "upgrade", "split")
SWITCHES = (*NATIVE_SWITCHES, "bridge")  # they accept no assumption
FORMATTERS = ("ruff", "black")
PYPROJECT, OWN_FILE = "pyproject.toml", "migrator.toml"

# The keys of the configuration. Each is also a flag of the same name.
KEYS: dict[str, type] = {
    "accept": list,
    "max-complexity": str,
    "only": list,
    "exclude": list,
    "leave": list,
    "helpers": bool,
    "drop": list,
    "store": bool,
    "coexist": bool,
    "chain": bool,
    "split": bool,
    "bridge": bool,
    "upgrade": bool,
    "host": list,
    "formatter": str,
}
_TYPE_NAMES = {list: "a list of strings", str: "a string", bool: "true or false"}
_PLACE = re.compile(r"(.+?):(?:([1-9][0-9]{0,8}):)?([1-9][0-9]{0,8})", re.DOTALL)
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f:.]+")


class ConfigFile(NamedTuple):
    path: Path
    settings: dict[str, Any]


def load(root: Path, cwd: Path, flags: Mapping[str, Any]) -> Options:
    """Merge the nearest configuration with flags, which are named like `KEYS` and win."""
    configured: dict[str, Any] = {}
    if file := find(root, cwd):
        with _blaming(file.path, cwd):
            configured = _fields(file.settings, root, file.path.parent)
    fields = configured | _fields(flags, root, cwd)
    options = Options(**fields, declined=frozenset(k for k in SWITCHES if fields.get(k) is False))
    for key in ("chain", "split", "bridge"):
        if fields.get(key) and options.coexist:
            set_in_file = [name for name in (key, "coexist") if name not in flags]
            way_out = f"; --no-{set_in_file[0]} turns the configured one off" if set_in_file else ""
            raise UsageError(f"--{key} cannot be combined with --coexist{way_out}")
    return options


def find(root: Path, cwd: Path) -> ConfigFile | None:
    """The nearest configuration at or above `cwd`."""
    for folder in folders(root, cwd):
        with _blaming(folder / PYPROJECT, cwd):
            table = _pyproject_table(folder / PYPROJECT)
        own = folder / OWN_FILE
        if own.is_file():
            with _blaming(own, cwd):
                if table:
                    raise UsageError(f"{PYPROJECT} beside it has [tool.migrator] too; keep one")
                return ConfigFile(own, _own_table(own))
        if table:
            return ConfigFile(folder / PYPROJECT, table)
    return None


def excluded_below(root: Path, cwd: Path, paths: Iterable[str]) -> list[str]:
    """What the configuration of a subproject excludes. A hook runs at the root, above it."""
    parents = {posixpath.dirname(path) + "/" for path in paths}
    around = {each[: slash.end()] for each in parents for slash in re.finditer("/", each)}
    named = (f"{root}/{folder}{name}" for folder in around for name in (PYPROJECT, OWN_FILE))
    configured = {Path(file).parent for file in named if os.path.lexists(file)}
    below = configured.difference(folders(root, cwd.resolve()))
    files = filter(None, (find(folder, folder) for folder in sorted(below)))
    excludes = ((file.settings.get("exclude", []), file.path.parent) for file in files)
    return [_rooted(glob, root, folder) for globs, folder in excludes for glob in globs]


def folders(root: Path, cwd: Path) -> list[Path]:
    """From `cwd` up to `root`."""
    return [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]


def host_name(text: str) -> str:
    """The name in a host, a `host:port` or a URL."""
    is_bare_ipv6 = text.count(":") > 1 and _HOST.fullmatch(text.lower())
    address = f"[{text}]" if is_bare_ipv6 else text
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        has_bad_port = parts.port is None and parts.netloc.endswith(":")
        name = "" if has_bad_port else (parts.hostname or "").removesuffix(".")
    except ValueError:
        name = ""
    if not _HOST.fullmatch(name):
        # A URL may hold a password or a key, so it is not repeated.
        shown = "that" if re.search(r"[@?]", text) else f"'{text}'"
        raise UsageError(f"{shown} is not a host; give one name, such as llm.example.com")
    return name


def parse_place(text: str, root: Path, folder: Path) -> Place:
    """Read `PATH:LINE` or `PATH:CELL:LINE`, where PATH is relative to `folder`."""
    match = _PLACE.fullmatch(text)
    if not match:
        raise UsageError(f"'{text}' is not PATH:LINE, or PATH:CELL:LINE for a notebook")
    path, cell, line = match.groups()
    return Place(_from_root(path, root, folder), int(cell or 0), int(line))


def _from_root(path: str, root: Path, folder: Path) -> str:
    file = (folder / path).resolve()
    if not file.is_relative_to(root):
        raise UsageError(f"{path} is outside the project")
    return file.relative_to(root).as_posix()


def unknown(kind: str, word: str, known: Iterable[str], otherwise: str = "") -> UsageError:
    """The error for a word that is not one of `known`, naming the nearest that is."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1):
        return UsageError(f"unknown {kind} '{word}'; did you mean '{nearest[0]}'?")
    return UsageError(f"unknown {kind} '{word}'; {otherwise or 'use ' + ', '.join(choices)}")


@contextmanager
def _blaming(file: Path, cwd: Path) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{os.path.relpath(file, cwd)}: {error}") from None


def parse(data: bytes) -> dict[str, Any]:
    import tomlkit  # unlike tomllib, it reads TOML 1.1

    try:
        return tomlkit.parse(data.decode("utf-8-sig")).unwrap()
    except UnicodeError:
        raise UsageError("it is not UTF-8; save it as UTF-8") from None
    except tomlkit.exceptions.TOMLKitError as error:
        raise UsageError(str(error)) from None


def _pyproject_table(pyproject: Path) -> dict[str, Any]:
    data = pyproject.read_bytes() if pyproject.is_file() else b""
    # Most projects configure nothing, and the hook should not pay for the parser there.
    if not re.search(rb"""(?m)^\W*(tool\W+)?migrator\W*[].=]""", data):
        return {}
    document = parse(data)
    if isinstance(document.get("migrator"), dict):
        raise UsageError("[migrator] must be [tool.migrator] here")
    tools = document.get("tool", {})
    table = tools.get("migrator", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise UsageError("[tool.migrator] must be a table")
    return _checked(table, "[tool.migrator] key")


def _own_table(file: Path) -> dict[str, Any]:
    table = parse(file.read_bytes())
    if "tool" in table or "migrator" in table:
        raise UsageError("its keys go at the top level; remove the [...] line above them")
    return _checked(table, "key")


def _checked(table: dict[str, Any], kind: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in KEYS:
            raise unknown(kind, key, KEYS)
        items = value if isinstance(value, list) else []
        if not isinstance(value, KEYS[key]) or not all(isinstance(item, str) for item in items):
            raise UsageError(f"'{key}' must be {_TYPE_NAMES[KEYS[key]]}")
    return table


def _fields(settings: Mapping[str, Any], root: Path, folder: Path) -> dict[str, Any]:
    """Turn settings whose paths are relative to `folder` into fields of `Options`."""
    fields: dict[str, Any] = {}
    for key, value in settings.items():
        match key:
            case "accept":
                fields[key] = frozenset(_accepted(w, root, folder) for w in split_commas(value))
            case "host":
                fields["hosts"] = frozenset(map(host_name, split_commas(value) or value))
            case "formatter":
                if value not in (*FORMATTERS, "none"):
                    raise unknown("formatter", value, (*FORMATTERS, "none"))
                fields[key] = "" if value == "none" else value
            case "drop":
                fields[key] = frozenset(map(_droppable, split_commas(value)))
            case "max-complexity":
                if value not in list(Complexity):
                    raise unknown("complexity", value, Complexity)
                fields["max_complexity"] = Complexity(value)
            case "only":
                fields[key] = tuple(parse_place(text, root, folder) for text in value)
            case "exclude":
                globs = (pattern.replace("\\", "/") for pattern in value)
                fields[key] = tuple(_rooted(pattern, root, folder) for pattern in globs)
            case "leave":
                fields[key] = frozenset(_from_root(path, root, folder) for path in value)
            case _:
                fields[key] = value
    return fields


def split_commas(values: Iterable[str]) -> list[str]:
    return [word.strip() for value in values for word in value.split(",") if word.strip()]


def _accepted(word: str, root: Path, folder: Path) -> str:
    code, colon, path = word.partition(":")
    if colon and not (path and (folder / path).exists()):
        raise UsageError(f"'{word}' names no file or folder; write CODE or CODE:PATH")
    return _acceptable(code) + (f":{_from_root(path, root, folder)}" if colon else "")


def _acceptable(code: str) -> str:
    if code == "all":
        return code
    if code not in CODES:
        reviews = [name for name, rule in CODES.items() if rule.status is Status.REVIEW]
        raise unknown("code", code, ["all", *reviews], "`migrator explain` lists the codes")
    if CODES[code].status is not Status.REVIEW:
        raise UsageError(f"'{code}' is not a review code, so it cannot be accepted")
    return code


def _droppable(parameter: str) -> str:
    if parameter not in DROPPABLE:
        raise unknown("parameter to drop", parameter, DROPPABLE)
    return parameter


def _rooted(pattern: str, root: Path, folder: Path) -> str:
    """The glob that means from the root what `pattern` means from `folder`."""
    if Path(pattern).is_relative_to(root):
        return f"/{Path(pattern).relative_to(root).as_posix()}"
    if folder == root or not pattern:
        return pattern
    # As in `.gitignore`, a pattern with no inner slash matches at any depth.
    depth = "" if "/" in pattern.rstrip("/") else "**/"
    prefix = glob.escape(folder.relative_to(root).as_posix())
    rooted = posixpath.normpath(f"/{prefix}/{depth}{pattern}")
    return rooted + "/" if pattern.endswith("/") else rooted
