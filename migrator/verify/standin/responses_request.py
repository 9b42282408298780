"""Reads a Responses request into the neutral form, rejecting what the real endpoint rejects."""

from collections.abc import Collection
from typing import Any

from migrator.verify.standin import neutral, providers, responses_input
from migrator.verify.standin.neutral import Json, Rejected, present
from migrator.verify.standin.responses_input import Memory, check_keys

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
    history += responses_input.read(given or [], memory)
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
