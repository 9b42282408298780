import random

import pytest

from migrator.model import Unreadable
from migrator.source.reading import compiles, parse, read_source
from tests.source.forms import FORMS
from tests.source.support import applied, random_replacements, replaced


@pytest.mark.parametrize("form", FORMS)
def test_only_the_replaced_bytes_change(form):
    data = FORMS[form]
    after = replaced("a.py", data, "old", "newer")
    assert after == data.replace(b"old", b"newer")
    assert "newer" in read_source("a.py", after).text


@pytest.mark.parametrize("form", FORMS)
def test_lines_that_a_replacement_repeats_keep_their_bytes(form):
    source = read_source("a.py", FORMS[form])
    assert source.splice([(0, len(source.text), source.text)]) == FORMS[form]


@pytest.mark.parametrize("form", FORMS)
def test_any_replacements_give_the_text_they_describe(form):
    rng = random.Random(form)
    source = read_source("a.py", FORMS[form])
    start = source.text.index("\n") + 1 if "coding" in source.text else 0
    for _ in range(200):
        replacements = random_replacements(rng, start, len(source.text), ["a", " ", "\n", "b\n"])
        expected = applied(source.text, replacements)
        if not source.text.endswith("\n"):
            expected = expected.removesuffix("\n")
        found = source.splice(replacements).decode(source.encoding)
        assert found.replace("\r\n", "\n").replace("\r", "\n") == expected


def test_text_has_no_bom_and_one_kind_of_line_end():
    source = read_source("a.py", b"\xef\xbb\xbfa = 1\r\nb = 2\rc = 3\n")
    assert source.text == "a = 1\nb = 2\nc = 3\n"
    assert len(parse(source.text).body) == 3


def test_new_lines_end_like_the_line_they_replace():
    after = replaced("a.py", b"a = old\r\nb = old\nc = old", "old", "(\n1)")
    assert after == b"a = (\r\n1)\r\nb = (\n1)\nc = (\n1)"


def test_a_file_with_no_final_newline_gains_none():
    assert replaced("a.py", b"a\r\nold", "old", "b\nc\n") == b"a\r\nb\r\nc"
    assert replaced("a.py", b"a\r\nold", "old", "") == b"a"


def test_text_outside_the_encoding_is_refused():
    with pytest.raises(Unreadable, match="save the file as UTF-8"):
        replaced("a.py", FORMS["latin-1"], "old", "'中'")


def test_overlapping_replacements_are_a_bug():
    with pytest.raises(ValueError, match="out of order"):
        read_source("a.py", b"abc\n").splice([(0, 2, ""), (1, 3, "")])


def test_place_counts_only_real_line_ends():
    source = read_source("a.py", "a = '\u2028'\r\n\x0c\r\nif a:\r\n    old\r\n".encode())
    place = source.place(source.text.index("old"))
    assert (place.path, place.cell, place.line, place.text) == ("a.py", 0, 4, "old")
    assert source.block(3) == (0, len(source.text))
    assert (source.displays, source.unread) == (False, [])


@pytest.mark.parametrize(("path", "importable"), [("a.py", True), ("A.PY", True), ("run", False)])
def test_importable(path, importable):
    assert read_source(path, b"").importable is importable


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'x = t"a" t"b"\n', "unsupported syntax"),
        (b"a = 1\n(a): int = 1\n", "unsupported syntax"),
        (b"a = 1\nb = 2\nx = '\xe9'\n", "save it as UTF-8"),
        (b"# coding: klingon\n", "save it as UTF-8"),
        (b"# coding: hex\n", "save it as UTF-8"),
        (b"# coding: ascii\nx = '\xe9'\n", "save it as UTF-8"),
        (b"# \xe9\n# coding: latin-1\n", "save it as UTF-8"),
        ("import openai\n".encode("utf-16"), "UTF-16"),
        ("import openai\n".encode("utf-16-le"), "UTF-16"),
        (b"a = 1\nprint 'a'\n", "syntax error at line 2"),
        (b"a = 1\n{% if a %}\n", "syntax error at line 2"),
        (b"a = 1\n<<<<<<< HEAD\n", "syntax error at line 2"),
        (b"a = 1\n%pip install a\n", "syntax error at line 2"),
        ("a = 1\nb\u00a0= 2\n".encode(), "syntax error at line 2"),
        (b"a = 1\n\x1b[31mb = 2\n", "syntax error at line 2"),
        (b"a = 1\nb = 'open\n", "syntax error at line 2"),
        (b"try: a\nexcept: b\nexcept E: c\n", "syntax error at line 2"),
    ],
)
def test_refusals_name_the_cause_in_one_line(data, reason):
    with pytest.raises(Unreadable) as refusal:
        parse(read_source("a.py", data).text)
    assert reason in str(refusal.value)
    assert str(refusal.value).isprintable()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (b"f(a=1, a=2)\n", False),
        (b"nonlocal a\n", False),
        (b"await f()\n", True),
        (b"a = '\\d' is 1\n", True),
    ],
)
def test_compiles(code, expected):
    assert compiles(read_source("a.py", code)) is expected
