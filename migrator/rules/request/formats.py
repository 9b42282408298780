"""Output formats, and `parse`, which fails in another way when a reply is cut off.

    response_format={"type": "json_schema", "json_schema": {"name": n, "schema": s}}
    ->  text={"format": {"type": "json_schema", "name": n, "schema": s, "strict": False}}

https://platform.openai.com/docs/guides/structured-outputs

Where a handler falls back on any error, a cut-off reply must still reach it:

    reply = parse(...)  ->  reply = parse(...)
                            if reply.status == "incomplete":
                                raise OpenAIError(...)
"""

from itertools import filterfalse

from migrator.api.results import CUT_OFF_ERRORS
from migrator.rewrite import builders, edits
from migrator.rules.shared.attempt import Draft, Part, Refusal, Trait, untraced
from migrator.rules.shared.in_place import conversion, require_private, require_private_key
from migrator.rules.shared.literal_values import is_absent, setting
from migrator.rules.shared.narrowing import ANY_ERROR, falls_back
from migrator.rules.shared.request import fields_of
from migrator.syntax.literals import is_none, is_pure, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.steps import Entry
from migrator.trace.uses import UseKind

_DICT_READERS = ("get", "keys", "values", "items", "copy")
_LAX_DEFAULTS = (edits.Item("parameters", "None"), edits.Item("strict", "False"))


def may_be_json_object(draft: Draft) -> bool:
    """Responses looks for the word "json" in `input`, and not in `instructions`."""
    if draft.keywords.hidden:
        return True
    values = (entry.value for entry in draft.keywords["response_format"])
    origins = [o for value in values for o in draft.origins(value) if not is_absent(o)]
    if draft.call.method == "parse":
        origins = [origin for origin in origins if origin.is_built]
    return any(_kind(draft, origin) not in ("text", "json_schema") for origin in origins)


def _kind(draft: Draft, origin: Origin) -> str | None:
    entry = draft.fields(origin).sole("type")
    found = draft.setting(entry.value) if entry else None
    if found and found.values and not found.others and found.is_always("text", "json_object"):
        return "text" if found.is_always("text") else "json_object"
    return string(entry.value) if entry else None


def plan_special(draft: Draft, entry: Entry) -> bool:
    """Handle the default format, which goes, and a class for `parse`."""
    origins = draft.origins(entry.value)
    given = [origin for origin in origins if not is_absent(origin)]
    is_default = all(origin.is_built and _kind(draft, origin) == "text" for origin in given)
    is_literal = entry.value.kind is Kind.DICT or is_none(entry.value)
    if is_default and is_literal and builders.is_item(entry) and is_pure(entry.value):
        require_private_key(draft, entry)
        draft.edits.append(edits.Remove(entry.site))
        return True
    if not is_default:
        draft.traits.add(Trait.STRUCTURED)
    dicts = [origin for origin in given if origin.is_built]
    if draft.call.method != "parse" or (dicts and dicts == given):
        return False
    if dicts or any(is_none(origin.node) for origin in origins):
        draft.cannot_edit(entry.site, "`response_format` is not always a class.")
    require_private_key(draft, entry)
    draft.edits.append(builders.rename_key(entry, "text_format"))
    return True


def plan_format(draft: Draft, entry: Entry, value: Node) -> None:
    origins = draft.origins(value)

    def directly(trial: Draft) -> None:
        absent = [origin.node for origin in origins if is_absent(origin)]
        if value.kind is Kind.IF_EXP and all(n.parent is value and is_none(n) for n in absent):
            trial.edits += [edits.Replace(node, '{"type": "text"}') for node in absent]
        elif absent:
            either = edits.code('$value or {"type": "text"}', value=value)
            trial.edits.append(edits.Replace(value, either))
        for origin in filterfalse(is_absent, origins):
            _plan_format(trial, origin)

    converter = conversion(draft, entry, value, "to_text_format")
    draft.settle(Part.FORMAT, draft.attempt(directly, Part.FORMAT), converter)


def _plan_format(draft: Draft, origin: Origin) -> None:
    fields, kind = draft.fields(origin), _kind(draft, origin)
    if fields.hidden or kind is None:
        draft.hold(untraced(next(iter(fields.hidden), origin), "The format", "needs-helpers"))
    elif kind == "json_schema" and (nested := fields.sole("json_schema")):
        require_private(draft, nested.value, "The format must change, but it")
        flatten_spec(draft, nested, {"name", "schema", "strict", "description"}, "schema")
    elif kind not in ("text", "json_object") or len(fields.entries) > 1:
        draft.refuse("unsupported-input", origin.node, "Responses has no such format.")


def flatten_spec(draft: Draft, nested: Entry, allowed: set[str], schema_key: str) -> None:
    """Move a tool's or a format's details up beside its `type`, and keep it as lax as it was."""
    tracer, value = draft.tracer, nested.value
    specs = [fields_of(tracer, origin) for origin in tracer.origins(value)]
    for spec in specs:
        for origin in spec.hidden:
            draft.hold(untraced(origin, "The schema", "needs-helpers"))
        for key in spec.entries.keys() - allowed:
            draft.cannot_edit(spec[key][0].site, f"Responses rejects the key `{key}` here.")
        for entry in spec["strict"]:
            if not setting(tracer, entry.value).is_always(True, False):
                draft.cannot_edit(entry.site, "`strict` may be `None`, whose meaning differs.")
        if schema_key == "schema" and "schema" not in spec and not spec.hidden:
            draft.refuse("unsupported-input", value, "Responses needs a `schema` in this format.")
    if change := _later_change(draft, value):
        draft.cannot_edit(change, "The schema is changed after it is built.")
    # A key that comes with `**`, or is set later, may be absent.
    made = zip(tracer.origins(value), specs, strict=True)
    certain = [
        {key for key in spec.entries if any(e.site.parent is o.node for e in spec[key])}
        for o, spec in made
    ]
    lacks = {key for key in ("strict", schema_key) if any(key not in keys for keys in certain)}
    extra = tuple(default for default in _LAX_DEFAULTS if default.key in lacks)
    if nested.site.kind is not Kind.DICT_ELEMENT:
        draft.cannot_edit(nested.site, f"`{nested.key}` is not written in a dict display.")
    elif {kid.kind for kid in value.kids} == {Kind.DICT_ELEMENT}:
        draft.edits.append(edits.Flatten(nested.site, extra))
    else:
        draft.edits.append(edits.Replace(nested.site, (*extra, edits.Item("", value))))


def _later_change(draft: Draft, spec: Node) -> Node | None:
    """Flattening copies the schema's keys, so a later change to them would not be seen."""
    for origin in draft.origins(spec):
        uses = draft.uses(origin.node) if origin.is_built else ()
        for use in (use for use in uses if not use.path):
            parent = use.node.parent
            is_method = use.how is UseKind.ATTRIBUTE and parent.name not in _DICT_READERS
            if is_method or is_target(parent) or is_target(use.node):
                return parent
    return None


def check_parse(draft: Draft) -> None:
    call, analysis, index = draft.call.node, draft.analysis, draft.index
    draft.traits.add(Trait.STRUCTURED)
    for error in CUT_OFF_ERRORS:
        for module in index.modules(index.near(call.module.path, error)):
            for node in module.spelled(error):
                if node.kind is not Kind.IMPORT_ALIAS or node.is_renamed:
                    message = f"The project relies on `{error}`, which Responses never raises."
                    raise Refusal("parse-error-caught", node, message)
    caught = falls_back(analysis, call)
    statement = call.awaited.parent
    names = [each for each in statement.all("targets") if each.kind is Kind.NAME]
    if ANY_ERROR in caught and names and "OpenAIError" not in caught:
        text = edits.code('f"The reply is incomplete: {$reply.incomplete_details}"', reply=names[0])
        made = edits.called(edits.Symbol("openai", "OpenAIError"), text)
        raising = edits.code("raise $error", error=made)
        is_cut_off = edits.code('$reply.status == "incomplete"', reply=names[0])
        draft.edits.append(edits.Insert(statement, edits.if_chain((is_cut_off, raising))))
    elif caught & {ANY_ERROR, "OpenAIError"}:
        message = "A handler catches the error of a cut-off reply, which Responses never raises."
        draft.refuse("parse-error-caught", call, message)
    elif draft.request.has_cap:
        message = "The call sets a token cap, and a cut-off `parse` fails differently."
        draft.refuse("parse-token-cap", call, message)
    else:
        draft.note("parse-cut-off", call, "A cut-off `parse` fails differently.")
