"""All that a call needs in order to move, including what shows only after the first step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from migrator.config import NATIVE_SWITCHES, Options
from migrator.findings import Status
from migrator.model import Call, Finding
from migrator.report.sections import Item, item_of
from migrator.report.view import View
from migrator.source.paths import is_test

_ROUNDS = 4


@dataclass
class Advice:
    call: Call  # as it would be with `flags`
    findings: list[Finding] = field(default_factory=list)
    answers: list[tuple[str, str]] = field(default_factory=list)

    @property
    def steps(self) -> list[Item]:
        """Edits to the program come first, then to its tests, and then the assumptions."""
        alike = defaultdict(list)
        for finding in sorted(self.findings, key=_order):
            alike[finding.code, finding.advice].append(finding)
        return [item_of(findings) for findings in alike.values()]

    def flags(self, options: Options) -> list[str]:
        """For the command that moves it after the steps. After an edit, any switch may serve."""
        hopeful = options.hopeful()
        switches = self.call.needs if self.call.is_edited else NATIVE_SWITCHES
        words = [f"--{key}" for key in switches if getattr(hopeful, key) > getattr(options, key)]
        return words + [word for key, value in self.answers for word in (f"--{key}", value)]


def advise(view: View, calls: Sequence[Call]) -> list[Advice]:
    """Plans again with each answer given, until the calls move or only edits are left."""
    advice = {call.place: Advice(call) for call in calls}
    options = replace(view.options.hopeful(), bridge=False)
    for _ in range(_ROUNDS):
        answers = []
        for place, call in view.plan.forecast(options, advice.keys()).items():
            each = advice.get(place, Advice(call))
            each.call = call
            for finding in () if call.is_native else call.causes:
                each.findings += [finding] * (finding not in each.findings)
                if (answer := view.options.answer_to(finding)) and answer not in each.answers:
                    each.answers.append(answer)
                    answers.append(answer)
        if options == (options := options.adding(answers)):
            break
    return list(advice.values())


def _order(finding: Finding) -> tuple[bool, bool, Finding]:
    return finding.status is Status.REVIEW, is_test(finding.place.path), finding
