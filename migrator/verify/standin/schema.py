"""Makes a value that fits a JSON schema."""

from __future__ import annotations

from functools import reduce
from operator import getitem
from typing import Any

from migrator.verify.standin.neutral import Json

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
