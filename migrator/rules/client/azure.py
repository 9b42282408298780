"""Azure's `api_version` and `azure_deployment`, and what --upgrade does about them.

AzureOpenAI(api_version="2024-06-01")  ->  AzureOpenAI(api_version="2025-04-01-preview")
"""

from __future__ import annotations

from migrator.api.hosts import UPGRADED_AZURE_VERSION, is_too_old
from migrator.rewrite import builders
from migrator.rules.client.addresses import Address
from migrator.rules.client.clients import Client
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice
from migrator.rules.shared.literal_values import setting
from migrator.rules.shared.refusals import Refusal
from migrator.trace.syntax import Node
from migrator.trace.values import COPY


def plan_versions(draft: Draft, address: Address) -> None:
    for version in address.versions:
        if version.basis is not Basis.SETTINGS and not version.text:
            message = "Azure's api_version is known only at run time."
            draft.refuse(Refusal("unknown-api-version", version.at, message))
        elif reason := raise_version(draft, version):
            draft.refuse(reason)


def raise_version(draft: Draft, version: Choice) -> Refusal | None:
    """Gives the reason why a version that is too old stays so."""
    if not is_too_old(version.text):
        return None
    message = f"Azure's api_version {version.text} has no Responses."
    if draft.options.upgrade and version.basis is Basis.LITERAL and isinstance(version.at, Node):
        draft.edits.append(builders.respell(version.at, UPGRADED_AZURE_VERSION))
        return None
    return Refusal("azure-api-version", version.at, message, subject=version.text)


def plan_deployment(draft: Draft, clients: list[Client]) -> None:
    models = [_identity(draft, entry.value) for entry in draft.request.keywords["model"]]
    for entry in (entry for client in clients for entry in client.address.deployments):
        if models != [_identity(draft, entry.value)]:
            message = "Responses ignores `azure_deployment`, and `model` may name another."
            draft.refuse(Refusal("azure-deployment", entry.site, message))


def _identity(draft: Draft, value: Node) -> object:
    """Equal for two expressions that must have one value; unique if they may have several."""
    origins = draft.tracer.origins(value)
    if len(origins) != 1 or COPY in origins[0].path:
        return value
    only, found = origins[0], setting(draft.tracer, value)
    return (only.node.text, only.name, only.path) if found.others else found.values[0][0]
