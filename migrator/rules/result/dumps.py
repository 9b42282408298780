"""A dump that is only read by key needs no dump.

reply.model_dump()["choices"][0]["message"]["content"]  ->  reply.output_text
"""

from collections.abc import Iterator
from typing import NamedTuple

from migrator.api.results import DUMPS, FIRST, JSON_DUMPS, KEYED_FIELDS, ROWS, Row, Shape
from migrator.rules.shared.attempt import Draft, Refusal, excerpt, unfollowed
from migrator.rules.shared.in_place import is_harmless
from migrator.syntax.literals import call_of, constant, is_pure
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared.access import access_of
from migrator.trace.uses import Use, UseKind

_LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "trace")
_FORMATTING = ("str", "repr", "format", "pformat", "dumps")


class KeyedRead(NamedTuple):
    node: Node
    owner: Node
    shape: Shape  # of the owner
    row: Row


def dump_at(draft: Draft, method: Node) -> Node | None:
    """For `reply.model_dump` and the like: the expression that gives every field in a dict."""
    call = call_of(method)
    if call is None or any(each.name not in ("mode", "indent") for each in call.all("args")):
        return None
    if method.name in DUMPS:
        return call
    loading = call.parent.parent
    if method.name not in JSON_DUMPS or loading.kind is not Kind.CALL or len(loading.kids) != 2:
        return None
    return loading if draft.library_name(loading) == "json.loads" else None


def keyed_reads(draft: Draft, dump: Node, shape: Shape) -> list[KeyedRead]:
    """Raises a refusal if the dump, or a dict inside it, is put to any other use."""
    reads = list(dict.fromkeys(_reads_of(draft, dump, shape)))
    known = [dump, *(read.node for read in reads)]
    for read in (read for read in reads if read.owner not in known):
        origins = draft.origins(read.owner)
        if not origins or not all(any(n.contains(o.node) for n in known) for o in origins):
            message = f"{excerpt(read.owner)} may also be another dict than the result's dump."
            raise Refusal("mixed-origins", read.owner, message)
    return reads


def _reads_of(draft: Draft, value: Node, shape: Shape) -> Iterator[KeyedRead]:
    for use in draft.uses(value):
        if is_harmless(use) or use.how in (UseKind.TESTED, UseKind.NONE_TESTED):
            continue
        read = None if use.path else _read_at(use, shape)
        if read is None:
            why = unfollowed(use, f"The dump of the {shape.value}", "unsupported-read").message
            raise Refusal("unsupported-read", use.node, why, use.trail, subject="dump")
        yield read
        if read.row.gives and read.row.gives in KEYED_FIELDS:
            yield from _reads_of(draft, read.node, read.row.gives)


def _read_at(use: Use, shape: Shape) -> KeyedRead | None:
    owner, access = use.node, access_of(use.node)
    if access and access.is_by_key and (access.default is None or is_pure(access.default)):
        node, name = access.node, access.name
    elif use.how is UseKind.SUBSCRIPTED and constant(owner.parent["slice"]) in (0, -1):
        node, name = owner.parent, FIRST
    else:
        return None
    if name not in KEYED_FIELDS.get(shape, ()) or is_target(node):
        return None
    return KeyedRead(node, owner, shape, ROWS[shape, name])


def is_only_logged(draft: Draft, method: Node) -> bool:
    """Whether a dump goes to a log, or nowhere. A Response has these methods too."""
    dump = method if method.name == "__dict__" else call_of(method)
    if dump is None or method.name not in (*DUMPS, *JSON_DUMPS, "__dict__"):
        return False
    return all(map(is_logged, draft.uses(dump)))


def is_logged(use: Use) -> bool:
    """A log is for people, and no program's behaviour rests on it."""
    call = use.node.statement.get("value") if use.node.statement.kind is Kind.EXPR else None
    is_handed = use.how in (UseKind.SHOWN, UseKind.PASSED) and call and call.kind is Kind.CALL
    if not is_handed or call is None or call.method not in _LEVELS:
        return False
    takers = (node for node in use.node.ancestors() if node.kind is Kind.CALL and node is not call)
    is_plain = all(each.callee in _FORMATTING for each in takers if call.contains(each))
    return is_plain and "log" in call.receiver.text.lower()
