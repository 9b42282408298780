"""Responses calls that still have a Chat request, or whose result is still read as Chat's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from migrator.api.keywords import CHAT_ONLY, CONTENT_PARTS, REQUESTS, TOOL_TURN_KEYS
from migrator.api.results import Shape, renamed
from migrator.model import Finding
from migrator.rules.gates import ignore_reason
from migrator.rules.shared.attempt import OVER_BUDGET
from migrator.rules.shared.finder import Finder
from migrator.rules.shared.request import Fields, fields_of, keywords_of
from migrator.syntax.literals import call_of, method_name, string
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.backward.containers import Entry
from migrator.trace.tracer import Tracer
from migrator.trace.values import ELEMENT, OriginKind, Origins, Path, UseKind


def half_migrated(finder: Finder, module: Module) -> Iterator[Finding]:
    for resource in module.dotted("responses"):
        call = call_of(resource.parent) if resource.parent.name in REQUESTS else None
        if call is not None and ignore_reason(call) is None:
            yield from _faults(finder.tracer, call)


def _faults(tracer: Tracer, call: Node) -> Iterator[Finding]:
    """Each question has its own budget, so that one long trace hides no other fault."""
    spent = Finding(call.place, "trace-budget", OVER_BUDGET)
    tracer.renew_budget()
    keywords = tracer.within_budget(lambda: keywords_of(tracer, call.all("args")), None)
    if keywords is None:
        yield spent
        keywords = keywords_of(tracer, [given for given in call.all("args") if given.name])
    elif "model" not in keywords and "input" not in keywords:
        return  # other packages have `responses` too
    questions = (
        _keywords(tracer, call, keywords),
        _request(tracer, keywords),
        _reads(tracer, call, ()),
        _reads(tracer, call, (ELEMENT,)),
    )
    for question in questions:
        tracer.renew_budget()
        yield from tracer.within_budget(partial(list, question), [spent])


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


def _keywords(tracer: Tracer, call: Node, keywords: Fields) -> Iterator[Finding]:
    for key in sorted(CHAT_ONLY):
        for entry in keywords[key]:
            if entry.site.parent is call or not _shared_with_chat(tracer, entry):
                yield _fault(entry.site, f"Responses has no keyword `{key}`.")


def _request(tracer: Tracer, keywords: Fields) -> Iterator[Finding]:
    suspects: list[tuple[Entry, str]] = []
    for tool in (*_elements(tracer, keywords["tools"]), *_values(tracer, keywords["tool_choice"])):
        suspects += [
            (entry, "Responses takes this flat, not under `function`.")
            for entry in tool["function"]
        ]
    for message in _elements(tracer, keywords["input"]):
        for key in TOOL_TURN_KEYS:
            suspects += [
                (entry, f"Responses has no `{key}` on an input item.") for entry in message[key]
            ]
        # Content that cannot be traced is taken for text, as it is in a rewrite.
        parts = _elements(tracer, message["content"])
        for part in tracer.within_budget(partial(tuple, parts), ()):
            kinds = [entry for entry in part["type"] if string(entry.value) in CONTENT_PARTS]
            suspects += [
                (entry, f"`{string(entry.value)}` is a Chat content part.") for entry in kinds
            ]
            is_image = any(
                string(entry.value) == CONTENT_PARTS["image_url"] for entry in part["type"]
            )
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
    for entry, why in suspects:
        if not _shared_with_chat(tracer, entry):
            yield _fault(entry.site, why)


def _reads(tracer: Tracer, call: Node, path: Path) -> Iterator[Finding]:
    for read in _attributes(tracer, call, path):
        wrong = [read] if read.name == "choices" else []
        if read.name == "usage":
            wrong += [n for n in _attributes(tracer, read, ()) if n.name in renamed(Shape.USAGE)]
        for node in wrong:
            origins = tracer.origins(node["value"])
            sources = [origin.node for origin in origins if origin.kind is not OriginKind.BUILT]
            if sources and all(map(_is_responses_call, sources)):
                message = f"A Responses result has no `{node.name}`."
                yield Finding(node.place, "half-migrated-read", message, subject=node.name)


def _is_responses_call(node: Node) -> bool:
    is_request = node.kind is Kind.CALL and method_name(node) in REQUESTS
    return is_request and node["func"]["value"].name == "responses"


def _attributes(tracer: Tracer, node: Node, path: Path) -> list[Node]:
    uses = (use for use in tracer.uses(node, path) if use.how is UseKind.ATTRIBUTE and not use.path)
    return [use.node.parent for use in uses if use.node.parent.kind is Kind.ATTRIBUTE]
