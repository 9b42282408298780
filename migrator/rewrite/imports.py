"""Names for the symbols that new code uses, and the imports that they need."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import HELPERS, Replace, Symbol, symbols
from migrator.trace.literals import STRINGS, dotted_name
from migrator.trace.syntax import Module, Node


def source_of(statement: Node) -> str:
    module = statement.get("module")
    return "." * len(statement.cst.relative) + (dotted_name(module) if module else "")


class Imports:
    """A symbol with an empty name is the module itself."""

    def __init__(
        self, module: Module, edits: list[Replace], helper_modules: tuple[str, ...]
    ) -> None:
        self.module = module
        self.helper_modules = helper_modules
        self.names: dict[Symbol, str] = {}
        self._wanted: dict[tuple[str, Node | None], dict[str, None]] = defaultdict(dict)
        self._first_use: dict[str, int] = {}
        for edit in sorted(edits, key=lambda edit: edit.start):
            for symbol in symbols(edit.pieces):
                if symbol not in self.names:
                    self.names[symbol] = self._existing(symbol, edit.start) or self._add(symbol)
                    self._first_use.setdefault(symbol.module, edit.start)

    def _top_imports(self, before: int) -> list[Node]:
        top = (node for node in self.module.imports if node.parent.kind is cst.Module)
        return [node for node in top if node.end <= before and layout.has_own_lines(node)]

    def _existing(self, symbol: Symbol, at: int) -> str | None:
        sources = self.helper_modules if symbol.module == HELPERS else (symbol.module,)
        candidates = self.module.imports if symbol.module == HELPERS else self._top_imports(at)
        for statement in candidates:
            for alias in statement.all("names"):
                if alias.kind is not cst.ImportAlias or self._is_rebound(alias.name):
                    continue
                imported = alias.cst.evaluated_name
                if statement.kind is cst.Import and imported == symbol.module:
                    return f"{alias.cst.evaluated_alias or imported}.{symbol.name}".rstrip(".")
                is_from = statement.kind is cst.ImportFrom and source_of(statement) in sources
                if is_from and imported == symbol.name and statement.end <= at:
                    return alias.name
        return None

    def _is_rebound(self, name: str) -> bool:
        return any(
            node.kind not in (cst.Name, cst.ImportAlias)
            or node.field in ("target", "targets", "asname")
            for node in self.module.named(name)
        )

    def _add(self, symbol: Symbol) -> str:
        name = local = symbol.name or symbol.module
        taken = (node for node in self.module.named(name) if node.statement.kind is not cst.Import)
        if next(taken, None) and (symbol.name or self._is_rebound(name)):
            local = f"OpenAI{name}" if name[0].isupper() else f"_{name}"
        places = (beside for source, beside in self._wanted if source == symbol.module)
        same_block = (b for b in places if b and symbol.beside and b.parent is symbol.beside.parent)
        key = symbol.module, next(same_block, symbol.beside)
        self._wanted[key][name if local == name else f"{name} as {local}"] = None
        return local

    def edits(self) -> Iterator[Replace]:
        for (source, beside), wanted in sorted(self._wanted.items(), key=lambda item: item[0][0]):
            names = sorted(wanted)
            earlier = self._top_imports(self._first_use[source])
            sources = self.helper_modules if source == HELPERS else (source,)
            same = [n for n in earlier if n.kind is cst.ImportFrom and source_of(n) == sources[0]]
            can_join = len(sources) == 1 and not any(" as " in name for name in names)
            if same and can_join and same[-1].kids[-1].kind is cst.ImportAlias:
                yield from (self._extend(same[-1], name) for name in names)
            else:
                yield self._new_statement(source, sources, names, beside, earlier)

    def _extend(self, statement: Node, name: str) -> Replace:
        aliases = statement.all("names")
        later = next((alias for alias in aliases if alias.text.lower() > name.lower()), None)
        neighbour = later or aliases[-1]
        gap = f",\n{layout.indent_of(neighbour)}" if layout.starts_line(neighbour) else ", "
        at = neighbour.start if later else neighbour.end
        return Replace(self.module, at, at, (name + gap if later else gap + name,))

    def _new_statement(
        self,
        source: str,
        sources: tuple[str, ...],
        names: list[str],
        beside: Node | None,
        earlier: list[Node],
    ) -> Replace:
        listed = ", ".join(names)
        lines = [f"from {each} import {listed}" for each in sources]
        if names[0].partition(" ")[0] == source:
            lines = [f"import {listed}"]
        elif len(lines) == 2:  # the file is both imported from its package and run as a script
            lines = ["if __package__:", f"    {lines[0]}", "else:", f"    {lines[1]}"]
        anchor = beside if beside and layout.has_own_lines(beside) else _anchor(source, earlier)
        if anchor is None:
            at = self._top(self._first_use[source])
            return Replace(self.module, at, at, ("".join(f"{line}\n" for line in lines),))
        indent, at = layout.indent_of(anchor), layout.line_end(self.module, anchor.end)
        is_new_group = source == HELPERS and "openai" in anchor.text
        text = "\n" * is_new_group + "".join(f"\n{indent}{line}" for line in lines)
        return Replace(self.module, at, at, (text,))

    def _top(self, use: int) -> int:
        """The first line of the block that may hold an import."""
        start = self.module.source.block(use)[0]
        body = [node for node in self.module.root.kids if node.start >= start]
        is_docstring = body[0].kind is cst.Expr and body[0]["value"].kind in STRINGS
        code = (node for node in body[is_docstring:] if "__future__" not in node.text[:16])
        return layout.line_start(self.module, next(code).start)


def _anchor(source: str, earlier: list[Node]) -> Node | None:
    """The import that a new one follows: its own package's, else the end of the opening run."""
    package = source.partition(".")[0]
    if package in sys.stdlib_module_names:
        before = [n for n in earlier if n.kind is cst.Import and n.kids[0].name < package]
        return next(
            (n for n in reversed(before) if n.kids[0].name in sys.stdlib_module_names), None
        )
    own = [node for node in earlier if node.text.split()[1].partition(".")[0] == package]
    if own or not earlier:
        return own[-1] if own else None
    changes_path = any(node["value"].name == "sys" for node in earlier[0].module.dotted("path"))
    body = earlier[0].parent.kids
    run = earlier[0]
    for node in body[body.index(run) :]:
        if node not in earlier:
            break
        run = node
    return earlier[-1] if changes_path else run
