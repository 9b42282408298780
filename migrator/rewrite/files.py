"""Applies one file's edits, and checks the result before anyone writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from migrator.model import UsageError
from migrator.rewrite import layout, tidy, wrapping
from migrator.rewrite.edits import Edit, Replace, Symbol, symbols
from migrator.rewrite.imports import Imports
from migrator.rewrite.items import lower
from migrator.rewrite.render import Conflict, Renderer, Splice
from migrator.source.project import Unreadable
from migrator.source.reading import Source, compiles, parses, read_unparsed
from migrator.trace.syntax import Module


def rewrite(module: Module, edits: Iterable[Edit], helper_modules: tuple[str, ...] = ()) -> bytes:
    try:
        source = _rewrite(module, edits, helper_modules)
    except (Conflict, Unreadable) as error:
        raise _fault(module, f"its edits do not fit together ({error})") from error
    if not compiles(source) and (compiles(module.source) or not parses(source.text)):
        raise _fault(module, "the result would not compile")
    if lost := [c for c in layout.comments(module, 0, len(module.text)) if c not in source.text]:
        raise _fault(module, f"the comment `{lost[0]}` would be lost")
    return source.data


def _fault(module: Module, cause: str) -> UsageError:
    return UsageError(
        f"cannot rewrite {module.path}: {cause}. This is a fault in migrator; "
        "nothing was written, and --exclude leaves the file out."
    )


def _splices(module: Module, edits: Iterable[Edit], helpers: tuple[str, ...] = ()) -> list[Splice]:
    lowered = _visible(module, lower(edits))
    imports = Imports(module, lowered, helpers)
    return Renderer(module, [*imports.edits(), *lowered], imports.names).splices()


def _visible(module: Module, edits: list[Replace]) -> list[Replace]:
    """An edit in text that an outer one leaves out must not bring its import."""
    if not any(symbol.beside for edit in edits for symbol in symbols(edit.pieces)):
        return edits
    written: dict[Symbol, str] = defaultdict(str)
    Renderer(module, edits, written).splices()
    return [edit for edit in edits if all(symbol in written for symbol in symbols(edit.pieces))]


def _apply(source: Source, splices: list[Splice]) -> Source:
    return read_unparsed(source.path, source.splice(splices))


def _rewrite(module: Module, edits: Iterable[Edit], helpers: tuple[str, ...]) -> Source:
    source = _apply(module.source, _splices(module, edits, helpers))
    if orphans := tidy.orphans(module, source.text):
        new = Module(source)
        source = _apply(source, _splices(new, tidy.drop_imports(new, orphans)))
    limit = wrapping.line_limit(module)
    if limit and (splices := wrapping.wrap_long_lines(source, limit, module.indent_unit)):
        source = _apply(source, splices)
    return source
