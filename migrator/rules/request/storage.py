"""Responses stores a reply unless told not to, and Chat did not.

create(model=m)  ->  create(model=m, store=False)
"""

from migrator.api.sdk import ENCRYPTED_REASONING_SDK
from migrator.rewrite import builders
from migrator.rewrite.edits import Append, Edit, Item
from migrator.rules.request.replay import reasons
from migrator.rules.shared.attempt import Attempt, Draft, Part
from migrator.syntax.tree import Kind, Op
from migrator.trace.backward.containers import Entry
from migrator.trace.origins import Origin


def check_store(draft: Draft) -> None:
    keywords, call = draft.keywords, draft.call
    for entry in keywords["store"]:
        found = draft.setting(entry.value)
        is_always_sent = entry.site in call.args or _is_beside_messages(draft, entry)
        may_be_none = any(value is None for value, _ in found.values)
        # A trace of `a and b` leaves out an empty `a`, which may be `None`.
        may_be_none |= any(node.operator is Op.AND for node in entry.value.walk())
        if not is_always_sent or may_be_none or not all(map(_is_boolean, found.others)):
            draft.cannot_edit(entry.site, "`store` is not always set, and its default differs.")


def plan_storage(draft: Draft, rewrite: Attempt) -> None:
    is_given = "store" in draft.keywords
    if draft.options.store and not is_given:
        return
    if not is_given and Part.KEYWORDS not in rewrite.converted:
        draft.edits.append(add_keyword(draft, "store", "False"))
    is_replayed = any(replay.is_whole_output for replay in rewrite.replays)
    if is_replayed and reasons(draft, draft.call):
        # Nothing is stored, so reasoning that is replayed must travel with the reply.
        draft.edits.append(add_keyword(draft, "include", '["reasoning.encrypted_content"]'))
        draft.floors.add(ENCRYPTED_REASONING_SDK)


def _is_boolean(origin: Origin) -> bool:
    is_cast = origin.is_result and origin.name == "bool"
    return is_cast or origin.node.kind is Kind.COMPARISON or origin.node.operator is Op.NOT


def _is_beside_messages(draft: Draft, entry: Entry) -> bool:
    beside = [other.site.parent for other in draft.keywords["messages"]]
    return builders.is_item(entry) and beside == [entry.site.parent]


def add_keyword(draft: Draft, name: str, value: str) -> Edit:
    """It joins the request's last argument, which may be in a `partial` that a runner calls."""
    call = draft.call.args[-1].parent if draft.call.args else draft.call.node
    return Append(call, Item(name, value))
