"""Keeps a changed file as the project's formatter would leave it."""

import ast
import io
import posixpath
import re
import shutil
import subprocess
import tokenize
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from migrator.model import Unreadable, UsageError
from migrator.source.reading import parses, python_tree, read_source

# Each reads stdin, and finds its settings from the file's name. A file that those settings
# exclude comes back as it is.
_FORMAT = {"ruff": ("format", "--force-exclude", "--no-cache"), "black": ("--quiet",)}
_SORT_IMPORTS = (
    *("check", "--force-exclude", "--no-cache", "--fix-only", "--fixable=I", "--quiet"),
    # They are not on disk yet, so ruff would take them for libraries.
    '--config=lint.isort.known-first-party=["responses_bridge", "responses_helpers"]',
)
_TIMEOUT = 120


class Formatter(NamedTuple):
    name: str
    program: str
    root: Path

    @classmethod
    def find(cls, name: str, root: Path) -> Self:
        program = shutil.which(name)
        if program is None:
            raise UsageError(
                f"the formatter {name} is not on PATH; activate the project's environment, "
                "install it, or pass --formatter none"
            )
        return cls(name, str(Path(program).absolute()), root)

    def format(self, path: str, before: bytes | None, after: bytes) -> bytes:
        """`after`, formatted if the file is new or was formatted that way before."""
        new = after
        if self.name == "ruff" and (not before or self.is_formatted(path, before, _SORT_IMPORTS)):
            new = self._formatted(path, new, _SORT_IMPORTS)
        if before is None or self.is_formatted(path, before):
            new = self._formatted(path, new)
        if new != after and _program(path, new) != _program(path, after):
            raise self._failure(path, "its output is not the same program")
        return new

    def is_formatted(self, path: str, data: bytes, mode: tuple[str, ...] = ()) -> bool:
        try:
            return self._formatted(path, data, mode) == data
        except UsageError:
            # Broken settings fail on an empty file too. Otherwise it cannot read this one file.
            self._formatted(posixpath.splitext(path)[0] + ".py", b"")
            return False

    def _formatted(self, path: str, data: bytes, mode: tuple[str, ...] = ()) -> bytes:
        named = f"--stdin-filename={self.root / path}"
        command = [self.program, *(mode or _FORMAT[self.name]), named, "-"]
        try:
            result = subprocess.run(
                command, input=data, capture_output=True, cwd=self.root, timeout=_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise self._failure(path, f"no answer in {_TIMEOUT} s") from None
        if result.returncode or (data.strip() and not result.stdout.strip()):
            words = result.stderr.decode(errors="replace").split()
            raise self._failure(path, " ".join(words)[:300] or "it printed nothing")
        return result.stdout

    def _failure(self, path: str, cause: str) -> UsageError:
        return UsageError(f"{self.name} failed on {path}, so nothing was written: {cause}")


def _program(path: str, data: bytes) -> object:
    """What no formatter may change: the tree, but for the order of imports and for docstrings."""
    try:
        text = read_source(path, data).text
    except Unreadable:
        return None
    if tree := python_tree(text):
        return [word for word in fingerprint(tree) if word != "'u'"]  # a string's prefix may go
    # Syntax that is newer than this Python.
    return parses(text) and sorted(re.findall(r"\w+", text.lower()))


def fingerprint(tree: ast.AST, ignoring: Sequence[ast.AST] = ()) -> list[str]:
    """It does not use `ast.dump`, which differs between versions of Python."""
    words: list[str] = []
    imported: list[str] = []
    pending: list[object] = [tree]
    while pending:
        match node := pending.pop():
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                source = getattr(node, "module", "")
                imported += (f"{source} {alias.name} {alias.asname}" for alias in aliases)
            case ast.Expr(value=ast.Constant(value=str(docstring))):
                words += docstring.split()
            case ast.AST() if node not in ignoring:
                words.append(type(node).__name__)
                pending += ["end", *(child for _, child in ast.iter_fields(node))]
            case list():
                pending += node
            case str() | int() | float() | bytes():
                words.append(repr(node))
    return words + sorted(imported)


def comments_in(text: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [token.string.strip() for token in tokens if token.type == tokenize.COMMENT]
