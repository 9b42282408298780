"""The finding for a client whose constructor the trace does not reach."""

from __future__ import annotations

from dataclasses import replace

from migrator.api.packages import LOOK_ALIKES, OTHER_USES, SDK_CLASS
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal, excerpt, untraced
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node
from migrator.trace.shared.classes import OBJECTS, foreign_bases
from migrator.trace.tracer import Tracer
from migrator.trace.values import Origin, OriginKind

_IMPORT = r"\b(import|from) +WORD\b"


def doubt_about(draft: Draft, origin: Origin) -> Refusal:
    refusal = untraced(origin, "The client", "unknown-client")
    if origin.kind is OriginKind.RESULT and origin.path:
        read = _read_out_of(draft, origin)
        message = f"The source does not show which client is put in {excerpt(read)}."
        refusal = replace(refusal, at=read, message=message)
    if refusal.code != "unknown-client" or _is_declared(draft.tracer, origin):
        return refusal
    user = draft.call.node.module.path
    for package, path in draft.analysis.once(_look_alikes):
        if draft.analysis.index.speaks_for(path, user):
            message = f"{refusal.message[:-1]}, and the project also imports `{package}`."
            return replace(refusal, code="unknown-sdk", message=message, subject=package)
    return refusal


def imitation_in_file(draft: Draft, origin: Origin) -> Refusal | None:
    """A file that imports an imitation, and not the SDK, is taken to be written for that one."""
    path = draft.call.node.module.path
    if path in draft.analysis.index.importing("openai") or _is_declared(draft.tracer, origin):
        return None
    for package, importer in draft.analysis.once(_look_alikes):
        if importer == path:
            message = f"The client cannot be traced, and this file imports `{package}` alone."
            return Refusal("unknown-sdk", draft.call.node, message, subject=package)
    return None


def _read_out_of(draft: Draft, holder: Origin) -> Node:
    """Where the client is taken out of another package's object. That is the line to change."""
    key, call = str(holder.path[-1].key), draft.call
    sites = (
        site for module in (call.node.module, holder.node.module) for site in module.dotted(key)
    )
    reads = (site for site in sites if not is_target(site) and holder in draft.tracer.origins(site))
    return next(reads, call.endpoints[0].client or call.node)


def _is_declared(tracer: Tracer, origin: Origin) -> bool:
    """Whether an annotation or a base class says that it is the SDK's."""
    if annotation := origin.node.get("annotation"):
        names = (node for node in annotation.walk() if node.kind in (Kind.NAME, Kind.ATTRIBUTE))
        classes = tuple(each for name in names for each in tracer.origins(name))
    else:
        classes = foreign_bases(tracer, origin.node) if origin.kind in OBJECTS else ()
    return any(SDK_CLASS.fullmatch(each.name) for each in classes)


def _look_alikes(analysis: Analysis) -> list[tuple[str, str]]:
    """Each SDK that imitates OpenAI's, with a file that imports its client."""
    index, found = analysis.index, []
    for package in sorted(LOOK_ALIKES):
        paths = index.mentioning(package, index.importing(package), _IMPORT)
        if package in OTHER_USES:
            paths = [path for path in paths if OTHER_USES[package].encode() in index.code(path)]
        found += [(package, path) for path in paths]
    return found
