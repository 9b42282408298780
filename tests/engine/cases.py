"""The cases under `fixtures/`. `fixtures/README.md` describes their layout."""

import atexit
import shutil
import tempfile
import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from migrator.rewrite.bridge_module import bridge_text
from tests.engine.projects import findings_in, read_tree, write_tree

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


@cache
def bridge_bytes(hosts, store):
    return bridge_text(hosts, store).encode()


@dataclass(frozen=True)
class Case:
    folder: Path
    migrates: bool | str
    findings: list[str] = field(default_factory=list)
    bridges: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cannot_run: str = ""
    known_difference: str = ""

    @classmethod
    def load(cls, folder):
        return cls(folder, **tomllib.loads((folder / "case.toml").read_text("utf-8")))

    def __str__(self):
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def before(self):
        return read_tree(self.folder / "before")

    @property
    def after(self):
        hosts = sorted(value for flag, value in pairwise(self.flags) if flag == "--host")
        bridge = bridge_bytes(tuple(hosts), "--store" in self.flags)
        return read_tree(self.folder / "after") | dict.fromkeys(self.bridges, bridge) or self.before

    @cached_property
    def after_folder(self):
        """`after/`, with the copies of the bridge that it leaves out."""
        if not self.bridges:
            return self.folder / "after"
        scratch = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, scratch)
        return write_tree(Path(scratch), self.after)

    @property
    def audit_flags(self):
        return [flag for flag in self.flags if flag != "--finish"]

    def findings_in(self, report):
        """Nearly every model has a shutdown date, so only the cases about that list its note."""
        found = findings_in(report)
        return [row for row in found if "shutdown" in str(self) or "model-shutdown" not in row]

    @property
    def allowances(self):
        """What the flags and the case let `difference` pass over."""
        return {
            "allow_storage": "--store" in self.flags or "--chain" in self.flags,
            "dropped": [value for flag, value in pairwise(self.flags) if flag == "--drop"],
            "allow_known": bool(self.known_difference),
        }


CASES = [Case.load(file.parent) for file in sorted(FIXTURES.glob("*/*/case.toml"))]
MIGRATED = [case for case in CASES if case.migrates]
