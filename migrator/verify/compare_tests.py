"""Compares how each test ended in two runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from migrator.verify import known, noise
from migrator.verify.outcome import Difference
from migrator.verify.run import Run

NOT_RUN = "(not run)"


def differences(old: Run, new: Run, again: Run) -> Iterator[Difference]:
    before, after, repeat = map(_endings, (old, new, again))
    for name in {**before, **after}:
        texts = [endings.get(name, NOT_RUN) for endings in (before, after, repeat)]
        was, now, repeated = map(noise.steady, texts)
        # A name that holds a random value is in one run only.
        is_unsteady = name not in before and before.keys() != repeat.keys()
        if not is_unsteady and now != repeated and not noise.explains(was, repeated, now):
            reworded = known.rewording(was, now, old)
            parted = "" if reworded else known.parting(was, old)
            yield Difference(
                "test",
                texts[0],
                texts[1],
                subject=name,
                known=reworded or parted,
                is_last=bool(parted),
            )


def _endings(run: Run) -> dict[str, str]:
    """A test may end more than once: in its teardown too, or in each of its subtests."""
    endings: defaultdict[str, list[str]] = defaultdict(list)
    for test in run.tests:
        endings[test.name].append(f"{test.outcome}: {test.error}" if test.error else test.outcome)
    return {name: "; ".join(texts) for name, texts in endings.items()}
