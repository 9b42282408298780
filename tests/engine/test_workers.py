"""A project that is planned region by region gets the same plan and patch as in one piece."""

import os
import signal
import sys
from functools import wraps

import pytest

from migrator.pipeline import engine, workers
from migrator.pipeline.engine import Engine
from migrator.rules.doubles import wire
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
# The first and the last of three scripts.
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
    """Plans a project both ways, and gives the regions of each round."""

    def outcome(flags):
        return audited(tmp_path, *flags), migrator(tmp_path, "diff", *flags)

    def run(files, *flags):
        write_tree(tmp_path, files)
        monkeypatch.setattr(workers, "BYTES_FOR_REGIONS", 10**9)
        whole, rounds = outcome(flags), []

        def spy(task, regions):
            rounds.append(sorted(map(sorted, regions)))
            return workers.in_workers(task, regions)

        monkeypatch.setattr(engine, "in_workers", spy)
        monkeypatch.setattr(workers, "BYTES_FOR_REGIONS", 1)
        monkeypatch.setattr(workers, "usable_cores", lambda: 3)
        assert outcome(flags) == whole
        return rounds

    return run


def project(first, last):
    scripts = {"a.py": first, "b.py": script(), "c.py": last}
    return {**scripts, "shared.py": SHARED, "requirements.txt": "openai>=1.40\n"}


EACH_ALONE = [["a.py"], ["b.py"], ["c.py"]]


@pytest.mark.parametrize("name", APART)
def test_flows_that_are_apart_are_planned_once(name, compare):
    assert compare(project(*APART[name]), "--helpers") == [EACH_ALONE, EACH_ALONE]


@pytest.mark.parametrize("name", TIED)
def test_files_with_a_neighbour_in_common_are_one_region(name, compare):
    assert compare(project(*TIED[name]))[0] == [["a.py", "c.py"], ["b.py"]]


@pytest.mark.parametrize("name", ["a reader", "a reader, with a held call", "tools"])
def test_a_flow_that_spans_a_cut_is_planned_again_in_one_piece(name, compare, monkeypatch):
    monkeypatch.setattr(workers, "_MOST_CANDIDATES", 1)
    assert compare(project(*TIED[name]))[:2] == [EACH_ALONE, [["a.py", "c.py"]]]


@pytest.mark.parametrize("flags", [(), ("--helpers", "--accept", "all"), ("--coexist",)], ids=str)
def test_many_scripts(flags, compare):
    cases = [case for case in CASES if list(case.before) == ["main.py"]][::6]
    files = {f"part_{n % 3}/script_{n}.py": case.before["main.py"] for n, case in enumerate(cases)}
    assert len(compare(files, *flags)[0]) > 3


def test_the_searches_of_a_spare_core_serve_every_region(compare, tmp_path, monkeypatch):
    fake = "import a, respx\ndef test_it():\n    respx.post('/v1/chat/completions')\n"
    files = {**project(*APART["plain"]), "tests/test_a.py": fake}
    alone = audited(write_tree(tmp_path, files))
    assert any("double" in each["code"] for each in alone["calls"][0]["findings"])
    parent, search = os.getpid(), wire.may_fake_http

    @wraps(search)
    def elsewhere(analysis):
        assert os.getpid() != parent
        return search(analysis)

    monkeypatch.setattr(wire, "may_fake_http", elsewhere)
    monkeypatch.setattr(engine, "_FILES_WORTH_A_SURVEYOR", 1)
    monkeypatch.setattr(engine, "usable_cores", lambda: 2)
    compare(files)
    assert audited(tmp_path) == alone


def test_a_question_that_was_not_foreseen_gets_the_same_answer(tmp_path, monkeypatch):
    write_tree(tmp_path, project(*APART["plain"]))
    whole = migrator(tmp_path, "audit", "--format", "markdown")
    monkeypatch.setattr(workers, "BYTES_FOR_REGIONS", 1)
    assert b"--drop seed" in whole.out  # which only a second forecast shows
    assert migrator(tmp_path, "audit", "--format", "markdown") == whole


def test_a_killed_worker_gives_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "BYTES_FOR_REGIONS", 1)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    monkeypatch.setattr(Engine, "_plan", lambda *given: os.kill(os.getpid(), signal.SIGKILL))
    result = migrator(write_tree(tmp_path, project(*APART["plain"])), "apply")
    assert (result.status, "want of memory" in result.err) == (2, True)
