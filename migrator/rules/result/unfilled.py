"""Reads of a field that the bridge cannot fill."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

from migrator.api import results
from migrator.api.results import Shape
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.syntax.literals import arguments, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.shared.access import Access, access_at, access_of
from migrator.trace.steps import ELEMENT
from migrator.trace.uses import Use, UseKind

_COUNTS = (Shape.USAGE, Shape.INPUT_DETAILS, Shape.OUTPUT_DETAILS)
_OBJECTS = (Shape.COMPLETION, Shape.CHOICE, Shape.MESSAGE, Shape.CHUNK, Shape.DELTA, *_COUNTS)
_MAX_METHODS = 3  # between a result and its field, as in `reply.model_dump().get(...)`


def check_result_for_bridge(draft: Draft) -> None:
    readers = draft.analysis.once(_unfilled_reads, draft.call.path)
    for read in readers.get(draft.call, ()):
        _refuse(draft, read.node, read.name)
    _check_reads(draft, draft.call.node, Shape.COMPLETION)
    for use in draft.uses(draft.call.node, (ELEMENT,)) if draft.request.may_stream else ():
        _check_read(draft, use, Shape.CHUNK)


def _check_reads(draft: Draft, value: Node, shape: Shape) -> None:
    for use in draft.uses(value):
        _check_read(draft, use, shape)


def _check_read(draft: Draft, use: Use, shape: Shape) -> None:
    """A host may add fields of its own to Chat's reply, such as a cost or a provider."""
    access = None if use.path else access_of(use.node)
    name = results.FIRST if use.how is UseKind.SUBSCRIPTED else access.name if access else ""
    node = access.node if access else use.node.parent
    row = None if use.path else results.ROWS.get((shape, name))
    if row and row.gives:
        _check_reads(draft, node, row.gives)
    elif name in (*results.DUMPS, *results.JSON_DUMPS):
        # Its keys may be named in a query or a template.
        texts = (each for each in node.module.strings if shape in _COUNTS)
        for text, field in product(texts, results.UNFILLED_FIELDS):
            if field.endswith("_tokens") and field in text.text:
                _refuse(draft, text, field)
    elif access and shape in _OBJECTS and not row and not is_target(node) and not _is_known(name):
        _refuse(draft, node, name)


def _refuse(draft: Draft, at: Node, name: str) -> None:
    draft.refuse("unsupported-read", at, f"The bridge cannot fill `{name}`.", subject=name)


def _unfilled_reads(analysis: Analysis, path: str) -> dict[ChatCall, list[Access]]:
    index, found = analysis.index, defaultdict(list)
    for name in results.UNFILLED_FIELDS:
        for module in index.modules(index.near(path, name, r"""[."']WORD\b""")):
            for read in _reads(module, name):
                question = partial(_producers, analysis.finder, read.owner, _MAX_METHODS)
                for call in analysis.tracer.within_budget(question, otherwise=()):
                    found[call].append(read)
    return found


def _reads(module: Module, name: str) -> Iterator[Access]:
    keys = (node for node in module.strings if string(node) == name)
    holders = (key.parent.parent if key.parent.kind is Kind.ARG else key.parent for key in keys)
    fields = (node for node in module.dotted(name) if node.statement not in module.imports)
    accesses = filter(None, map(access_at, [*fields, *holders]))
    return (access for access in accesses if access.name == name and not is_target(access.node))


def _producers(finder: Finder, value: Node, depth: int) -> set[ChatCall]:
    found = set()
    for origin in finder.tracer.origins(value):
        node = origin.node
        if not origin.is_result or node.kind is not Kind.CALL:
            continue
        if call := finder.at(node):
            found.add(call)
        elif depth:
            # A dump of the result, or what `json` makes of one.
            sources = [node.receiver] if node.method else []
            for source in (*sources, *arguments(node)[:1]):
                found |= _producers(finder, source, depth - 1)
    return found


def _is_known(name: str) -> bool:
    """Filled; or missing on Chat too, where code reads several kinds of value alike."""
    is_for_another = name in (*dir(str), *dir(dict), *(row.text for row in results.ROWS.values()))
    return is_for_another or bool(re.fullmatch(results.FILLED_FIELDS, name))
