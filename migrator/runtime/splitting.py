"""What a split asks of a request, and what it gives back."""

from __future__ import annotations

from typing import Any, overload

from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from .keywords import to_responses_keywords
from .replies import assistant_message, finish_reason_of


def serves_responses(client: Any, *hosts: str, azure: bool = True) -> bool:
    """Whether this is the SDK's own client, unpatched, for a host with Responses."""
    completions: Any = getattr(getattr(client, "chat", None), "completions", None)
    for name in ("create", "parse") if hasattr(completions, "parse") else ("create",):
        method = getattr(completions, name, None)
        owner = getattr(method, "__globals__", {}).get("__name__", "")
        if type(method).__name__ != "method" or not owner.startswith("openai."):
            return False
    sdk: Any = getattr(completions, "_client", None)
    if sdk is None or not hasattr(client, "responses"):
        return False
    if not (azure and sdk.base_url.host.endswith(".azure.com")):
        return sdk.base_url.host in ("api.openai.com", "api.x.ai", *hosts)
    if sdk.base_url.path.rstrip("/") == "/openai/v1":
        return True
    is_routed = sdk.base_url.path == "/openai/" or deployment_of(client)
    return bool(is_routed and sdk.default_query.get("api-version", "") >= "2025-03-01")


def deployment_of(client: Any) -> str | None:
    """Azure's Chat takes the deployment from the client, and Responses from `model`."""
    return getattr(client, "_azure_deployment", None)


def fits_responses(**chat: Any) -> bool:
    """Whether Responses has an equivalent of all of these Chat keywords."""
    try:
        keywords = to_responses_keywords(**chat)
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
    has_two_caps = chat.get("max_tokens") and chat.get("max_completion_tokens")
    return not has_two_caps and keywords.get("max_output_tokens", 16) >= 16


@overload
def to_chat_completion(response: Response) -> ChatCompletion: ...
@overload
def to_chat_completion(response: Any) -> Any: ...
def to_chat_completion(response: Any) -> Any:
    """For code that reads the replies of both endpoints in one way."""
    from openai.types.chat import ChatCompletion

    usage = response.usage and {
        "prompt_tokens": response.usage.input_tokens,
        "completion_tokens": response.usage.output_tokens,
        "total_tokens": response.usage.total_tokens,
        "prompt_tokens_details": dict(response.usage.input_tokens_details),
        "completion_tokens_details": dict(response.usage.output_tokens_details),
    }
    message, reason = assistant_message(response), finish_reason_of(response)
    if reason == "tool_calls" and getattr(response.tool_choice, "name", None):
        reason = "stop"  # as Chat ends the call of a named function
    return ChatCompletion.model_validate(
        {
            "id": response.id,
            "object": "chat.completion",
            "created": int(response.created_at),
            "model": response.model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": usage,
        }
    )
