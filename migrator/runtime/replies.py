"""A response in Chat's words."""

from __future__ import annotations

from typing import Any

from openai.types.responses import Response


def finish_reason_of(response: Response) -> str:
    """Why the reply ended, in Chat's words."""
    if response.incomplete_details or response.status == "incomplete":
        reason = getattr(response.incomplete_details, "reason", None)
        return "content_filter" if reason == "content_filter" else "length"
    called = any(item.type == "function_call" for item in response.output)
    return "tool_calls" if called else "stop"


def text_of(response: Response) -> str | None:
    """The text as Chat gave it: `None` for no text, and "" if the tokens ran out."""
    details = response.incomplete_details
    ran_out = details is not None and details.reason == "max_output_tokens"
    return response.output_text or ("" if ran_out else None)


def assistant_message(response: Response) -> Any:
    """The reply as a `ChatCompletionMessage`, for code that keeps or reads those.

    It is not declared as one, since that type also allows custom tool calls, and these
    never occur.
    """
    from openai.types.chat import ChatCompletionMessage

    return ChatCompletionMessage.model_validate(_message_fields(response))


def _message_fields(response: Response) -> dict[str, Any]:
    parts = _answer_parts(response)
    text = "".join(part.text for part in parts if part.type == "output_text")
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    calls = [
        _tool_call(item, item.arguments)
        for item in response.output
        if item.type == "function_call"
    ]
    # Chat's content is None where something else stands in its place, and else empty.
    is_replaced = refusal or calls or finish_reason_of(response) == "content_filter"
    content = None if is_replaced and not text else text
    message: dict[str, Any] = {"role": "assistant", "content": content}
    message["refusal"] = refusal or None
    if calls:
        message["tool_calls"] = calls
    return message


def _answer_parts(response: Response) -> list[Any]:
    """The parts of the reply's messages. Commentary counts only if it is alone."""
    messages = [item for item in response.output if item.type == "message"]
    answers = [message for message in messages if not _is_commentary(message)]
    parts = [part for message in answers or messages for part in message.content or ()]
    # A message is now and then sent twice.
    return [part for at, part in enumerate(parts) if part not in parts[:at]]


def _is_commentary(message: Any) -> bool:
    return getattr(message, "phase", None) == "commentary"


def _tool_call(item: Any, arguments: str) -> dict[str, Any]:
    function = {"name": item.name, "arguments": arguments}
    return {"id": item.call_id, "type": "function", "function": function}
