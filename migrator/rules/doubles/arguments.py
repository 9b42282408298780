"""What a call's rewrite changes in the arguments of a project function that leads to it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from migrator.api.keywords import KEYWORDS, Conversion
from migrator.api.results import Shape
from migrator.rewrite.edits import Edit, Insert, Remove, Replace, extent
from migrator.rules.doubles.changes import Changes
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.request import keywords_of
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry
from migrator.trace.shared import calls
from migrator.trace.values import ELEMENT, OriginKind, Origins, Use

UNCHANGED = (None, Shape.CONTENT, Shape.FINISH, Shape.TOOL_TYPE)
_ENTRIES = (Kind.DICT, Kind.DICT_ELEMENT, Kind.SIMPLE_STRING)
_MAX_DEPTH = 5
_LISTS = (Kind.LIST, Kind.TUPLE, Kind.LIST_COMP, Kind.BINARY_OPERATION)


def changes_to(edited: Edited, function: Node, call: ChatCall) -> Changes | None:
    """None if the function is given what it was given before."""
    tracer = edited.tracer
    if not edited.has_input and (function is frame_of(call.node) or not edited.is_in(function)):
        return None
    renamed: dict[str, str] = {}
    removed, reshaped, reshapes_positions = set(), set(), False
    for caller in calls.callers(tracer, function):
        if isinstance(caller, Use):
            continue
        for key, entries in keywords_of(tracer, caller.args).entries.items():
            row = KEYWORDS.get(key)
            if any(edited.changes(entry.value) for entry in entries):
                reshaped.add(key)
            elif not any(map(edited.key_of, entries)):
                continue
            elif row and (row.conversion is Conversion.RENAMED or key == "messages"):
                renamed[key] = row.becomes
            elif row and row.conversion is Conversion.NONE:
                removed.add(key)
            else:
                reshaped.add(key)
        given = (each["value"] for each in caller.args if not each.name and each.star != "**")
        if caller.call in edited.containers or any(map(edited.changes, given)):
            reshapes_positions = True
    if not (renamed or removed or reshaped or reshapes_positions):
        return None
    return Changes(renamed, frozenset(removed), frozenset(reshaped), reshapes_positions)


class Edited:
    """Which values a call's edits give another form."""

    def __init__(self, finder: Finder, edits: list[Edit]) -> None:
        self.finder, self.tracer = finder, finder.tracer
        self.edits = edits
        self.containers = {edit.container for edit in edits if isinstance(edit, Insert)}
        self.removed = [edit.item for edit in edits if isinstance(edit, Remove)]
        self.replaced = [edit for edit in edits if isinstance(edit, Replace)]

    @cached_property
    def has_input(self) -> bool:
        """Whether a keyword, a key or an entry changes, and not only reads of the reply."""
        return bool(self.containers) or any(map(_is_on_input, self.edits))

    def is_in(self, function: Node) -> bool:
        return self._overlaps(function, function.start, function.end)

    def changes(self, value: Node) -> bool:
        origins = self.tracer.origins(value)
        parts = filter(None, (reply_part(self.finder, origin) for origin in origins))
        return any(shape not in UNCHANGED for _, shape in parts) or self.holds_input(value)

    def holds_input(self, value: Node) -> bool:
        """Few values are reached by an edited entry, so the search starts from those."""
        return self.has_input and value in self._holders and self.within(self.tracer.origins(value))

    @cached_property
    def _holders(self) -> set[Node]:
        """Every expression that may hold an edited container, entry or string."""
        nodes = {node for edit in self.edits for node in _statement_of(edit).walk()}
        edited = self.containers.union(filter(self._is_edited, nodes))
        return {holder for node in edited for holder in self.tracer.holders_of(node)}

    def _is_edited(self, node: Node) -> bool:
        if node.kind is Kind.SIMPLE_STRING and self._overlaps(node, node.start, node.end):
            return True
        return node.field == "value" and self.key_of(Entry("", node))

    def definitions(self) -> Iterator[Node]:
        """The functions, and the variables of modules and classes, that have an edit in them."""
        for edit in self.edits:
            start, _ = extent(edit)
            scope = edit.module.root
            while inner := next((k for k in scope.all("body") if k.start <= start < k.end), None):
                if inner.kind is Kind.FUNCTION_DEF:
                    yield inner
                elif inner.get("value"):
                    yield from inner.all("targets") + inner.all("target")
                if inner.kind is not Kind.CLASS_DEF:
                    break
                scope = inner

    def key_of(self, entry: Entry) -> bool:
        site = entry.site
        if any(item.contains(site) for item in self.removed):
            return True
        return self._overlaps(site, site.start, entry.value.outer_start)

    def _overlaps(self, node: Node, start: int, end: int) -> bool:
        own = (edit for edit in self.replaced if edit.module is node.module)
        return any(edit.start < end and start < edit.end for edit in own)

    def within(self, values: Origins, depth: int = 0) -> bool:
        """Whether a list or a dict, or anything in it, is written in another way."""
        for origin in values if self.has_input and depth < _MAX_DEPTH else ():
            node = origin.node
            if origin.kind is not OriginKind.BUILT:
                continue
            if node in self.containers:
                return True
            if node.kind is Kind.SIMPLE_STRING:
                if depth and self._overlaps(node, node.start, node.end):
                    return True
            elif node.kind in (Kind.DICT, Kind.CALL, *_LISTS):
                entries = [each for each in self.tracer.entries(origin) if isinstance(each, Entry)]
                inner = [self.tracer.origins(entry.value) for entry in entries]
                if node.kind is not Kind.DICT:
                    inner.append(self.tracer.select((origin,), ELEMENT))
                if any(map(self.key_of, entries)) or any(self.within(v, depth + 1) for v in inner):
                    return True
        return False


def _statement_of(edit: Edit) -> Node:
    """The innermost one that has the whole edit."""
    (start, end), node = extent(edit), edit.module.root
    while inner := next((kid for kid in node.kids if kid.start <= start and end <= kid.end), None):
        node = inner
    return node.statement


def _is_on_input(edit: Edit) -> bool:
    start, _ = extent(edit)
    node = edit.module.root
    while inner := next((kid for kid in node.kids if kid.start <= start < kid.end), None):
        node = inner
        is_keyword = node.kind is Kind.ARG and bool(node.name)
        if node.start == start and (is_keyword or node.kind in _ENTRIES):
            return True
    return node.kind is Kind.DICT or isinstance(edit, Remove)
