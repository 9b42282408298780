"""Whether every request of a call needs Chat, asked at the least cost. `check` needs no more."""

from __future__ import annotations

from migrator.api.hosts import CHAT_ONLY_HOST_WORDS
from migrator.api.models import CHAT_ONLY_MODEL_WORDS
from migrator.rules.client.clients import possible_sdks
from migrator.rules.client.environment import Environment
from migrator.rules.client.needs_chat import among_clients, by_client, chat_only, other_sdk, whole
from migrator.rules.client.provider import check_client
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.project_settings import is_spelled


def check_client_for_keeping(draft: Draft, environment: Environment) -> None:
    analysis, user = draft.analysis, draft.call.node.module.path
    if analysis.containing(b"instructor"):  # it may patch the client
        check_client(draft, environment)
        return
    if is_spelled(analysis, CHAT_ONLY_MODEL_WORDS, user):
        share = among_clients(draft, lambda client: chat_only(draft, client))
    elif is_spelled(analysis, CHAT_ONLY_HOST_WORDS, user):
        share = among_clients(draft, by_client)
    else:
        share = among_clients(draft, lambda client: whole(other_sdk(client)), possible_sdks)
    draft.refusals += share.reasons if share.is_all else ()
