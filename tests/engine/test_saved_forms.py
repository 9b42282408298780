"""A fixture that is saved in another form migrates to its expected result in that same form."""

import ast
import io
import json
import random
import re
import tokenize
from difflib import SequenceMatcher

import pytest

from tests.engine.cases import MIGRATED
from tests.engine.projects import applied, write_tree

pytestmark = pytest.mark.slow

CASES_FOR_EACH_FORM = 12
SCRIPTS = [case for case in MIGRATED if list(case.after) == ["main.py"]]
NOTEBOOKS = [case for case in MIGRATED if "lesson.ipynb" in case.before]


def sample(form):
    return random.Random(form).sample(SCRIPTS, CASES_FOR_EACH_FORM)


def declared(encoding, word):
    return lambda code: f"# coding: {encoding}\n# {word}\n\n{code.decode()}".encode(encoding)


# Saving in these forms and migrating can be done in either order.
FORMS = {
    "bom": lambda code: b"\xef\xbb\xbf" + code,
    "crlf": lambda code: code.replace(b"\n", b"\r\n"),
    "lone cr": lambda code: code.replace(b"\n", b"\r"),
    "no final newline": lambda code: code.rstrip(b"\n"),
    "bom, crlf and no final newline": lambda code: (
        b"\xef\xbb\xbf" + code.rstrip(b"\n").replace(b"\n", b"\r\n")
    ),
    "latin-1": declared("latin-1", "café"),
    "shift_jis": declared("shift_jis", "表示"),
    "form feed": lambda code: code + b"\x0c\nlast = 1\n",
    "spacing that libcst drops": lambda code: (
        code + b"try:\n    pass\nexcept OSError :\n    pass\n"
    ),
    "newer syntax": lambda code: code + b'type Row[T] = list[T]\nlast = f"{ {"a": 1}["a"] }"\n',
}
PATHS = ["MAIN.PY", "main.pyw", "my scripts/première étape.py", "-dash/[draft] 1.py"]
LAYOUTS = {
    "colab": lambda book: json.dumps(book, indent=2, ensure_ascii=False),
    "escaped": lambda book: json.dumps(book, indent=1) + "\n",
    "one line": lambda book: json.dumps(book, separators=(",", ":")),
    "crlf": lambda book: json.dumps(book, indent=1, ensure_ascii=False).replace("\n", "\r\n"),
    "sources as strings": lambda book: json.dumps(
        {**book, "cells": [{**cell, "source": "".join(cell["source"])} for cell in book["cells"]]},
        indent=1,
    ),
}


def migrated(root, case, code, path="main.py"):
    return applied(write_tree(root / case.folder.name, {path: code}), *case.flags)[path]


def meaning(code):
    tokens = tokenize.tokenize(io.BytesIO(code).readline)
    comments = [token.string for token in tokens if token.type == tokenize.COMMENT]
    return ast.unparse(ast.parse(code)), comments


@pytest.mark.parametrize("form", FORMS)
def test_stored_forms(form, tmp_path):
    save = FORMS[form]
    for case in sample(form):
        after = migrated(tmp_path, case, save(case.before["main.py"]))
        assert after == save(case.after["main.py"]), str(case)


@pytest.mark.parametrize("path", PATHS)
def test_file_names(path, tmp_path):
    for case in sample(path)[:3]:
        assert migrated(tmp_path, case, case.before["main.py"], path) == case.after["main.py"], str(
            case
        )


@pytest.mark.parametrize("unit", [b"\t", b"  "], ids=["tabs", "two spaces"])
def test_new_lines_follow_the_files_indentation(unit, tmp_path):
    def reindented(code):
        return re.sub(rb"(?m)^(?:    )+", lambda match: unit * (len(match[0]) // 4), code)

    # A string of several lines would change with its indentation.
    for case in (c for c in sample(unit) if b'"""' not in c.before["main.py"]):
        before = reindented(case.before["main.py"])
        after = migrated(tmp_path, case, before)
        # Lines are narrower now, so they may wrap in other places.
        assert meaning(after) == meaning(case.after["main.py"]), str(case)
        if b":\n" + unit in before:  # only a block shows a file's indentation
            assert not re.search(rb"(?m)^(?:%b)*+[ \t]" % unit, after), str(case)


def test_mixed_line_ends_stay_on_their_lines(tmp_path):
    choose = random.Random(0).choice
    for case in sample("mixed"):
        plain = case.before["main.py"].splitlines()
        before = [line + choose([b"\n", b"\r\n"]) for line in plain]
        after = migrated(tmp_path, case, b"".join(before))
        assert after.replace(b"\r\n", b"\n") == case.after["main.py"], str(case)
        lines = after.splitlines(keepends=True)
        matcher = SequenceMatcher(None, plain, after.splitlines(), autojunk=False)
        for old, new, size in matcher.get_matching_blocks():
            # The lines at a block's edges may be new ones that happen to read the same.
            inner = range(1, size - 1)
            assert [lines[new + n] for n in inner] == [before[old + n] for n in inner], str(case)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", NOTEBOOKS, ids=str)
def test_notebook_layouts(case, layout, tmp_path):
    before, after = (
        LAYOUTS[layout](json.loads(files["lesson.ipynb"])).encode()
        for files in (case.before, case.after)
    )
    assert migrated(tmp_path, case, before, "lesson.ipynb") == after


def test_a_script_pasted_into_a_notebook_migrates_the_same(tmp_path):
    for case in sample("pasted"):
        source = case.before["main.py"].decode().splitlines(keepends=True)
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": source}
        book = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
        after = json.loads(migrated(tmp_path, case, book, "lesson.ipynb"))
        assert "".join(after["cells"][0]["source"]).encode() == case.after["main.py"], str(case)
