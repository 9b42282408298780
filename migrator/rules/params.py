"""Chat's keywords, one row each.

    create(messages=m, max_tokens=50, n=1)  ->  create(input=m, max_output_tokens=50, store=False)

https://platform.openai.com/docs/api-reference/responses/create
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from migrator.rewrite import builders, layout
from migrator.rewrite.edits import (
    Edit,
    Insert,
    Pieces,
    Remove,
    Replace,
    Shift,
    Span,
    helper,
    replace,
)
from migrator.rules import formats, messages, tools
from migrator.rules.draft import FIRST_SDK, Draft, Topic, excerpt, untraced
from migrator.rules.request import Fields, fields_of
from migrator.rules.settings import setting
from migrator.rules.sharing import require_private_key
from migrator.rules.strays import stray_dicts
from migrator.trace.containers import Entry
from migrator.trace.kinds import Kind
from migrator.trace.literals import is_pure
from migrator.trace.syntax import Node
from migrator.trace.values import ELEMENT, Origin, OriginKind

MIN_TOKEN_CAP = 16


class Fate(Enum):
    SAME = auto()
    RENAMED = auto()
    RESHAPED = auto()  # by a rule of its own
    NONE = auto()  # no equivalent: it goes if it is idle, and else holds the flow


@dataclass(frozen=True)
class Param:
    fate: Fate
    becomes: str = ""
    idle: tuple[object, ...] = (None,)
    sdk: str = FIRST_SDK


def _each(names: str, param: Param) -> dict[str, Param]:
    return dict.fromkeys(names.split(), param)


PARAMS: dict[str, Param] = {
    **_each(
        "model temperature top_p store stream parallel_tool_calls metadata user "
        "timeout extra_headers extra_query",
        Param(Fate.SAME),
    ),
    "service_tier": Param(Fate.SAME, sdk="1.75.0"),
    **_each("safety_identifier prompt_cache_key", Param(Fate.SAME, sdk="1.98.0")),
    "prompt_cache_retention": Param(Fate.SAME, sdk="2.8.0"),
    "moderation": Param(Fate.SAME, sdk="2.41.0"),
    "prompt_cache_options": Param(Fate.SAME, sdk="2.45.0"),
    **_each("max_tokens max_completion_tokens", Param(Fate.RENAMED, "max_output_tokens")),
    "messages": Param(Fate.RESHAPED, "input"),
    "response_format": Param(Fate.RESHAPED, "text"),
    "verbosity": Param(Fate.RESHAPED, "text", sdk="1.99.5"),
    "reasoning_effort": Param(Fate.RESHAPED, "reasoning"),
    "tools": Param(Fate.RESHAPED, "tools"),
    "tool_choice": Param(Fate.RESHAPED, "tool_choice"),
    "stream_options": Param(Fate.RESHAPED),
    "n": Param(Fate.NONE, idle=(None, 1)),
    **_each("frequency_penalty presence_penalty", Param(Fate.NONE, idle=(None, 0))),
    "logprobs": Param(Fate.NONE, idle=(None, False)),
    "modalities": Param(Fate.NONE, idle=(None, "text")),
    **_each(
        "stop seed logit_bias prediction audio web_search_options extra_body top_logprobs "
        "functions function_call",
        Param(Fate.NONE),
    ),
}
_NEW_KEYS = {param.becomes for param in PARAMS.values()} - {"", "tools", "tool_choice"}
_LANGFUSE_KEYS = ("name", "trace_id", "parent_observation_id", "langfuse_prompt", "langsmith_extra")
_TRIVIAL = (
    "model",
    "messages",
    "stream",
    "stream_options",
    "tools",
    "tool_choice",
    "response_format",
)


def plan_keywords(draft: Draft) -> None:
    keywords = draft.request.keywords
    if any(key not in _TRIVIAL for key in keywords.entries):
        draft.features.add("params")
    # Both methods take only keywords, so a forwarded `*args` is empty.
    if stray := [arg for arg in draft.call.args if not arg.name and not arg.star]:
        draft.report("unsupported-method", stray[0], "The call has a positional argument.")
    if "messages" not in keywords and not keywords.hidden:
        draft.report(
            "unsupported-method", draft.call.node, "The call's `messages` cannot be found."
        )
    for origin in keywords.hidden:
        draft.report(*untraced(origin, "The call's keywords", "open-keywords"))
        for _, fields in stray_dicts(draft, origin, "model"):
            _check_stray(draft, fields)
    is_own = all(argument.parent is draft.call.node for argument in draft.call.args)
    is_plain = is_own and len(draft.call.args) == len(draft.call.node.all("args"))
    draft.attempt(Topic.KEYWORDS, _rewrite, (lambda: _convert(draft)) if is_plain else None)


def _check_stray(draft: Draft, fields: Fields) -> None:
    """These may be among the untraced keywords, and the converter raises on an active one."""
    for key, entries in fields.entries.items():
        param = PARAMS.get(key, Param(Fate.SAME))
        for entry in entries if param.fate is Fate.NONE else ():
            if not setting(draft.tracer, entry.value).is_always(*param.idle):
                _report_active(draft, entry, entry.site)


def _convert(draft: Draft) -> Iterator[Edit]:
    """Send all the arguments through the converter, less those that --drop names."""
    draft.converted.update((Topic.MESSAGES, Topic.TOOLS, Topic.FORMAT))
    dropped = draft.fork(None)
    for key in sorted(draft.analysis.options.drop):
        for entry in draft.request.keywords[key]:
            remove(dropped, entry)
    draft.findings += dropped.obstacles
    draft.ties += dropped.ties
    yield from dropped.edits
    call, first = draft.call.node, draft.call.args[0]
    start = call.module.text.index("(", call["func"].outer_end) + 1
    below = f"\n{layout.indent_of(first)}" if layout.starts_line(first) else ""
    store = (f"{below}True," if below else "True, ") * draft.analysis.options.store
    converted: Pieces = ("**", helper("to_responses_keywords"), "(", store, Span(start, call.end))
    if below:
        outer = layout.indent_at(call.module, start)
        converted = (below, Shift(converted, outer, layout.indent_of(first)), f"\n{outer}")
    yield Replace(call.module, call["func"].outer_end, call.end, ("(", *converted, ")"))


def _rewrite(draft: Draft) -> None:
    keywords = draft.request.keywords
    for origin in keywords.hidden:
        draft.hinder(*untraced(origin, "The call's keywords", "needs-helpers"))
    for key, entries in keywords.entries.items():
        param = PARAMS.get(key)
        for entry in entries:
            if param:
                _rewrite_entry(draft, entry, param)
            elif key not in _LANGFUSE_KEYS or "lang" not in entry.site.module.text:
                draft.report("no-equivalent", entry.site, f"`{key}` is not a keyword of the SDK.")
    _check_collisions(draft)
    formats.plan_text(draft)
    _keep_storage_off(draft)


def _rewrite_entry(draft: Draft, entry: Entry, param: Param) -> None:
    is_own = entry.site.parent is draft.call.node
    if param.fate is Fate.NONE:
        _remove_if_idle(draft, entry, param)
    elif param.fate is Fate.SAME:
        draft.sdk_versions.add(param.sdk)
    elif param.fate is Fate.RENAMED:
        _check_cap(draft, entry)
        rename(draft, entry, param.becomes)
    elif entry.key == "messages":
        require_private_key(draft, entry)
        messages.plan_messages(draft, entry, is_own)
    elif entry.key == "tools":
        tools.plan_tools(draft, entry, is_own)
    elif entry.key == "tool_choice":
        tools.plan_tool_choice(draft, entry, is_own)
    elif entry.key == "stream_options":
        _remove_stream_options(draft, entry)
    elif entry.key == "reasoning_effort":
        rename(draft, entry, param.becomes)
        value = entry.value
        opening = layout.quoted('{"effort": ', entry.site.parent)
        draft.edits.append(replace(value, opening, Span(value.start, value.end), "}"))


def rename(draft: Draft, entry: Entry, name: str) -> None:
    require_private_key(draft, entry)
    draft.edits.append(builders.rename_key(entry, name))


def remove(draft: Draft, entry: Entry) -> None:
    require_private_key(draft, entry)
    site = entry.site
    is_plain_store = site.kind is Kind.ASSIGN and len(site.all("targets")) == 1
    if (builders.is_item(entry) or is_plain_store) and _is_droppable(entry.value):
        draft.edits.append(Remove(_with_its_condition(site)))
    else:
        draft.hinder(
            "needs-helpers", site, f"`{entry.key}` must go, but computing it may have an effect."
        )


def _with_its_condition(site: Node) -> Node:
    """An `if` that does nothing else goes too."""
    branch = site.parent
    is_all = site.is_in(Kind.IF, "body") and len(branch.kids) == 2 and branch.field == "body"
    is_bare = is_all and not layout.comments(site.module, branch.start, site.start)
    return branch if is_bare and is_pure(branch["test"]) else site


def _is_droppable(value: Node) -> bool:
    calls = (node for node in value.walk() if node.kind is Kind.CALL)
    readers = ("get", "getenv", "int", "float", "getattr", "dict", "list")
    return is_pure(value) or (
        all(call["func"].name in readers for call in calls) and "await" not in value.text
    )


def _remove_if_idle(draft: Draft, entry: Entry, param: Param) -> None:
    key, found = entry.key, setting(draft.tracer, entry.value)
    active = [node for value, node in found.values if value not in param.idle]
    others = [
        origin for origin in found.others if not _is_idle_container(draft, origin, param, key)
    ]
    unseen = [origin for origin in others if origin.kind is OriginKind.UNSEEN and found.values]
    if key in draft.analysis.options.drop and (active or others):
        draft.report("dropped-parameter", entry.site, f"`{key}` is removed, as --drop asks.")
    elif active or len(others) > len(unseen):
        _report_active(draft, entry, active[0] if active else entry.site)
        return
    else:
        for origin in unseen:
            draft.report(*untraced(origin, f"`{key}` is idle here, but it", "unknown-callers"))
    remove(draft, entry)


def _is_idle_container(draft: Draft, origin: Origin, param: Param, key: str) -> bool:
    if origin.kind is not OriginKind.BUILT or key == "web_search_options":
        return False
    if origin.node.kind is Kind.DICT:
        return not draft.tracer.entries(origin)
    held = draft.tracer.select((origin,), ELEMENT)
    is_list = origin.node.kind in (Kind.LIST, Kind.TUPLE)
    return is_list and all(
        o.kind is OriginKind.BUILT and setting(draft.tracer, o.node).is_always(*param.idle[1:])
        for o in held
    )


def _report_active(draft: Draft, entry: Entry, node: Node) -> None:
    if entry.key in ("functions", "function_call"):
        draft.features.add("tools")
        draft.report(
            "legacy-functions", entry.site, f"`{entry.key}` is the deprecated form of tools."
        )
        return
    draft.report(
        "no-equivalent", node, f"Responses has no equivalent of `{entry.key}`.", [entry.site]
    )
    if entry.key == "web_search_options":
        draft.report("web-search-tool", entry.site, "Responses searches the web through a tool.")


def _check_cap(draft: Draft, entry: Entry) -> None:
    for value, node in setting(draft.tracer, entry.value).values:
        if isinstance(value, int) and value < MIN_TOKEN_CAP:
            message = f"Responses rejects a token cap of {value}; the least is {MIN_TOKEN_CAP}."
            draft.report("token-cap-too-low", node, message, [entry.site])
    if entry.key == "max_tokens" and draft.request.reasons:
        draft.report("reasoning-tokens", entry.site, "The new cap counts reasoning tokens too.")


def _remove_stream_options(draft: Draft, entry: Entry) -> None:
    for origin in draft.tracer.origins(entry.value):
        if set(fields_of(draft.tracer, origin).entries) - {"include_usage"}:
            message = f"{excerpt(entry.value)} holds more than `include_usage`."
            draft.report("unsupported-input", entry.site, message)
    remove(draft, entry)


def _check_collisions(draft: Draft) -> None:
    """A new key must not meet itself, nor a parameter of a function that forwards it."""
    keywords = draft.request.keywords
    old, new = keywords["max_tokens"], keywords["max_completion_tokens"]
    if old and new and not all(entry.site.kind is Kind.ASSIGN for entry in (*old, *new)):
        draft.hinder("needs-helpers", new[0].site, "The call may be given two token caps.")
    forwarded = {
        PARAMS[key].becomes: entry
        for key, entries in keywords.entries.items()
        for entry in entries
        if key in PARAMS
        and entry.site.kind is Kind.ARG
        and entry.site.parent is not draft.call.node
    }
    for name in _NEW_KEYS & forwarded.keys():
        modules = {draft.call.node.module, forwarded[name].site.module}
        parameters = (node for module in modules for node in module.named(name))
        if any(node.kind is Kind.PARAM and node.parent.get("star_kwarg") for node in parameters):
            message = f"The new keyword `{name}` is also the name of a parameter on its way."
            draft.hinder("needs-helpers", forwarded[name].site, message)


def _keep_storage_off(draft: Draft) -> None:
    keywords, call = draft.request.keywords, draft.call
    for entry in keywords["store"]:
        found = setting(draft.tracer, entry.value)
        is_always_sent = entry.site in call.args or _is_beside_messages(draft, entry)
        if not is_always_sent or any(value is None for value, _ in found.values):
            draft.hinder(
                "needs-helpers", entry.site, "`store` is not always set, and its default differs."
            )
    if "store" not in keywords and not draft.analysis.options.store:
        draft.edits.append(add_keyword(draft, "store", "False"))


def _is_beside_messages(draft: Draft, entry: Entry) -> bool:
    beside = [other.site.parent for other in draft.request.keywords["messages"]]
    return builders.is_item(entry) and beside == [entry.site.parent]


def add_keyword(draft: Draft, name: str, value: str) -> Insert:
    """It joins the request's last argument, which may be in a `partial` that a runner calls."""
    call = draft.call.args[-1].parent if draft.call.args else draft.call.node
    named = [argument for argument in call.all("args") if argument.name]
    spelled = (
        builders.item(Entry(name, named[-1]["value"]), name, value)
        if named
        else (f"{name}={value}",)
    )
    return Insert(call, spelled)
