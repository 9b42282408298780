"""Adds the imports that new code needs, and drops those that a rewrite left unused.

Symbol("openai", "APIError")  ->  from openai import APIError, OpenAI
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.copier import isort_key
from migrator.rewrite.edits import Append, Code, Edit, Insert, Remove, Symbol
from migrator.rewrite.import_homes import Home, Homes, runs_before, source_of, top_imports
from migrator.syntax.literals import string
from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.index import Index
from migrator.trace.index.resolver import stem_of

# How one file imports each module that migrator adds to the project, by `Symbol.module`.
Spellings = Mapping[str, str]

_LATE_IMPORT = re.compile(r"#\s*noqa:\s*E402\b")


class Imports:
    """A symbol with an empty name is the module itself."""

    def __init__(
        self,
        index: Index,
        module: Module,
        edits: list[Edit],
        uses: list[tuple[Symbol, Node]],
        spellings: Spellings,
    ) -> None:
        self.module, self._spellings = module, spellings
        self._names: dict[Symbol, str] = {}
        # By home, and then by module: the names to import from it, or none to import it whole.
        self._wanted: dict[Home, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        homes = Homes(index, module, edits)
        self._hidden = {
            name
            for symbol, at in uses
            if _is_imported_too_late(name := symbol.name or symbol.module, at)
            or (homes.is_local(symbol) and _is_read_from_outside(name, at))
        }
        for symbol, at in sorted(uses, key=lambda use: use[1].start):
            if symbol in self._names and not homes.is_local(symbol):
                continue
            if not homes.is_local(symbol) and (existing := self._existing(symbol, at)):
                self._names[symbol] = existing
            else:
                source = self._source(symbol)
                near = (home for home, wanted in self._wanted.items() if source in wanted)
                shared = next((h for h in near if runs_before(h.statement, at)), None)
                self._add(symbol, shared or homes.of(symbol, source, at))

    def name_of(self, symbol: Symbol, at: Node) -> str:
        return self._names[symbol]

    def _source(self, symbol: Symbol) -> str:
        return self._spellings.get(symbol.module, symbol.module)

    def _existing(self, symbol: Symbol, at: Node) -> str | None:
        candidates = top_imports(at)
        if symbol.module in self._spellings:  # it may stand under `if __package__`
            earlier = (node for node in self.module.imports if node.end <= at.start)
            candidates = [node for node in earlier if frame_of(node).kind is Kind.MODULE]
        for statement in candidates:
            for alias in statement.all("names"):
                if alias.kind is not Kind.IMPORT_ALIAS or self._is_rebound(alias.name):
                    continue
                if statement.kind is Kind.IMPORT and alias.imported == symbol.module:
                    prefix = alias.name if alias.is_renamed else alias.imported
                    return f"{prefix}.{symbol.name}" if symbol.name else prefix
                is_from = statement.kind is Kind.IMPORT_FROM
                if is_from and alias.imported == symbol.name and self._is_source(statement, symbol):
                    return alias.name
        return None

    def _is_source(self, statement: Node, symbol: Symbol) -> bool:
        source = source_of(statement)
        is_ours = symbol.module in self._spellings and source.split(".")[-1] == symbol.module
        return is_ours or source == self._source(symbol)

    def _is_rebound(self, name: str) -> bool:
        nodes = self.module.named(name)
        is_defined = any(node.kind not in (Kind.NAME, Kind.IMPORT_ALIAS) for node in nodes)
        return name in self._hidden or is_defined or any(map(is_target, nodes))

    def _local_name(self, symbol: Symbol) -> str:
        name = symbol.name or symbol.module
        nodes = self.module.named(name)
        froms = [node.parent for node in nodes if node.is_in(Kind.IMPORT_FROM, "names")]
        if name not in self._hidden:
            if froms and all(self._is_source(statement, symbol) for statement in froms):
                return name
            is_named = any(node.statement.kind is not Kind.IMPORT for node in nodes)
            if not is_named or not (symbol.name or self._is_rebound(name)):
                return name
        return f"OpenAI{name}" if name[0].isupper() else f"_{name}"

    def _add(self, symbol: Symbol, home: Home) -> None:
        name = symbol.name or symbol.module
        local = self._names[symbol] = self._local_name(symbol)
        spelled = name if local == name else f"{name} as {local}"
        if symbol.name:
            self._wanted[home][self._source(symbol)].add(spelled)
        else:
            self._wanted[home].setdefault(spelled, set())

    def edits(self) -> Iterator[Edit]:
        for (statement, before, blank_lines), wanted in self._wanted.items():
            lines: list[Code] = []
            for source, names in sorted(wanted.items(), key=lambda each: (bool(each[1]), each[0])):
                if _is_extensible(statement, source) and not before and " as " not in str(names):
                    yield from _extended(statement, names)
                elif names:
                    lines.append(f"from {source} import {', '.join(sorted(names))}")
                else:
                    lines.append(f"import {source}")
            marks = _LATE_IMPORT.findall(" ".join(layout.comments(statement, to_line_end=True)))
            lines = [f"{line}  {marks[0]}" for line in lines] if marks else lines
            gap = [""] * blank_lines
            if lines:
                yield Insert(statement, (*lines, *gap) if before else (*gap, *lines), before)


def _is_extensible(statement: Node, source: str) -> bool:
    is_listed = statement.kind is Kind.IMPORT_FROM and statement.kids[-1].kind is Kind.IMPORT_ALIAS
    return is_listed and source_of(statement) == source


def _extended(statement: Node, names: set[str]) -> Iterator[Edit]:
    """Each name goes where an import sorter would put it."""
    aliases = statement.all("names")
    for name in sorted(names - {alias.name for alias in aliases}, key=isort_key):
        later = next((each for each in aliases if isort_key(each.imported) > isort_key(name)), None)
        yield Insert(later, name, before=True) if later else Append(statement, name)


def _is_imported_too_late(name: str, at: Node) -> bool:
    """A function's own import makes the name local, also on the lines where it has not yet run."""
    aliases = (node for node in at.module.named(name) if node.kind is Kind.IMPORT_ALIAS)
    own = [alias.parent for alias in aliases if _is_in_function_at(alias, at)]
    return bool(own) and not any(runs_before(statement, at) for statement in own)


def _is_read_from_outside(name: str, at: Node) -> bool:
    """A new import in the function would hide the global that the function reads."""
    kinds = {node.kind for node in at.module.named(name) if _is_in_function_at(node, at)}
    return Kind.NAME in kinds and Kind.IMPORT_ALIAS not in kinds


def _is_in_function_at(node: Node, at: Node) -> bool:
    frame = frame_of(node)
    return frame.kind is Kind.FUNCTION_DEF and frame.contains(at)


def removals(index: Index, old: Module, edits: list[Edit], trees: list[cst.Module]) -> list[Edit]:
    """Of the names that were used, and that now nothing needs, in this file or in another."""
    new_text = "".join(tree.code for tree in trees)
    names = {alias.name for statement in old.imports for alias in statement.all("names")}
    fewer = (name for name in names if name and new_text.count(name) < old.text.count(name))
    idle = (name for name in fewer if _uses(name, new_text, old) <= 0 < _uses(name, old.text, old))
    unused = {name for name in idle if not is_exported(index, old, name)}
    extended = {edit.node.statement for edit in edits if edit.node.statement is not edit.node}
    extended.update(edit.node for edit in edits if isinstance(edit, Append))
    found: list[Edit] = []
    for statement in old.imports:
        aliases = statement.all("names")
        gone = [alias for alias in aliases if alias.name in unused]
        found += map(Remove, [statement] if gone == aliases and statement not in extended else gone)
    return found


def is_exported(index: Index, module: Module, name: str) -> bool:
    aliases = (node for node in module.named(name) if node.kind is Kind.IMPORT_ALIAS)
    if any(alias.is_renamed and alias.imported == name for alias in aliases):
        return True  # `import X as X` says so
    path = module.path
    # A path such as that of `patch("app.os")` needs no import.
    dotted = rf"\b{re.escape(posixpath.basename(stem_of(path)))}\.WORD\b"
    if index.mentioning(name, index.project_around(path), dotted):
        return True
    readers = (index.dependents(path) | index.project.sharing_globals_with(path)) - {path}
    others = map(index.module, index.mentioning(name, readers))
    return any(other is None or _may_take(index, other, name) for other in others)


def _may_take(index: Index, other: Module, name: str) -> bool:
    """Whether a file may get this name from the project, and not by its own import of it."""
    if other.dotted(name) or any(string(node) == name for node in other.strings):
        return True
    own = [a for each in other.imports for a in each.all("names") if _imports(a, name)]
    froms = (alias.parent for alias in own if alias.parent.kind is Kind.IMPORT_FROM)
    is_passed_on = any(index.resolve(other.path, s.level, s.source) for s in froms)
    return is_passed_on or (not own and bool(other.named(name)))


def _imports(alias: Node, name: str) -> bool:
    return alias.kind is Kind.IMPORT_ALIAS and alias.imported == name


def _uses(name: str, text: str, old: Module) -> int:
    word = re.compile(rf"(?<![\w.]){name}\b")
    in_imports = sum(len(word.findall(statement.text)) for statement in old.imports)
    code = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    return len(word.findall(code)) - in_imports
