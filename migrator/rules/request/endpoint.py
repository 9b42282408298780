"""The new endpoint, which stores a reply unless it is told not to. Chat did not.

client.chat.completions.create(model=m)  ->  client.responses.create(model=m, store=False)
"""

from migrator.api.sdk import ENCRYPTED_REASONING_SDK, RAW_PARSE_SDK
from migrator.rewrite import builders
from migrator.rewrite.edits import Append, Edit, Item, Replace, code
from migrator.rules.request.replay import reasons
from migrator.rules.shared.attempt import Attempt, Draft, Part, excerpt
from migrator.rules.shared.finder import bridged_client
from migrator.rules.shared.literal_values import is_absent
from migrator.syntax.tree import Kind, Op
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared.calls import callee_and_arguments
from migrator.trace.steps import Entry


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


def plan_endpoint(draft: Draft) -> None:
    call = draft.call
    for endpoint in call.endpoints:
        resource, client = endpoint.resource, endpoint.client
        is_aliased = not call.node["func"].contains(resource)
        if client:
            draft.edits.append(Replace(resource, code("$client.responses", client=client)))
        for other in draft.finder.sharing(resource) if is_aliased else ():
            draft.tie(other, resource)
    if call.view and call.method == "parse":
        draft.floors.add(RAW_PARSE_SDK)
    if not call.node["func"].contains(call.endpoints[0].resource):
        _check_callee(draft)


def _check_callee(draft: Draft) -> None:
    """A method that travels as a value must not share its name with another function."""
    callee = callee_and_arguments(draft.tracer, draft.call.node)[0]
    for origin in draft.origins(callee):
        steps = [origin.name, *(str(step.key) for step in origin.path)]
        is_member = origin.is_opaque and not origin.is_result and origin.path
        is_method = "completions" in ".".join(steps) or bridged_client(origin.node) or is_member
        if not is_method and origin.kind is not OriginKind.PARTIAL and not is_absent(origin):
            message = f"{excerpt(callee)} may also be {excerpt(origin.node)}."
            draft.refuse("mixed-origins", callee, message)
