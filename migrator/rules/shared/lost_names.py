"""What a project imports from the SDK that a newer release no longer has."""

from __future__ import annotations

import re
from collections.abc import Iterator

from packaging.version import Version

from migrator.api import sdk
from migrator.api.removed_names import MOVED_RESOURCES, lost_between
from migrator.api.types import INPUT_TYPES, RESULT_TYPES
from migrator.rewrite.imports import is_exported
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.refusals import Refusal
from migrator.source.requirements import Install, Requirements
from migrator.syntax.literals import dotted_name, spells
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Module, Node


def uses_of_lost_names(
    analysis: Analysis, requirements: Requirements, install: Install, needed: Version
) -> list[Refusal]:
    """Any file that shares the SDK may break, whether or not it has a call."""
    upgrade, index = requirements.upgrade(install, needed), analysis.index
    if upgrade.old >= upgrade.new:
        return []
    lost = lost_between(upgrade.old, upgrade.new)
    if upgrade.pin and upgrade.old < Version(sdk.HTTPX2_SDK) <= upgrade.pin:
        lost |= {"httpx"}
    moved = {
        old: new
        for old, (version, new) in MOVED_RESOURCES.items()
        if upgrade.old < Version(version) <= upgrade.new
    }
    refusals = []
    suspects = {path for name in lost for path in analysis.once(_may_import, name)}
    for path in sorted(suspects.union(*(analysis.containing(name.encode()) for name in moved))):
        theirs = requirements.install_of(path)
        is_shared = theirs == install or not set(theirs.files).isdisjoint(install.files)
        module = index.module(path) if is_shared else None
        if module is None:
            continue
        for node, name in _imported_uses(module, lost):
            message = f"openai {upgrade.new} no longer comes with `{name}`."
            refusals.append(Refusal("removed-import", node, message, subject=name))
        for node, name in _attribute_uses(module, moved):
            message = f"In openai {upgrade.new}, a client's `.{name}` is `.{moved[name]}`."
            refusals.append(Refusal("removed-import", node.place, message, subject=name))
    return refusals


def _may_import(analysis: Analysis, dotted: str) -> list[str]:
    """The files worth parsing: they have the words of a name that is lost."""
    openings = (b"openai.", b"from openai", b"import httpx")
    paths = sorted({path for opening in openings for path in analysis.containing(opening)})
    for word in reversed(dotted.split(".")):
        paths = analysis.index.mentioning(word, paths)
    return paths


def _imported_uses(module: Module, lost: frozenset[str]) -> Iterator[tuple[Node, str]]:
    """Each import of a lost name, and each attribute of an imported module that is one."""
    for statement in module.imports:
        if _has_fallback(statement) or (statement.kind is Kind.IMPORT_FROM and statement.level):
            continue
        source = statement.get("module")
        prefix = f"{dotted_name(source)}." if source else ""
        for alias in statement.all("names"):
            if alias.kind is not Kind.IMPORT_ALIAS:
                continue
            dotted = prefix + alias.imported
            if name := _lost_part(dotted, lost):
                yield alias, name
            elif dotted.partition(".")[0] == "openai":
                bound = dotted if prefix or alias.is_renamed else "openai"
                yield from _lost_members(module.named(alias.name), bound, lost)


def _lost_members(
    nodes: list[Node], bound: str, lost: frozenset[str]
) -> Iterator[tuple[Node, str]]:
    for node in nodes:
        dotted = bound
        while node.is_in(Kind.ATTRIBUTE, "value"):
            node = node.parent
            dotted += f".{node.name}"
        if name := _lost_part(dotted, lost):
            yield node, name


def _lost_part(dotted: str, lost: frozenset[str]) -> str | None:
    while dotted and dotted not in lost:
        dotted = dotted.rpartition(".")[0]
    return dotted or None


def _has_fallback(node: Node) -> bool:
    attempt = node.enclosing(Kind.TRY)
    caught = [handler.get("type") for handler in attempt.all("handlers")] if attempt else []
    return any(each is None or spells(each, "ImportError", "Exception") for each in caught)


def _attribute_uses(module: Module, moved: dict[str, str]) -> Iterator[tuple[Node, str]]:
    for name in moved:
        owner, _, member = name.partition(".")
        yield from ((node, name) for node in module.dotted(member) if node["value"].name == owner)


def may_go_with_a_rewrite(analysis: Analysis, alias: Node) -> bool:
    """Whether it imports a Chat type that only this file's annotations name."""
    if alias.kind is not Kind.IMPORT_ALIAS or alias.imported not in RESULT_TYPES | INPUT_TYPES:
        return False
    module, found = alias.module, variable(alias)
    in_code = len(found.reads) + len(found.bindings)
    is_only_code = len(re.findall(rf"(?<![\w.]){alias.name}\b", module.text)) == in_code
    is_private = found.bindings == [alias] and not is_exported(analysis.index, module, alias.name)
    is_annotation = bool(found.reads) and all(map(_is_in_annotation, found.reads))
    return is_only_code and is_private and is_annotation


def _is_in_annotation(node: Node) -> bool:
    return any(each.field in ("annotation", "returns") for each in (node, *node.ancestors()))
