"""Whether every request of a call needs Chat, asked at the least cost. `check` needs no more."""

from __future__ import annotations

from migrator.api.hosts import CHAT_ONLY_HOST_WORDS
from migrator.api.models import CHAT_ONLY_MODEL_WORDS
from migrator.rules.client.clients import Sdk, possible_sdks
from migrator.rules.client.environment import Environment
from migrator.rules.client.needs_chat import among_clients, chat_only, other_sdk
from migrator.rules.client.provider import check_client
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.project_settings import is_spelled


def check_client_for_keeping(draft: Draft, environment: Environment) -> None:
    analysis, user = draft.analysis, draft.call.node.module.path
    if analysis.containing(b"instructor"):  # it may patch the client
        check_client(draft, environment)
    elif is_spelled(analysis, (*CHAT_ONLY_HOST_WORDS, *CHAT_ONLY_MODEL_WORDS), user):
        share = among_clients(draft, lambda client: chat_only(draft, client))
        draft.refusals += share.reasons if share.is_all else ()
    else:
        real = [c for c in possible_sdks(analysis, draft.call) if c.sdk is not Sdk.TEST_DOUBLE]
        reasons = [reason for client in real if (reason := other_sdk(client))]
        draft.refusals += reasons if len(reasons) == len(real) else ()
