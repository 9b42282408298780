"""A project that is planned in several processes gets the same plan and patch as in one."""

import os
import signal
import sys

import pytest

from migrator.pipeline import engine, workers
from tests.engine.cases import CASES
from tests.engine.projects import audited, migrator, write_tree

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux gets workers"),
]

SHARED = """\
TOOLS = [{"type": "function", "function": {"name": "stock"}}]


def text_of(reply):
    return reply.choices[0].message.content
"""


def script(keywords="", read="reply.choices[0].message.content"):
    return f"""\
from openai import OpenAI
{"import shared" if "shared" in keywords + read else ""}

hello = [{{"role": "user", "content": "Hello"}}]
reply = OpenAI().chat.completions.create(model="gpt-5", messages=hello{keywords})
print({read})
"""


READER = "shared.text_of(reply)"
TOOLS = ", tools=shared.TOOLS"
# The first and the last of three scripts, which go to different processes.
APART = {
    "plain": (script(), script(", seed=1")),
    "one floor raised for both": (script(), script(', verbosity="low"')),
    "one helper module for both": (
        script(read="reply.choices[0].finish_reason"),
        script(", stream=True", '"".join(c.choices[0].delta.content or "" for c in reply)'),
    ),
}
TIED = {
    "a reader": (script(read=READER), script(read=READER)),
    "a reader, with a held call": (script(read=READER), script(", seed=1", READER)),
    "tools": (script(TOOLS), script(TOOLS)),
    "tools, with an ignored call": (script(TOOLS), script(f"{TOOLS}  # migrator: ignore\n")),
}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Plans a project both ways, and tells whether the workers' plans could be used."""

    def outcome(flags):
        return audited(tmp_path, *flags), migrator(tmp_path, "diff", *flags)

    def run(files, *flags):
        write_tree(tmp_path, files)
        monkeypatch.setattr(workers, "usable_cores", lambda: 1)
        serial = outcome(flags)
        verdicts, are_apart = [], engine._are_apart

        def spy(*arguments):
            verdicts.append(are_apart(*arguments))
            return verdicts[-1]

        monkeypatch.setattr(engine, "_are_apart", spy)
        monkeypatch.setattr(workers, "BYTES_FOR_A_PROCESS", 1)
        monkeypatch.setattr(workers, "usable_cores", lambda: 3)
        assert outcome(flags) == serial
        assert verdicts, "no worker was started"
        return all(verdicts)

    return run


def project(first, last):
    scripts = {"a.py": first, "b.py": script(), "c.py": last}
    # Files of one size are cut apart evenly.
    padded = {path: code.ljust(400, "#") + "\n" for path, code in scripts.items()}
    return {**padded, "shared.py": SHARED, "requirements.txt": "openai>=1.40\n"}


@pytest.mark.parametrize("name", APART)
def test_flows_that_are_apart_stay_with_their_workers(name, compare):
    assert compare(project(*APART[name]), "--helpers")


@pytest.mark.parametrize("name", TIED)
def test_files_with_a_neighbour_in_common_go_to_one_process(name, compare):
    assert compare(project(*TIED[name]))


@pytest.mark.parametrize("name", TIED)
def test_a_flow_that_spans_the_cut(name, compare, monkeypatch):
    monkeypatch.setattr(workers, "_regions", lambda paths, _: [([p], {p}) for p in paths])
    kept_apart = compare(project(*TIED[name]))
    # An ignored call joins no flow, so it alone may stay with its worker.
    assert not kept_apart or "ignored" in name


@pytest.mark.parametrize("flags", [(), ("--helpers", "--accept", "all"), ("--coexist",)], ids=str)
def test_many_scripts(flags, compare):
    cases = [case for case in CASES if list(case.before) == ["main.py"]][::6]
    files = {f"part_{n % 3}/script_{n}.py": case.before["main.py"] for n, case in enumerate(cases)}
    assert compare(files, *flags)


def test_a_killed_worker_gives_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "BYTES_FOR_A_PROCESS", 1)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    monkeypatch.setattr(workers, "_outcome", lambda *given: os.kill(os.getpid(), signal.SIGKILL))
    result = migrator(write_tree(tmp_path, project(*APART["plain"])), "apply")
    assert (result.status, "SIGKILL" in result.err) == (2, True)
