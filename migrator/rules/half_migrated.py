"""Responses calls that still have a Chat request, or whose result is still read as Chat's."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.model import Finding
from migrator.rules.calls import REQUESTS, Finder
from migrator.rules.gates import ignore_reason
from migrator.rules.params import PARAMS, Fate
from migrator.rules.request import Fields, fields_of, keywords_of
from migrator.rules.shapes import ROWS, Change, Shape
from migrator.trace.containers import Entry
from migrator.trace.kinds import Kind
from migrator.trace.literals import call_of, string
from migrator.trace.memo import BudgetSpent
from migrator.trace.syntax import Module, Node
from migrator.trace.tracer import Tracer
from migrator.trace.values import ELEMENT, OriginKind, Origins, Path, UseKind

_VALID = ("tools", "tool_choice", "stream_options", "extra_body", "top_logprobs", "verbosity")
CHAT_KEYWORDS = {key for key, param in PARAMS.items() if param.fate is not Fate.SAME} - set(_VALID)
_CHAT_PARTS = ("text", "image_url", "file")
_CHAT_USAGE = {
    name
    for (shape, name), row in ROWS.items()
    if shape is Shape.USAGE and row.change is Change.RENAME
}


def half_migrated(finder: Finder, module: Module) -> Iterator[Finding]:
    tracer = finder.tracer
    for resource in module.dotted("responses"):
        call = call_of(resource.parent) if resource.parent.name in REQUESTS else None
        if call is None or ignore_reason(call) is not None:
            continue
        tracer.renew_budget()
        try:
            keywords = keywords_of(tracer, call.all("args"))
            if "model" in keywords or "input" in keywords:  # other packages have `responses` too
                yield from _request(tracer, keywords)
                yield from _reads(tracer, call, ())
                yield from _reads(tracer, call, (ELEMENT,))
        except BudgetSpent:
            continue


def _fault(node: Node, message: str) -> Finding:
    return Finding(node.place, "half-migrated-request", message)


def _shared_with_chat(tracer: Tracer, entry: Entry) -> bool:
    """A key that code reads or removes may never reach the call."""
    uses = tracer.uses_until(entry.value, lambda node: node is not entry.value)
    deleted = (
        use.how is UseKind.SUBSCRIPTED and use.node.statement.kind is Kind.DEL for use in uses
    )
    return any(use.how is UseKind.STOPPED for use in uses) or any(deleted)


def _dicts(tracer: Tracer, origins: Origins) -> Iterator[Fields]:
    return (fields_of(tracer, origin) for origin in origins if origin.kind is OriginKind.BUILT)


def _values(tracer: Tracer, entries: list[Entry]) -> Iterator[Fields]:
    for entry in entries:
        yield from _dicts(tracer, tracer.origins(entry.value))


def _elements(tracer: Tracer, entries: list[Entry]) -> Iterator[Fields]:
    for entry in entries:
        yield from _dicts(tracer, tracer.select(tracer.origins(entry.value), ELEMENT))


def _request(tracer: Tracer, keywords: Fields) -> Iterator[Finding]:
    suspects = [
        (e, f"Responses has no keyword `{key}`.")
        for key in sorted(CHAT_KEYWORDS)
        for e in keywords[key]
    ]
    for tool in (*_elements(tracer, keywords["tools"]), *_values(tracer, keywords["tool_choice"])):
        suspects += [
            (entry, "Responses takes this flat, not under `function`.")
            for entry in tool["function"]
        ]
    for message in _elements(tracer, keywords["input"]):
        for key in ("tool_calls", "tool_call_id"):
            suspects += [
                (entry, f"Responses has no `{key}` on an input item.") for entry in message[key]
            ]
        for part in _elements(tracer, message["content"]):
            kinds = [entry for entry in part["type"] if string(entry.value) in _CHAT_PARTS]
            suspects += [
                (entry, f"`{string(entry.value)}` is a Chat content part.") for entry in kinds
            ]
            is_image = any(string(entry.value) == "input_image" for entry in part["type"])
            for image in _values(tracer, part["image_url"]) if is_image else ():
                suspects += [(e, "Responses takes `image_url` as a string.") for e in image["url"]]
    for text in _values(tracer, keywords["text"]):
        for form in _values(tracer, text["format"]):
            suspects += [
                (e, "Responses takes this flat, not under `json_schema`.")
                for e in form["json_schema"]
            ]
    for options in _values(tracer, keywords["stream_options"]):
        suspects += [(e, "Responses rejects `include_usage`.") for e in options["include_usage"]]
    return (
        _fault(entry.site, text) for entry, text in suspects if not _shared_with_chat(tracer, entry)
    )


def _reads(tracer: Tracer, call: Node, path: Path) -> Iterator[Finding]:
    for read in _attributes(tracer, call, path):
        inner = _attributes(tracer, read, ()) if read.name == "usage" else []
        wrong = [node for node in inner if node.name in _CHAT_USAGE] + [read] * (
            read.name == "choices"
        )
        for node in wrong:
            sources = {
                origin.node
                for origin in tracer.origins(node["value"])
                if origin.kind is not OriginKind.BUILT
            }
            if all(".responses." in source.text for source in sources):
                yield Finding(
                    node.place, "half-migrated-read", f"A Responses result has no `{node.name}`."
                )


def _attributes(tracer: Tracer, node: Node, path: Path) -> list[Node]:
    uses = (use for use in tracer.uses(node, path) if use.how is UseKind.ATTRIBUTE and not use.path)
    return [use.node.parent for use in uses if use.node.parent.kind is Kind.ATTRIBUTE]
