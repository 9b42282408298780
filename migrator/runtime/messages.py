"""Chat's messages as input items."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any


def to_input_items(messages: Iterable[Any]) -> list[Any]:
    """Chat messages as Responses input items. The messages are left as they are."""
    items: list[Any] = []
    for message in map(_as_dict, messages):
        role, content = (
            message["role"],
            _content(message["role"], message.get("content")),
        )
        if role == "tool":
            result = {"call_id": message["tool_call_id"], "output": content}
            items.append({"type": "function_call_output", **result})
            continue
        for key in ("name", "function_call", "audio"):
            if message.get(key):
                raise ValueError(f"Responses has no equivalent of a message's {key!r}")
        if message.get("refusal") and not content:
            content = [{"type": "refusal", "refusal": message["refusal"]}]
        calls = [_as_dict(call) for call in message.get("tool_calls") or []]
        if content or (content is not None and not calls):
            items.append({"type": "message", "role": role, "content": content})
        for call in calls:
            function = _as_dict(call["function"])
            details = {"name": function["name"], "arguments": function["arguments"]}
            items.append({"type": "function_call", "call_id": call["id"], **details})
    return items


def _as_dict(value: Any) -> Mapping[str, Any]:
    """A dict as it is, or the fields of an object that the SDK would send."""
    if isinstance(value, Mapping):
        return value
    return dict(value.model_dump(mode="json", exclude_unset=True, exclude={"parsed"}))


def _content(role: str, content: Any) -> Any:
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, Mapping):
        raise ValueError("Cannot convert content that is neither text nor a list")
    parts = ({"type": "text", "text": p} if isinstance(p, str) else p for p in content)
    converted = [_content_part(role, _as_dict(part)) for part in parts]
    if [part["type"] for part in converted] == ["output_text"]:
        return converted[0]["text"]  # every host takes an assistant's text as a string
    return converted


def _content_part(role: str, part: Mapping[str, Any]) -> dict[str, Any]:
    if part["type"] == "refusal":
        return dict(part)
    if part["type"] == "text" and role == "assistant":
        return {"type": "output_text", "text": part["text"], "annotations": []}
    if part["type"] == "text":
        converted = {"type": "input_text", "text": part["text"]}
    elif part["type"] == "image_url":
        image = part["image_url"]
        image = {"url": image} if isinstance(image, str) else _as_dict(image)
        detail = image.get("detail") or "auto"
        converted = {"type": "input_image", "image_url": image["url"], "detail": detail}
    elif part["type"] == "file":
        converted = {"type": "input_file", **_as_dict(part["file"])}
    else:
        kind = part["type"]
        raise ValueError(f"Responses has no equivalent of a {kind!r} content part")
    if part.get("prompt_cache_breakpoint"):
        converted["prompt_cache_breakpoint"] = part["prompt_cache_breakpoint"]
    return converted
