"""Reads the `input` of a Responses request into neutral turns. The SDK checks none of it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from migrator.verify.standin import neutral
from migrator.verify.standin.answer import ASIDE
from migrator.verify.standin.memory import Memory
from migrator.verify.standin.neutral import Json, Rejected, present

LONGEST_CALL_ID = 64

_ANY_CALL = ("id", "status", "async", "caller", "namespace")
_ANY_RESULT = ("id", "status", "caller", "name", "namespace")
_FILE = ("file_data", "file_id", "file_url", "filename")

# For each type: the keys that it needs, and the others that it takes.
ITEMS = {
    "message": (("role", "content"), ("id", "status", "phase")),
    "reasoning": (("id", "summary"), ("content", "encrypted_content")),
    "function_call": (("call_id", "name", "arguments"), _ANY_CALL),
    "custom_tool_call": (("call_id", "name", "input"), _ANY_CALL),
    "function_call_output": (("call_id", "output"), _ANY_RESULT),
    "custom_tool_call_output": (("call_id", "output"), _ANY_RESULT),
}
INPUT_PARTS = {
    "input_text": (("text",), ("prompt_cache_breakpoint",)),
    "input_image": ((), ("image_url", "file_id", "detail", "prompt_cache_breakpoint")),
    "input_file": ((), (*_FILE, "detail", "prompt_cache_breakpoint")),
}
ASSISTANT_PARTS = {
    "output_text": (("text",), ("annotations", "logprobs")),
    "refusal": (("refusal",), ()),
}
ID_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc"}


def check_keys(
    value: Any, where: str, required: Collection[str], optional: Collection[str] = ()
) -> None:
    if not isinstance(value, dict):
        raise Rejected(f"'{where}' must be an object.")
    prefix = f"{where}." if where else ""
    for key in value:
        if key not in required and key not in optional:
            raise Rejected(f"'{prefix}{key}' is not a known parameter.")
    for key in required:
        if value.get(key) is None:
            raise Rejected(f"'{prefix}{key}' is required, and may not be null.")


def read(given: Any, memory: Memory) -> list[Json]:
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    if not isinstance(given, list):
        raise Rejected("'input' must be a string or a list.")
    turns = [turn for index, item in enumerate(given) for turn in _turns(item, f"input[{index}]")]
    memory.check_replay(given)
    return turns


def _checked_type(value: Any, where: str, types: dict[str, Any], default: str = "") -> str:
    if not isinstance(value, dict):
        raise Rejected(f"'{where}' must be an object.")
    kind: str = value.get("type", default)
    if kind not in types:
        raise Rejected(f"'{where}.type' is '{kind}', and must be one of {', '.join(types)}.")
    required, optional = types[kind]
    check_keys(value, where, required, ("type", *optional))
    return kind


def _turns(item: Any, where: str) -> list[Json]:
    kind = _checked_type(item, where, ITEMS, default="message")
    prefix = ID_PREFIXES.get(kind, "")
    if not (item.get("id") or prefix).startswith(prefix):
        raise Rejected(f"'{where}.id' must start with '{prefix}'.")
    if len(item.get("call_id", "")) > LONGEST_CALL_ID:
        raise Rejected(f"'{where}.call_id' is over {LONGEST_CALL_ID} characters long.")
    if kind == "reasoning":
        return []
    if kind == "message":
        turns = _message(item["role"], item["content"], where)
        is_aside = item.get("phase") == "commentary" and list(map(neutral.text_of, turns)) == [
            ASIDE
        ]
        return [] if is_aside else turns
    if kind.endswith("_output"):
        return [{"result": _content(item["output"], f"{where}.output"), "id": item["call_id"]}]
    arguments = item.get("arguments", item.get("input"))
    if not isinstance(arguments, str):
        raise Rejected(f"'{where}.arguments' must be a string.")
    return [{"call": item["name"], "arguments": arguments, "id": item["call_id"]}]


def _message(role: str, said: Any, where: str) -> list[Json]:
    if role not in neutral.ROLES:
        raise Rejected(f"'{where}.role' is '{role}', which is not a role.")
    if role != "assistant":
        return [{"role": role, "content": _content(said, f"{where}.content")}]
    if isinstance(said, str):
        return neutral.assistant_turns(said, None)
    for index, part in enumerate(said):
        _checked_type(part, f"{where}.content[{index}]", ASSISTANT_PARTS)
    return neutral.assistant_turns(
        "".join(part.get("text", "") for part in said),
        "".join(part.get("refusal", "") for part in said),
    )


def _content(said: Any, where: str) -> str | list[Json]:
    if isinstance(said, str):
        return said
    if not isinstance(said, list):
        raise Rejected(f"'{where}' must be a string or a list of parts.")
    parts = [
        neutral.with_breakpoint(_part(part, f"{where}[{index}]"), part)
        for index, part in enumerate(said)
    ]
    return neutral.content(parts)


def _part(part: Any, where: str) -> Json:
    kind = _checked_type(part, where, INPUT_PARTS)
    if kind == "input_text":
        return {"text": part["text"]}
    if kind == "input_file":
        return {"file": present({key: part.get(key) for key in _FILE})}
    image = part.get("image_url") or part.get("file_id")
    if not isinstance(image, str):
        raise Rejected(f"'{where}.image_url' must be a string.")
    return {"image": image, "detail": part.get("detail") or "auto"}
