"""The deprecated `functions`, for a call that takes its arguments and sends no result back.

functions=[{"name": n, "parameters": p}]
->  tools=[{"type": "function", "name": n, "parameters": p, "strict": False}],
    parallel_tool_calls=False
"""

from __future__ import annotations

from migrator.rewrite import builders
from migrator.rewrite.edits import Append, Edit, Insert, Item
from migrator.rules.shared.attempt import Attempt, Draft, Trait
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.refusals import Refusal
from migrator.rules.shared.request import fields_of
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry
from migrator.trace.values import ELEMENT, Origin, OriginKind, UseKind

_SPEC_KEYS = {"name", "description", "parameters"}
_NEWER_KEYWORDS = ("tools", "tool_choice", "parallel_tool_calls")


def plan_functions(draft: Draft, entry: Entry) -> None:
    """For `functions` or `function_call`."""
    draft.traits.add(Trait.TOOLS)
    rule = _plan_specs if entry.key == "functions" else _plan_choice
    trial = draft.attempt(lambda trial: rule(trial, entry)) if _is_plain_call(draft) else None
    if trial and not trial.refusals:
        draft.adopt(trial)
    else:
        draft.refuse(_refusal(entry))


def check_functions(draft: Draft, rewrite: Attempt) -> None:
    """No converter, history, test double or other kind of call knows the old form's calls."""
    codes = {refusal.code for refusal in rewrite.refusals}
    if not draft.request.offers_functions or "legacy-functions" in codes:
        return
    others = (draft.analysis.request(tie.other) for tie in rewrite.ties)
    is_plain = _is_plain_call(draft) and all(request.offers_functions for request in others)
    is_used = rewrite.converted or rewrite.replays or "untraced-messages" in codes
    if is_used or not is_plain or draft.analysis.doubles.may_fake(draft.call):
        draft.refuse(_refusal(draft.request.keywords["functions"][0]))


def _refusal(entry: Entry) -> Refusal:
    message = f"`{entry.key}` is the deprecated form of tools."
    return Refusal("legacy-functions", entry.site, message)


def _is_plain_call(draft: Draft) -> bool:
    request, keywords = draft.request, draft.request.keywords
    sites = [entry.site for key in ("functions", "function_call") for entry in keywords[key]]
    return (
        request.offers_functions
        and draft.call.method == "create"
        and not request.may_stream
        and not keywords.hidden
        and not any(key in keywords for key in _NEWER_KEYWORDS)
        and all(site.parent is draft.call.node for site in sites)
    )


def _plan_specs(draft: Draft, entry: Entry) -> None:
    lists = draft.tracer.origins(entry.value)
    specs = draft.tracer.select(lists, ELEMENT)
    if not specs or not all(each.node.kind is Kind.LIST and each.node.kids for each in lists):
        raise _refusal(entry)
    for spec in specs:
        keys = _keys_of_display(draft, spec)
        if "name" not in keys or not keys <= _SPEC_KEYS:
            raise _refusal(entry)
        uses = draft.tracer.uses(spec.node, copies=True)
        if any(use.how is UseKind.ANNOTATED for use in uses):  # it may name the old form's type
            raise _refusal(entry)
        require_private(draft, spec.node, "The function must become a tool, but it")
        defaults = [Item("parameters", "None")] * ("parameters" not in keys)
        draft.edits += [
            _with_type(spec.node),
            Append(spec.node, (*defaults, Item("strict", "False"))),
        ]
    draft.edits.append(builders.rename_key(entry, "tools"))
    draft.edits.append(Insert(entry.site, Item("parallel_tool_calls", "False")))


def _plan_choice(draft: Draft, entry: Entry) -> None:
    choice = entry.value
    if choice.kind is Kind.DICT and [string(kid.get("key")) for kid in choice.kids] == ["name"]:
        draft.edits.append(_with_type(choice))
    elif string(choice) not in ("auto", "none"):
        raise _refusal(entry)
    draft.edits.append(builders.rename_key(entry, "tool_choice"))


def _keys_of_display(draft: Draft, spec: Origin) -> set[str]:
    """Empty unless one dict display spells them all."""
    fields = fields_of(draft.tracer, spec)
    sites = (entry.site for entries in fields.entries.values() for entry in entries)
    is_display = spec.kind is OriginKind.BUILT and spec.node.kind is Kind.DICT and not fields.hidden
    return (
        set(fields.entries) if is_display and all(s.parent is spec.node for s in sites) else set()
    )


def _with_type(display: Node) -> Edit:
    return Insert(display.kids[0], Item("type", '"function"'), before=True)
