"""Measure migrator beside its yardsticks, and say which targets it meets."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.inputs import Inputs
from benchmarks.measure import NotMeasured
from benchmarks.rows import ROWS


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=_folder, help="your own code, for the audit and diff rows")
    add("--only", nargs="+", action="extend", choices=ROWS, metavar="ROW", help=", ".join(ROWS))
    add("--projects", type=_folder, metavar="DIR", help="a folder with a checkout in each folder")
    add("--keep", type=Path, metavar="DIR", help="generate the inputs here, or reuse them")
    add("--runs", type=int, default=3, metavar="N", help="timed runs of each command (default 3)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    """A missed target is a result. The status is 1 only if a row could not be measured."""
    arguments = _arguments()
    names = arguments.only or [name for name in ROWS if name != "projects" or arguments.projects]
    status = 0
    print(table.heading(arguments.runs), flush=True)
    with TemporaryDirectory(prefix="migrator-bench-") as scratch:
        home = (arguments.keep or Path(scratch)).resolve()
        inputs = Inputs(home, arguments.folder, arguments.projects)
        for name in names:
            try:
                print(table.row(name, ROWS[name](inputs, arguments.runs)), flush=True)
            except NotMeasured as error:
                print(f"\n{name}: not measured: {error}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
