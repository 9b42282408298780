"""What the tracer is told about the SDK, of which it knows nothing itself."""

from __future__ import annotations

from migrator.api.methods import REQUESTS
from migrator.trace.kinds import Kind
from migrator.trace.syntax import Node
from migrator.trace.tracer import Hints


def _is_spelled_out(call: Node) -> bool:
    function = call["func"]
    if function.kind is not Kind.ATTRIBUTE or function.name not in REQUESTS:
        return False
    resource = function["value"]
    return resource.name == "completions" and resource.kind is Kind.ATTRIBUTE


def _only_reads(argument: Node) -> bool:
    """The arguments of a request, to this provider or to any other."""
    return argument.name in ("messages", "input", "tools", "json") or _is_spelled_out(
        argument.parent
    )


HINTS = Hints(
    is_opaque=_is_spelled_out,
    only_reads=_only_reads,
    builds_dict=lambda name: name.startswith("openai.types.") and name.endswith("Param"),
)
