"""Azure's `api_version`, which --upgrade raises where the source spells it.

AzureOpenAI(api_version="2024-06-01")  ->  AzureOpenAI(api_version="2025-04-01-preview")
"""

from __future__ import annotations

import re

from migrator.api.hosts import AZURE_VERSIONS, UPGRADED_AZURE_VERSION, is_too_old
from migrator.api.packages import SDK_CLASS, SDK_MODULES
from migrator.model import Place, SettingChange
from migrator.rewrite.edits import set_string
from migrator.rules.client.asserted import assertion_of
from migrator.rules.client.clients import Client
from migrator.rules.client.wrapping import files_around
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice
from migrator.rules.shared.lookup_keys import lookup_keys
from migrator.rules.shared.project_settings import written
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.source.discovery import git
from migrator.source.test_files import is_test
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import keyword, spells, string
from migrator.syntax.tree import Node
from migrator.trace.shared.access import access_at
from migrator.trace.values import StepKind, Use, UseKind

_VARIABLE = "OPENAI_API_VERSION"
_HARMLESS = (UseKind.TESTED, UseKind.NONE_TESTED, UseKind.ANNOTATED, UseKind.TYPE_TESTED)
_ON_THE_CONTAINER = (UseKind.ATTRIBUTE, UseKind.SUBSCRIPTED, UseKind.COUNTED)
_GIVING_A_DEFAULT = (
    "getenv",
    "get",
    "setdefault",
    "add_argument",
    "Field",
    "field",
    "option",
    "Option",
)


def plan_versions(draft: Draft, client: Client) -> None:
    raise_in_templates(draft, client)
    for version in client.address.versions:
        if not version.text or version.basis is Basis.SKETCH:
            message = "Azure's api_version is known only at run time."
            draft.refuse(Refusal("unknown-api-version", version.at, message))
        elif reason := raise_version(draft, client, version):
            draft.refuse(reason)


def raise_version(draft: Draft, client: Client, version: Choice) -> Refusal | None:
    """Gives the reason why a version that is too old stays so."""
    if not is_too_old(version.text):
        return None
    old, literal = version.text, version.at
    message = f"Azure's api_version {old} has no Responses."
    if isinstance(literal, Place) and draft.options.upgrade and _raise_line(draft, literal, old):
        return None
    if not isinstance(literal, Node) or version.basis is not Basis.LITERAL:
        is_ignored = not _is_tracked(draft, version.place)
        message += " Git does not track this file, so --upgrade leaves it." * is_ignored
    elif draft.options.upgrade:
        analysis = draft.analysis
        sharer = analysis.once(_other_user, literal)
        place = _own_argument(draft, client, literal) if sharer else literal
        tie = analysis.once(_assistants, client.node) or assertion_of(analysis, literal)
        if place and not tie:
            draft.edits.append(set_string(place, UPGRADED_AZURE_VERSION))
            draft.note("azure-version-raised", place, f"api_version {old} is raised.", old)
            return None
        message += f" --upgrade leaves it, since {excerpt(tie or sharer or literal)} relies on it."
    return Refusal("azure-api-version", literal, message, subject=old)


def _raise_line(draft: Draft, place: Place, old: str) -> bool:
    """In a tracked settings file. Other services have versions of the same form."""
    index = draft.analysis.index
    is_ours = old in AZURE_VERSIONS or (old.endswith("-preview") and not _is_generic(place))
    if not is_ours or not _is_tracked(draft, place) or old.encode() not in index.code(place.path):
        return False
    draft.settings.append(SettingChange(place, old, UPGRADED_AZURE_VERSION))
    draft.note("azure-version-raised", place, f"api_version {old} is raised.", old)
    return True


def _is_tracked(draft: Draft, place: Place) -> bool:
    """A `.env` holds keys, which a diff would show, so git itself must say that it has it."""
    project = draft.analysis.index.project
    is_private = re.search(r"(^|/)(\.env(\.local)?|secrets\.toml)$", place.path)
    is_listed = place.path in project.files
    return is_listed and (not is_private or bool(git(project.root, "ls-files", "--", place.path)))


def _is_generic(place: Place) -> bool:
    """Whether the key, such as `version`, does not say whose version it is."""
    return not re.search(r"(?i)openai|aoai|azure|\baz_|api.?version", place.text)


def raise_in_templates(draft: Draft, client: Client) -> None:
    """A sample file says nothing of a run, but a new user starts from it."""
    user = draft.call.node.module.path
    values = (
        v.at
        for v in client.address.versions
        if v.basis is Basis.RUN_TIME and isinstance(v.at, Node)
    )
    keys = (
        [key for value in values for key in lookup_keys(draft.tracer, value)]
        if draft.options.upgrade
        else []
    )
    for key in {*keys, *[_VARIABLE] * (draft.options.upgrade and client.address.is_azure_client)}:
        for line in written(draft.analysis, key, user):
            if line.is_template and isinstance(line.value, str) and is_too_old(line.value):
                _raise_line(draft, line.place, line.value)


def _own_argument(draft: Draft, client: Client, literal: Node) -> Node | None:
    """Where others share the constant, this client gets a version of its own."""
    value = keyword(client.node, "api_version") if client.node.kind is Kind.CALL else None
    if value is None or value.kind not in (Kind.NAME, Kind.ATTRIBUTE):
        return None
    origins = draft.tracer.bounded(value, lambda: draft.tracer.origins(value), ())
    return value if [origin.node for origin in origins] == [literal] else None


def _other_user(analysis: Analysis, literal: Node) -> Node | None:
    """A place where the value is anything but the version of an OpenAI client."""

    def first(value: Node) -> Node | None:
        for use in analysis.tracer.uses(value):
            lookup = _lookup_with_default(use)
            if lookup and lookup is not value and (found := first(lookup)):
                return found
            if not lookup and not _is_harmless(analysis, use):
                return use.node.statement if use.node is literal else use.node.parent
        return None

    return analysis.tracer.within_budget(lambda: first(literal), otherwise=literal)


def _lookup_with_default(use: Use) -> Node | None:
    call = use.node.parent.parent
    is_given = use.how is UseKind.PASSED and call.kind is Kind.CALL and not use.path
    return call if is_given and call["func"].name in _GIVING_A_DEFAULT else None


def _is_harmless(analysis: Analysis, use: Use) -> bool:
    node = use.node
    if use.how in _HARMLESS or is_test(node.module.path):
        return True
    if use.how is UseKind.PASSED and node.parent.parent.kind is Kind.CALL:
        callees = analysis.tracer.origins(node.parent.parent["func"])
        is_sdk = all(SDK_CLASS.fullmatch(callee.name) for callee in callees)
        return is_sdk or node.parent.name in ("extra_query", "default_query")
    if use.how is UseKind.ESCAPED and _is_a_setting_of_the_sdk(analysis, node):
        return True
    # An object that holds it may go anywhere, but only code that names the field reads it.
    is_field = any(step.via is StepKind.ATTRIBUTE for step in use.path)
    return is_field or (bool(use.path) and use.how in _ON_THE_CONTAINER)


def _is_a_setting_of_the_sdk(analysis: Analysis, target: Node) -> bool:
    """`openai.api_version`, or the SDK's variable if no other code looks that up."""
    if target.kind is Kind.ATTRIBUTE and target.name == "api_version":
        return all(each.name in SDK_MODULES for each in analysis.tracer.origins(target["value"]))
    access = access_at(target.parent)
    if access is None or access.name != _VARIABLE or not spells(target, "environ"):
        return False
    modules = files_around(analysis, target.module.path, _VARIABLE)
    return sum(string(node) == _VARIABLE for module in modules for node in module.strings) == 1


def _assistants(analysis: Analysis, client: Node) -> Node | None:
    """The Assistants API changed its shapes between versions."""
    if not analysis.containing(b".beta."):
        return None
    uses = analysis.tracer.within_budget(lambda: analysis.tracer.uses(client), otherwise=None)
    if uses is None:
        return client
    read = (use.node.parent for use in uses if use.how is UseKind.ATTRIBUTE)
    return next((n.parent for n in read if n.name == "beta" and n.parent.name != "chat"), None)
