import functools
import gc
import os

import typer.main

# A rule that crashes fails the test, in this process and in those that it starts.
os.environ["MIGRATOR_DEBUG"] = "1"

# Building the commands from their signatures would take a fifth of each run in this process.
typer.main.get_command = functools.cache(typer.main.get_command)


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks the SDK and every collected case again
