"""Output formats.

    response_format={"type": "json_schema", "json_schema": {"name": n, "schema": s}}
    ->  text={"format": {"type": "json_schema", "name": n, "schema": s, "strict": False}}

https://platform.openai.com/docs/guides/structured-outputs
"""

from __future__ import annotations

from migrator.rewrite import builders, layout
from migrator.rewrite.builders import Binds
from migrator.rewrite.edits import Pieces, Remove, Span, helper, replace, span, wrap
from migrator.rules.shared.attempt import Attempt, Draft, Part, Trait
from migrator.rules.shared.in_place import require_private, require_private_key
from migrator.rules.shared.literal_values import is_absent, setting
from migrator.rules.shared.refusals import Refusal, untraced
from migrator.rules.shared.request import fields_of
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import is_none, is_pure, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry
from migrator.trace.values import Origin, OriginKind, UseKind

_DICT_READERS = ("get", "keys", "values", "items", "copy")
_LAX_DEFAULTS = {"parameters": '"parameters": None', "strict": '"strict": False'}
KEYWORDS = ("response_format", "verbosity")  # both go into `text`


def may_be_json_object(draft: Draft) -> bool:
    """Responses looks for the word "json" in `input`, and not in `instructions`."""
    if draft.request.keywords.hidden:
        return True
    values = (entry.value for entry in draft.request.keywords["response_format"])
    origins = [o for value in values for o in draft.tracer.origins(value) if not is_absent(o)]
    if draft.call.method == "parse":
        origins = [origin for origin in origins if origin.kind is OriginKind.BUILT]
    return any(_kind(draft, origin) not in ("text", "json_schema") for origin in origins)


def _kind(draft: Draft, origin: Origin) -> str | None:
    entry = fields_of(draft.tracer, origin).sole("type")
    found = setting(draft.tracer, entry.value) if entry else None
    if found and found.values and not found.others and found.is_always("text", "json_object"):
        return "text" if found.is_always("text") else "json_object"
    return string(entry.value) if entry else None


def plan_formats(draft: Draft) -> None:
    keywords = draft.request.keywords
    formats = [entry for entry in keywords["response_format"] if not _plan_special(draft, entry)]
    verbosities = keywords["verbosity"]
    partner = None
    if formats and verbosities:
        partner = verbosities[0]
        is_pair = len(formats) == len(verbosities) == 1 and builders.is_item(partner)
        if not (
            is_pair and partner.site.parent is formats[0].site.parent and is_pure(partner.value)
        ):
            draft.refuse(
                Refusal(
                    "needs-helpers", partner.site, "`verbosity` and the format must share one dict."
                )
            )
        require_private_key(draft, partner)
        draft.edits.append(Remove(partner.site))
    for entry in formats:
        more = (layout.quoted(', "verbosity": ', entry.site), partner.value.text) if partner else ()
        chosen = entry.value if more else _beside_a_marker(draft, entry.value)
        _nest(draft, entry, "format", _format_value(draft, entry, chosen), more, chosen)
    for entry in verbosities if partner is None else ():
        _nest(
            draft, entry, "verbosity", (Span(entry.value.start, entry.value.end),), (), entry.value
        )


def _beside_a_marker(draft: Draft, value: Node) -> Node:
    """The format in `format if wanted else NOT_GIVEN`, since that marker serves `text` too."""
    branches = (value["body"], value["orelse"]) if value.kind is Kind.IF_EXP else ()
    given = [each for each in branches if not _is_marker(draft, each)]
    return given[0] if len(given) == 1 else value


def _is_marker(draft: Draft, value: Node) -> bool:
    origins = draft.tracer.origins(value)
    return bool(origins) and all(is_absent(each) and not is_none(each.node) for each in origins)


def _nest(draft: Draft, entry: Entry, key: str, value: Pieces, more: Pieces, at: Node) -> None:
    require_private_key(draft, entry)
    opening = layout.quoted(f'{{"{key}": ', entry.site.parent)
    draft.edits += [
        builders.rename_key(entry, "text"),
        replace(at, opening, *value, *more, "}"),
    ]


def _plan_special(draft: Draft, entry: Entry) -> bool:
    """Handle the default format, which goes, and a class for `parse`."""
    origins = draft.tracer.origins(entry.value)
    given = [origin for origin in origins if not is_absent(origin)]
    is_default = all(
        origin.kind is OriginKind.BUILT and _kind(draft, origin) == "text" for origin in given
    )
    if (
        is_default
        and is_pure(entry.value)
        and builders.is_item(entry)
        and (entry.value.kind is Kind.DICT or is_none(entry.value))
    ):
        require_private_key(draft, entry)
        draft.edits.append(Remove(entry.site))
        return True
    if not is_default:
        draft.traits.add(Trait.STRUCTURED)
    dicts = [origin for origin in given if origin.kind is OriginKind.BUILT]
    if draft.call.method != "parse" or (dicts and dicts == given):
        return False
    if dicts or any(is_none(origin.node) for origin in origins):
        draft.refuse(
            Refusal("needs-helpers", entry.site, "`response_format` is not always a class.")
        )
    require_private_key(draft, entry)
    draft.edits.append(builders.rename_key(entry, "text_format"))
    return True


def _format_value(draft: Draft, entry: Entry, value: Node) -> Pieces:
    origins = draft.tracer.origins(value)

    def directly(trial: Draft) -> None:
        for origin in origins:
            if not is_absent(origin):
                _plan_format(trial, origin)

    converter = Attempt() if entry.site.parent is draft.call.node else None
    if draft.settle(Part.FORMAT, draft.attempt(directly, Part.FORMAT), converter):
        return wrap(value, helper("to_text_format")).pieces
    absent = [origin.node for origin in origins if is_absent(origin)]
    if (
        absent
        and value.kind is Kind.IF_EXP
        and all(node.parent is value and is_none(node) for node in absent)
    ):
        draft.edits += [replace(node, layout.quoted('{"type": "text"}', value)) for node in absent]
    elif absent:
        return *builders.operand(value, Binds.OR), layout.quoted(' or {"type": "text"}', value)
    return (Span(value.start, value.end),)


def _plan_format(draft: Draft, origin: Origin) -> None:
    fields, kind = fields_of(draft.tracer, origin), _kind(draft, origin)
    if fields.hidden or kind is None:
        draft.refuse(untraced(next(iter(fields.hidden), origin), "The format", "needs-helpers"))
    elif kind == "json_schema" and (nested := fields.sole("json_schema")):
        require_private(draft, nested.value, "The format must change, but it")
        flatten_spec(draft, nested, {"name", "schema", "strict", "description"}, "schema")
    elif kind not in ("text", "json_object") or len(fields.entries) > 1:
        draft.refuse(Refusal("unsupported-input", origin.node, "Responses has no such format."))


def flatten_spec(draft: Draft, nested: Entry, allowed: set[str], schema_key: str) -> None:
    """Move a tool's or a format's details up beside its `type`, and keep it as lax as it was."""
    tracer, value = draft.tracer, nested.value
    specs = [fields_of(tracer, origin) for origin in tracer.origins(value)]
    for spec in specs:
        for origin in spec.hidden:
            draft.refuse(untraced(origin, "The schema", "needs-helpers"))
        for key in spec.entries.keys() - allowed:
            draft.refuse(
                Refusal(
                    "needs-helpers", spec[key][0].site, f"Responses rejects the key `{key}` here."
                )
            )
        for entry in spec["strict"]:
            if not setting(tracer, entry.value).is_always(True, False):
                draft.refuse(
                    Refusal(
                        "needs-helpers",
                        entry.site,
                        "`strict` may be `None`, whose meaning differs.",
                    )
                )
        if schema_key == "schema" and "schema" not in spec and not spec.hidden:
            draft.refuse(
                Refusal("unsupported-input", value, "Responses needs a `schema` in this format.")
            )
    if change := _later_change(draft, value):
        draft.refuse(Refusal("needs-helpers", change, "The schema is changed after it is built."))
    lacks = {key for key in ("strict", schema_key) if any(key not in spec for spec in specs)}
    extra = [default for key, default in _LAX_DEFAULTS.items() if key in lacks]
    if nested.site.kind is not Kind.DICT_ELEMENT:
        draft.refuse(
            Refusal(
                "needs-helpers", nested.site, f"`{nested.key}` is not written in a dict display."
            )
        )
    elif _is_plain_display(value):
        draft.edits.append(builders.flatten(nested, *extra))
    else:
        gap = f",\n{layout.indent_of(nested.site)}" if layout.starts_line(nested.site) else ", "
        defaults = [layout.quoted(text, nested.site) + gap for text in extra]
        spread = builders.enclose((span(value),), builders.binding_of(value), Binds.TIGHTLY)
        draft.edits.append(replace(nested.site, *defaults, "**", *spread))


def _later_change(draft: Draft, spec: Node) -> Node | None:
    """Flattening copies the schema's keys, so a later change to them would not be seen."""
    for origin in draft.tracer.origins(spec):
        uses = draft.tracer.uses(origin.node) if origin.kind is OriginKind.BUILT else ()
        for use in (use for use in uses if not use.path):
            parent = use.node.parent
            is_method = use.how is UseKind.ATTRIBUTE and parent.name not in _DICT_READERS
            if is_method or is_target(parent) or is_target(use.node):
                return parent
    return None


def _is_plain_display(node: Node) -> bool:
    return (
        node.kind is Kind.DICT
        and bool(node.kids)
        and all(k.kind is Kind.DICT_ELEMENT for k in node.kids)
    )
