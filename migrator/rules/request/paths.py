"""Puts each keyword at the path that its row gives. Keywords whose paths start alike share a dict.

response_format=f, verbosity=v  ->  text={"format": f, "verbosity": v}
"""

from collections import defaultdict

from migrator.api.keywords import KEYWORDS, TOKEN_CAP
from migrator.rewrite import builders
from migrator.rewrite.edits import Remove, Replace, code
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.in_place import require_private_key
from migrator.rules.shared.literal_values import is_absent
from migrator.syntax.literals import is_none, is_pure
from migrator.syntax.tree import Kind, Node
from migrator.trace.steps import Entry


def plan_paths(draft: Draft, entries: list[Entry]) -> dict[Entry, Node]:
    """Gives, for each entry, the part of its value that now stands at the path."""
    by_keyword: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_keyword[KEYWORDS[entry.key].becomes].append(entry)
    placed: dict[Entry, Node] = {}
    for name, group in by_keyword.items():
        for entry in group:
            require_private_key(draft, entry)
            check_parameters(draft, entry, name)
        if len({entry.key for entry in group}) == 1 or _are_alternatives(group):
            placed |= {entry: _move(draft, entry) for entry in group}
        elif _can_merge(group):
            _merge(draft, name, group)
            placed |= {entry: entry.value for entry in group}
        else:
            what = "token caps" if name == TOKEN_CAP else f"values of `{name}`"
            draft.cannot_edit(group[-1].site, f"The call may be given two {what}.")
    return placed


def _move(draft: Draft, entry: Entry) -> Node:
    name, *keys = KEYWORDS[entry.key].path
    value = _beside_a_marker(draft, entry.value)
    draft.edits.append(builders.rename_key(entry, name))
    draft.edits += [Replace(value, code(f'{{"{key}": $value}}', value=value)) for key in keys]
    return value


def _can_merge(group: list[Entry]) -> bool:
    paths = {KEYWORDS[entry.key].path[1:] for entry in group}
    is_together = len({e.site.parent for e in group}) == 1 and all(map(builders.is_item, group))
    is_pure_after = all(is_pure(entry.value) for entry in group[1:])
    return is_together and is_pure_after and len(paths) == len(group) and all(paths)


def _merge(draft: Draft, name: str, group: list[Entry]) -> None:
    first, *others = group
    values = {KEYWORDS[entry.key].path[1]: entry.value for entry in group}
    merged = code("{" + ", ".join(f'"{key}": ${key}' for key in values) + "}", **values)
    draft.edits += [builders.rename_key(first, name), Replace(first.value, merged)]
    draft.edits += [Remove(entry.site) for entry in others]


def _are_alternatives(group: list[Entry]) -> bool:
    """Whether each is assigned in its own branch of one `if`, so none overwrites another."""
    blocks = [entry.site.parent for entry in group if entry.site.kind is Kind.ASSIGN]
    chains = set()
    for block in blocks:
        while block.field == "orelse":
            block = block.parent
        chains.add(block)
    is_one_if = len(chains) == 1 and chains.pop().kind is Kind.IF
    return is_one_if and len(set(blocks)) == len(group)


def _beside_a_marker(draft: Draft, value: Node) -> Node:
    """The value in `value if wanted else NOT_GIVEN`, since that marker serves the dict too."""
    branches = (value["body"], value["orelse"]) if value.kind is Kind.IF_EXP else ()
    given = [each for each in branches if not _is_marker(draft, each)]
    return given[0] if len(given) == 1 else value


def _is_marker(draft: Draft, value: Node) -> bool:
    origins = draft.origins(value)
    return bool(origins) and all(is_absent(each) and not is_none(each.node) for each in origins)


def check_parameters(draft: Draft, entry: Entry, name: str) -> None:
    """A function that forwards the keyword must not take its new name for a parameter."""
    if entry.site.kind is not Kind.ARG or entry.site.parent is draft.call.node:
        return
    modules = {draft.call.node.module, entry.site.module}
    parameters = (node for module in modules for node in module.named(name))
    if any(node.kind is Kind.PARAM and node.parent.get("star_kwarg") for node in parameters):
        message = f"The new keyword `{name}` is also the name of a parameter on its way."
        draft.cannot_edit(entry.site, message)
