"""Measure migrator beside its yardsticks."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.inputs import Inputs
from benchmarks.measure import NotMeasured
from benchmarks.rows import ON_REAL_CODE, ROWS


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("checkouts", nargs="?", type=_folder, help="a folder with a real project in each folder")
    add("--only", nargs="+", action="extend", choices=ROWS, metavar="ROW", help=", ".join(ROWS))
    add("--runs", type=int, default=3, metavar="N", help="timed runs of each command (default 3)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    """The status is 1 only if a row could not be measured."""
    arguments = _arguments()
    names = arguments.only or [
        name for name in ROWS if arguments.checkouts or name not in ON_REAL_CODE
    ]
    status = 0
    print(table.heading(arguments.runs), flush=True)
    with TemporaryDirectory(prefix="migrator-bench-") as scratch:
        inputs = Inputs(Path(scratch), arguments.checkouts)
        for name in names:
            try:
                print(table.row(name, ROWS[name](inputs, arguments.runs)), flush=True)
            except NotMeasured as error:
                print(f"\n{name}: not measured: {error}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
