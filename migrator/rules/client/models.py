"""What the call's model means for a rewrite, and for how soon the call should move."""

from migrator.api import models
from migrator.api.hosts import OPENAI, host_at
from migrator.api.models import SHUTDOWNS
from migrator.rules.client.clients import Sdk, possible_clients
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice, choices, unpacked_choices, usual
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.literals import call_of
from migrator.syntax.tree import Kind, Node
from migrator.trace.steps import ELEMENT, Path
from migrator.trace.uses import UseKind

_MAX_DATES = 3
_PARSERS = ("loads", "literal_eval", "model_validate_json", "validate_json", "parse_raw")
_MAX_HOPS = 4
_READS = (UseKind.ATTRIBUTE, UseKind.SUBSCRIPTED, UseKind.SLICED, UseKind.ITERATED)
_REWORKS = (UseKind.PASSED, UseKind.ESCAPED)
_NOT_TEXT = ("tool_calls", "function_call", "usage", "finish_reason")


def possible_models(draft: Draft) -> list[Choice]:
    return draft.analysis.once(_possible_models, draft.call)


def _possible_models(analysis: Analysis, call: ChatCall) -> list[Choice]:
    user = call.path
    if spelled := [argument["value"] for argument in call.args if argument.name == "model"]:
        found = [choice for value in spelled for choice in choices(analysis, value, user)]
    else:
        keywords = analysis.request(call).keywords
        found = [c for entry in keywords["model"] for c in choices(analysis, entry.value, user)]
        found += unpacked_choices(analysis, call.node, ["model"], user) if keywords.hidden else []
    # A default of None is replaced on the way, since no request goes without a model.
    return [each for each in found if each.text or each.basis is Basis.RUN_TIME]


def check_models(draft: Draft) -> None:
    named: dict[str, Choice] = {}
    for model in possible_models(draft):
        named.setdefault(model.text, model)
    ending = sorted((SHUTDOWNS[name], name) for name in named if name in SHUTDOWNS)
    if ending and _may_be_on_openai(draft):
        first = ending[0][1]
        dates = ", ".join(f"{name} on {date}" for date, name in ending[:_MAX_DATES])
        draft.note("model-shutdown", named[first].at, f"Shutdown at OpenAI: {dates}.", first)
    for name, model in named.items():
        if models.needs_responses(name):
            draft.note("responses-only-model", model.at, f"Only Responses serves {name}.", name)
        elif _has_tools_that_chat_refuses(draft, name):
            message = f"Chat refuses function tools when {name} reasons."
            draft.note("tools-need-responses", model.at, message, name)
    if commenting := [model for name, model in named.items() if models.comments(name)]:
        _check_commentary(draft, commenting[0])


def _may_be_on_openai(draft: Draft) -> bool:
    """Elsewhere the name is a deployment's, or the host has dates of its own."""
    clients = possible_clients(draft.analysis, draft.call)
    urls = [url for c in clients if not c.address.is_azure_client for url in c.address.urls]
    is_open = any(url.basis is Basis.RUN_TIME for url in usual(urls))
    is_named = any(host_at(url.text) is OPENAI for url in urls)
    return is_open or is_named or any(client.sdk is Sdk.UNTRACED for client in clients)


def _has_tools_that_chat_refuses(draft: Draft, model: str) -> bool:
    request, key = draft.request, "reasoning_effort"
    if not models.refuses_tools_on_chat(model, "high") or not request.is_set("tools"):
        return False
    effort = "none" if request.is_set(key) else None
    return request.is_set(key, idle=(None, "none")) or models.refuses_tools_on_chat(model, effort)


def _check_commentary(draft: Draft, model: Choice) -> None:
    if reader := draft.tracer.within_budget(lambda: json_reader(draft), otherwise=draft.call.node):
        message = f"{model.text} may put commentary before the JSON that this expects."
        draft.refuse("commentary-in-json", reader, message, subject=model.text)
    else:
        message = f"With {model.text}, `output_text` includes commentary."
        draft.note("commentary", model.at, message, model.text)


def json_reader(draft: Draft) -> Node | None:
    """The format that the call asks for, or the code that parses its text."""
    for entry in draft.keywords["response_format"]:
        if not draft.setting(entry.value).is_always(None):
            return entry.site
    pending: list[tuple[Node, Path, int]] = [(draft.call.node, (), _MAX_HOPS)]
    for value, path, hops in pending:
        for use in draft.uses(value, path, copies=True):
            made = use.node.parent
            if made.kind in (Kind.ARG, Kind.FORMATTED_STRING_EXPRESSION):
                made = made.parent
            if made.callee in _PARSERS:
                return made
            if use.how is UseKind.ITERATED:
                step: tuple[Node, Path, int] = (use.node, (ELEMENT,), hops)
            elif use.how in _READS and not call_of(made):
                step = (made, (), hops)
            else:  # a method such as `strip`, or a join, makes another text
                step = (call_of(made) or made, (), hops - 1)
            is_text = use.how in (*_READS, *_REWORKS) and made.name not in _NOT_TEXT
            if is_text and step[2] >= 0 and step not in pending:
                pending.append(step)
    return None
