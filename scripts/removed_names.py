"""Writes `migrator/api/removed_names.txt` by comparing releases of the SDK.

A line has the first of these releases that lacks some names, the one that has them again if any,
their module, and the names. Add a release here when it becomes a floor or a pin.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from releases import ROOT, sdk

RELEASES = """
1.0.0 1.3.9 1.6.1 1.10.0 1.13.4 1.14.3 1.17.1 1.20.0 1.21.2 1.25.2 1.30.5 1.35.15 1.40.8 1.45.1
1.50.2 1.55.3 1.59.9 1.61.1 1.62.0 1.65.5 1.66.0 1.66.3 1.66.5 1.73.0 1.75.0 1.77.0 1.81.0 1.85.0
1.91.0 1.92.0 1.93.1 1.97.2 1.98.0 1.99.1 1.99.2 1.99.5 1.99.9 1.103.0 1.106.1 1.109.1 2.0.0 2.7.2
2.8.0 2.24.0 2.41.0 2.45.0 2.54.0 3.0.0 3.14.1 3.42.0
"""


def main() -> None:
    releases = {version: _names(version) for version in RELEASES.split()}
    rows = defaultdict(list)
    for name in sorted(set().union(*releases.values())):
        module, _, member = name.rpartition(".")
        for gone, back in _absences(name, releases):
            if module in releases[gone]:  # else the module's own row covers it
                rows[module, f"{gone}-{back}" if back else gone].append(member)
    lines = [f"{when} {module} {' '.join(names)}\n" for (module, when), names in rows.items()]
    (ROOT / "migrator" / "api" / "removed_names.txt").write_text("".join(lines), "utf-8")


def _absences(name: str, releases: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    runs = groupby(releases, key=lambda version: name in releases[version])
    starts = [(next(versions), is_present) for is_present, versions in runs]
    for index, (version, is_present) in enumerate(starts):
        if index and not is_present:
            yield version, starts[index + 1][0] if index + 1 < len(starts) else ""


def _names(version: str) -> set[str]:
    root, names = sdk(version), set()
    for file in (root / "openai").rglob("*.py"):
        parts = file.relative_to(root).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__").removesuffix(".__main__")
        if parts[1] != "cli":
            names |= {module, *(f"{module}.{name}" for name in _members(file.read_bytes()))}
    return names


@cache
def _members(code: bytes) -> set[str]:
    return {name for name in _bound(ast.parse(code).body) if not name.startswith("_")}


def _bound(statements: list[ast.stmt]) -> Iterator[str]:
    for statement in statements:
        match statement:
            case ast.If(body=body, orelse=orelse) | ast.Try(body=body, orelse=orelse):
                yield from _bound(body + orelse)
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield name
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name
            case ast.ImportFrom(level=level, names=aliases) if level:
                yield from (alias.asname or alias.name for alias in aliases)


if __name__ == "__main__":
    main()
