"""What the things that a test names or patches are in the project."""

from __future__ import annotations

from migrator.api.packages import SDK_CLASS
from migrator.rules.doubles.callers import suite_of
from migrator.rules.doubles.files import members_of
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.patching import Patch, patch_at
from migrator.rules.doubles.things import RETURN, Thing
from migrator.rules.shared.analysis import Analysis
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node
from migrator.trace.shared import calls
from migrator.trace.values import OriginKind, Origins, Step, StepKind, union


def real_values(analysis: Analysis, heap: Heap, thing: Thing, at: Node) -> Origins:
    """What would be in this thing's place with no patch. Nothing, if that is not known."""
    tracer, root, path = analysis.tracer, thing.root, list(thing.path)
    if isinstance(root, str):
        found = analysis.once(suite_of).file_named(at.module.path, ".".join([root, *path]))
        module = analysis.index.module(found[0]) if found and found[1] else None
        if found is None or module is None:
            return ()
        name, *path = found[1]
        values = union(map(tracer.bound_value, members_of(module.root, name)))
    elif root.kind is not Kind.CALL:
        return ()
    elif patch := patch_at(root):
        owners = (owner for owner in heap.patched_owners(patch) if owner.root is not root)
        replaced = (owner.child(patch.name) for owner in owners if not _is_patch(owner))
        values = union(real_values(analysis, heap, each, root) for each in replaced)
    else:
        values = tracer.origins(root)
    for step in path:
        if step != RETURN:
            values = tracer.select(values, Step(StepKind.ATTRIBUTE, step))
        elif functions := [each.node for each in values if each.kind is OriginKind.FUNCTION]:
            values = union(calls.returned(tracer, function) for function in functions)
    return values


def _is_patch(thing: Thing) -> bool:
    root = thing.root
    return isinstance(root, Node) and root.kind is Kind.CALL and patch_at(root) is not None


def patched_file(analysis: Analysis, heap: Heap, patch: Patch) -> tuple[str | None, bool]:
    """The project's file that a patch names, and whether it touches only what that file has."""
    owners = [each for each in heap.of(patch.target) if isinstance(each.root, str)]
    dotted = patch.dotted
    if patch.member and owners:
        dotted = ".".join([str(owners[0].root), *owners[0].path, patch.name])
    found = analysis.once(suite_of).file_named(patch.call.module.path, dotted) if dotted else None
    module = analysis.index.module(found[0]) if found and found[1] else None
    if found is None or module is None:
        return None, False
    file, [name, *rest] = found
    values = union(map(analysis.tracer.bound_value, members_of(module.root, name)))
    is_own_client = all(
        v.node.module is module and SDK_CLASS.fullmatch(v.name) and v.kind is OriginKind.RESULT
        for v in values
    )
    return file, not rest or (bool(values) and is_own_client)
