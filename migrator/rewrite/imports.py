"""Names for the symbols that new code uses, and the imports that they need."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from migrator.rewrite import layout
from migrator.rewrite.edits import Replace, Symbol, symbols
from migrator.rewrite.import_blocks import add_to, render, source_of, statements
from migrator.rewrite.import_homes import Home, Homes, runs_before, top_imports
from migrator.rewrite.import_order import ImportOrder, Line
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Module, Node
from migrator.trace.index import Index

__all__ = ["Imports", "Spellings", "source_of"]

# How one file imports each module that migrator adds to the project, by `Symbol.module`.
Spellings = Mapping[str, str]

_COMMENTS_ABOVE = re.compile(r"(?<=\n\n)(?:#.*\n)+\Z")


class Imports:
    """A symbol with an empty name is the module itself."""

    def __init__(
        self, index: Index, module: Module, edits: list[Replace], spellings: Spellings
    ) -> None:
        self.module = module
        self.names: dict[Symbol, str] = {}
        self._root, self._spellings = index.project.root, spellings
        self._wanted: dict[Home, list[Line]] = defaultdict(list)
        homes = Homes(index, module, edits)
        ordered = sorted(edits, key=lambda edit: edit.start)
        uses = [(symbol, edit.start) for edit in ordered for symbol in symbols(edit.pieces)]
        self._hidden = {
            name
            for symbol, at in uses
            if _is_imported_too_late(module, name := symbol.name or symbol.module, at)
            or (homes.is_local(symbol) and _is_read_from_outside(module, name, at))
        }
        for symbol, at in uses:
            if symbol in self.names and not homes.is_local(symbol):
                continue
            if not homes.is_local(symbol) and (existing := self._existing(symbol, at)):
                self.names[symbol] = existing
            else:
                self._add(symbol, homes.of(symbol, self._source(symbol), at))

    def _source(self, symbol: Symbol) -> str:
        return self._spellings.get(symbol.module, symbol.module)

    def _existing(self, symbol: Symbol, at: int) -> str | None:
        candidates = top_imports(self.module, at)
        if (
            symbol.module in self._spellings
        ):  # an earlier run may have put it under `if __package__`
            earlier = (node for node in self.module.imports if node.end <= at)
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
        return name in self._hidden or any(
            node.kind not in (Kind.NAME, Kind.IMPORT_ALIAS)
            or node.field in ("target", "targets", "asname")
            for node in self.module.named(name)
        )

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
        local = self.names[symbol] = self._local_name(symbol)
        spelled = name if local == name else f"{name} as {local}"
        line = Line(self._source(symbol), (spelled,)) if symbol.name else Line(spelled)
        self._wanted[home].append(line)

    def edits(self) -> Iterator[Replace]:
        if not self._wanted:
            return
        order = ImportOrder(self._root, self.module.path, self._spellings.values())
        for home, lines in self._wanted.items():
            if isinstance(home, tuple):
                yield from add_to(home, order, lines)
            else:
                yield _above(home, order, lines)


def _above(statement: Node, order: ImportOrder, lines: list[Line]) -> Replace:
    """A new run of imports, with the blank lines that a formatter wants around it."""
    module, indent = statement.module, layout.indent_of(statement)
    text = render(order, statements(order, lines), indent)
    at = layout.line_start(module, statement.start)
    if statement.parent.kind is not Kind.MODULE:
        return Replace(module, at, at, (f"{indent}{text}\n\n",))
    is_definition = statement.kind in (Kind.FUNCTION_DEF, Kind.CLASS_DEF)
    blanks = order.number("lines-after-imports", 2 if is_definition else 1)
    start = module.source.block(at)[0]
    head = _COMMENTS_ABOVE.sub("", module.text[start:at])  # they belong to the statement
    at = start + len(head)
    spare = max(len(head) - len(head.rstrip("\n")) - 2, 0)
    return Replace(module, at - spare, at, (text + "\n" * (1 + blanks),))


def _is_imported_too_late(module: Module, name: str, at: int) -> bool:
    """A function's own import makes the name local, also on the lines where it has not yet run."""
    aliases = (node for node in module.named(name) if node.kind is Kind.IMPORT_ALIAS)
    own = [alias.parent for alias in aliases if _is_in_function_at(alias, at)]
    return bool(own) and not any(runs_before(statement, at) for statement in own)


def _is_read_from_outside(module: Module, name: str, at: int) -> bool:
    """A new import in the function would hide the global that the function reads."""
    kinds = {node.kind for node in module.named(name) if _is_in_function_at(node, at)}
    return Kind.NAME in kinds and Kind.IMPORT_ALIAS not in kinds


def _is_in_function_at(node: Node, at: int) -> bool:
    frame = frame_of(node)
    return frame.kind is Kind.FUNCTION_DEF and frame.start <= at < frame.end
