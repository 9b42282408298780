"""The user's copy of the converters: only the functions in use, and later what it lacks."""

import ast
import hashlib
import re
from importlib.resources import files

from migrator.model import UsageError
from migrator.rewrite import copier
from migrator.source.formatting import comments_in, fingerprint
from migrator.source.reading import python_tree
from migrator.syntax.tree import Kind, Module
from migrator.trace.index import Index

_DOCSTRING = '''\
"""Converters between Chat Completions shapes and the Responses API.

migrator added this module. It is yours: once you edit it, later runs only add to it.
"""
'''


CONVERTERS = (
    *("to_input_items", "to_tools", "to_tool_choice", "to_text_format", "to_responses_keywords"),
    *("assistant_message", "finish_reason_of", "text_of", "to_chat_completion"),
    *("text_deltas", "async_text_deltas", "tool_call_deltas"),
    *("serves_responses", "fits_responses", "deployment_of"),
)


def contents(index: Index, path: str, wanted: set[str]) -> bytes:
    if not (index.project.root / path).exists():
        return helpers_text(wanted).encode()
    existing = index.module(path)
    if existing is None:
        raise UsageError(f"cannot extend {path}: {index.skipped[path]}")
    found = digests(existing.text) if python_tree(existing.text) else {"edited"}
    if found <= released() and not found <= digests(helpers_text(set(CONVERTERS))):
        return helpers_text(wanted | _defined_in(existing).intersection(CONVERTERS)).encode()
    return _extended(existing, wanted)


def digests(text: str) -> set[str]:
    """One for each definition and each comment, whatever the layout."""
    definitions = (node for node in ast.parse(text).body if any(copier.bound_by(node)))
    parts = [*(" ".join(fingerprint(node)) for node in definitions), *comments_in(text)]
    return {hashlib.sha256(part.encode()).hexdigest()[:8] for part in parts}


def released() -> set[str]:
    """The digests of all that any release has copied. A copy that has no other is unedited."""
    return set(files("migrator.runtime").joinpath("released.txt").read_text().split())


def helpers_text(wanted: set[str]) -> str:
    return f"{_DOCSTRING}\n{copier.module_text(wanted)}"


def _extended(existing: Module, wanted: set[str]) -> bytes:
    """The user's copy, with what it lacks added and nothing else touched."""
    top = existing.root.kids
    present = _defined_in(existing)
    selection = copier.select(wanted, present)
    if not selection.statements:
        return existing.source.data

    ends = [node.end for node in existing.imports if node.parent is existing.root]
    above = ends[-1] if ends else top[0].end if top else 0
    at = next(re.compile(r"\n|\Z").finditer(existing.text, above)).start()
    if "annotations" in present:  # from `__future__`
        lines = copier.import_block(selection.imports, present)
    else:
        lines = copier.import_lines(selection.imports)
    imports = "".join(f"\n{line}" for line in lines)
    code = "\n\n" + copier.joined(selection.statements).lstrip("\n")
    if not existing.text.endswith("\n"):
        code = "\n" + code
    end = len(existing.text)
    return existing.source.splice([(at, at, imports), (end, end, code)])


def _defined_in(module: Module) -> set[str]:
    names = set()
    for node in module.root.walk(skip=(Kind.FUNCTION_DEF, Kind.CLASS_DEF)):
        binds = node.kind in (Kind.FUNCTION_DEF, Kind.CLASS_DEF, Kind.IMPORT_ALIAS)
        if binds or node.field in ("target", "targets"):
            names.add(node.name)
    return names
