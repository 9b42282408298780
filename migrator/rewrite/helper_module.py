"""Where the user's copy of the converters goes, and what it holds."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from migrator.model import UsageError
from migrator.rewrite.edits import HELPERS
from migrator.rewrite.imports import source_of
from migrator.trace.index import Index, stem_of
from migrator.trace.kinds import Kind
from migrator.trace.syntax import Module


@dataclass(frozen=True)
class Home:
    path: str
    spellings: tuple[str, ...]  # two where the file is both imported and run as a script


def home_for(index: Index, module: Module) -> Home:
    """Follow the way in which the file already imports the project, or is imported by it."""
    folder = posixpath.dirname(module.path)
    sibling = posixpath.join(folder, f"{HELPERS}.py")
    if not module.source.importable:
        return Home(sibling, (HELPERS,))
    own = list(_roots(index, module))
    above = [
        (root, stem) for root, stem in own if root is not None and module.path.startswith(root)
    ]
    if roots := [root for root, stem in above if _shows_path(root, stem, module.path)]:
        return _under(max(roots, key=len), module.path)
    if any(root is None for root, _ in own):
        return Home(sibling, (f".{HELPERS}",))
    importers = filter(None, map(index.module, sorted(index.importers_of(module.path))))
    stem = stem_of(module.path)
    seen = {root for other in importers for root, found in _roots(index, other) if found == stem}
    as_top_level = posixpath.join(folder, "") in seen
    in_package = bool(seen - {posixpath.join(folder, "")}) or (
        not seen and bool(above or (folder and index.file_of(folder)))
    )
    if not in_package:
        return Home(sibling, (HELPERS,))
    is_script = as_top_level or not seen or "__main__" in module.text
    if not is_script and (roots := [root for root, _ in above if root in seen]):
        return _under(max(roots, key=len), module.path)
    return Home(sibling, (f".{HELPERS}", HELPERS) if is_script else (f".{HELPERS}",))


def _roots(index: Index, module: Module) -> Iterator[tuple[str | None, str]]:
    """For each import of the project: the folder that it starts from (None if relative)."""
    for statement in module.imports:
        names = [a.imported for a in statement.all("names") if a.kind is Kind.IMPORT_ALIAS]
        level = 0
        if statement.kind is Kind.IMPORT_FROM:
            level, source = statement.level, source_of(statement).lstrip(".")
            names = [source, *(f"{source}.{name}".lstrip(".") for name in names)]
        for dotted in names:
            for stem in index.resolve(module.path, level, dotted):
                yield None if level else stem[: -len(dotted)], stem


def _shows_path(root: str, imported: str, path: str) -> bool:
    """Another package may be installed, so its import does not show that `root` is on the path."""
    package, is_nested, _ = path.removeprefix(root).partition("/")
    return not is_nested or f"{imported}/".startswith(f"{root}{package}/")


def _under(root: str, path: str) -> Home:
    package, is_nested, _ = path.removeprefix(root).partition("/")
    if is_nested and package.isidentifier():
        return Home(f"{root}{package}/{HELPERS}.py", (f"{package}.{HELPERS}",))
    return Home(f"{root}{HELPERS}.py", (HELPERS,))


@cache
def _library() -> tuple[list[str], ast.Module]:
    text = files(__package__).joinpath(f"{HELPERS}.py").read_text("utf-8")
    return text.split("\n"), ast.parse(text)


def _words(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def _missing(wanted: set[str], present: set[str]) -> tuple[list[str], str]:
    """The import lines and the functions that the wanted ones need, less what is there."""
    lines, tree = _library()
    functions = {
        n.name: n for n in tree.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    needed = wanted - present
    while (
        more := {w for n in needed & functions.keys() for w in _words(functions[n])}
        - needed
        - present
    ):
        needed |= more
    imports = [
        f"from {node.module} import {', '.join(names)}"
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        and (names := [alias.name for alias in node.names if alias.name in needed])
    ]
    chosen = (node for name, node in functions.items() if name in needed)
    bodies = ("\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in chosen)
    return imports, "".join(f"\n\n{body}\n" for body in bodies)


def contents(index: Index, path: str, wanted: set[str]) -> bytes:
    if not (index.project.root / path).exists():
        return _created(wanted)
    existing = index.module(path)
    if existing is None:
        raise UsageError(f"cannot extend {path}: {index.skipped[path]}")
    return _extended(existing, wanted)


def _created(wanted: set[str]) -> bytes:
    imports, functions = _missing(wanted, set())
    groups = ([line for line in imports if ("openai" in line) == sdk] for sdk in (False, True))
    header = [f'"""{ast.get_docstring(_library()[1])}\n"""', "from __future__ import annotations"]
    return (
        "\n\n".join([*header, *("\n".join(g) for g in groups if g)]) + "\n" + functions
    ).encode()


def _extended(existing: Module, wanted: set[str]) -> bytes:
    """The user's copy, with what it lacks added and nothing else touched."""
    top = existing.root.kids
    present = {node.name for statement in top for node in (statement, *statement.all("names"))}
    imports, functions = _missing(wanted, present)
    ends = [node.end for node in existing.imports if node.parent is existing.root]
    at = re.compile(r"\n|\Z").search(existing.text, ends[-1] if ends else top[0].end if top else 0)
    added = "".join(f"\n{line}" for line in imports)
    end, lead = len(existing.text), "\n" * (not existing.text.endswith("\n"))
    splices = [(at.start(), at.start(), added)] if at and added else []
    return existing.source.splice(
        [*splices, *([(end, end, lead + functions)] if functions else [])]
    )
