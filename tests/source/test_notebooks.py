import json
import random
import textwrap

import pytest

from migrator.model import Unreadable
from migrator.source.reading import compiles, read_source
from tests.source.support import applied, notebook, random_replacements, replaced

LAYOUTS = {
    "jupyter": notebook,
    "indent 2": lambda *cells: notebook(*cells, indent=2),
    "one line": lambda *cells: notebook(*cells, indent=None),
    "compact": lambda *cells: notebook(*cells, indent=None, separators=(",", ":")),
    "escapes": lambda *cells: notebook(*cells, ensure_ascii=True).replace(b"<", rb"\u003c"),
    "string source": lambda *cells: notebook(*cells, as_string=True),
    "crlf file": lambda *cells: notebook(*cells).replace(b"\n", b"\r\n"),
    "crlf source": lambda *cells: notebook(*(cell.replace("\n", "\r\n") for cell in cells)),
    "bom": lambda *cells: b"\xef\xbb\xbf" + notebook(*cells),
    "odd outputs": lambda *cells: notebook(*cells).replace(
        b'"outputs": []', rb'"outputs": [{"n": 1e-7, "source": ["old \ud83d"]}]'
    ),
}


def read(*cells, **options):
    return read_source("n.ipynb", notebook(*cells, **options))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edited_notebook_is_what_its_own_writer_would_save(layout):
    save = LAYOUTS[layout]
    before = save("md:old", "a = 1\nb = 'é😀' < old\nc = 3", "", "!ls\né = old\n")
    after = save("md:old", "a = 1\nb = 'é😀' < f(\n\t\"é\")\nc = 3", "", '!ls\né = f(\n\t"é")\n')
    assert replaced("n.ipynb", before, "old", 'f(\n\t"é")') == after


@pytest.mark.parametrize("layout", ["jupyter", "indent 2", "one line", "compact", "crlf file"])
def test_a_cell_of_one_line_grows_in_the_same_layout(layout):
    save = LAYOUTS[layout]
    assert replaced("n.ipynb", save("old"), "old", "a\nb") == save("a\nb")


@pytest.mark.parametrize(
    "source",
    [["a = 1\n", "b = old\n", ""], ["", "a = 1\nb", " = ", "old"], ["a = 1\r", "\nb = old"]],
)
def test_items_that_are_not_lines_stay_as_they_are(source):
    data = json.dumps({"cells": [{"source": source, "cell_type": "code"}]}).encode()
    assert replaced("n.ipynb", data, "old", "new") == data.replace(b"old", b"new")


def test_half_an_emoji_in_code_survives_being_moved():
    source = read("f('\ud83d', a)", ensure_ascii=True)
    literal = source.text[2:5]
    after = source.splice([(2, 8, f"a, {literal}")])
    assert after == notebook("f(a, '\ud83d')", ensure_ascii=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_replacements_give_the_cell_they_describe(layout):
    rng = random.Random(layout)
    for cell in ["a = '\\\\n'\n\nb = \"é\", 1 < 2", "a\nb\n", "a"]:
        source = read_source("n.ipynb", LAYOUTS[layout](cell))
        for _ in range(100):
            replacements = random_replacements(rng, 0, len(source.text), ["\n", '", "', "\\", "é"])
            expected = applied(source.text, replacements)
            found = "".join(json.loads(source.splice(replacements))["cells"][0]["source"])
            assert found.replace("\r\n", "\n") == (
                expected if cell.endswith("\n") else expected.removesuffix("\n")
            )


def test_cells_are_joined_and_placed():
    source = read("md:title", "a = 1", "", "b = 2\nc = await f(a)\n")
    assert source.text == "a = 1\nb = 2\nc = await f(a)\n"
    place = source.place(source.text.index("f("))
    assert (place.cell, place.line, place.text) == (4, 2, "c = await f(a)")
    assert [source.block(5), source.block(6)] == [(0, 6), (6, len(source.text))]
    assert source.displays and not source.importable and compiles(source)


def test_an_insertion_between_cells_starts_the_second():
    assert read("a", "b").splice([(2, 2, "import c\n")]) == notebook("a", "import c\nb")


def test_a_notebook_without_code():
    source = read("md:title")
    assert (source.text, source.block(0), source.splice([])) == ("", (0, 0), source.data)


@pytest.mark.parametrize(
    ("line", "magic"),
    [
        ("!pip install a", "!pip install a"),
        ("%pip install a", "%pip install a"),
        ("!echo it's (", "!echo it's ("),
        ("x = !ls", "!ls"),
        ("x, y = %env A", "%env A"),
        ("%time f(reply)", "%time f(reply)"),
        ("client.chat??", "client.chat??"),
        ("?f", "?f"),
        ("!pip install \\\n  a", "!pip install \\\n  a"),
    ],
)
def test_a_magic_is_masked_reported_and_restored(line, magic):
    source = read(f"if a:\n    {line}\nb = old")
    assert compiles(source)
    assert source.text.startswith(f"if a:\n    {line.removesuffix(magic)}__magic")
    assert [(place.line, text) for place, text in source.unread] == [(2, magic)]
    assert source.place(source.text.index("old")).line == 3 + line.count("\n")

    indented = "try:\n" + textwrap.indent(source.text, "  ")
    after = source.splice([(0, len(source.text), indented)])
    assert after == notebook(f"try:\n  if a:\n      {line}\n  b = old")


@pytest.mark.parametrize(
    "code",
    [
        "x = (a\n  % b\n  != c)\n",
        "x = a \\\n  % b\n",
        "x = '''\n!ls\n%time\nwhat?\n'''\n",
        "x = 1  # why?\n",
        "x = '%s' % a\nx %= 2\nx != 3\n",
    ],
)
def test_python_that_looks_like_a_magic_is_not_masked(code):
    source = read("!ls\n" + code)
    assert source.text.endswith(code)
    assert len(source.unread) == 1


def test_masks_differ_from_each_other_and_from_the_code():
    source = read("!a\n__magic_1_0__()\n!b")
    first, second, third = source.text.splitlines(keepends=True)
    after = source.splice([(0, len(source.text), third + second + first)])
    assert after == notebook("!b\n__magic_1_0__()\n!a")


@pytest.mark.parametrize("magic", ["%%time", "%%capture out", "%%timeit -n 1", "%%prun"])
def test_the_body_of_a_python_cell_magic_is_code(magic):
    after = replaced("n.ipynb", notebook(f"{magic}\nx = old"), "old", "new")
    assert after == notebook(f"{magic}\nx = new")


@pytest.mark.parametrize(
    "cell",
    ["%%bash\nls\n", "%%writefile a.py\nx = 1\n", "pip install a\n", "x = (\n", "  x = 1\n"],
)
def test_other_cells_are_unread_and_the_rest_is_still_code(cell):
    source = read("def f():\n  pass", cell, "b = 2")
    assert source.text == "def f():\n  pass\nb = 2\n"
    assert [(place.cell, place.line, text) for place, text in source.unread] == [(2, 1, cell)]


def test_another_language_is_unread():
    source = read("x <- 1", metadata={"kernelspec": {"language": "R"}})
    assert (source.text, len(source.unread)) == ("", 1)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty file"),
        (b'{\n"cells": [\n<<<<<<<', "broken at line 3"),
        (b'{"worksheets": []}', "no list of cells"),
        (b"[]", "no list of cells"),
        (b'{"cells": [1]}', "cell 1"),
        (b'{"cells": [{"cell_type": "code", "source": null}]}', "cell 1"),
        (b'{"cells": ["\xe9"]}', "not UTF-8"),
    ],
)
def test_a_broken_notebook_is_refused(data, reason):
    with pytest.raises(Unreadable, match=reason):
        read_source("n.IPYNB", data)
