"""Checks that the floors which migrator writes, and those which it declares, are true.

    python scripts/floors.py [fixtures [WORD] | dependencies]

`fixtures` migrates each fixture, and runs it on the oldest SDK that the result admits.
`dependencies` runs the core tests on the lowest versions in pyproject.toml.
Both install packages, into build/releases.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from packaging.version import Version
from releases import ROOT, installed, sdk

sys.path.insert(0, str(ROOT))

from migrator.api.sdk import FIRST_SDK
from migrator.source.project import Project
from migrator.source.requirements import Requirements
from tests.engine.cases import MIGRATED, Case
from tests.engine.projects import applied, write_tree

CORE_TESTS = [
    "tests/source",
    "tests/cli",
    "tests/engine/test_spans.py",
    "tests/engine/test_codemod.py",
    "tests/engine/test_fixtures.py::test_findings_and_files_are_as_expected",
]
# Where a fixture's own Chat code is too new for its floor, it gets the first of these that runs it.
LATER_SDKS = ["1.93.1", "1.109.1", "2.54.0", "3.42.0"]
TOO_NEW = "the program itself needs a later SDK"


def check_fixtures(word: str = "") -> bool:
    cases = [case for case in MIGRATED if word in str(case) and not case.cannot_run]
    waiting: dict[str, list[str]] = defaultdict(list)
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            waiting[_migrate(case, Path(scratch, str(case)))].append(str(case))
        while waiting:
            version = min(waiting, key=Version)
            outcomes = _outcomes(version, scratch, waiting.pop(version))
            later = [each for each in LATER_SDKS if Version(each) > Version(version)]
            print(f"openai {version}: {list(outcomes.values()).count('')} behave as before")
            for name, fault in outcomes.items():
                if fault == TOO_NEW and later:
                    waiting[later[0]].append(name)
                elif fault:
                    faults += 1
                    print(f"  {name}: {fault}")
    return bool(cases) and not faults


def _migrate(case: Case, root: Path) -> str:
    """Gives the version that `apply` asked for."""
    applied(write_tree(root, {"requirements.txt": "openai>=1\n", **case.before}), *case.flags)
    declared = Requirements(Project(root)).declared("main.py", "openai")
    return str(max([Version(FIRST_SDK), *(each.lowest for each in declared)]))


def _outcomes(version: str, scratch: str, names: list[str]) -> dict[str, str]:
    folders = [sdk(version), installed("httpx", "httpx", "distro", "tqdm", with_dependencies=True)]
    command = [sys.executable, __file__, "run", scratch, *names]
    output = subprocess.check_output(command, env=_with_first_on_path(folders))
    outcomes: dict[str, str] = json.loads(output)
    return outcomes


def run_here(scratch: str, *names: str) -> bool:
    """In a process whose SDK is the one under test."""
    import httpx
    import openai

    if Version(openai.__version__).major < 3:
        sys.modules["httpx2"] = httpx  # the same interface, which the test runner diverts
    from tests.running import difference, run_program

    outcomes = {}
    for case in (case for case in MIGRATED if str(case) in names):
        old = run_program(case.folder / "before", case.env)
        new = run_program(Path(scratch, str(case)), case.env | {"USE_RESPONSES_API": "1"})
        if old.exit_status:
            outcomes[str(case)] = TOO_NEW
        elif "responses" not in new.endpoints and not new.exit_status:
            outcomes[str(case)] = "no request went to Responses"
        else:
            outcomes[str(case)] = difference(old, new, **case.allowances) or ""
    print(json.dumps(outcomes))
    return True


def check_dependencies() -> bool:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lowest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    print(*lowest, flush=True)
    folder = installed("+".join(lowest), *lowest, with_dependencies=True)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *CORE_TESTS]
    return subprocess.run(command, cwd=ROOT, env=_with_first_on_path([folder])).returncode == 0


def _with_first_on_path(folders: list[Path]) -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [*folders, ROOT]))}


def main(arguments: list[str]) -> bool:
    match arguments:
        case []:
            return all([check_fixtures(), check_dependencies()])
        case ["fixtures", *word] if len(word) < 2:
            return check_fixtures(*word)
        case ["dependencies"]:
            return check_dependencies()
        case ["run", *rest]:
            return run_here(*rest)
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
