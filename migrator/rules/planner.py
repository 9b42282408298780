"""Plans one call at a time, for one project."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from packaging.version import Version

from migrator.api.packages import KNOWN_PACKAGES
from migrator.api.sdk import FIRST_SDK
from migrator.config import Options
from migrator.findings import Status
from migrator.model import ClientSite, Finding, Reaches
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.copies import bridge_copies
from migrator.rules.bridged import rewrite_through_bridge
from migrator.rules.client.provider import client_sites, reach_of
from migrator.rules.direct import rewrite_directly
from migrator.rules.doubles import wire
from migrator.rules.doubles.bridge import runners
from migrator.rules.doubles.reach import Doubles
from migrator.rules.edit_checks import listing_builds
from migrator.rules.sdk_version import add_floors, check_sdk
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Part
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.hints import HINTS
from migrator.rules.split.plan import rewrite_as_split
from migrator.source.project import Project
from migrator.source.requirements import Requirements
from migrator.trace.index import Index
from migrator.trace.queries import ProjectTracer

_MAX_OF_ONE_CODE = 4
_BEYOND_HELPERS = {"needs-helpers": "unsupported-input"}
_ABOUT_VERSIONS = ("sdk-too-old", "sdk-floor-raised", "pin-raised", "pin-in-the-way")
_ALWAYS_LISTED = ("no-equivalent", "dropped-parameter", *_ABOUT_VERSIONS)


@dataclass(frozen=True)
class CallPlan:
    """One strategy's attempt at one call."""

    call: ChatCall
    attempt: Attempt
    findings: tuple[Finding, ...]
    sdk: str  # the oldest that runs the new code
    forced: frozenset[Part] = frozenset()
    unacceptable: frozenset[Finding] = frozenset()  # these block, whatever was accepted
    clients: tuple[ClientSite, ...] = ()
    reach: tuple[Reaches, str] = (Reaches.RESPONSES, "")

    @cached_property
    def is_kept(self) -> bool:
        return any(finding.status is Status.KEEP for finding in self.findings)

    def blockers(self, options: Options) -> list[Finding]:
        own = self.call.path
        return [f for f in self.findings if options.blocks(f.code, own, f.place.path)]


class Planner:
    def __init__(self, project: Project, options: Options) -> None:
        index = Index(project, KNOWN_PACKAGES, frozenset(bridge_copies(project)))
        self._adds_store, self.requirements = not options.store, Requirements(project)
        self._start(index, {})

    def _start(self, index: Index, surveys: dict[Hashable, Any]) -> None:
        self._doubles = Doubles(self._adds_store)
        finder = Finder(ProjectTracer(index, HINTS))
        self.analysis = Analysis(finder, self._doubles, self.requirements, surveys)
        self._doubles.analysis = self.analysis

    def afresh(self) -> Self:
        """One that knows what the project's bytes show, and no trace."""
        planner = copy(self)
        planner._start(self.analysis.index, self.analysis.surveys)
        return planner

    def usual_surveys(self) -> dict[Hashable, Any]:
        """Those that nearly every region asks for, as plain data."""
        for search in (wire.may_fake_http, wire.cassettes, runners, listing_builds):
            self.analysis.survey(search)
        self.analysis.files_with_calls()
        return self.analysis.surveys

    def directly(
        self, call: ChatCall, options: Options, forced: frozenset[Part] = frozenset()
    ) -> CallPlan:
        draft = self._run(Draft(self.analysis, call, options, forced), rewrite_directly)
        sites = self.analysis.tracer.within_budget(lambda: client_sites(draft), ())
        return replace(self._completed(draft), clients=sites)

    def as_split(self, call: ChatCall, options: Options) -> CallPlan:
        forced = frozenset(Part) - {Part.KEYWORDS}
        draft = Draft(self.analysis, call, options, forced, is_split=True)
        return self._with_final_refusals(self._run(draft, rewrite_as_split))

    def through_bridge(self, call: ChatCall, options: Options) -> CallPlan:
        hosts = options.hosts | self.analysis.survey(_vouched_hosts)
        draft = Draft(self.analysis, call, replace(options, hosts=hosts))
        return self._with_final_refusals(self._run(draft, rewrite_through_bridge))

    def _with_final_refusals(self, draft: Draft) -> CallPlan:
        """No assumption changes where a request is sent at run time."""
        final = (each.finding(draft.call.node) for each in draft.refusals if each.is_final)
        plan = replace(self._completed(draft), unacceptable=frozenset(final))
        if plan.blockers(draft.options):
            return plan
        unknown = Reaches.DEPENDS, "the client"
        return replace(plan, reach=draft.tracer.within_budget(lambda: reach_of(draft), unknown))

    def _run(self, draft: Draft, strategy: Callable[[Draft, Doubles], None]) -> Draft:
        """A rule that fails on code it did not expect holds this call, and no other."""
        self.analysis.tracer.renew_budget()
        try:
            draft.run(strategy, self._doubles)
        except (LookupError, AttributeError, TypeError, ValueError, StopIteration) as error:
            if os.environ.get("MIGRATOR_DEBUG"):
                raise
            self.analysis.tracer.renew_budget()
            message = f"This is a bug in migrator: a rule failed on this call with {error!r}."
            draft.refuse("faulty-rewrite", draft.call.node, message, subject="bug")
        if draft.edits and strategy is not rewrite_through_bridge:
            draft.run(add_floors, draft)
        return draft

    def _completed(self, draft: Draft) -> CallPlan:
        sdk = max({FIRST_SDK, *draft.floors}, key=Version)
        if draft.edits:
            draft.run(check_sdk, sdk)
        findings = [refusal.finding(draft.call.node) for refusal in dict.fromkeys(draft.refusals)]
        if draft.options.helpers:  # so to ask for them would mislead
            findings = [replace(f, code=_BEYOND_HELPERS.get(f.code, f.code)) for f in findings]
        return CallPlan(draft.call, draft, _thinned(findings + draft.notes), sdk, draft.forced)


def _vouched_hosts(analysis: Analysis) -> set[str]:
    """Those that the project's copies of the bridge list."""
    copies = (bridge_file(analysis.index, path) for path in bridge_copies(analysis.index.project))
    return {host.partition(":")[0] for copy in copies for host in copy.hosts}


def _thinned(findings: list[Finding]) -> tuple[Finding, ...]:
    """One cause shows at each step of a read, and in each caller. The first few tell it."""
    found: dict[str, dict[object, Finding]] = defaultdict(dict)
    for finding in findings:
        key = finding if finding.code in _ALWAYS_LISTED else (finding.place, finding.subject)
        if len(found[finding.code]) < _MAX_OF_ONE_CODE or key is finding:
            found[finding.code].setdefault(key, finding)
    return tuple(finding for each in found.values() for finding in each.values())
