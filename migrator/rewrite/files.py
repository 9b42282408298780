"""Applies one file's edits, and checks the result before anyone writes it."""

from __future__ import annotations

from collections.abc import Iterable

from migrator.model import UsageError
from migrator.rewrite import layout, tidy
from migrator.rewrite.edits import Edit
from migrator.rewrite.imports import Imports
from migrator.rewrite.items import lower
from migrator.rewrite.render import Conflict, Renderer, Splice
from migrator.source.project import Unreadable
from migrator.source.reading import Source, compiles, read_source
from migrator.trace.syntax import Module

_WRAPPING_ROUNDS = 3


def rewrite(module: Module, edits: Iterable[Edit], helper_modules: tuple[str, ...] = ()) -> bytes:
    try:
        source = _rewrite(module, edits, helper_modules)
    except (Conflict, Unreadable) as error:
        raise _fault(module, f"its edits do not fit together ({error})") from error
    if not compiles(source) and compiles(module.source):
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
    lowered = lower(edits)
    imports = Imports(module, lowered, helpers)
    return Renderer(module, [*imports.edits(), *lowered], imports.names).splices()


def _apply(module: Module, splices: list[Splice]) -> Source:
    return read_source(module.path, module.source.splice(splices))


def _rewrite(module: Module, edits: Iterable[Edit], helpers: tuple[str, ...]) -> Source:
    source = _apply(module, _splices(module, edits, helpers))
    if orphans := tidy.orphans(module, source.text):
        new = Module(source)
        source = _apply(new, _splices(new, tidy.drop_imports(new, orphans)))
    limit = tidy.line_limit(module)
    for _ in range(_WRAPPING_ROUNDS):
        if limit is None or not tidy.is_too_wide(source.text, limit):
            break
        new = Module(source)
        if not (splices := _splices(new, tidy.wrap_lines(new, limit))):
            break
        source = _apply(new, splices)
    return source
