"""The folders that are measured: real checkouts, and generated projects of one file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from benchmarks import generated
from benchmarks.measure import NotMeasured

APP = "app.py"


@dataclass(frozen=True)
class Inputs:
    scratch: Path
    checkouts: Path | None = None  # with a project in each folder

    def tree(self) -> Path:
        if self.checkouts is None:
            raise NotMeasured("give a folder of checkouts")
        return self.checkouts

    def projects(self) -> list[Path]:
        found = sorted(p for p in self.tree().iterdir() if p.is_dir() and p.name[0] != ".")
        if not found:
            raise NotMeasured(f"{self.checkouts} holds no project")
        return found

    def one_call(self) -> Path:
        return self.project("one-call", generated.many_calls(1))

    def project(self, name: str, code: str) -> Path:
        root = self.scratch / name
        root.mkdir(exist_ok=True)
        (root / APP).write_text(code, "utf-8")
        (root / "requirements.txt").write_text("openai>=2.8\n", "utf-8")
        return root
