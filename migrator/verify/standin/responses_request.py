"""Reads a Responses request into the neutral form, rejecting what the real endpoint rejects."""

from collections.abc import Collection
from itertools import zip_longest
from typing import Any

from migrator.verify.standin import neutral, providers
from migrator.verify.standin.answer import ASIDE
from migrator.verify.standin.neutral import Json, Rejected, present

PARAMETERS = frozenset(
    {"access_programs", "background", "background_options", "context_management", "conversation"}
    | {"image", "include", "input", "instructions", "max_output_tokens", "max_tool_calls"}
    | {"metadata", "model", "moderation", "parallel_tool_calls", "previous_response_id", "prompt"}
    | {"prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "reasoning"}
    | {"safety_identifier", "service_tier", "storage_routing", "store", "stream", "stream_options"}
    | {"temperature", "text", "tool_choice", "tools", "top_logprobs", "top_p", "truncation", "user"}
)
SMALLEST_CAP = 16

_LOGPROBS = "message.output_text.logprobs"
_ENCRYPTED_REASONING = "reasoning.encrypted_content"
_ANY_TOOL = ("description", "async", "allowed_callers", "defer_loading")
_SEALED = "sealed by "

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


def read(body: Json, memory: Memory, *, keeps_instructions: bool) -> tuple[Json, list[Json]]:
    """The neutral request, and those of its turns that a follow-up request would inherit."""
    check_keys(body, "", ("model",), PARAMETERS)
    request = present(body)
    request.pop("store", None)
    _options(request, "stream_options", ("include_obfuscation",))

    previous = request.pop("previous_response_id", None)
    history = memory.history(previous) if previous else []
    given = request.pop("input", None)
    if not given and not previous:
        raise Rejected("'input' is required, and may not be empty.")
    history += _read_input(given or [], memory)
    instructions = request.pop("instructions", "")
    if not isinstance(instructions, str):
        raise Rejected("'instructions' must be a string.")
    system = [{"role": "system", "content": instructions}] if instructions else []
    request["turns"] = system + history

    request["max_tokens"] = cap = request.pop("max_output_tokens", None)
    if cap is not None and cap < SMALLEST_CAP:
        raise Rejected(f"'max_output_tokens' is {cap}, and must be at least {SMALLEST_CAP}.")
    text = _options(request, "text", ("format", "verbosity"))
    request["verbosity"] = text.get("verbosity")
    request["format"] = _format(text["format"]) if "format" in text else None
    reasoning = present(request.pop("reasoning", {}))
    request["reasoning_effort"] = reasoning.pop("effort", None)
    request["reasoning"] = reasoning or None
    included = request.pop("include", ())
    _check_include(included, request)
    request["logprobs"] = _LOGPROBS in included
    request["tools"] = [_tool(t, f"tools[{i}]") for i, t in enumerate(request.get("tools", ()))]
    _check_tool_choice(request.get("tool_choice"), "tool_choice")

    neutral.check_calls_are_paired(history)
    neutral.check_json_is_asked_for(request, history, "input")
    return neutral.without_defaults(request), request["turns"] if keeps_instructions else history


def _options(request: Json, name: str, allowed: Collection[str]) -> Json:
    options = request.pop(name, {})
    check_keys(options, name, (), allowed)
    return present(options)


def _check_include(included: Collection[str], request: Json) -> None:
    model = request["model"]
    reasons = providers.reasons(model)
    if _ENCRYPTED_REASONING in included and not reasons:
        raise Rejected(f"'include' asks for encrypted reasoning, and {model} does not reason.")
    if _LOGPROBS in included and reasons and request["reasoning_effort"] != "none":
        raise Rejected(f"'include' asks for logprobs, and {model} gives none while it reasons.")


def _format(given: Json) -> Json:
    if given.get("type") == "json_schema":
        check_keys(given, "text.format", ("type", "name", "schema"), ("description", "strict"))
    elif given not in ({"type": "text"}, {"type": "json_object"}):
        raise Rejected("'text.format' is not a format.")
    return neutral.text_format(given)


def _tool(given: Json, where: str) -> Json:
    if given.get("type") == "function":
        allowed = ("parameters", "strict", "output_schema", *_ANY_TOOL)
        check_keys(given, where, ("type", "name"), allowed)
    elif given.get("type") == "custom":
        check_keys(given, where, ("type", "name"), ("format", *_ANY_TOOL))
        if given.get("format"):
            check_keys(given["format"], f"{where}.format", ("type",), ("syntax", "definition"))
    return neutral.tool(given, strict_by_default=True)


def _check_tool_choice(choice: Any, where: str) -> None:
    match choice:
        case {"type": "function" | "custom"}:
            check_keys(choice, where, ("type", "name"))
        case {"type": "allowed_tools"}:
            check_keys(choice, where, ("type", "mode", "tools"))
            for index, allowed in enumerate(choice["tools"]):
                _check_tool_choice(allowed, f"{where}.tools[{index}]")
        case None | "auto" | "none" | "required" | {"type": str()}:
            pass
        case _:
            raise Rejected(f"'{where}' is not a tool choice.")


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


def _read_input(given: Any, memory: Memory) -> list[Json]:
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
        is_aside = list(map(neutral.text_of, turns)) == [ASIDE]
        return [] if is_aside and item.get("phase") == "commentary" else turns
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
    parts = (_part(part, f"{where}[{index}]") for index, part in enumerate(said))
    return neutral.content(list(map(neutral.with_breakpoint, parts, said)))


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
