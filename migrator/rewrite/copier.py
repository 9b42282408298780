"""Joins the statements of `migrator/runtime/` that some names need into one module's text."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from migrator.source.paths import closure

# In the order in which a copy is read: what its owner may change, the entry point, then the parts.
SOURCES = (
    "settings",
    "bridge",
    "request",
    "fallback",
    "hosts",
    "known",
    "functions",
    "messages",
    "keywords",
    "replies",
    "completions",
    "events",
    "chunks",
    "streams",
    "sdk",
    "splitting",
)
LINE_LENGTH = 88


class Statement(NamedTuple):
    text: str  # with the comment above it
    heading: str  # its file's docstring
    defines: frozenset[str]
    uses: frozenset[str]
    is_definition: bool  # a function or a class
    touches_previous: bool  # no blank line parts them in the source


@dataclass(frozen=True, order=True)
class Import:
    is_from: bool
    module: str
    name: str  # that it binds

    @property
    def is_sdk(self) -> bool:
        return self.module.partition(".")[0] == "openai"


class Selection(NamedTuple):
    imports: list[Import]
    statements: list[Statement]


def select(wanted: Iterable[str], present: Collection[str] = ()) -> Selection:
    """What the wanted names need, less what a copy already has."""
    library = _library()

    def uses(name: str) -> set[str]:
        defining = (each for each in library.statements if name in each.defines)
        return {use for each in defining for use in each.uses}.difference(present)

    needed = closure(set(wanted).difference(present), uses)
    return Selection(
        [each for each in library.imports if each.name in needed],
        [statement for statement in library.statements if statement.defines & needed],
    )


def import_block(imports: list[Import], present: Collection[str] = ()) -> list[str]:
    """The lines that import these, with the SDK's names for a type checker alone."""
    standard = [each for each in imports if not each.is_sdk]
    from_sdk = [each for each in imports if each.is_sdk]
    if not from_sdk:
        return import_lines(standard)
    if "TYPE_CHECKING" not in present:
        standard.append(Import(True, "typing", "TYPE_CHECKING"))
    return [*import_lines(standard), "", "if TYPE_CHECKING:", *import_lines(from_sdk, "    ")]


def module_text(wanted: Iterable[str], *, with_headings: bool = False) -> str:
    """All of a new copy but its docstring."""
    selection = select(wanted)
    lines = ["from __future__ import annotations", "", *import_block(selection.imports)]
    return "\n".join(lines) + "\n" + joined(selection.statements, with_headings=with_headings)


def isort_key(name: str) -> tuple[bool, bool, str]:
    return not name.isupper(), name[0].islower(), name.lower()


def import_lines(imports: Iterable[Import], indent: str = "") -> list[str]:
    """One statement for each module, in isort's order."""
    names = defaultdict(list)
    for each in sorted(imports):
        names[each.is_from, each.module].append(each.name)
    lines = []
    for (is_from, module), imported in names.items():
        imported.sort(key=isort_key)
        line = f"from {module} import {', '.join(imported)}" if is_from else f"import {module}"
        if len(indent + line) <= LINE_LENGTH:
            lines.append(line)
        else:
            lines += [f"from {module} import (", *(f"    {name}," for name in imported), ")"]
    return [indent + line for line in lines]


def joined(statements: list[Statement], *, with_headings: bool = False) -> str:
    """The text to follow a line's end, with the blank lines that a formatter leaves."""
    text = ""
    previous = None
    for statement in statements:
        is_new_file = previous is None or previous.heading != statement.heading
        is_spaced = statement.is_definition or (previous is not None and previous.is_definition)
        if is_new_file and with_headings:
            text += "\n\n" if is_spaced else "\n"
            text += f"# --- {statement.heading}\n"
            text += "\n\n" if statement.is_definition else "\n"
        elif is_new_file or not statement.touches_previous:
            text += "\n\n" if is_spaced else "\n"
        text += statement.text + "\n"
        previous = statement
    return text


@cache
def _library() -> Selection:
    imports: set[Import] = set()
    statements: list[Statement] = []
    for name in SOURCES:
        text = files("migrator").joinpath("runtime", f"{name}.py").read_text("utf-8")
        tree = ast.parse(text)
        imports.update(each for node in tree.body for each in _imports_of(node))
        statements += _statements_of(tree, text.split("\n"))
    return Selection(sorted(imports), statements)


def _imports_of(node: ast.stmt) -> list[Import]:
    match node:
        case ast.Import(names=aliases):
            return [Import(False, alias.name, alias.name) for alias in aliases]
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            return [Import(True, module, alias.name) for alias in aliases]
    return []


def _statements_of(tree: ast.Module, lines: list[str]) -> Iterator[Statement]:
    heading = ast.get_docstring(tree) or ""
    end = 0
    for node in tree.body:
        start, end = end, node.end_lineno or node.lineno
        if node is tree.body[0] or isinstance(node, ast.Import | ast.ImportFrom):
            continue
        text = "\n".join(lines[start:end])
        yield Statement(
            text.lstrip("\n"),
            heading,
            defines=frozenset(bound_by(node)),
            uses=frozenset(n.id for n in ast.walk(node) if isinstance(n, ast.Name)),
            is_definition=isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef),
            touches_previous=not text.startswith("\n"),
        )


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement sets, or changes as `TABLE.update(...)` does."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case (
            ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=changed))))
            | ast.Subscript(value=ast.Name(id=changed), ctx=ast.Store())
            | ast.Attribute(value=ast.Name(id=changed), ctx=ast.Store())
        ):
            yield changed
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_by(child)
