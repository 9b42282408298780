"""The stand-in's model: an answer that depends only on the neutral request and on markers.

A marker holds for a whole run, or for one request when its last user message has it in angle
brackets, as in `<cut>`.
"""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from migrator.verify.standin import neutral, providers
from migrator.verify.standin.neutral import Json

MARKERS = {
    "cut": "The text stops halfway, at the token cap",
    "filtered": "The text stops halfway, at the content filter",
    "exhaust": "A model that reasons spends the whole cap on that, and says nothing",
    "refuse": "A refusal in place of text or calls",
    "fail": "A stream breaks midway, with `response.failed`; otherwise HTTP 500",
    "error": "A stream breaks midway, with an `error` event; otherwise HTTP 500",
    "tools": "Every offered tool is called",
    "parallel": "At least two calls, unless parallel calls are off",
    "preamble": "Text comes before the calls",
    "commentary": "From gpt-5.4 on, Responses puts a commentary message before the answer",
    "busy": "HTTP 429, once on each endpoint. A Responses stream on Azure gets an event instead",
    "blocked": "Azure's prompt filter answers 400, with `innererror` in full on Chat only",
    "unsupported": "Responses answers 400, as for a deployment that only Chat serves",
    "missing": "Responses answers 404, as on a host that lacks it",
    "novel": "Responses echoes a value that early SDKs do not know",
}
_IN_TEXT = re.compile(f"<({'|'.join(MARKERS)})>")

CREATED = 1_750_000_000
FAILURE = "The stand-in failed on purpose."
ASIDE = "Thinking it over."  # commentary, which Chat never shows
MOST_TURNS = 500  # its context window, which ends a loop that waits for words it never says

_DEEPEST = 6  # below this, take the smallest value, so that a recursive schema ends
_FORMATS = {
    "date": "2025-01-02",
    "date-time": "2025-01-02T03:04:05Z",
    "duration": "P1D",
    "email": "someone@example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "03:04:05",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def markers_in(request: Json) -> frozenset[str]:
    return frozenset(_IN_TEXT.findall(neutral.question(request)))


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    custom: bool


class Answer(NamedTuple):
    text: str | None
    refusal: str | None
    calls: tuple[ToolCall, ...]
    finish: str  # Chat's `finish_reason`
    failure: str | None  # fail or error
    input_tokens: int
    reasoning_tokens: int
    has_phases: bool  # whether Responses labels its messages as commentary or final answer

    @property
    def cached_tokens(self) -> int:
        return self.input_tokens // 3

    @property
    def output_tokens(self) -> int:
        said = [self.text or "", self.refusal or "", *(call.arguments for call in self.calls)]
        return self.reasoning_tokens + sum(len(tokens(text)) for text in said)

    @property
    def turns(self) -> list[Json]:
        calls = [{"call": c.name, "arguments": c.arguments, "id": c.id} for c in self.calls]
        return neutral.assistant_turns(self.text, self.refusal) + calls


def tokens(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)


def logprobs(text: str) -> list[Json]:
    entries = [
        {"token": token, "logprob": -len(token) / 16, "bytes": list(token.encode())}
        for token in tokens(text)
    ]
    return [{**entry, "top_logprobs": [entry]} for entry in entries]


def answer(request: Json, markers: frozenset[str]) -> Answer:
    turns = request["turns"]
    if len(turns) > MOST_TURNS:
        raise neutral.Rejected(f"The conversation is over {MOST_TURNS} turns long.")
    reasons = providers.reasons(request["model"])
    seed = neutral.conversation_digest(request)
    text, refusal, finish = None, None, "stop"
    calls: tuple[ToolCall, ...] = ()
    if "exhaust" in markers and reasons:
        text, finish = "", "length"
    elif "refuse" in markers:
        refusal = "The stand-in declines to answer."
    elif calls := _calls(request, markers, seed):
        text = "First, a tool is needed." if "preamble" in markers else None
        finish = "tool_calls"
    else:
        text, finish = _cut(_text(request, seed), request.get("max_tokens"), markers)
    return Answer(
        text,
        refusal,
        calls,
        finish,
        failure=next((marker for marker in ("fail", "error") if marker in markers), None),
        input_tokens=sum(4 + len(tokens(neutral.text_of(turn))) for turn in turns),
        reasoning_tokens=5 if reasons else 0,
        has_phases="commentary" in markers and providers.comments(request["model"]),
    )


def _text(request: Json, seed: str) -> str:
    sentence = f"This is answer {seed[:6]} from the stand-in."
    match request.get("format"):
        case {"type": "json_schema"}:
            return json.dumps(sample(request["format"].get("schema", {"type": "object"})))
        case {"type": "json_object"}:
            # The keys that the program will read are usually quoted in its prompt.
            prompt = " ".join(neutral.text_of(turn) for turn in request["turns"])
            keys = re.findall(r"""["'`](\w+)["'`]""", prompt)
            return json.dumps(dict.fromkeys(["answer", *keys], sentence))
    return sentence


def _cut(text: str, cap: int | None, markers: frozenset[str]) -> tuple[str, str]:
    if markers & {"cut", "filtered"}:
        return text[: len(text) // 2], "length" if "cut" in markers else "content_filter"
    if cap and len(tokens(text)) > cap:
        return "".join(tokens(text)[:cap]), "length"
    return text, "stop"


def _calls(request: Json, markers: frozenset[str], seed: str) -> tuple[ToolCall, ...]:
    after_result = any("result" in turn for turn in request["turns"][-1:])
    tools = [] if after_result else _tools_to_call(request, markers)
    if "parallel" in markers and len(tools) == 1:
        tools *= 2
    if not request.get("parallel_tool_calls", True):
        tools = tools[:1]
    return tuple(
        ToolCall(f"call_{seed[:12]}{n}", tool["name"], _arguments(tool), tool["type"] == "custom")
        for n, tool in enumerate(tools)
    )


def _tools_to_call(request: Json, markers: frozenset[str]) -> list[Json]:
    offered = [t for t in request.get("tools", ()) if t["type"] in ("function", "custom")]
    mode = request.get("tool_choice", "auto")
    if isinstance(mode, dict):
        allowed = [tool.get("name") for tool in mode.get("tools", [mode])]
        offered = [tool for tool in offered if tool["name"] in allowed]
        mode = mode.get("mode", "required")
    if mode == "none":
        return []
    question = neutral.question(request)
    named = [tool for tool in offered if "tools" in markers or tool["name"] in question]
    return named or (offered[:1] if mode == "required" else [])


def _arguments(tool: Json) -> str:
    if tool["type"] == "custom":
        return "sample input"
    return json.dumps(sample({"type": "object", **tool.get("parameters", {})}))


def sample(root: Json) -> Any:
    def value(schema: Any, name: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > 4 * _DEEPEST:
            return None
        smallest = depth > _DEEPEST
        if "$ref" in schema:
            return value(reduce(getitem, schema["$ref"].split("/")[1:], root), name, depth + 1)
        if "const" in schema:
            return schema["const"]
        if schema.get("enum"):
            return schema["enum"][0]
        if options := _options(schema):
            nulls_last = sorted(options, key=lambda option: option.get("type") == "null")
            return value(nulls_last[-1 if smallest else 0], name, depth)
        match schema.get("type", "object" if "properties" in schema else "string"):
            case "object":
                return {
                    key: value(inner, key, depth + 1)
                    for key, inner in schema.get("properties", {}).items()
                    if not smallest or key in schema.get("required", ())
                }
            case "array":
                count: int = max(schema.get("minItems", 0), 0 if smallest else 2)
                most: int = schema.get("maxItems", count)
                repeated = [schema.get("items", {})] * min(count, most)
                items = schema.get("prefixItems", repeated)
                return [value(item, name, depth + 1) for item in items]
            case "integer":
                return int(_number(schema, 1))
            case "number":
                return _number(schema, 0.5)
            case "boolean":
                return True
            case "null":
                return None
        text = f"sample {name}".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
        return _FORMATS.get(schema.get("format", ""), text)

    return value(root, "value", 0)


def _options(schema: Json) -> list[Json]:
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": kind} for kind in schema["type"]]
    return schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []


def _number(schema: Json, step: float) -> float:
    low = schema.get("minimum", schema.get("exclusiveMinimum", float("-inf")) + step)
    high = schema.get("maximum", schema.get("exclusiveMaximum", float("inf")) - step)
    return float(min(max(3 * step, low), high))
