"""Scratch projects as dicts of bytes, and the command line run on them in this process."""

import contextlib
import io
import json
from dataclasses import dataclass

from migrator.cli import main


@dataclass(frozen=True)
class Result:
    status: int
    out: bytes
    err: str


def read_tree(root):
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in files
        if "__pycache__" not in path.parts
    }


def write_tree(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def migrator(root, *arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with contextlib.chdir(root), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(arguments)
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.buffer.getvalue(), err.buffer.getvalue().decode())


def applied(root, *flags):
    """The project's files after `migrator apply`."""
    result = migrator(root, "apply", *flags)
    assert result.status == 0, result.err
    return read_tree(root)


def audited(root, *flags):
    result = migrator(root, "audit", "--format", "json", *flags)
    assert result.status == 0, result.err
    return json.loads(result.out)


def findings_in(report):
    """Each finding and mention of a JSON report once, as `PATH:LINE CODE`."""
    findings = [finding for call in report["calls"] for finding in call["findings"]]
    mentions = [{**each, "code": f"mentions {each['kind']}"} for each in report["mentions"]]
    rows = {
        (each["path"], each.get("cell", 0), each["line"], each["code"])
        for each in (*findings, *report["half_migrated"], *mentions)
    }
    return [
        f"{path}:{cell}:{line} {code}" if cell else f"{path}:{line} {code}"
        for path, cell, line, code in sorted(rows)
    ]
