"""Annotations and imports of Chat types follow the values that they describe.

reply: ChatCompletion  ->  reply: Response
"""

import re

from migrator.api.results import CHAT_TYPE_HOMES, INPUT_TYPES, RESULT_TYPES, TYPES_PACKAGE
from migrator.rewrite.edits import Code, Edit, Rename, Replace, Symbol, called, code
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.literals import spells, string
from migrator.syntax.scopes import bindings_of, variable, visible
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import Origin, OriginKind, Origins
from migrator.trace.uses import UseKind


def retype(analysis: Analysis, annotation: Node, types: dict[str, str]) -> list[Edit]:
    """The edits that put Responses types in place of the Chat types named in an annotation."""
    if not analysis.once(_may_be_typed, annotation.module):
        return []
    if annotation.kind is Kind.SIMPLE_STRING:
        return _retype_string(analysis, annotation, types)
    if annotation.kind not in (Kind.NAME, Kind.ATTRIBUTE):
        return [edit for kid in annotation.kids for edit in retype(analysis, kid, types)]
    symbol = _new_type(analysis.tracer.origins(annotation), types)
    return [Replace(annotation, symbol)] if symbol else []


def _may_be_typed(analysis: Analysis, module: Module) -> bool:
    """Spares a trace of each annotation, in a module that names none of the SDK's types."""
    names = (*module.names, *module.attributes, *(alias.imported for alias in module.imported))
    return any(name in RESULT_TYPES or name in INPUT_TYPES for name in names)


def _new_type(origins: Origins, types: dict[str, str]) -> Symbol | None:
    for origin in origins:
        new = types.get(origin.name.rpartition(".")[2])
        if new and origin.kind is OriginKind.IMPORTED and origin.name.startswith(CHAT_TYPE_HOMES):
            is_from = origin.node.parent.kind is Kind.IMPORT_FROM
            return Symbol(TYPES_PACKAGE, new, origin.node.parent if is_from else None)
    return None


def _retype_string(analysis: Analysis, literal: Node, types: dict[str, str]) -> list[Edit]:
    edits: list[Edit] = []
    for word in dict.fromkeys(re.findall(r"\w+", string(literal) or "")):
        bindings = visible(literal, word).bindings if word in types else []
        if bindings and (symbol := _new_type(analysis.tracer.bound_value(bindings[0]), types)):
            edits.append(Rename(literal, symbol, word))
    return edits


def follow_input(draft: Draft, values: Origins) -> None:
    """Retype what holds these input values. Calls that share an annotation go together."""
    if not draft.index.near(draft.call.path, "openai", r"WORD\.(types|resources)\b"):
        return
    for value in values:
        is_typed = value.kind in (OriginKind.BUILT, OriginKind.UNSEEN, OriginKind.RESULT)
        if is_typed and not value.path:
            edits, sharers = draft.analysis.once(_retyped_input, value)
            draft.edits += edits
            for other, at in sharers:
                draft.tie(other, at)


def _retyped_input(
    analysis: Analysis, value: Origin
) -> tuple[list[Edit], list[tuple[ChatCall, Node]]]:
    node, uses = value.node, analysis.tracer.uses(value.node, copies=True)
    annotations = dict.fromkeys(use.node for use in uses if use.how is UseKind.ANNOTATED)
    # A class's field keeps its type, since pydantic would enforce a new one.
    held = [
        a for a in annotations if not a.parent.is_in(Kind.CLASS_DEF, "body") or a.field == "returns"
    ]
    held += [node["func"]] if value.is_built and node.kind is Kind.CALL else []
    edits = [edit for annotation in held for edit in retype(analysis, annotation, INPUT_TYPES)]
    passed = (use.node for use in uses if use.how is UseKind.PASSED) if edits else ()
    return edits, [(other, at) for at in passed if (other := analysis.finder.receiving(at))]


def as_any(messages: Node, lists: Origins) -> list[Edit]:
    """Type checkers refuse a list of plain dicts in both APIs. A split must not repeat that."""
    built = [each.node for each in lists if each.is_built]
    if messages.kind is not Kind.NAME:
        is_refused = messages.kind is Kind.ATTRIBUTE and any(each.kids for each in built)
    else:
        bindings = variable(messages).bindings
        holders = [each if each.kind is Kind.PARAM else each.parent for each in bindings]
        declared = [annotation for each in holders for annotation in each.all("annotation")]
        is_inferred = not declared and all(each.kind is not Kind.PARAM for each in holders)
        is_of_dicts = any(spells(each, "dict", "Dict") for each in declared)
        is_refused = is_of_dicts or (is_inferred and len(built) == len(lists))
    cast = called(Symbol("typing", "cast"), Symbol("typing", "Any"), messages)
    return [Replace(messages, cast)] * is_refused


def as_stream(draft: Draft, stream: Node, producers: list[ChatCall]) -> Code | None:
    """A cast for a loop's stream, if a type checker would also take it for a whole reply."""
    if _is_settled(stream) or not any(_may_check_as_whole(draft, call) for call in producers):
        return None
    kind = Symbol("openai", "AsyncStream" if stream.parent.is_async else "Stream")
    typed = code("$kind[$event]", kind=kind, event=Symbol(TYPES_PACKAGE, "ResponseStreamEvent"))
    return called(Symbol("typing", "cast"), typed, stream)


def _may_check_as_whole(draft: Draft, call: ChatCall) -> bool:
    request = draft.analysis.request(call)
    flag = next((argument["value"] for argument in call.args if argument.name == "stream"), None)
    if flag is None:
        return not request.may_stream or call.method == "parse"
    bindings = bindings_of(flag)
    is_untyped = bool(bindings) and all(b.kind is Kind.PARAM and not b.kids for b in bindings)
    return request.may_return_whole and not is_untyped


def _is_settled(stream: Node) -> bool:
    """Whether the owner's parameter, annotation, cast or `isinstance` decides the type."""
    if stream.kind is not Kind.NAME:
        return stream.callee == "cast"
    found = variable(stream)
    if any(read.passed_to == "isinstance" for read in found.reads):
        return True
    holders = (b if b.kind is Kind.PARAM else b.parent for b in found.bindings_at(stream))
    return all(map(_declares_a_stream, holders))


def _declares_a_stream(holder: Node) -> bool:
    if annotation := holder.get("annotation"):
        return not re.search(r"ChatCompletion\b", annotation.text)
    value = holder.get("value")
    return holder.kind is Kind.PARAM or (value is not None and value.callee == "cast")
