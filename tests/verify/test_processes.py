"""Nothing that `verify` starts or copies outlives it."""

import os
import select
import signal
import subprocess
import sys

import pytest

from tests.verify.test_runner import NEW, OLD

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_server")]

# Each child holds a pipe open for as long as it lives. One is deaf, and one leaves the group.
CHILDREN = """
import os, subprocess, sys
pipe = open(os.environ["PIPE"], "w")
wait = "import signal, time; {}; print(flush=True); time.sleep(60)"
for setup, apart in [(os.environ["SETUP"], False), ("pass", True)]:
    child = subprocess.Popen(
        [sys.executable, "-c", wait.format(setup)],
        stdout=subprocess.PIPE, pass_fds=[pipe.fileno()], start_new_session=apart,
    )
    child.stdout.readline()
"""
NEVER_CALLED = """
def ask():
    from openai import OpenAI
    messages = [{"role": "user", "content": "hi"}]
    OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""


@pytest.fixture
def pipe(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setenv("PIPE", str(tmp_path / "pipe"))
    monkeypatch.setenv("SETUP", "pass")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield reader
    os.close(reader)


def next_read(pipe):
    """Empty once every writer has gone."""
    assert select.select([pipe], [], [], 50)[0]
    return os.read(pipe, 100)


def test_a_run_leaves_no_process_behind(project, pipe, monkeypatch):
    monkeypatch.setattr("migrator.verify.processes._GRACE", 0.1)
    assert project.verify(OLD + CHILDREN, NEW + CHILDREN).passed
    assert next_read(pipe) == b""


@pytest.mark.parametrize(
    ("number", "setup"),
    [(signal.SIGTERM, "signal.signal(signal.SIGTERM, signal.SIG_IGN)"), (signal.SIGINT, "pass")],
)
def test_a_signal_ends_the_children_and_deletes_the_copy(project, pipe, tmp_path, number, setup):
    project.write("app.py", NEVER_CALLED)
    project.write("main.py", CHILDREN + "pipe.write('up'); pipe.flush(); child.wait()")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", "migrator", "verify", "--accept", "all"]
    with subprocess.Popen(
        [*command, "--", sys.executable, "main.py"],
        cwd=project.root,
        env=os.environ | {"TMPDIR": str(scratch), "SETUP": setup},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as verify:
        assert next_read(pipe) == b"up"
        verify.send_signal(number)
        assert b"plain: old code" in verify.stderr.read()
    assert verify.returncode == 128 + number
    assert next_read(pipe) == b""
    assert list(scratch.iterdir()) == []
