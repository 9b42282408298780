"""A call's keywords, each rewritten as its row in `api.keywords` says.

create(messages=m, max_tokens=50, n=1)  ->  create(input=m, max_output_tokens=50, store=False)
"""

from collections.abc import Callable
from functools import partial
from itertools import filterfalse, takewhile

from migrator.api import keywords as rows
from migrator.api.keywords import CHAT_ONLY, KEYWORDS, MIN_TOKEN_CAP, TOKEN_CAP, Conversion, Keyword
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Gather, Remove, helper
from migrator.rules.request import endpoint, formats, messages, paths, tools
from migrator.rules.shared import attempt
from migrator.rules.shared.attempt import Attempt, Draft, Part, Refusal, Trait, excerpt, untraced
from migrator.rules.shared.choices import Basis, choices
from migrator.rules.shared.in_place import require_private_key
from migrator.rules.shared.literal_values import is_from_a_request
from migrator.rules.shared.name_matches import stray_dicts
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import VARIES, arguments, call_of, constant, is_pure
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.backward import containers
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.steps import ELEMENT, Entry

_UNCHANGED = rows.having(Conversion.SAME) - {"store"}  # the converter gives `store` its default
_TRIVIAL = rows.having(Conversion.RESHAPED) | {"model", "stream"}


def plan_keywords(draft: Draft) -> None:
    keywords = draft.keywords
    if draft.request.is_over_budget and not draft.is_split:  # whose test can try the keywords
        raise Refusal("trace-budget", draft.call.node, attempt.OVER_BUDGET)
    if any(key not in _TRIVIAL for key in keywords.entries):
        draft.traits.add(Trait.TUNED)
    # Both methods take only keywords, so a forwarded `*args` is empty.
    if stray := [arg for arg in draft.call.args if not arg.name and not arg.star]:
        draft.refuse("unsupported-method", stray[0], "The call has a positional argument.")
    if "messages" not in keywords and not keywords.hidden:
        message = "The call's `messages` cannot be found."
        draft.refuse("unsupported-method", draft.call.node, message)
    for origin in keywords.hidden:
        draft.hold(untraced(origin, "The call's keywords", "open-keywords"))
        for _, fields in stray_dicts(draft, origin, "model"):
            _check_stray(draft, fields)
    _check_far_callers(draft)
    is_own = all(argument.parent is draft.call.node for argument in draft.call.args)
    is_whole = draft.is_split or len(draft.call.args) == len(draft.call.node.all("args"))
    direct = draft.attempt(_rewrite, Part.KEYWORDS)
    can_convert = is_own and is_whole and direct.needs_converter and draft.options.helpers
    converter = draft.attempt(lambda trial: _convert(trial, direct)) if can_convert else None
    draft.settle(Part.KEYWORDS, direct, converter)


def _check_far_callers(draft: Draft) -> None:
    """A framework may hand the object to a file that imports nothing of it."""
    index, method = draft.index, frame_of(draft.call.node)
    if method.parent.kind is not Kind.CLASS_DEF or method.kind is not Kind.FUNCTION_DEF:
        return
    keys = CHAT_ONLY if method.get("star_kwarg") else CHAT_ONLY & {kid.name for kid in method.kids}
    far = index.project_around(method.module.path) - index.neighbours(method.module.path)
    passing = rf"\.WORD\([^)]*\b({'|'.join(sorted(keys - {'messages'}))})="
    paths = index.mentioning(method.name, far, passing) if keys - {"messages"} else []
    for module in index.modules(filterfalse(index.is_test, paths)):
        for site in filter(call_of, module.dotted(method.name)):
            owners = draft.tracer.local_origins(site["value"])
            if any(each.is_opaque and not each.name and each.path for each in owners):
                why = f"{excerpt(site)} may be this method, and is given one of Chat's keywords."
                draft.hold(Refusal("unknown-callers", site, why, is_final=True))


def _check_stray(draft: Draft, fields: Fields) -> None:
    """These may be among the untraced keywords, and the converter raises on an active one."""
    for key, entries in fields.entries.items():
        row = KEYWORDS.get(key, Keyword(Conversion.SAME))
        for entry in entries if row.conversion is Conversion.NONE else ():
            if not draft.setting(entry.value).is_always(*row.idle):
                _plan_active(draft, entry, entry.site)


def _convert(draft: Draft, direct: Attempt) -> None:
    """create(model=m, **extra)  ->  create(model=m, **to_responses_keywords(**extra))"""
    draft.converted.update((Part.MESSAGES, Part.TOOLS, Part.FORMAT))
    draft.notes += direct.notes  # the same keywords are sent, only under their new names
    draft.floors |= direct.floors
    for key in sorted(draft.options.drop):
        for entry in draft.keywords[key]:
            remove(draft, entry)
    arguments = list(draft.call.args)
    leading = list(takewhile(lambda argument: argument.name in _UNCHANGED, arguments))
    rest = arguments[len(leading) :] or arguments
    if all(map(is_pure, rest)):  # so those that stay outside may go ahead of them
        rest = [each for each in rest if each.name not in _UNCHANGED] or rest
    store = ("True",) if draft.options.store else ()
    draft.edits.append(Gather(draft.call.node, helper("to_responses_keywords"), tuple(rest), store))


def _rewrite(draft: Draft) -> None:
    keywords = draft.keywords
    for origin in keywords.hidden:
        draft.hold(untraced(origin, "The call's keywords", "needs-helpers"))
    for key, entries in keywords.entries.items():
        row = KEYWORDS.get(key)
        for entry in entries:
            if row:
                # Apart, since one that the converter answers must not hide a later one.
                draft.run(_rewrite_entry, entry, row)
            elif not _is_for_tracing(draft, key):
                message = f"`{key}` is not a keyword of the SDK."
                draft.refuse("no-equivalent", entry.site, message, subject=key)
    movable = rows.having(Conversion.MOVED)
    moved = [entry for key in KEYWORDS if key in movable for entry in keywords[key]]
    nested = [e for e in keywords["response_format"] if not formats.plan_special(draft, e)]
    for entry, value in paths.plan_paths(draft, [*nested, *moved]).items():
        if entry in nested:
            formats.plan_format(draft, entry, value)
    endpoint.check_store(draft)


def _is_for_tracing(draft: Draft, key: str) -> bool:
    wrappers = (package for package, keys in rows.TRACING_KEYWORDS.items() if key in keys)
    return any(draft.analysis.containing(package.encode()) for package in wrappers)


def _rewrite_entry(draft: Draft, entry: Entry, row: Keyword) -> None:
    draft.floors.add(row.sdk)
    if row.becomes == TOKEN_CAP:
        _check_cap(draft, entry)
    match row.conversion:
        case Conversion.NONE:
            _remove_if_idle(draft, entry, row)
        case Conversion.RESHAPED if entry.key in RESHAPERS:
            RESHAPERS[entry.key](draft, entry)


def remove(draft: Draft, entry: Entry) -> None:
    require_private_key(draft, entry)
    site = entry.site
    is_plain_store = site.kind is Kind.ASSIGN and len(site.all("targets")) == 1
    if (builders.is_item(entry) or is_plain_store) and _is_droppable(entry.value):
        draft.edits.append(Remove(_with_its_condition(site)))
    else:
        draft.cannot_edit(site, f"`{entry.key}` must go, but computing it may have an effect.")


def _with_its_condition(site: Node) -> Node:
    """An `if` that does nothing else goes too."""
    branch = site.parent
    is_all = site.is_in(Kind.IF, "body") and len(branch.kids) == 2 and branch.field == "body"
    is_bare = is_all and layout.comments(branch) == layout.comments(site)
    return branch if is_bare and is_pure(branch["test"]) else site


def _is_droppable(value: Node) -> bool:
    calls = (node for node in value.walk() if node.kind is Kind.CALL)
    readers = ("get", "getenv", "int", "float", "getattr", "dict", "list")
    acts = any(node.kind in (Kind.AWAIT, Kind.YIELD, Kind.NAMED_EXPR) for node in value.walk())
    keys = (key for node in value.walk() for key in node.all("slice"))
    may_raise = any(constant(key) is VARIES for key in keys)
    return not acts and not may_raise and all(call.callee in readers for call in calls)


def _remove_if_idle(draft: Draft, entry: Entry, row: Keyword) -> None:
    key, found = entry.key, draft.setting(entry.value)
    active = [node for value, node in found.values if value not in row.idle]
    others = [origin for origin in found.others if not _is_idle_container(draft, origin, row, key)]
    unseen = [origin for origin in others if origin.kind is OriginKind.UNSEEN and found.values]
    if key in draft.options.drop and (active or others):
        draft.note("dropped-parameter", entry.site, f"`{key}` is removed, as --drop asks.", key)
    elif active or len(others) > len(unseen) or not (found.values or found.others):
        _plan_active(draft, entry, active[0] if active else entry.site)
        return
    else:
        for origin in unseen:
            refusal = untraced(origin, f"`{key}` is idle here, but it", "unknown-callers")
            refusal.is_final = True  # the converter would raise on an active one
            draft.hold(refusal)
    remove(draft, entry)


def _is_idle_container(draft: Draft, origin: Origin, row: Keyword, key: str) -> bool:
    if not origin.is_built or key == "web_search_options":
        return False
    if origin.node.kind is Kind.DICT:
        return not containers.entries(draft.tracer, origin)
    held = draft.tracer.select((origin,), ELEMENT)
    are_idle = (o.is_built and draft.setting(o.node).is_always(*row.idle[1:]) for o in held)
    return origin.node.kind in (Kind.LIST, Kind.TUPLE) and all(are_idle)


def _plan_active(draft: Draft, entry: Entry, node: Node) -> None:
    if entry.key in rows.LEGACY_FUNCTIONS and not draft.is_split:
        tools.plan_functions(draft, entry)
        return
    message = f"Responses has no equivalent of `{entry.key}`."
    draft.refuse("no-equivalent", node, message, [entry.site], entry.key)
    if draft.is_split:  # the converter leaves it out, once the split's test has found it idle
        draft.cannot_edit(entry.site, f"`{entry.key}` is not always sent.")
    if entry.key == "web_search_options":
        draft.note("web-search-tool", entry.site, "Responses searches the web through a tool.")


def _check_cap(draft: Draft, entry: Entry) -> None:
    found, lines = draft.setting(entry.value), choices(draft.analysis, entry.value)
    caps = [(int(c.text), c.at) for c in lines if c.basis is Basis.SETTINGS and c.text.isdecimal()]
    for value, at in (*found.values, *caps):
        if isinstance(value, int) and value < MIN_TOKEN_CAP:
            message = f"Responses rejects a token cap of {value}; the least is {MIN_TOKEN_CAP}."
            draft.refuse("token-cap-too-low", at, message, [entry.site])
    for origin in filter(partial(_may_be_small, draft), found.others):
        message = f"Responses rejects a token cap below {MIN_TOKEN_CAP}, and this one is computed."
        draft.refuse("token-cap-too-low", origin.node, message, [entry.site], "computed")
    if entry.key == "max_tokens" and draft.request.reasons:
        draft.note("reasoning-tokens", entry.site, "The new cap counts reasoning tokens too.")


def _may_be_small(draft: Draft, cap: Origin, depth: int = 3) -> bool:
    """Whether it follows the size of some input, or is chosen by whoever sends a request."""
    node = cap.node
    if is_from_a_request(cap) or cap.name == "len":
        return True
    if node.kind is not Kind.BINARY_OPERATION and cap.name not in ("int", "min", "round"):
        return False
    parts = [draft.setting(part) for part in (arguments(node) or node.kids)]
    if node.operator is Op.ADD and any(not part.others and part.values for part in parts):
        numbers = (value for part in parts for value, _ in part.values)
        return all(isinstance(number, int) and number < MIN_TOKEN_CAP for number in numbers)
    others = [origin for part in parts for origin in part.others]
    is_remainder = node.operator is Op.SUBTRACT and bool(others)
    return is_remainder or any(depth and _may_be_small(draft, each, depth - 1) for each in others)


def _remove_stream_options(draft: Draft, entry: Entry) -> None:
    for origin in draft.origins(entry.value):
        if set(draft.fields(origin).entries) - {"include_usage"}:
            message = f"{excerpt(entry.value)} holds more than `include_usage`."
            draft.refuse("unsupported-input", entry.site, message)
    remove(draft, entry)


# The rule for each reshaped keyword, but for `response_format`, which shares its dict.
RESHAPERS: dict[str, Callable[[Draft, Entry], None]] = {
    "messages": messages.plan_messages,
    "tools": tools.plan_tools,
    "tool_choice": tools.plan_tool_choice,
    "stream_options": _remove_stream_options,
}
