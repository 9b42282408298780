"""Finds the first difference between a run of the old code and a run of the new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from migrator.model import Place
from migrator.verify import compare_requests, noise, run
from migrator.verify.outcome import Difference, ScenarioResult
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange

NO_LINE = "(no line)"

NOT_RUN = "(not run)"


@dataclass(frozen=True)
class Comparison:
    allow_storage: bool = False
    dropped: Collection[str] = ()
    place_of: Callable[[Exchange], Place | None] = lambda exchange: None
    # Whether the patch rewrites the call that made this old request, and not for the bridge.
    is_direct: Callable[[Exchange], bool] = lambda exchange: False

    def result(self, name: str, old: Run, new: Run, again: Run) -> ScenarioResult:
        """`again` is a second run of the old code. Whatever it changes is noise."""
        old, new, again = map(run.settled, (old, new, again))
        first = None
        labelled: dict[str, Difference] = {}
        for difference in self._differences(old, new, again):
            if not difference.known:
                first = difference
                break
            if difference.is_last or difference.known not in labelled:
                labelled[difference.known] = difference
        unsteady = replace(self, is_direct=lambda exchange: False)._differences(old, again, old)
        one_of_each = {difference.kind: difference for difference in reversed(list(unsteady))}
        worst_last = sorted(old.tests, key=lambda test: test.outcome == "failed")
        return ScenarioResult(
            name,
            requests=len(old.exchanges),
            difference=first,
            known=tuple(labelled.values()),
            noise=tuple(replace(d, known="") for d in one_of_each.values()),
            exit_status=old.exit_status,
            last_error=(old.error or "") if old.stderr.strip() and not old.tests else "",
            crashed=old.crashed,
            is_hooked=old.is_hooked,
            rejected=sum(1 for exchange in old.exchanges if exchange.rejection),
            tests=Counter({test.name: test.outcome for test in worst_last}.values()),
        )

    def _differences(self, old: Run, new: Run, again: Run) -> Iterator[Difference]:
        """Causes come before their effects. Stops where a known difference parts the runs."""
        for difference in self._requests(old, new, again):
            if difference.known and difference.known != compare_requests.DROPPED:
                # The stand-in answers another request with other words.
                yield replace(difference, is_last=True)
                return
            yield difference
        in_tests = list(differences(old, new, again))
        yield from in_tests
        if any(difference.is_last for difference in in_tests):
            return  # the runner's summary and status follow from it
        last_call = self.place_of(old.exchanges[-1]) if old.exchanges else None
        ending = [replace(d, place=last_call) for d in _ending(old, new, again)]
        stdout = self._lines("stdout", old, old.output, new.output, again.output)
        stderr = self._lines("stderr", old, old.stderr, new.stderr, again.stderr)
        if label := compare_requests.parting(old.error or "", old):
            # The new code may have gone further, but up to that point it has to agree.
            ended = old.output.rpartition("\n")[0]
            head = "\n".join(new.output.split("\n")[: ended.count("\n") + 1]) if ended else ""
            yield from self._lines("stdout", old, ended, head, again.output.rpartition("\n")[0])
            yield from (replace(difference, known=label, is_last=True) for difference in ending[:1])
            return
        printed: list[Difference] = []
        for difference in (*stdout, *stderr):
            label = compare_requests.parting(difference.old, old)
            if label and not difference.known:  # the same error, caught and printed
                yield from (*printed, replace(difference, known=label, is_last=True))
                return
            printed.append(difference)
        yield from (*ending, *printed)

    def _requests(self, old: Run, new: Run, again: Run) -> Iterator[Difference]:
        others = (compare_requests.counterparts(old, run) for run in (new, again))
        triples = zip(old.exchanges, *others, strict=True)
        for number, (before, after, repeat) in enumerate(triples, 1):
            if after is None or repeat is None:
                continue
            if self.allow_storage and after.stored:
                before = replace(before, stored=True)
            found = list(compare_requests.differences(before, after, repeat, old, self.dropped))
            if after.endpoint == "chat" and self.is_direct(before):
                found.append(Difference("endpoint", "chat", "chat: the rewritten call did not run"))
            for difference in found:
                subject = ": ".join(filter(None, [f"request {number}", difference.subject]))
                yield replace(difference, place=self.place_of(before), subject=subject)

    def _lines(self, stream: str, run: Run, old: str, new: str, again: str) -> Iterator[Difference]:
        before, after, repeat = map(noise.lines, (old, new, again))
        shuffled = run.concurrent or (before != repeat and Counter(before) == Counter(repeat))
        if shuffled and Counter(before) == Counter(after):
            return
        for was, now in noise.real_changes(before, repeat, after):
            number = (was or now or before[0]).number
            had, has = (line.text if line else NO_LINE for line in (was, now))
            place = self._call_before(run, number if stream == "stdout" else None)
            known = compare_requests.rewording(was.steady, now.steady, run) if was and now else ""
            yield Difference("output", had, has, place, f"{stream}, line {number}", known)

    def _call_before(self, run: Run, line: int | None) -> Place | None:
        """The last call made before a line of stdout ended. On stderr, only a sole call is sure."""
        if line is None:
            places = {self.place_of(exchange) for exchange in run.exchanges}
            return places.pop() if len(places) == 1 else None
        end = len("\n".join(run.output.split("\n", line)[:line]).encode())
        earlier = [exchange for exchange in run.exchanges if exchange.printed <= end]
        return self.place_of(earlier[-1]) if earlier else None


def _ending(old: Run, new: Run, again: Run) -> Iterator[Difference]:
    was, now, repeat = (noise.steady(run.error or "no error") for run in (old, new, again))
    if not noise.explains(was, repeat, now):
        label = compare_requests.rewording(was, now, old)
        yield Difference("error", old.error or was, new.error or now, known=label)
    if old.exit_status == again.exit_status != new.exit_status:
        yield Difference("exit-status", str(old.exit_status), str(new.exit_status))
    if len(old.exchanges) == len(again.exchanges) != len(new.exchanges):
        yield Difference("requests", str(len(old.exchanges)), str(len(new.exchanges)))


def differences(old: Run, new: Run, again: Run) -> Iterator[Difference]:
    before, after, repeat = map(_endings, (old, new, again))
    for name in {**before, **after}:
        texts = [endings.get(name, NOT_RUN) for endings in (before, after, repeat)]
        was, now, repeated = map(noise.steady, texts)
        # A name that holds a random value is in one run only.
        is_unsteady = name not in before and before.keys() != repeat.keys()
        if not is_unsteady and now != repeated and not noise.explains(was, repeated, now):
            reworded = compare_requests.rewording(was, now, old)
            parted = "" if reworded else compare_requests.parting(was, old)
            known = reworded or parted
            yield Difference("test", texts[0], texts[1], None, name, known, is_last=bool(parted))


def _endings(run: Run) -> dict[str, str]:
    """A test may end more than once: in its teardown too, or in each of its subtests."""
    endings: defaultdict[str, list[str]] = defaultdict(list)
    for test in run.tests:
        endings[test.name].append(f"{test.outcome}: {test.error}" if test.error else test.outcome)
    return {name: "; ".join(texts) for name, texts in endings.items()}
