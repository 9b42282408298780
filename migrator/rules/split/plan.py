"""Builds the native branch. It edits nothing outside its own statements, so it is tied to no call.

reply = client.chat.completions.create(...)      if client.base_url.host == "api.openai.com":
return reply.choices[0].message.content      ->      response = client.responses.create(...)
                                                     return response.output_text
                                                 reply = client.chat.completions.create(...)
                                                 return reply.choices[0].message.content
"""

from dataclasses import replace
from functools import reduce

from migrator.model import Finding
from migrator.rewrite import builders
from migrator.rewrite.branches import Run, both_ways, shortest_run
from migrator.rewrite.edits import Code, Edit, Replace, called, code, helper, parts, wrap
from migrator.rules import gates
from migrator.rules.client.errors import check_overflow
from migrator.rules.client.models import check_models
from migrator.rules.client.provider import check_client_for_bridge
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.wire import below_the_sdk
from migrator.rules.edit_checks import check_edits
from migrator.rules.request.endpoint import plan_endpoint, plan_storage
from migrator.rules.request.formats import check_parse
from migrator.rules.request.routing import check_request_for_bridge
from migrator.rules.result.reads import plan_result
from migrator.rules.result.unfilled import check_result_for_bridge
from migrator.rules.shared.attempt import Attempt, Draft, Refusal, Trait
from migrator.rules.split.conditions import plan_host_test, plan_request, unfit, unless_streaming
from migrator.syntax.literals import is_pure
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node

MAX_LINES = 28  # that are repeated
# Where a reply is read is all that these object to, so a Chat completion answers them.
_ABOUT_THE_PLACE = ("mixed-origins", "unknown-callers", "untraced-text", "needs-helpers")
_REPEATING = (Kind.FOR, Kind.WHILE, *COMPREHENSIONS)


def rewrite_as_split(draft: Draft, doubles: Doubles) -> None:
    call = draft.call
    if draft.run(gates.check_form).refusals:
        return
    client = call.endpoints[0].client
    if client is None or not call.node["func"].contains(client):
        raise unfit(call.node, "its method is kept as a value")
    spelled: Code = client if is_pure(client) else builders.fresh_name(call.node, "client", "sdk")
    setting_up = draft.search(check_client_for_bridge)
    if setting_up.refusals or draft.search(check_request_for_bridge).refusals:
        return  # no request would pass the test
    hosts = draft.attempt(lambda trial: plan_host_test(trial, doubles, spelled))
    draft.tracer.renew_budget()
    native = hosts + draft.attempt(plan_request) + draft.attempt(plan_endpoint)
    if not native.conditions:
        raise unfit(call.node, "no test of the request tells when it can move")
    if call.method == "parse":
        native += draft.attempt(check_parse)
    native += draft.attempt(lambda trial: plan_storage(trial, native))
    draft.tracer.renew_budget()
    native, run = _with_result(draft, native, meets_whole=bool(hosts.conditions))
    draft.adopt(replace(native, edits=[], ties=[]))
    test = reduce(lambda one, two: code("$one and $two", one=one, two=two), native.conditions)
    draft.edits.append(_branches(run, test, client, spelled))
    draft.run(check_edits, [*native.edits, Replace(call.node, tuple(native.conditions))])
    draft.tracer.renew_budget()
    draft.run(check_models)
    draft.run(check_overflow)
    draft.run(gates.check_stored)
    draft.run(gates.check_fallback)
    # A test's own server has another address, so a test of the host sends its requests to Chat.
    with_listeners = Trait.HOST_TESTED not in hosts.traits or bool(draft.options.hosts)
    draft.refusals += below_the_sdk(draft.analysis, call, with_listeners)


def _with_result(draft: Draft, native: Attempt, meets_whole: bool) -> tuple[Attempt, Run]:
    """The branches meet in what is read from the reply or, failing that, in a Chat completion."""
    reads = draft.attempt(plan_result)
    for tie in [tie for tie in reads.ties if tie.other is not draft.call][:1]:
        message = "This also reads another call's reply."
        reads.refusals.append(Refusal("mixed-origins", tie.at, message))
    blockers = [each for each in reads.refusals if draft.options.blocks(each.code)]
    try:
        if not blockers:
            return native + reads, _run(draft, native + reads, reads.seen_reads)
    except Refusal:
        if not _may_meet_whole(draft, meets_whole, blockers):
            raise
    if not _may_meet_whole(draft, meets_whole, blockers):
        raise blockers[0]
    result = draft.call.node.awaited
    whole = draft.attempt(check_result_for_bridge)
    whole.edits.append(_as_completion(result))
    whole.conditions += unless_streaming(draft, native)
    message = "The reply is read elsewhere, so the native branch gives it Chat's form."
    whole.notes.append(Finding(result.place, "reply-converted", message))
    return native + whole, _run(draft, native + whole, [])


def _as_completion(result: Node) -> Edit:
    if not builders.is_evaluated_first(result):
        return wrap(result, helper("to_chat_completion"))
    name = builders.fresh_name(result, "response", "reply", "result")
    return builders.named_first(result, name, called(helper("to_chat_completion"), name))


def _may_meet_whole(draft: Draft, has_two_hosts: bool, blockers: list[Refusal]) -> bool:
    call, request = draft.call, draft.request
    is_async = frame_of(call.node).is_async and call.node.parent.kind is not Kind.AWAIT
    is_plain = call.method == "create" and not call.view and not is_async
    is_whole = "stream" not in request.keywords or not request.may_stream
    is_read = all(each.code in _ABOUT_THE_PLACE for each in blockers)
    return draft.options.helpers and has_two_hosts and is_plain and is_whole and is_read


def _run(draft: Draft, native: Attempt, reads: list[Node]) -> Run:
    call = draft.call.node
    run = shortest_run(native.edits, reads)
    if isinstance(run, str):
        raise unfit(call, run)
    after = run.last.parent.all("body")
    last = after[after.index(run.last) + 1 :][:1]
    if last and last[0].kind is Kind.RETURN and "\n" not in last[0].text:
        run = replace(run, last=last[0])  # one more line spares an `else`
    parts = [node for statement in run.statements for node in statement.walk()]
    if sum(statement.text.count("\n") + 1 for statement in run.statements) > MAX_LINES:
        raise unfit(call, f"more than {MAX_LINES} lines would be repeated")
    defines = any(node.kind in (Kind.FUNCTION_DEF, Kind.CLASS_DEF) for node in parts)
    if defines or frame_of(call).kind is Kind.LAMBDA:
        raise unfit(call, "a definition would be repeated")
    if any(c is not draft.call and c.node in parts for c in draft.finder.calls_in(call.module)):
        raise unfit(call, "another call lies among its statements")
    _require_settled(native.conditions, run, call)
    return run


def _require_settled(conditions: list[Code], run: Run, call: Node) -> None:
    """The test stands above the run, so what it reads must be the same there as at the call."""
    read = [part for each in conditions for part in parts(each) if isinstance(part, Node)]
    names = {node.name for part in read for node in part.walk() if node.kind is Kind.NAME}
    loops = [n for n in call.ancestors() if run.first.contains(n) and n.kind in _REPEATING]
    is_in_body = any(not loop["iter"].contains(call) for loop in loops if loop.kind is Kind.FOR)
    earlier = (n for statement in run.statements for n in statement.walk() if n.end <= call.start)
    is_touched = any(n.name in names and n.statement is not call.statement for n in earlier)
    if is_touched or is_in_body or any(loop.kind is not Kind.FOR for loop in loops):
        raise unfit(call, "what the test reads is settled only inside its statements")


def _branches(run: Run, test: Code, client: Node, spelled: Code) -> Edit:
    if spelled is client:
        return Replace(run.first, both_ways(run, test, may_return=True), run.last)
    if client.statement is not run.first or not builders.is_evaluated_first(client):
        raise unfit(client, "its client is made in the middle of a statement")
    both = both_ways(run, test, may_return=True, shared=(Replace(client, spelled),))
    naming = code("$name = $client", name=spelled, client=client)
    return Replace(run.first, (naming, both), run.last)
