"""Runs the bridge's tests on a real copy, with the oldest and the newest Python and SDK.

    python scripts/bridge_matrix.py [--keep DIR] [WORD]

It needs `python3.8` and `python3.13` on PATH, and installs each SDK in an environment of its own.
WORD limits it to the environments whose name holds that word.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from migrator.api.sdk import BRIDGE_SDK
from migrator.rewrite.bridge_module import bridge_text

ROOT = Path(__file__).resolve().parents[1]
# The others need migrator itself, which does not run on Python 3.8.
ANYWHERE = ("clients", "replies", "requests", "routing", "streams", "threads")


@dataclass(frozen=True)
class Environment:
    python: str
    packages: tuple[str, ...]
    tests: tuple[str, ...] = ANYWHERE


ENVIRONMENTS = {
    "3.8-oldest": Environment("python3.8", (f"openai=={BRIDGE_SDK}",)),
    "3.8-oldest-pydantic1": Environment("python3.8", (f"openai=={BRIDGE_SDK}", "pydantic<2")),
    "3.8-newest": Environment("python3.8", ("openai",)),
    "3.13-oldest": Environment(
        "python3.13", (f"openai=={BRIDGE_SDK}", "hypothesis"), (*ANYWHERE, "property")
    ),
    "3.13-newest": Environment(
        "python3.13", ("openai", "hypothesis", "mypy", "pyright"), (*ANYWHERE, "property", "types")
    ),
}


def passes(environment: Environment, folder: Path, copy: Path) -> bool:
    base = shutil.which(environment.python)
    if base is None:
        print(f"{environment.python} is not on PATH")
        return False
    python = str(folder / "bin" / "python")
    subprocess.run([base, "-m", "venv", folder], check=True)
    install = ["pip", "install", "--quiet", "--upgrade", "--disable-pip-version-check", "pytest"]
    subprocess.run([python, "-m", *install, *environment.packages], check=True)
    subprocess.run([python, "-c", "import openai; print('openai', openai.__version__)"], check=True)
    files = [f"tests/bridge/test_{name}.py" for name in environment.tests]
    command = [python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *files]
    env = {**os.environ, "BRIDGE_COPY": str(copy)}
    return subprocess.run(command, cwd=ROOT, env=env, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the environments here")
    arguments = parser.parse_args()
    chosen = [name for name in ENVIRONMENTS if arguments.word in name]
    if not chosen:
        parser.error(f"the environments are {', '.join(ENVIRONMENTS)}")
    failed = []
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, "responses_bridge.py")
        copy.write_text(bridge_text(), "utf-8")
        home = (arguments.keep or Path(scratch)).resolve()
        for name in chosen:
            print(f"\n{name}", flush=True)
            if not passes(ENVIRONMENTS[name], home / name, copy):
                failed.append(name)
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nAll passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
