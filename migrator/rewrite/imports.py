"""Names for the symbols that new code uses, and the imports that they need."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from migrator.rewrite import layout
from migrator.rewrite.edits import HELPERS, Replace, Symbol, symbols
from migrator.trace.kinds import Kind
from migrator.trace.literals import STRINGS, dotted_name
from migrator.trace.scopes import frame_of
from migrator.trace.syntax import Module, Node

_FRAMES = (Kind.FUNCTION_DEF, Kind.MODULE)


def source_of(statement: Node) -> str:
    module = statement.get("module")
    return "." * statement.level + (dotted_name(module) if module else "")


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
        self._local: dict[tuple[str, Node], dict[str, None]] = defaultdict(dict)
        self._hidden = {
            name
            for edit in edits
            for symbol in symbols(edit.pieces)
            if _is_imported_too_late(module, name := symbol.name or symbol.module, edit.start)
        }
        for edit in sorted(edits, key=lambda edit: edit.start):
            for symbol in symbols(edit.pieces):
                if _needs_sdk(symbol) and _imports_sdk_lazily(module):
                    self.names[symbol] = self._add_locally(symbol, edit.start)
                elif symbol not in self.names:
                    self.names[symbol] = self._existing(symbol, edit.start) or self._add(symbol)
                    self._first_use.setdefault(symbol.module, edit.start)

    def _add_locally(self, symbol: Symbol, at: int) -> str:
        """The import goes before the first statement that needs it, in each function."""
        around = layout.statements_around(self.module, at, at + 1)
        statement = next(s for s in reversed(around) if s.parent.kind in _FRAMES)
        earlier = (s for source, s in self._local if source == symbol.module)
        home = next((s for s in earlier if s.parent is statement.parent), statement)
        local = self._local_name(symbol)
        self._local[symbol.module, home][_spelled(symbol.name, local)] = None
        return local

    def _top_imports(self, before: int) -> list[Node]:
        top = (node for node in self.module.imports if node.parent.kind is Kind.MODULE)
        return [node for node in top if node.end <= before and layout.has_own_lines(node)]

    def _existing(self, symbol: Symbol, at: int) -> str | None:
        sources = self.helper_modules if symbol.module == HELPERS else (symbol.module,)
        candidates = self.module.imports if symbol.module == HELPERS else self._top_imports(at)
        for statement in candidates:
            for alias in statement.all("names"):
                if alias.kind is not Kind.IMPORT_ALIAS or self._is_rebound(alias.name):
                    continue
                imported = alias.imported
                if statement.kind is Kind.IMPORT and imported == symbol.module:
                    return f"{alias.name if alias.is_renamed else imported}.{symbol.name}".rstrip(
                        "."
                    )
                is_from = statement.kind is Kind.IMPORT_FROM and source_of(statement) in sources
                if is_from and imported == symbol.name and statement.end <= at:
                    return alias.name
        return None

    def _is_rebound(self, name: str) -> bool:
        return name in self._hidden or any(
            node.kind not in (Kind.NAME, Kind.IMPORT_ALIAS)
            or node.field in ("target", "targets", "asname")
            for node in self.module.named(name)
        )

    def _local_name(self, symbol: Symbol) -> str:
        name = symbol.name or symbol.module
        others = (
            node for node in self.module.named(name) if node.statement.kind is not Kind.IMPORT
        )
        imported = (n for n in self.module.named(name) if n.kind is Kind.IMPORT_ALIAS)
        is_same = [source_of(n.parent) for n in imported if n.parent.kind is Kind.IMPORT_FROM]
        is_hidden = name in self._hidden
        if is_same and set(is_same) <= {symbol.module, *self.helper_modules} and not is_hidden:
            return name
        if is_hidden or (next(others, None) and (symbol.name or self._is_rebound(name))):
            return f"OpenAI{name}" if name[0].isupper() else f"_{name}"
        return name

    def _add(self, symbol: Symbol) -> str:
        name, local = symbol.name or symbol.module, self._local_name(symbol)
        places = (beside for source, beside in self._wanted if source == symbol.module)
        same_block = (b for b in places if b and symbol.beside and b.parent is symbol.beside.parent)
        key = symbol.module, next(same_block, symbol.beside)
        self._wanted[key][_spelled(name, local)] = None
        return local

    def edits(self) -> Iterator[Replace]:
        for (source, statement), wanted in self._local.items():
            gap = f"\n{layout.indent_of(statement)}"
            text = "".join(line + gap for line in self._lines(source, sorted(wanted)))
            yield Replace(self.module, statement.start, statement.start, (text,))
        for (source, beside), wanted in sorted(self._wanted.items(), key=lambda item: item[0][0]):
            names = sorted(wanted)
            earlier = self._top_imports(self._first_use[source])
            sources = self.helper_modules if source == HELPERS else (source,)
            same = [n for n in earlier if n.kind is Kind.IMPORT_FROM and source_of(n) == sources[0]]
            can_join = len(sources) == 1 and not any(" as " in name for name in names)
            if same and can_join and same[-1].kids[-1].kind is Kind.IMPORT_ALIAS:
                yield from (self._extend(same[-1], name) for name in names)
            else:
                yield self._new_statement(source, names, beside, earlier)

    def _extend(self, statement: Node, name: str) -> Replace:
        aliases = statement.all("names")
        later = next((alias for alias in aliases if alias.text.lower() > name.lower()), None)
        neighbour = later or aliases[-1]
        gap = f",\n{layout.indent_of(neighbour)}" if layout.starts_line(neighbour) else ", "
        at = neighbour.start if later else neighbour.end
        return Replace(self.module, at, at, (name + gap if later else gap + name,))

    def _lines(self, source: str, names: list[str]) -> list[str]:
        listed = ", ".join(names)
        if names[0].partition(" ")[0] == source:
            return [f"import {listed}"]
        sources = self.helper_modules if source == HELPERS else (source,)
        lines = [f"from {each} import {listed}" for each in sources]
        if len(lines) == 2:  # the file is both imported from its package and run as a script
            inside, alone = (f"    {line}  # type: ignore" for line in lines)  # a checker sees one
            return ["if __package__:", inside, "else:", alone]
        return lines

    def _new_statement(
        self, source: str, names: list[str], beside: Node | None, earlier: list[Node]
    ) -> Replace:
        lines = self._lines(source, names)
        spelling = self.helper_modules[0] if source == HELPERS else source
        anchor = beside if beside and layout.has_own_lines(beside) else _anchor(spelling, earlier)
        if anchor is None:
            kin = [node for node in earlier if _package(node) == spelling.partition(".")[0]]
            at = kin[0].start if kin else self._top(self._first_use[source])
            is_before_code = not self.module.text.startswith(("import ", "from "), at)
            is_before_definition = self.module.text.startswith(
                ("def ", "class ", "async ", "@"), at
            )
            following = next((node for node in self.module.imports if node.start == at), None)
            is_own_group = following and _is_standard(spelling) != _is_standard(_package(following))
            lines += [""] * (bool(is_before_code or is_own_group) + is_before_definition)
            return Replace(self.module, at, at, ("".join(f"{line}\n" for line in lines),))
        indent, at = layout.indent_of(anchor), layout.line_end(self.module, anchor.end)
        is_new_group = source == HELPERS and ("openai" in anchor.text or len(lines) > 1)
        text = "\n" * is_new_group + "".join(f"\n{indent}{line}" for line in lines)
        return Replace(self.module, at, at, (text,))

    def _top(self, use: int) -> int:
        """The first line of the block that may hold an import."""
        start = self.module.source.block(use)[0]
        body = [node for node in self.module.root.kids if node.start >= start]
        is_docstring = body[0].kind is Kind.EXPR and body[0]["value"].kind in STRINGS
        code = (node for node in body[is_docstring:] if "__future__" not in node.text[:16])
        return layout.line_start(self.module, next(code).start)


def _anchor(source: str, earlier: list[Node]) -> Node | None:
    """The import that a new one follows: the last of its own kind that sorts before it."""
    package = source.partition(".")[0]
    if _is_standard(source):
        standard = [node for node in earlier if _is_standard(_package(node))]
        is_from = source != "os"
        before = [
            n for n in standard if (n.kind is Kind.IMPORT_FROM, _package(n)) < (is_from, package)
        ]
        return before[-1] if before else None
    if own := [node for node in earlier if _package(node) == package]:
        before = [n for n in own if n.kind is Kind.IMPORT or source_of(n) < source]
        return before[-1] if before else None
    if not earlier or any(n["value"].name == "sys" for n in earlier[0].module.dotted("path")):
        return earlier[-1] if earlier else None
    body = earlier[0].parent.kids
    *_, run = takewhile(earlier.__contains__, body[body.index(earlier[0]) :])
    # The SDK may be installed by the code above its import.
    sdk = [node for node in earlier if _package(node) == "openai"]
    return max([run, *sdk[:1]], key=lambda node: node.start)


def _package(statement: Node) -> str:
    """Empty for a relative import."""
    return statement.text.split()[1].partition(".")[0].rstrip(",")


def _is_standard(source: str) -> bool:
    return source.partition(".")[0] in sys.stdlib_module_names


def _imports_sdk_lazily(module: Module) -> bool:
    """The SDK may then be an optional dependency, which importing the module must not need."""
    own = [statement for statement in module.imports if _package(statement) == "openai"]
    at_run_time = [s for s in own if not s.parent.text.startswith("if TYPE_CHECKING")]
    return bool(at_run_time) and all(s.parent.kind is not Kind.MODULE for s in at_run_time)


def _is_imported_too_late(module: Module, name: str, at: int) -> bool:
    """A function's own import makes the name local, also on the lines where it has not yet run."""
    return any(
        (frame := frame_of(alias)).kind is Kind.FUNCTION_DEF
        and frame.start <= at < frame.end
        and not (alias.parent.parent.start <= alias.end <= at < alias.parent.parent.end)
        for alias in module.named(name)
        if alias.kind is Kind.IMPORT_ALIAS
    )


def _needs_sdk(symbol: Symbol) -> bool:
    return symbol.beside is None and symbol.module in ("openai", HELPERS)


def _spelled(name: str, local: str) -> str:
    return name if local == name else f"{name} as {local}"
