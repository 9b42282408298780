"""A change as a patch for `git apply` and `patch -p1`, and as a diff for a person."""

import difflib
import io
import json
import os
import re
from collections.abc import Iterator
from importlib.util import decode_source
from itertools import islice

from migrator.model import FileChange
from migrator.source import notebooks

_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f\x7f"\\]')
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def unified(change: FileChange, shown_path: str) -> bytes:
    """The patch, which must reach its reader as these exact bytes."""
    hunks = b"".join(_hunks(change.before or b"", change.after or b""))
    return _header(change, shown_path) + hunks if hunks else b""


def readable(change: FileChange, shown_path: str) -> str:
    """The diff with control characters escaped, and a notebook's by cell."""
    before, after = _blocks(change.path, change.before), _blocks(change.path, change.after)
    by_block = (_hunks(before.get(label, b""), code, label) for label, code in after.items())
    hunks = b"".join(map(b"".join, by_block))
    text = (_header(change, shown_path) + hunks if hunks else b"").decode(errors="backslashreplace")
    return _CONTROL.sub(lambda character: ascii(character[0])[1:-1], text)


def _blocks(path: str, data: bytes | None) -> dict[bytes, bytes]:
    """The text of a file as UTF-8, by the label that its hunks carry."""
    if data is None:
        return {}
    if notebooks.is_notebook(path):
        return {b" cell %d" % c.number: c.text.encode() for c in notebooks.code_cells(data)}
    if path.lower().endswith((".py", ".pyw")):
        return {b"": decode_source(data).encode()}
    return {b"": data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").encode()}


def _header(change: FileChange, shown_path: str) -> bytes:
    # With a `diff --git` line, `git apply` in a subfolder would succeed and change nothing.
    old = b"/dev/null" if change.before is None else _name(f"a/{shown_path}")
    new = b"/dev/null" if change.after is None else _name(f"b/{shown_path}")
    return b"--- %s\n+++ %s\n" % (old, new)


def _name(path: str) -> bytes:
    name = os.fsencode(path)
    if _NEEDS_QUOTING.search(name):
        return b'"%s"' % _NEEDS_QUOTING.sub(lambda byte: b"\\%03o" % ord(byte[0]), name)
    return name + b"\t" if b" " in name else name  # the tab tells `patch` where the name ends


def _hunks(before: bytes, after: bytes, label: bytes = b"") -> Iterator[bytes]:
    # Patch tools end a line only at LF; `splitlines` would also cut at CR.
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    for line in islice(difflib.diff_bytes(difflib.unified_diff, old, new), 2, None):
        if line.startswith(b"@@"):
            yield line.rstrip() + label + b"\n"
        else:
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
