import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

from migrator.model import FileChange
from migrator.source.project import Project
from migrator.source.writing import WriteError, unwritable, write
from tests.source.support import make

OLD = {"a.py": b"old a", "b.py": b"old b"}
NEW = {"new.py": b"new", "a.py": b"new a", "b.py": b"new b"}
CHANGES = [FileChange(path, OLD.get(path), data) for path, data in NEW.items()]


@pytest.fixture
def root(tmp_path):
    make(tmp_path / "project", OLD)
    return tmp_path / "project"


def contents(root):
    return {path.name: path.read_bytes() for path in root.iterdir()}


def before_call(monkeypatch, name, number, action):
    """Runs `action` just before the given call of `os.<name>`, counted from 1."""
    real, calls = getattr(os, name), []

    def wrapper(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            action()
        return real(*arguments)

    monkeypatch.setattr(os, name, wrapper)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_files_keep_their_mode_and_get_a_new_time(root):
    (root / "a.py").chmod(0o751)
    os.utime(root / "a.py", (0, 0))
    write(root, CHANGES)
    assert contents(root) == NEW
    assert stat.S_IMODE((root / "a.py").stat().st_mode) == 0o751
    assert (root / "a.py").stat().st_mtime > 0
    assert (root / "new.py").stat().st_mode == (root / "b.py").stat().st_mode


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_files_keep_their_owner(root):
    os.chown(root / "a.py", 1234, 5678)
    write(root, CHANGES)
    assert ((root / "a.py").stat().st_uid, (root / "a.py").stat().st_gid) == (1234, 5678)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root to set up")
def test_a_file_of_a_group_that_one_is_not_in_is_written(root, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    os.chown(root / "a.py", 0, 5678)
    (root / "a.py").chmod(0o774)
    monkeypatch.setattr(os, "chown", refuse)
    write(root, CHANGES)
    assert contents(root) == NEW
    assert (root / "a.py").stat().st_mode & 0o777 == 0o744


def test_a_link_stays_a_link(root):
    (root / "link.py").symlink_to("a.py")
    write(root, [FileChange("link.py", b"old a", b"new a")])
    assert (root / "link.py").is_symlink()
    assert (root / "a.py").read_bytes() == b"new a"


def link_outside(path):
    path.symlink_to(path.rename(path.parent.parent / "outside.py"))


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: os.link(path, path.parent.parent / "twin.py"), "hard link"),
        (link_outside, "outside the project"),
    ],
)
def test_one_unwritable_file_stops_them_all(root, prepare, reason):
    prepare(root / "b.py")
    assert [unwritable(root, "a.py"), unwritable(root, "new.py")] == [None, None]
    assert reason in unwritable(root, "b.py")
    with pytest.raises(WriteError, match=f"b.py: .*{reason}"):
        write(root, CHANGES)
    assert contents(root) == OLD


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_failure_at_any_step_changes_nothing(root, monkeypatch, step, number):
    before_call(monkeypatch, step, number, disk_full)
    with pytest.raises(WriteError, match=f"{CHANGES[number - 1].path}: No space left"):
        write(root, CHANGES)
    assert contents(root) == OLD


def test_a_file_that_cannot_be_put_back_is_named(root, monkeypatch):
    before_call(monkeypatch, "replace", 3, disk_full)
    before_call(monkeypatch, "fsync", 4, disk_full)
    with pytest.raises(WriteError, match=r"Restore these by hand: a\.py$"):
        write(root, CHANGES)
    assert contents(root) == OLD | {"a.py": b"new a"}


@pytest.mark.parametrize("path", ["a.py", "new.py"])
def test_an_edit_made_meanwhile_is_not_lost(root, monkeypatch, path):
    before_call(monkeypatch, "fsync", 3, lambda: make(root, {path: b"mine"}))
    with pytest.raises(WriteError, match=f"{path}: it changed"):
        write(root, CHANGES)
    assert contents(root) == OLD | {path: b"mine"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("step", "expected"), [("fsync", OLD), ("replace", NEW)])
def test_a_signal_leaves_all_old_or_all_new(root, monkeypatch, number, step, expected):
    before_call(monkeypatch, step, 2, lambda: signal.raise_signal(number))
    handler = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(root, CHANGES)
    finally:
        signal.signal(number, handler)
    assert contents(root) == expected


def test_the_next_run_finds_what_a_killed_run_staged(root):
    program = (
        "import os, pathlib, sys\n"
        "from migrator.model import FileChange\n"
        "from migrator.source.writing import write\n"
        "os.replace = lambda *paths: os._exit(9)\n"
        "write(pathlib.Path(sys.argv[1]), [FileChange('a.py', b'old a', b'new a')])"
    )
    assert subprocess.run([sys.executable, "-c", program, root]).returncode == 9
    project = Project(root)
    [staged] = project.leftovers()
    assert not project.is_code(staged)
    assert contents(root) == OLD | {staged: b"new a"}
