"""`client.chat.completions`  ->  `client.responses`"""

from migrator.api.sdk import RAW_PARSE_SDK
from migrator.rewrite.edits import Replace, code
from migrator.rules.shared.attempt import Draft, excerpt
from migrator.rules.shared.finder import bridged_client
from migrator.rules.shared.literal_values import is_absent
from migrator.trace.origins import OriginKind
from migrator.trace.shared.calls import callee_and_arguments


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
