"""The part of a split's test that asks what the request holds, and the request that passes it.

create(messages=m, stop=stop, **options)  ->  if stop is None and not options:
                                                  create(input=m, store=False)
"""

from __future__ import annotations

from migrator.api.keywords import KEYWORDS, MIN_TOKEN_CAP, TOKEN_CAP, Conversion
from migrator.rewrite.edits import Code, Item, Remove, called, code, helper, parts
from migrator.rules.request.keywords import plan_keywords
from migrator.rules.shared.attempt import Attempt, Draft, Part
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.literal_values import setting
from migrator.rules.shared.refusals import Refusal
from migrator.rules.shared.request import keywords_of
from migrator.rules.split.hosts import keyword_value
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import is_pure
from migrator.syntax.tree import Node

# The converter raises on these, so a trial conversion tells whether a request has them.
_FOUND_BY_CONVERTING = (
    "open-keywords",
    "message-name",
    "unsupported-input",
    "token-cap-too-low",
    "legacy-functions",
)


_CONVERTED = ("messages", "tools", "tool_choice", "response_format")


def plan_request(draft: Draft) -> None:
    kept = tuple(each for each in draft.call.args if not _is_tested_away(draft, each))
    narrowed = ChatCall(draft.call.node, draft.call.endpoints, kept)
    request = Draft(draft.analysis, narrowed, draft.options, draft.forced, is_split=True).attempt(
        plan_keywords
    )
    tests = {refusal: _test_for(draft, refusal, request) for refusal in request.refusals}
    request.refusals = [refusal for refusal, test in tests.items() if test is None]
    draft.adopt(request)
    found = list(dict.fromkeys(filter(None, tests.values())))
    trials = [test for test in found if helper("fits_responses") in parts(test)]
    draft.conditions += [*(each for each in found if each not in trials), *trials[:1]]


def _is_tested_away(draft: Draft, argument: Node) -> bool:
    """Leaves out of the native call an argument that the test finds idle."""
    value, row = argument["value"], KEYWORDS.get(argument.name)
    if not is_pure(value) or argument.name in draft.options.drop:
        return False
    if argument.star == "**":
        keywords = draft.tracer.within_budget(lambda: keywords_of(draft.tracer, [argument]), None)
        if keywords and (not keywords.hidden or keywords.entries.keys() & {"model", "messages"}):
            return False
        if keywords and keywords.entries and draft.options.helpers:
            return False
        draft.conditions.append(code("not $options", options=value))
    elif row and row.conversion is Conversion.NONE:
        if setting(draft.tracer, value).is_always(*row.idle):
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
    caps = [
        e
        for key, row in KEYWORDS.items()
        if row.becomes == TOKEN_CAP
        for e in draft.request.keywords[key]
    ]
    if refusal.code == "token-cap-too-low" and len(caps) == 1 and caps[0].site in draft.call.args:
        cap, found = caps[0].value, setting(draft.tracer, caps[0].value)
        test = f"($cap or {MIN_TOKEN_CAP})" if None in dict(found.values) else "$cap"
        return code(f"{test} >= {MIN_TOKEN_CAP}", cap=cap) if is_pure(cap) else None
    is_unseen = refusal.code == "unknown-callers" and is_converted
    if not request.converted or not (refusal.code in _FOUND_BY_CONVERTING or is_unseen):
        return None
    removed = {edit.node for edit in draft.edits}
    converted = [
        a for a in draft.call.args if a not in removed and (a.star or a.name in _CONVERTED)
    ]
    tried = [each for each in converted if is_pure(each) and each["value"].kind is not Kind.LIST]
    is_about_keywords = is_unseen or refusal.code in ("open-keywords", "token-cap-too-low")
    missed = [
        each for each in converted if each not in tried and (each.star or not is_about_keywords)
    ]
    parts_needed = {Part.MESSAGES, *[Part.TOOLS] * ("tools" in draft.request.keywords)}
    if missed or not request.converted >= parts_needed:
        return None
    return called(helper("fits_responses"), *(Item(each.name, each["value"]) for each in tried))
