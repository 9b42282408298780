"""Chat gives `None` for no text or no tool calls, where the new code gives `""` or `[]`.

if message.content is None:  ->  if not response.output_text:
save(message.content)        ->  save(response.output_text or None)
"""

from migrator.api.models import never_reasons
from migrator.api.results import Shape
from migrator.rewrite.edits import Replace, called, code, helper
from migrator.rules.shared import narrowing
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.narrowing import caught_above, caught_at, falls_back, rules_out
from migrator.syntax import literals
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.shared.access import access_at
from migrator.trace.uses import Use, UseKind

_SAVERS = ("dump", "dumps", "safe_dump", "jsonify", "execute", "executemany", "insert_one")
_PARSERS = ("loads", "literal_eval", "model_validate_json", "int", "float")
_SEARCHES = ("count", "index", "remove")
_NEVER_RAISING = (UseKind.TESTED, UseKind.ANNOTATED, UseKind.UNSEEN, UseKind.RETURNED)


def plan_reply_text(draft: Draft, read: Node) -> None:
    if (test := emptiness_test(read)) and not _may_run_out(draft):
        draft.edits.append(test)
    elif default := default_of(read):
        draft.edits += [without_default(read.parent)] if literals.string(default) == "" else []
    elif (tells := draft.tracer.bounded(read, lambda: _meets_none(draft, read), None)) is not False:
        can_be_exact = draft.options.helpers or literals.is_pure(read)
        is_exact = _may_run_out(draft) or (tells is None and can_be_exact)
        if tells is None and not is_exact:
            message = "The reply's text travels too far to see whether it is tested for `None`."
            draft.refuse("untraced-text", read, message)
        draft.edits.append(_all_three(draft, read) if is_exact else or_none(read))
        draft.none_vs_empty.add("")
    else:
        if not any(use.how is UseKind.TESTED for use in draft.uses(read)):
            draft.none_vs_empty.add(None)
        if draft.request.offers_tools and not draft.keywords.hidden:
            message = 'A reply with only tool calls now has "" as its text.'
            draft.note("empty-content", read, message)


def _may_run_out(draft: Draft) -> bool:
    """Whether reasoning may use up the tokens, after which Chat's text is "" and not `None`."""
    names = [name for name, _ in draft.request.models]
    is_plain = bool(names) and all(map(never_reasons, names))
    return draft.request.reasons or (draft.request.has_cap and not is_plain)


def _all_three(draft: Draft, read: Node) -> Replace:
    access = access_at(read)
    response = access.owner if access else read
    if draft.options.helpers or not literals.is_pure(response):
        draft.require_helpers(read, 'This tells a reply without text from one whose text is "".')
        return Replace(read, called(helper("text_of"), response))
    exact = '$text or (None if $response.status == "completed" else "")'
    return Replace(read, code(exact, text=read, response=response))


def default_of(read: Node) -> Node | None:
    return read.parent["right"] if read.parent.operator is Op.OR and read.field == "left" else None


def or_none(read: Node) -> Replace:
    return Replace(read, code("$read or None", read=read))


def _meets_none(draft: Draft, content: Node) -> bool:
    uses = draft.uses(content)
    return any(map(_tells_none, uses)) or any(_is_caught_raising(draft, content, u) for u in uses)


def _is_caught_raising(draft: Draft, content: Node, use: Use) -> bool:
    """Whether a handler is there for what this use raised on `None`."""
    is_printed = use.how is UseKind.SHOWN and use.node.parent.kind is not Kind.BINARY_OPERATION
    if use.path or use.how in _NEVER_RAISING or is_printed:
        return False
    handed_over = (node for node in use.trail if node.parent.kind is Kind.ARG)
    errors = {name for node in (use.node, *handed_over) for name in caught_at(node)}
    if frame_of(use.node) is frame_of(content):
        errors |= caught_above(draft.analysis, use.node)
    # Beside tools, a reply without text is an ordinary one, which any handler may be meant for.
    has_tools = "tools" in draft.keywords or draft.request.offers_functions
    is_ordinary = has_tools and not asks_for_calls(draft, content)
    expected = {"AttributeError", "TypeError", *[narrowing.ANY_ERROR] * is_ordinary}
    is_caught = not errors.isdisjoint(expected)
    if not is_caught and _takes_empty_text(draft, use):
        is_caught = narrowing.ANY_ERROR in falls_back(draft.analysis, use.node)
    return is_caught and not rules_out(use.node, None) and not rules_out(content, None)


def _takes_empty_text(draft: Draft, use: Use) -> bool:
    """Whether it raised on `None`, and nothing near it raises on "" in its turn."""
    is_method = use.how is UseKind.ATTRIBUTE and literals.call_of(use.node.parent) is not None
    guarded = use.node.enclosing(Kind.TRY) or frame_of(use.node)
    return is_method and not literals.spells(guarded, *_PARSERS)


def is_saved(use: Use) -> bool:
    """JSON and SQL have a null of their own."""
    return use.how is UseKind.PASSED and use.node.passed_to in _SAVERS


def asks_for_calls(draft: Draft, read: Node) -> bool:
    """Whether other code near the read or the call tests for tool calls, so no handler has to."""
    frames = dict.fromkeys([frame_of(read), frame_of(draft.call.node)])
    reads = (r for f in frames for r in f.module.dotted("tool_calls") if f.contains(r))
    others = (other for other in reads if other is not read)
    uses = (use for other in others for use in draft.uses(other) if not use.path)
    is_tested = any(use.how in (UseKind.TESTED, UseKind.NONE_TESTED) for use in uses)
    return is_tested or any(literals.spells(frame, "finish_reason") for frame in frames)


def _tells_none(use: Use) -> bool:
    if is_saved(use):
        return True
    if use.path:
        parent = use.node.parent
        search = literals.call_of(parent) if use.how is UseKind.ATTRIBUTE else parent
        is_searched = parent.kind is Kind.COMPARISON or parent.name in _SEARCHES
        is_sought = is_searched and search is not None and any(map(literals.is_none, search.walk()))
        return is_sought or (use.how is UseKind.NONE_TESTED and use.node.kind is Kind.DICT_COMP)
    if use.how is UseKind.TYPE_TESTED:
        tested = literals.argument_at(use.node.parent.parent, 1)
        return tested is None or literals.spells(tested, "str")
    if use.how is UseKind.COMPARED:
        return any(map(literals.is_none, use.node.parent.walk()))
    is_matched = use.how is UseKind.ESCAPED and use.node.parent.kind is Kind.MATCH
    return use.how is UseKind.NONE_TESTED or is_matched


def may_become_none(draft: Draft, value: Node) -> bool:
    """Whether a reply's text arrives here as `output_text or None`, which `input` rejects."""
    is_read = value.name == "content" and value.kind is Kind.ATTRIBUTE
    if value.kind is Kind.BOOLEAN_OPERATION or is_read:
        return False
    replies = filter(None, draft.reply_parts(value))
    modules = {call.node.module for call, shape in replies if shape is Shape.CONTENT}
    spelled = (n for each in modules and modules | {value.module} for n in each.dotted("content"))
    reads = (node for node in spelled if node.field != "targets" and any(draft.reply_parts(node)))
    telling = (read for read in reads if _meets_none(draft, read))
    uses = (use for read in telling for use in draft.tracer.uses_until(read, lambda n: n is value))
    return any(use.how is UseKind.STOPPED for use in uses)


def emptiness_test(value: Node) -> Replace | None:
    """`value is None` as `not value`, for a value that is now empty where it was `None`."""
    operator, other = literals.comparison(value) or (None, value)
    if not literals.is_none(other):
        return None
    if operator in (Op.IS, Op.EQUAL):
        return Replace(value.parent, code("not $value", value=value))
    is_tested = literals.is_condition(value.parent)
    return Replace(value.parent, value if is_tested else called("bool", value))


def without_default(operation: Node) -> Replace:
    return Replace(operation, operation["left"])
