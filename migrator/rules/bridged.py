"""The bridge strategy. It edits one expression, so it asks only whether that would move anything.

client.chat.completions.create(...)  ->  via_responses(client).create(...)
"""

import posixpath
from collections.abc import Callable

from migrator.api.sdk import BRIDGE_SDK
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.copies import BRIDGE, bridge_copies
from migrator.rewrite.edits import Edit, Replace, Symbol, called
from migrator.rewrite.import_homes import source_of
from migrator.rules import gates
from migrator.rules.client.provider import check_client_for_bridge
from migrator.rules.doubles.bridge import check_doubles_for_bridge
from migrator.rules.doubles.reach import Doubles
from migrator.rules.edit_checks import check_edits
from migrator.rules.request.keywords import remove
from migrator.rules.request.routing import check_request_for_bridge
from migrator.rules.result.unfilled import check_result_for_bridge
from migrator.rules.shared.attempt import Draft, home_of
from migrator.rules.shared.finder import ENTRY_POINT
from migrator.syntax.tree import Node


def rewrite_through_bridge(draft: Draft, doubles: Doubles) -> None:
    if draft.run(gates.check_form, for_bridge=True).refusals:
        return
    wrapping = draft.run(_wrap_client) + draft.run(_drop_keywords)
    checks: list[Callable[[Draft], None]]
    checks = [check_client_for_bridge, check_request_for_bridge]
    if not draft.call.is_bridged:
        draft.run(_check_storage, wrapping.edits)
        draft.run(check_doubles_for_bridge, doubles)
        checks += [check_result_for_bridge, gates.check_fallback, gates.check_stored]
    for check in checks:
        draft.search(check)
    draft.run(check_edits, wrapping.edits)


def _drop_keywords(draft: Draft) -> None:
    for key in sorted(draft.options.drop):
        for entry in draft.keywords[key]:
            draft.note("dropped-parameter", entry.site, f"`{key}` is removed, as --drop asks.", key)
            remove(draft, entry)


def _wrap_client(draft: Draft) -> None:
    draft.floors.add(BRIDGE_SDK)
    for endpoint in draft.call.endpoints:
        is_needed = not endpoint.is_bridged or _lacks_its_copy(draft, endpoint.resource)
        if endpoint.owner and is_needed:
            bridged = called(Symbol(BRIDGE, ENTRY_POINT), endpoint.owner)
            draft.edits.append(Replace(endpoint.resource, bridged))


def _lacks_its_copy(draft: Draft, bridged: Node) -> bool:
    """As after `git commit -a`. Wrapping the client anew then brings the copy back."""
    copies = [f"/{path}" for path in bridge_copies(draft.index.project)]
    for source in (s for s in map(source_of, bridged.module.imports) if s.endswith(BRIDGE)):
        dotted = source.lstrip(".")
        path = f"/{dotted.replace('.', '/')}.py"
        if dots := len(source) - len(dotted):
            path = posixpath.normpath(f"/{bridged.module.path}{'/..' * dots}{path}")
        if not any(copy.endswith(path) for copy in copies):
            draft.note("bridge-missing", bridged, f"The project does not track {BRIDGE}.py.")
            return True
    return False


def _check_storage(draft: Draft, edits: list[Edit]) -> None:
    """One copy serves many calls, and its setting holds for all of them."""
    index = draft.index
    for module in dict.fromkeys(edit.module for edit in edits):
        home = draft.analysis.once(home_of, module, BRIDGE)
        for path in home.paths if home else ():
            is_there = (index.project.root / path).exists()
            if is_there and (stores := bridge_file(index, path).store) != draft.options.store:
                message = f"{path} has `STORE = {stores}`, which holds for every call that uses it."
                draft.refuse("bridge-stores", draft.call.node, message, subject=path)
