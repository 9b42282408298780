"""What a project sets a key to, in its settings files and by writing to `os.environ`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from migrator.model import UNQUOTED_VALUE, Place
from migrator.rules.shared.analysis import Analysis
from migrator.source.declarations import decode
from migrator.source.paths import folders_upward, with_parents
from migrator.syntax.literals import arguments, call_of, keyword, spells, string
from migrator.syntax.scopes import is_target, variable
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.shared.names import assigned

_TEMPLATE = re.compile(r"example|sample|template|\.dist$", re.IGNORECASE)
_LOADED_BY_TOOLS = (".env", ".env.local", ".envrc", ".flaskenv", "secrets.toml")
_SEPARATOR = (
    r"""["']?(?:[ \t]*:[ \t]*\r?\n[ \t]+(?=["']?\w+://)"""
    r"""|[ \t]*[?:]?[=:][ \t]*|,?\s+["']?value["']?[ ]*[:=][ ]*|[ \t]+)"""
)
_VALUE = r"""(?P<quote>["']?)(?P<value>\w+://[^\s"'/@]*@[^\s"',;]+|[^\s"',;]+)"""
_SHELL_DEFAULT = re.compile(r"\$\{\w+:?[-=](.*)\}")
_DECLARED = r"""(?:(?:param|var) {0}(?: string)? *=|variable "{0}" *\{{[^}}]*?default *=) *"""
_STORE = r"""\bWORD(["']\s*(\]\s*=|:)|\s*=)|(=|setdefault\(|putenv\()\s*["']WORD"""
_ENVIRONMENT = re.compile(rb"environ\b|putenv|[%_]env\b")
_START_UP = re.compile(r"settings|conf|apps\.py|[aw]sgi|manage|start|setup|init|site|env|boot")
_INFRASTRUCTURE = (".bicep", ".tf")


class Written(NamedTuple):
    """One line that gives a key its value."""

    value: str | Node | None  # text in a settings file, or code; None if the file computes it
    place: Place
    is_usual: bool = False  # in force on an ordinary run, and not in one script or deployment

    @property
    def is_template(self) -> bool:
        is_code = isinstance(self.value, Node)
        return not is_code and bool(_TEMPLATE.search(posixpath.basename(self.place.path)))


def written(analysis: Analysis, key: str, user: str) -> list[Written]:
    """The values that the code in the file `user` may find under this key."""
    return analysis.once(_written, key, user)


def _written(analysis: Analysis, key: str, user: str) -> list[Written]:
    found = [
        Written(value, place, _is_loaded(analysis, path, user))
        for path in analysis.once(settings_of, user)
        for value, place in analysis.survey(_in_file, key, path)
    ]
    index = analysis.index
    programs = analysis.once(run_with, user) if key.isupper() else ()
    for path in index.mentioning(key, programs, _STORE):
        may_set = analysis.index.speaks_for(path, user) and _ENVIRONMENT.search(index.code(path))
        if may_set and (module := index.module(path)):
            found += _in_code(module, key, is_run=path in index.dependencies(user))
    return [each for each in found if analysis.index.speaks_for(each.place.path, user)]


def _in_file(analysis: Analysis, key: str, path: str) -> list[tuple[str | None, Place]]:
    found, text = [], decode(analysis.index.project.text(path), "replace")
    for match in _assignments(key, text):
        # Infrastructure code gives a setting the name of a parameter, which has the value.
        is_named = path.endswith(_INFRASTRUCTURE) and not match["quote"]
        declared = _DECLARED.format(re.escape(match["value"].removeprefix("var."))) + _VALUE
        given = re.search(declared, text) if is_named else match
        line = text.count("\n", 0, (given or match).start("value")) + 1
        # The line itself is left out: it may hold a secret.
        found.append((given and _value(given), Place(path, 0, line, key + UNQUOTED_VALUE)))
    return found


def _assignments(key: str, text: str) -> Iterator[re.Match[str]]:
    name = re.escape(key)  # first in the pattern, which makes the search many times as fast
    for match in re.finditer(rf"{name}(?<![\w{{$.]{name}){_SEPARATOR}{_VALUE}", text):
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        separator = text[match.start() + len(key) : match.start("quote")]
        is_set = before.split()[-1:] in (["ENV"], ["setx"], ["set"])
        is_prose = not separator.strip("\"' \t") and not is_set
        if not is_prose and not re.search(r"(^|\s)(#|//)", before):
            yield match


def _value(match: re.Match[str]) -> str | None:
    value = match["value"]
    if default := _SHELL_DEFAULT.fullmatch(value):
        value = default[1]
    return None if not value or value[0] in "${%" else value.rstrip("}]")


def settings_of(analysis: Analysis, user: str) -> list[str]:
    return governing(analysis, analysis.index.project.settings_files, user)


def governing(analysis: Analysis, paths: list[str], user: str) -> list[str]:
    """Those of the files that lie around `user`, or around a program that imports it."""
    folders = {posixpath.dirname(file) for file in analysis.index.dependents(user)}
    around = {each for folder in folders for each in folders_upward(folder)}
    by_folder = analysis.survey(_by_governed_folder, tuple(paths))
    return sorted(path for folder in around for path in by_folder.get(folder, ()))


def run_with(analysis: Analysis, user: str) -> frozenset[str]:
    """The files that may run in one program with `user`. A framework loads its settings by name."""
    loaded = governing(analysis, analysis.survey(_start_up_files), user)
    return analysis.index.neighbours(user).union(loaded)


def _start_up_files(analysis: Analysis) -> list[str]:
    """Those that set up the environment or the SDK, and lead to no call of their own."""
    index, calling = analysis.index, set(analysis.files_with_calls())
    named = filter(_START_UP.search, index.code_files)
    idle = (path for path in named if any(w in index.code(path) for w in (b"environ", b"openai.")))
    return [path for path in idle if calling.isdisjoint(index.dependencies(path))]


def _by_governed_folder(analysis: Analysis, paths: tuple[str, ...]) -> dict[str, list[str]]:
    """That is the nearest one around a settings file that holds a program which may load it."""
    programs = with_parents(map(posixpath.dirname, analysis.files_with_calls()))
    found = defaultdict(list)
    for path in paths:
        around = folders_upward(posixpath.dirname(path))
        found[next(filter(programs.__contains__, around))].append(path)
    return found


def _is_loaded(analysis: Analysis, path: str, user: str) -> bool:
    name, index = posixpath.basename(path), analysis.index
    if name in _LOADED_BY_TOOLS:
        folder = posixpath.dirname(path).removesuffix(".streamlit")
        return user.startswith(posixpath.join(folder, ""))
    return any(name.encode() in index.code(each) for each in index.dependencies(user))


def _in_code(module: Module, key: str, is_run: bool) -> Iterator[Written]:
    """A file that stores a value under a variable's name is taken to put it in the environment."""
    for name, value in _stores(module, key):
        statement = name.statement
        is_direct = spells(statement, "environ", "putenv") and statement.parent.kind is Kind.MODULE
        yield Written(value, name.place, is_run and is_direct)
    for place, text in module.source.unread:  # a notebook's `%env`
        yield from (Written(_value(match), place, is_run) for match in _assignments(key, text))


def _stores(module: Module, key: str) -> Iterator[tuple[Node, Node]]:
    literals = [node for node in module.strings if string(node) == key]
    constants = (n for each in literals for n in each.parent.all("targets") if n.kind is Kind.NAME)
    for name in (*literals, *(read for each in constants for read in variable(each).reads)):
        parent, call = name.parent, name.parent.parent
        if parent.kind is Kind.SUBSCRIPT and is_target(parent) and (edge := assigned(parent)):
            yield name, edge.source
        elif name.is_in(Kind.DICT_ELEMENT, "key"):
            yield name, parent["value"]
        elif call.callee in ("setdefault", "putenv"):
            yield from ((name, value) for value in arguments(call)[1:2])
    for function in (*module.dotted("update"), *module.named("dict")):
        if (merge := call_of(function)) and (value := keyword(merge, key)):
            yield value, value
