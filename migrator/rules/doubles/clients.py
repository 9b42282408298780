"""The way from a fake or patched client to its method.

patch("app.client.chat.completions.create")  ->  patch("app.client.responses.create")
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from migrator.api.methods import REQUESTS, VIEWS
from migrator.rewrite.edits import Edit, Replace, replace
from migrator.rules.doubles.hand_written import plan_chat, require_room, unfit_client
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Moves
from migrator.rules.doubles.patching import Patch
from migrator.rules.doubles.things import Store, Thing, Things
from migrator.rules.doubles.values import union
from migrator.rules.shared.finder import Finder
from migrator.rules.shared.literal_values import setting
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Node

_TARGETS = (
    (
        re.compile(r"resources\.(beta\.)?chat\.(completions\.)*(Async)?Completions\b"),
        r"resources.responses.\3Responses",
    ),
    (re.compile(r"(beta\.)?chat\.completions\b"), "responses"),
)
# These of a mock spell the way to the method in their own words.
_BY_DOTTED_NAME = ("mock_calls", "method_calls", "assert_has_calls", "configure_mock")
_CLASSES = ("Completions", "AsyncCompletions")
_ENDPOINT = re.compile(
    r"(chat\.completions|Completions|^\.?completions)(\.(create|parse|stream))?$"
)


class Clients:
    """Finds each stand-in for `chat.completions`, and moves the ways that lead to it."""

    def __init__(self, finder: Finder, heap: Heap, moves: Moves) -> None:
        self.finder, self.heap, self.moves = finder, heap, moves
        self.resources: set[Thing] = set()
        self.unplaced: set[Thing] = set()  # mocks whose patch cannot be moved

    def plan(self) -> Things:
        """The methods that stand in for Chat's."""
        for patch in self.heap.patches:
            self._patch(patch)
        targets = {literal for patch in self.heap.patches for literal in patch.literals}
        for module in self.heap.files.modules.values():
            called = {e.resource for call in self.finder.calls_in(module) for e in call.endpoints}
            for node in module.dotted("completions"):
                if node not in called and node.statement.kind is not Kind.IMPORT_FROM:
                    self._spelled(node)
            for node in module.strings:
                if _names_the_way(node) and node not in targets:
                    self._unknown(node)
        for owner, stores in list(self.heap.stores.items()):
            for store in stores:
                if store.step == "chat":
                    self.resources |= plan_chat(self.heap, self.moves, owner, store)
                elif _is_computed(store, stores):
                    self._unknown(store.site)
        return self._methods()

    def _methods(self) -> Things:
        resources = frozenset(self.resources)
        for mention in self.heap.mentions_of(resources):
            parent = mention.parent
            is_other = parent.kind is Kind.ATTRIBUTE and parent.name in VIEWS
            is_plain = any(not t.is_a(Kind.CLASS_DEF) for t in self.heap.of(mention) & resources)
            if is_other or (is_plain and not self.heap.is_carried(mention)):
                self._unknown(mention)
        return union(self.heap.at(resources, name) for name in REQUESTS) | self.unplaced

    def _unknown(self, node: Node) -> None:
        with self.moves.at(node) as move:
            move.anchors.append(node)
            raise unfit_client(node)

    def _patch(self, patch: Patch) -> None:
        owners, replacement = self.heap.patched_owners(patch), self.heap.of(patch.call)
        if patch.member:
            is_on_class = any(owner.path and owner.path[-1] in _CLASSES for owner in owners)
            if is_on_class or self._is_chat(patch):
                self._unknown(patch.call)
        elif edit := self._retargeted(patch):
            self.resources |= replacement if patch.name in ("completions", *_CLASSES) else owners
            with self.moves.at(patch.call) as move:
                move.anchors.append(patch.target)
                move.edits.append(edit)
        elif self._is_chat(patch) or self._may_name_endpoint(patch):
            self._unknown(patch.target)
            self.unplaced |= replacement

    def _retargeted(self, patch: Patch) -> Edit | None:
        """None unless one piece of text spells all that changes, and only patches use it."""
        if any(view in patch.dotted for view in VIEWS):
            return None
        for pattern, new in _TARGETS:
            for literal in patch.literals if pattern.search(patch.dotted) else ():
                if pattern.search(literal.text) and self._is_only_a_target(literal, patch):
                    return replace(literal, pattern.sub(new, literal.text))
            if pattern.search(patch.dotted):
                break
        return None

    def _is_only_a_target(self, literal: Node, patch: Patch) -> bool:
        if patch.target.contains(literal):
            return True
        reads = self.heap.mentions_of(self.heap.of(literal.statement["value"]))
        return all(any(each.target.contains(read) for each in self.heap.patches) for read in reads)

    def _is_chat(self, patch: Patch) -> bool:
        """A program's own function may be called `chat` too."""
        if patch.name not in ("chat", "completions"):
            return False
        return patch.name == "completions" or any(
            "completions" in thing.path or any(s.step == "completions" for s in stores)
            for thing, stores in self.heap.stores.items()
            if thing.root in {each.root for each in self.heap.of(patch.call)}
        )

    def _may_name_endpoint(self, patch: Patch) -> bool:
        if patch.dotted:
            return bool(_ENDPOINT.search(patch.dotted)) or "chat.completions." in patch.dotted
        target = patch.target
        found = setting(self.finder.tracer, target)
        texts = [text for text, _ in (*found.texts, *found.fragments)]
        texts += (string(node) or node.text for node in target.walk() if not node.kids)
        return any(map(_ENDPOINT.search, texts))

    def _spelled(self, resource: Node) -> None:
        chat = resource["value"]
        if chat.name != "chat" or chat.kind is not Kind.ATTRIBUTE:
            if any(thing.path[-1:] == ("chat",) for thing in self.heap.of(chat)):
                self._unknown(resource)
            return
        client = chat["value"]
        if client.name in VIEWS or any(t.path[-1:] == ("resources",) for t in self.heap.of(client)):
            self._unknown(resource)
            return
        if client.kind is Kind.ATTRIBUTE and client.name == "beta":
            client = client["value"]
        self.resources |= self.heap.of(resource)
        with self.moves.at(resource) as move:
            move.anchors.append(resource)
            move.clients.append(client)
            require_room(self.heap, self.heap.of(client), resource)
            for mention in self.heap.mentions_of(self.heap.of(client) | self.heap.of(chat)):
                if mention.parent.name in _BY_DOTTED_NAME:
                    raise unfit_client(mention.parent)
            edit = Replace(resource.module, client.outer_end, resource.end, (".responses",))
            move.edits.append(edit)


def _names_the_way(node: Node) -> bool:
    """Whether a string configures a mock, or names one of its calls."""
    text = string(node) or ""
    is_dotted = "chat.completions" in text and text.replace(".", "_").isidentifier()
    return is_dotted or (text == "completions" and node.field == "key")


def _is_computed(store: Store, beside: Iterable[Store]) -> bool:
    """Whether a class makes up the way to its `create` as it goes."""
    if store.site.kind is not Kind.FUNCTION_DEF:
        return False
    has_method = any(other.step in REQUESTS for other in beside)
    return store.step == "completions" or (store.step == "__getattr__" and has_method)
