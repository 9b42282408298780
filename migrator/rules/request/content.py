"""The parts of a message's content.

    {"type": "image_url", "image_url": {"url": u}}
    ->  {"type": "input_image", "image_url": u, "detail": "auto"}

https://platform.openai.com/docs/guides/images-vision
"""

from migrator.api.keywords import ASSISTANT_TEXT, CONTENT_PARTS
from migrator.rewrite import builders
from migrator.rewrite.edits import Flatten, Insert, Item, Replace, code, set_string
from migrator.rules.request.unseen_messages import check_far_content, check_unseen_content
from migrator.rules.shared import none_or_empty, retyping
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Trait, untraced
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.literal_values import is_absent
from migrator.rules.shared.name_matches import may_have_parts
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import STRINGS, dotted_name, string
from migrator.syntax.tree import Kind, Node
from migrator.trace.memo import BOUNDED_SHARE
from migrator.trace.origins import Origin, OriginKind, Origins, union, unknown
from migrator.trace.shared.edges import edges
from migrator.trace.steps import ELEMENT, Entry

_LISTS = (Kind.LIST, Kind.TUPLE, Kind.LIST_COMP, Kind.GENERATOR_EXP, Kind.FUNCTION_DEF)
_MAX_OPERANDS = 40
_SHARE_WITHOUT_PARTS = 12  # of the budget


def _origins(analysis: Analysis, value: Node) -> Origins | None:
    """None if the way is long. Most contents are text, which is not worth a proof."""
    tracer = analysis.tracer
    share = BOUNDED_SHARE if may_have_parts(analysis, value.module.path) else _SHARE_WITHOUT_PARTS
    return tracer.bounded(("content", value), lambda: tracer.origins(value), None, share)


def lists_among(draft: Draft, value: Node) -> Origins:
    """The origins of a content that are lists of parts. Whatever cannot be traced is text."""
    origins = draft.analysis.once(_origins, value) or ()
    return tuple(origin for origin in origins if _is_list(draft, origin))


def _is_list(draft: Draft, origin: Origin) -> bool:
    pending, seen = [origin], {origin}
    while pending and len(seen) < _MAX_OPERANDS:
        node = (current := pending.pop()).node
        is_list = node.kind in _LISTS or node.callee in ("list", "sorted")
        if current.kind is OriginKind.MAPPED or (current.is_built and is_list):
            return True
        if current.is_built and not any(kid.kind in STRINGS for kid in node.kids):
            operands = (draft.origins(e.source) for e in edges(draft.tracer, node) if e.taken)
            pending += (fresh := [each for each in union(operands) if each not in seen])
            seen.update(fresh)
    return False


def is_text(draft: Draft, value: Node) -> bool:
    origins = draft.analysis.once(_origins, value)
    if origins is None:
        return False
    is_odd = any(is_absent(o) or (o.is_built and o.node.kind is Kind.DICT) for o in origins)
    return not is_odd and not lists_among(draft, value)


def may_be_empty(draft: Draft, value: Node, depth: int = 3) -> bool:
    """False for a text with words of its own, and for a parameter that no caller fills."""
    for origin in draft.analysis.once(_origins, value) or unknown(value):
        node = origin.node
        if origin.kind is OriginKind.UNSEEN and not origin.path:
            continue
        is_filled = node.method == "format"
        if origin.path or not depth or (not origin.is_built and not is_filled):
            return True
        parts = [node.receiver] if is_filled else node.kids
        has_words = string(node) or any(kid.kind is Kind.FORMATTED_STRING_TEXT for kid in parts)
        is_joined = is_filled or node.kind in (Kind.BINARY_OPERATION, Kind.CONCATENATED_STRING)
        operands = parts if is_joined else []
        if not has_words and all(may_be_empty(draft, part, depth - 1) for part in operands):
            return True
    return False


def plan_content(draft: Draft, entry: Entry, roles: set[str]) -> None:
    value = entry.value
    if draft.analysis.once(_origins, value) is None:
        check_far_content(draft, value)
        return
    if not draft.is_split and none_or_empty.may_become_none(draft, value):
        draft.edits.append(Replace(value, code('$text or ""', text=value)))
    check_unseen_content(draft, value)
    lists = lists_among(draft, value)
    parts = draft.tracer.select(lists, ELEMENT)
    if roles == {"assistant"} and (text := _sole_text(draft, value)):
        require_private(draft, value, "The content must become a string, but it")
        draft.edits.append(Replace(value, text))
        return
    for part in parts:
        _plan_part(draft, part, roles)
    retyping.follow_input(draft, (*lists, *parts))


def is_typed(draft: Draft, node: Node) -> bool:
    """Whether one of the SDK's `TypedDict`s builds it, whose keys are Chat's."""
    return node.kind is Kind.CALL and draft.library_name(node).startswith("openai.types.")


def _sole_text(draft: Draft, value: Node) -> Node | None:
    if value.kind is not Kind.LIST or len(value.kids) != 1 or value.kids[0].kind is not Kind.DICT:
        return None
    text = draft.fields(value.kids[0]).sole("text")
    return text.value if text and text.site.parent is value.kids[0] else None


def _plan_part(draft: Draft, part: Origin, roles: set[str]) -> None:
    fields = draft.fields(part)
    label = fields.sole("type")
    kind = string(label.value) if label else None
    if kind != "text":
        draft.traits.add(Trait.MEDIA)
    if fields.hidden or not label or not kind:
        draft.hold(untraced(next(iter(fields.hidden), part), "A content part", "needs-helpers"))
    elif kind not in CONTENT_PARTS:
        draft.refuse("unsupported-input", part.node, f"Responses has no `{kind}` content part.")
    elif fields.entries.keys() != {"type", kind} or is_typed(draft, part.node):
        draft.cannot_edit(part.node, "The content part has a form of its own.")
    else:
        require_private(draft, label.value, "The content part must change, but its `type`")
        if new_kind := _REWRITES[kind](draft, fields, roles):
            draft.edits.append(set_string(label.value, new_kind))
        else:
            message = "The content part's new form is known only at run time."
            draft.cannot_edit(part.node, message)


def _text(draft: Draft, fields: Fields, roles: set[str]) -> str | None:
    if roles == {"assistant"} and (text := fields.sole("text")) and builders.is_item(text):
        draft.edits.append(Insert(text.site, Item("annotations", "[]")))
        return ASSISTANT_TEXT
    return None if roles & {"assistant", "?"} else CONTENT_PARTS["text"]


def _details(draft: Draft, fields: Fields, key: str) -> tuple[Entry, Fields] | None:
    """A nested dict that is written in place."""
    nested = fields.sole(key)
    if not nested or not _is_plain_dict(nested.value) or not builders.is_item(nested):
        return None
    require_private(draft, nested.value, f"The content part must change, but its `{key}`")
    details = draft.fields(nested.value)
    return (nested, details) if details.entries and not details.hidden else None


def _is_plain_dict(node: Node) -> bool:
    if node.kind is Kind.CALL:
        return dotted_name(node["func"]) == "dict" and all(arg.name for arg in node.all("args"))
    return node.kind is Kind.DICT and all(kid.kind is Kind.DICT_ELEMENT for kid in node.kids)


def _image(draft: Draft, fields: Fields, roles: set[str]) -> str | None:
    bare = fields.sole("image_url")
    if bare and bare.value.kind in STRINGS and builders.is_item(bare):
        draft.edits.append(Insert(bare.site, Item("detail", '"auto"')))
        return CONTENT_PARTS["image_url"]
    nested, details = _details(draft, fields, "image_url") or (None, None)
    url = details.sole("url") if details else None
    if not nested or not details or not url or details.entries.keys() - {"url", "detail"}:
        return None
    detail = details.sole("detail")
    if not details.are_all_in(nested.value):
        return None
    if detail and not builders.keeps_order(url.value, detail.value):
        return None
    level = Item("detail", detail.value if detail else '"auto"')
    draft.edits += [Replace(nested.value, url.value), Insert(nested.site, level)]
    return CONTENT_PARTS["image_url"]


def _file(draft: Draft, fields: Fields, roles: set[str]) -> str | None:
    found = _details(draft, fields, "file")
    if not found or (found[0].site.kind, found[0].value.kind) != (Kind.DICT_ELEMENT, Kind.DICT):
        return None
    draft.edits.append(Flatten(found[0].site, ()))
    return CONTENT_PARTS["file"]


_REWRITES = {"text": _text, "image_url": _image, "file": _file}
