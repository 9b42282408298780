"""A project with a plan and a patch made by hand, so that the patch can be wrong."""

import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from migrator.model import Call, FileChange, Flow, Outcome, Place, Plan, Strategy
from migrator.verify.runner import verify


def rewritten(place, last_line):
    return Call(place, last_line, "", ("basic",), Outcome.REWRITTEN, Strategy.DIRECT, True)


@dataclass
class Project:
    root: Path

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(textwrap.dedent(text))

    def verify(self, old, new, *scenarios, path="main.py", command=None, **options):
        """Each line of `old` that ends in `# call` is a flow."""
        self.write(path, old)
        lines = enumerate(old.splitlines(), 1)
        places = [Place(path, 0, number) for number, line in lines if line.endswith("# call")]
        flows = tuple(
            Flow(index, (rewritten(place, place.line),)) for index, place in enumerate(places, 1)
        )
        change = FileChange(path, (self.root / path).read_bytes(), textwrap.dedent(new).encode())
        return verify(
            Plan(self.root, flows),
            [change],
            command or [sys.executable, "main.py"],
            self.root,
            scenarios,
            **{"allow_storage": False, **options},
        )
