"""What one host remembers: stored conversations, and which items belong together."""

from __future__ import annotations

from itertools import zip_longest

from migrator.verify.standin.neutral import Json, Rejected

_SEALED = "sealed by "


class Memory:
    def __init__(self, host: str) -> None:
        self.seal = f"{_SEALED}{host}"  # the `encrypted_content` of its reasoning items
        self._histories: dict[str, list[Json]] = {}
        self._stored_items: set[str] = set()
        self._reasoning_behind: dict[str, str] = {}  # an item's id, and its reasoning item's

    def remember(self, response: Json, history: list[Json]) -> None:
        ids = [item["id"] for item in response["output"]]
        if ids and response["output"][0]["type"] == "reasoning":
            self._reasoning_behind.update(dict.fromkeys(ids[1:], ids[0]))
        if response["store"]:
            self._histories[response["id"]] = history
            self._stored_items.update(ids)

    def history(self, response_id: str) -> list[Json]:
        if response_id not in self._histories:
            raise Rejected(f"'previous_response_id' is '{response_id}', which is not stored.")
        return list(self._histories[response_id])

    def check_replay(self, items: list[Json]) -> None:
        """Output goes back whole and in order, or rebuilt without its ids."""
        replayed: set[str] = set()
        for item, following in zip_longest(items, items[1:]):
            item_id = item.get("id", "")
            if item.get("type") == "reasoning":
                self._check_is_readable(item_id, item.get("encrypted_content"))
                if not following or not following.get("id"):
                    raise Rejected(f"The reasoning item '{item_id}' lacks the item after it.")
                replayed.add(item_id)
            elif (reasoning := self._reasoning_behind.get(item_id)) and reasoning not in replayed:
                raise Rejected(f"The item '{item_id}' lacks its reasoning item '{reasoning}'.")

    def _check_is_readable(self, item_id: str, encrypted: str | None) -> None:
        if not encrypted and item_id not in self._stored_items:
            raise Rejected(f"The item '{item_id}' is not stored, nor encrypted.", 404)
        if encrypted and encrypted.startswith(_SEALED) and encrypted != self.seal:
            raise Rejected(f"The item '{item_id}' was encrypted by another host.")
