"""The command line.

A hook runs `check` on every commit, mostly on files that never mention the API. So the modules
here import rich, the reports and the engine inside the functions that need them.
"""

from migrator.cli.app import main

__all__ = ["main"]
