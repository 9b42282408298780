"""The direct strategy. Each rule is handed what it needs of the earlier ones, and no more."""

from migrator.findings import CODES, Status
from migrator.rules import gates
from migrator.rules.chain import plan_chain
from migrator.rules.client.errors import check_errors
from migrator.rules.client.models import check_models
from migrator.rules.client.provider import check_client
from migrator.rules.doubles.reach import Doubles, plan_doubles
from migrator.rules.edit_checks import check_edits
from migrator.rules.request.endpoint import plan_endpoint, plan_storage
from migrator.rules.request.formats import check_parse
from migrator.rules.request.keywords import plan_keywords
from migrator.rules.request.tools import check_functions
from migrator.rules.result.reads import plan_result
from migrator.rules.shared.attempt import Attempt, Draft, Trait

_TRAITS_OF_KEYWORDS = {
    "tools": Trait.TOOLS,
    "functions": Trait.TOOLS,
    "response_format": Trait.STRUCTURED,
}


def rewrite_directly(draft: Draft, doubles: Doubles) -> None:
    call, keywords = draft.call, draft.keywords
    if draft.request.may_stream and ("stream" in keywords or call.method == "stream"):
        draft.traits.add(Trait.STREAMED)
    form = draft.run(gates.check_form)
    client = draft.run(check_client)
    draft.is_one_account = Trait.ONE_ACCOUNT in client.traits
    stays = any(CODES[refusal.code].status is Status.KEEP for refusal in client.refusals)
    draft.run(check_models)
    if form.refusals or stays:
        draft.traits.update(trait for key, trait in _TRAITS_OF_KEYWORDS.items() if key in keywords)
        return
    draft.tracer.renew_budget()
    request = draft.run(plan_keywords)
    if call.method == "parse":
        request += draft.run(check_parse)
    endpoint = draft.run(plan_endpoint)
    draft.tracer.renew_budget()
    result = draft.run(plan_result)
    rewrite = Attempt(traits=draft.traits) + request + endpoint + result
    if not plan_chain(draft, doubles, rewrite):
        draft.run(plan_storage, rewrite)
    draft.run(check_edits, rewrite.edits)
    draft.tracer.renew_budget()
    draft.run(plan_doubles, doubles, rewrite)
    draft.run(check_functions, rewrite)
    draft.run(check_errors)
    draft.run(gates.check_fallback)
    draft.run(gates.check_stored)
    draft.run(gates.check_unreadable, rewrite)
