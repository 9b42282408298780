"""A split's test, of the client, the model and the keywords, and the request that passes it.

client.base_url.host == "api.openai.com" and model != "gpt-audio"

create(messages=m, stop=stop, **options)  ->  if stop is None and not options:
                                                  create(input=m, store=False)
"""

import re

from migrator.api.hosts import FIRST_AZURE_VERSION, HOSTS, OPENAI_URL, XAI, Serves, host_at, name_at
from migrator.api.keywords import KEYWORDS, MIN_TOKEN_CAP, Conversion
from migrator.rewrite.edits import Code, Item, Remove, called, code, helper, parts
from migrator.rules.client.azure import name_deployment_at_run_time, other_deployments
from migrator.rules.client.clients import Sdk, possible_clients, real_clients
from migrator.rules.client.errors import check_azure_errors
from migrator.rules.client.needs_chat import by_model
from migrator.rules.client.patched import wrappings
from migrator.rules.client.provider import check_client
from migrator.rules.doubles.matching import patches_a_real_client
from migrator.rules.doubles.reach import Doubles
from migrator.rules.request.keywords import plan_keywords
from migrator.rules.shared.attempt import Attempt, Draft, Part, Refusal, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.request import keywords_of
from migrator.syntax.literals import argument_at, is_pure, keyword, string
from migrator.syntax.tree import Kind, Node

_MAX_MODELS = 5
_MODEL = re.compile(r"[\w.:/-]+")
_OTHER_HOSTS_KEYWORDS = {key for h in HOSTS if h.serves is Serves.PERHAPS for key in h.refuses}
# The converter raises on these, so a trial conversion tells whether a request has them.
_ABOUT_KEYWORDS = ("open-keywords", "token-cap-too-low")
_FOUND_BY_CONVERTING = (*_ABOUT_KEYWORDS, "message-name", "unsupported-input", "legacy-functions")


_CONVERTED = ("messages", "tools", "tool_choice", "response_format")


def unfit(at: Node, why: str) -> Refusal:
    return Refusal("split-unfit", at, f"This call is not split: {why}.")


def _is_repeatable(value: Node) -> bool:
    """Whether the test may evaluate it too, as it may `settings.get("options", {})`."""
    value = value["value"] if value.kind is Kind.ARG else value
    is_lookup = value.method == "get" and string(argument_at(value, 0))
    return all(map(is_pure, value.kids)) if is_lookup else is_pure(value)


def plan_host_test(draft: Draft, doubles: Doubles, client: Code) -> None:
    clients = possible_clients(draft.analysis, draft.call)
    draft.seen_clients += [each.node for each in clients]
    doubts = draft.attempt(check_client).refusals
    doubts = [r for r in doubts if draft.options.blocks(r.code, draft.call.path, r.at.place.path)]
    # Azure reports some errors in another way, so those calls keep to Chat there.
    draft.tracer.renew_budget()
    errors = [r for r in draft.attempt(check_azure_errors).refusals if draft.options.blocks(r.code)]
    real = [each for each in clients if each.sdk is not Sdk.TEST_DOUBLE]
    if errors and all(each.address.is_azure for each in real):
        raise errors[0]
    for refusal in doubts:
        if refusal.code in ("instructor", "foundry-project", "unsupported-input"):
            draft.refusals += [refusal] * (refusal.subject not in _OTHER_HOSTS_KEYWORDS)
    # What a few steps do not settle is left to the test, which can tell a patched client.
    draft.tracer.renew_budget()
    fakes = draft.tracer.within_budget(lambda: doubles.reaching(draft.call), None)
    is_wrapped = fakes is None or any(each.code == "trace-budget" for each in doubts)
    is_wrapped = is_wrapped or any(wrappings(draft, each) for each in clients)
    fakes = fakes or []
    about_models = {reason.subject for each in real for reason in by_model(draft, each).reasons}
    if errors or fakes or is_wrapped or any(each.subject not in about_models for each in doubts):
        is_plain = all(each.sdk is Sdk.OPENAI and not each.is_module for each in real)
        is_patched = is_wrapped or any(map(patches_a_real_client, fakes))
        test = _host_test(draft, client, not errors, is_plain and not is_patched, bool(fakes))
        draft.conditions.append(test)
        if not any(each.address.has_azure for each in real):
            draft.traits.add(Trait.HOST_TESTED)
    if about_models:
        draft.conditions.append(_model_test(draft, sorted(about_models)))
    if not errors and other_deployments(draft, clients):
        name_deployment_at_run_time(draft, client)


def _host_test(
    draft: Draft, client: Code, with_azure: bool, is_plain: bool, is_faked: bool
) -> Code:
    clients = real_clients(draft)
    on_azure = [each for each in clients if each.address.has_azure and with_azure]
    urls = [url for each in clients if each not in on_azure for url in each.address.urls]
    is_xai = [host_at(url.text) is XAI for url in urls if url.text]
    names = [name_at(OPENAI_URL)] * (not is_xai or not all(is_xai)) + ["api.x.ai"] * any(is_xai)
    names = [f'"{name}"' for name in (*names, *sorted(draft.options.hosts))]
    among = f"== {names[0]}" if len(names) == 1 else f"in ({', '.join(names)})"
    is_by_endpoint = all(keyword(each.node, "azure_endpoint") for each in on_azure)
    if is_plain and not is_faked and is_by_endpoint:
        host = f"$client.base_url.host {among}"
        version = f'str($client.default_query.get("api-version", "")) >= "{FIRST_AZURE_VERSION}"'
        tests = [host] * (len(on_azure) < len(clients)) + [version] * bool(on_azure)
        return code(" or ".join(tests), client=client)
    if is_plain and not on_azure and len(names) == 1:
        url = f'"https://{names[0][1:-1]}/"'
        return code(f'str(getattr($client, "base_url", "")).startswith({url})', client=client)
    why = "The test must tell the SDK's own client from any other."
    draft.require_helpers(draft.call.node, why)
    more: list[Code] = [f'"{name}"' for name in sorted(draft.options.hosts)]
    more += [] if with_azure else [Item("azure", "False")]
    return called(helper("serves_responses"), client, *more)


def _model_test(draft: Draft, names: list[str]) -> Code:
    starts = [name for name in names if not any(name.startswith(o) and o != name for o in names)]
    model = keyword_value(draft, "model")
    if model is None or len(starts) > _MAX_MODELS or not all(map(_MODEL.fullmatch, starts)):
        raise unfit(draft.call.node, "no short test tells its models apart")
    listed = ", ".join(f'"{name}"' for name in starts)
    if names == starts:
        test = f"not in ({listed})" if names[1:] else f"!= {listed}"
        return code(f"$model {test}", model=model)
    return code(f"not str($model).startswith(({listed},))", model=model)


def keyword_value(draft: Draft, key: str) -> Code | None:
    """An expression for what the call sends under this keyword, if it has no effect."""
    given = [each["value"] for each in draft.call.args if each.name == key]
    unpacked = [each["value"] for each in draft.call.args if each.star == "**"]
    if given or len(unpacked) != 1 or not _is_repeatable(unpacked[0]):
        return next(filter(_is_repeatable, given), None)
    return code(f'$options.get("{key}")', options=unpacked[0])


def plan_request(draft: Draft) -> None:
    kept = tuple(each for each in draft.call.args if not _is_tested_away(draft, each))
    narrowed = ChatCall(draft.call.node, draft.call.endpoints, kept)
    request = draft.about(narrowed).attempt(plan_keywords)
    tests = {refusal: _test_for(draft, refusal, request) for refusal in request.refusals}
    request.refusals = [refusal for refusal, test in tests.items() if test is None]
    draft.adopt(request)
    found = list(dict.fromkeys(filter(None, tests.values())))
    trials = [test for test in found if helper("fits_responses") in parts(test)]
    draft.conditions += [*(each for each in found if each not in trials), *trials[:1]]


def unless_streaming(draft: Draft, native: Attempt) -> list[Code]:
    """Keywords that cannot be traced may ask for a stream, where a whole reply is converted."""
    if not draft.keywords.hidden or any(a.name == "stream" for a in draft.call.args):
        return []
    removed = {edit.node for edit in native.edits if isinstance(edit, Remove)}
    unpacked = [a["value"] for a in draft.call.args if a.star == "**" and a not in removed]
    if not all(map(_is_repeatable, unpacked)):
        raise unfit(draft.call.node, "no test of the request tells whether it streams")
    return [code('not $options.get("stream")', options=each) for each in unpacked]


def _is_tested_away(draft: Draft, argument: Node) -> bool:
    """Leaves out of the native call an argument that the test finds idle."""
    value, row = argument["value"], KEYWORDS.get(argument.name)
    if not _is_repeatable(value) or argument.name in draft.options.drop:
        return False
    if argument.star == "**":
        keywords = draft.tracer.within_budget(lambda: keywords_of(draft.tracer, [argument]), None)
        if keywords and (not keywords.hidden or keywords.entries.keys() & {"model", "messages"}):
            return False
        is_needed = not {"model", "messages"} <= {each.name for each in draft.call.args}
        if is_needed or (keywords and keywords.entries and draft.options.helpers):
            return False
        draft.conditions.append(code("not $options", options=value))
    elif row and row.conversion is Conversion.NONE:
        if draft.setting(value).is_always(*row.idle):
            return False
        draft.conditions.append(_is_idle(argument.name, value))
    else:
        return False
    draft.edits.append(Remove(argument))
    return True


def _is_idle(key: str, value: Code) -> Code:
    idle = KEYWORDS[key].idle
    if key == "n":
        return code("$value in (None, 1)", value=value)
    is_falsy = idle[-1] in (0, False) or key in ("stop", "logit_bias", "extra_body", "functions")
    return code("not $value" if is_falsy else "$value is None", value=value)


def _test_for(draft: Draft, refusal: Refusal, request: Attempt) -> Code | None:
    """None if no test of the request answers it."""
    key, is_converted = refusal.subject, Part.KEYWORDS in request.converted
    if refusal.code == "no-equivalent" and is_converted and (value := keyword_value(draft, key)):
        return _is_idle(key, value) if key in KEYWORDS else None
    caps = draft.request.caps
    if refusal.code == "token-cap-too-low" and len(caps) == 1 and caps[0].site in draft.call.args:
        cap, found = caps[0].value, draft.setting(caps[0].value)
        test = f"($cap or {MIN_TOKEN_CAP})" if None in dict(found.values) else "$cap"
        return code(f"{test} >= {MIN_TOKEN_CAP}", cap=cap) if _is_repeatable(cap) else None
    is_unseen = refusal.code == "unknown-callers" and is_converted
    if not request.converted or not (refusal.code in _FOUND_BY_CONVERTING or is_unseen):
        return None
    removed = {edit.node for edit in draft.edits}
    given = (argument for argument in draft.call.args if argument not in removed)
    converted = [each for each in given if each.star or each.name in _CONVERTED]
    tried = [a for a in converted if _is_repeatable(a) and a["value"].kind is not Kind.LIST]
    is_about_keywords = is_unseen or refusal.code in _ABOUT_KEYWORDS
    missed = [a for a in converted if a not in tried and (a.star or not is_about_keywords)]
    parts_needed = {Part.MESSAGES, *[Part.TOOLS] * ("tools" in draft.keywords)}
    if missed or not request.converted >= parts_needed:
        return None
    return called(helper("fits_responses"), *(Item(each.name, each["value"]) for each in tried))
