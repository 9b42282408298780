import random
import shutil
import subprocess

import pytest

from migrator.model import FileChange
from migrator.source.patches import readable, unified
from tests.source.forms import FORMS
from tests.source.support import git, make, notebook

TOOLS = [
    pytest.param(["git", "apply"], id="git"),
    pytest.param(
        ["patch", "-p1", "--fuzz=0"],
        id="patch",
        marks=pytest.mark.skipif(not shutil.which("patch"), reason="needs patch"),
    ),
]


def assert_applies(tool, folder, changes):
    make(folder, {change.path: change.before for change in changes if change.before is not None})
    patch = b"".join(unified(change, change.path) for change in changes)
    subprocess.run(tool, input=patch, cwd=folder, check=True, capture_output=True)
    found = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert found == {change.path: change.after for change in changes}


@pytest.mark.parametrize("tool", TOOLS)
def test_every_form_applies_in_a_subfolder_of_a_work_tree(tool, tmp_path):
    git(tmp_path, "init")
    files = {f"{name}.py": data for name, data in FORMS.items()}
    files |= dict.fromkeys(["é.py", "a\tb.py", 'a "b".py', "a\\b.py", "-x.py"], b"old\n")
    files |= {"a.ipynb": notebook("old"), "b.ipynb": notebook("old", indent=None).rstrip()}
    changes = [FileChange(path, data, data.replace(b"old", b"new")) for path, data in files.items()]
    changes += [FileChange("new file.py", None, b"a\r\nb"), FileChange("empty.py", b"", b"a\n")]
    changes += [
        FileChange("r.txt", "a\r\nb==1\r\n".encode("utf-16"), "a\r\nb==2\r\n".encode("utf-16"))
    ]
    assert_applies(tool, tmp_path / "sub", changes)


@pytest.mark.parametrize("tool", TOOLS)
def test_random_edits_apply(tool, tmp_path):
    rng = random.Random(0)
    changes = []
    for number in range(150):
        words = [b"%d\n" % n for n in range(rng.choice([2, 5, 200]))]
        old = rng.choices(words, k=rng.randint(1, 40))
        new = list(old)
        for _ in range(rng.randint(1, 5)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randint(0, 3)] = rng.choices(words, k=rng.randint(1, 3))
        before, after = (b"".join(lines)[: rng.choice([None, -1])] for lines in (old, new))
        changes.append(FileChange(f"{number}.py", before, after))
    assert_applies(tool, tmp_path, changes)


def test_a_thousand_edits_give_a_minimal_patch():
    before = b"".join(b"r = old(\n    a%d,\n)\nprint(r)\n\n" % n for n in range(1000))
    patch = unified(FileChange("a.py", before, before.replace(b"old(", b"new(\n    b,")), "a.py")
    assert (patch.count(b"\n-"), patch.count(b"\n+")) == (1000, 2001)


def test_layout():
    before = b"".join(b"%d\n" % n for n in range(1, 10))
    change = FileChange("app/a.py", before, before.replace(b"5", b"five"))
    expected = "--- a/a.py\n+++ b/a.py\n@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n 6\n 7\n 8\n"
    assert unified(change, "a.py").decode() == readable(change, "a.py") == expected


def test_no_change_is_no_patch():
    change = FileChange("a.py", b"a\n", b"a\n")
    assert (unified(change, "a.py"), readable(change, "a.py")) == (b"", "")


def test_a_notebook_is_shown_by_cell():
    change = FileChange("n.ipynb", notebook("md:a", "!ls\nold"), notebook("md:a", "!ls\nnew"))
    assert readable(change, "n.ipynb").endswith("\n@@ -1,2 +1,2 @@ cell 2\n !ls\n-old\n+new\n")


def test_the_readable_diff_is_decoded_and_has_no_control_characters():
    before = "# coding: latin-1\r\nold = '\té\x1b[2J\x9b'\r\n".encode("latin-1")
    text = readable(FileChange("a.py", before, before.replace(b"old", b"new")), "a.py")
    assert text.endswith("+new = '\té\\x1b[2J\\x9b'\n")
