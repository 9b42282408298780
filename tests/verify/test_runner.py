"""How `verify` runs a command. The programs use bare `httpx2`, which starts faster than the SDK."""

import ast
import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from migrator.model import UsageError
from migrator.verify import hook

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_server")]

START = """\
import httpx2, os, subprocess, sys
post = httpx2.Client(base_url=os.environ["OWN_SERVER"] + "/v1", verify=False, timeout=5).post
ask = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
"""
OLD_CALL = 'post("/chat/completions", json=ask).json()  # call\n'
NEW_CALL = 'post("/responses", json={"model": "m", "input": "hi", "store": False}).json()\n'
OLD, NEW = START + OLD_CALL, START + NEW_CALL


def assert_clean_pass(outcome):
    assert [(s.difference, s.last_error) for s in outcome.scenarios] == [(None, "")]
    assert outcome.passed


def test_the_tree_is_untouched_and_each_run_starts_from_its_data(project):
    project.write(".gitignore", "data/")
    project.write("data/count", "1")
    (project.root / "link").symlink_to(project.root / "data")
    work = """
import tempfile
assert open("data/count").read() == "1" and not os.path.exists("made")
assert os.environ["OPENAI_API_KEY"]
open("link/count", "w").write("2")
os.mkdir("made")
print(os.getcwd(), __file__, tempfile.mktemp())
"""
    outcome = project.verify(
        OLD + work, NEW + work, command=[sys.executable, f"{project.root}/main.py"]
    )
    assert_clean_pass(outcome)
    assert [found.subject for found in outcome.scenarios[0].noise] == ["stdout, line 1"]
    assert (project.root / "data/count").read_text() == "1"
    assert (project.root / "main.py").read_text() == OLD + work
    assert sorted(os.listdir(project.root)) == [".gitignore", "data", "link", "main.py"]


def test_a_key_that_a_settings_module_requires_gets_a_placeholder(project, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY", raising=False)
    monkeypatch.delenv("XAI_API_KEY", raising=False)
    project.write(
        "settings.py",
        """
        import os
        KEY = os.environ["GROQ_API_KEY"]
        assert not os.getenv("XAI_API_KEY"), "this would choose another provider"
        """,
    )
    assert_clean_pass(project.verify(OLD + "import settings", NEW + "import settings"))


def test_a_silent_failure_has_no_last_error(project):
    (result,) = project.verify(OLD + "sys.exit(3)", NEW + "sys.exit(3)").scenarios
    assert (result.exit_status, result.last_error) == (3, "")


def test_a_flow_that_never_ran_is_listed(project):
    unused = "def unused():\n    "
    outcome = project.verify(OLD + unused + OLD_CALL, NEW + unused + NEW_CALL)
    assert outcome.passed
    assert [seen.is_answered for seen in outcome.sightings] == [True, False]


def test_reaching_no_flow_is_not_a_pass(project):
    outcome = project.verify(OLD, NEW, command=[sys.executable, "-c", "pass"])
    assert outcome.scenarios[0].difference is None
    assert not outcome.passed


def test_output_is_tied_to_the_call_before_it(project):
    old, new = (
        f"{START}{call}print('é')\n{call}print({number})\n{call}"
        for call, number in ((OLD_CALL, 1), (NEW_CALL, 2))
    )
    found = project.verify(old, new).scenarios[0].difference
    assert (found.subject, found.place.line) == ("stdout, line 2", 6)


def test_a_switch_that_stays_off_is_a_difference(project):
    both = f"{START}if os.getenv('SWITCH'):\n    {NEW_CALL}else:\n    {OLD_CALL}"
    assert project.verify(OLD, both).scenarios[0].difference.kind == "endpoint"
    assert_clean_pass(project.verify(OLD, both, env={"SWITCH": "1"}))


def test_the_failure_scenario_tries_both_kinds_of_failure(project):
    old = START + 'r = post("/chat/completions", json={**ask, "stream": True})  # call\n'
    old += "print('server_error' in r.text)"
    new = START + 'ask = {"model": "m", "input": "hi", "stream": True, "store": False}\n'
    new += "print('response.failed' in post('/responses', json=ask).text)"
    plain, failure = project.verify(old, new, "failure").scenarios
    assert plain.difference is None
    assert (failure.difference.old, failure.difference.new) == ("True", "False")


def test_a_scenario_that_would_affect_no_request_is_not_run(project):
    steps = []
    outcome = project.verify(OLD, NEW, "commentary", on_progress=steps.append)
    assert outcome.passed and outcome.scenarios[1].is_skipped
    assert list(dict.fromkeys((step.scenario, step.step) for step in steps)) == [
        ("plain", "old code"),
        ("plain", "new code"),
        ("plain", "old code again"),
    ]
    assert steps[-1].requests == 1


def test_without_the_right_to_link_a_copy_stands_for_each_link(project, tmp_path, monkeypatch):
    project.write("lib/llm.py", "")
    project.write("node_modules/a/index.js", "installed")
    (tmp_path / "outside").write_text("outside")
    links = {"alias": "lib", "one.py": "lib/llm.py", "lib/up": "..", "broken": "nowhere"}
    for name, target in {**links, "out": tmp_path / "outside"}.items():
        (project.root / name).symlink_to(target)
    project.write(
        "main.py",
        """
        import lib.llm
        assert len({open(path).read() for path in ("lib/llm.py", "alias/llm.py", "one.py")}) == 1
        assert open("node_modules/a/index.js").read() + open("out").read() == "installedoutside"
        """,
    )

    def refuse(*args, **kwargs):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    assert_clean_pass(project.verify(OLD, NEW, path="lib/llm.py"))


def test_a_call_handed_to_a_thread_pool_is_reached(project):
    pool = "import concurrent.futures as f\nf.ThreadPoolExecutor().submit(post, "
    old, new = (
        START + call.replace("post(", pool).replace(".json()", ".result()")
        for call in (OLD_CALL, NEW_CALL)
    )
    assert_clean_pass(project.verify(old, new))


def test_endless_retries_are_stopped(project):
    new = START + 'while post("/responses", json=ask).is_error: pass'
    found = project.verify(OLD, new).scenarios[0].difference
    assert (found.kind, found.new) == ("rejected", "'messages' is not a known parameter.")


BY_FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path, target=None):
        if name == "app":
            return importlib.util.spec_from_file_location(name, "{src}/app/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("entry", ["{src}", "import app_finder"])
def test_an_editable_install_imports_the_new_code(project, entry):
    environment, src = project.root / ".venv", project.root / "src"
    venv.create(environment, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (packages / "app.pth").write_text(f"{sysconfig.get_path('purelib')}\n{entry.format(src=src)}\n")
    (packages / "app_finder.py").write_text(BY_FINDER.format(src=src))
    project.write("src/app/__init__.py", "")
    command = [".venv/bin/python", "-m", "app.llm"]
    assert_clean_pass(project.verify(OLD, NEW, path="src/app/llm.py", command=command))
    assert not list(project.root.rglob("__pycache__"))


def test_a_child_with_its_own_environment_is_hooked_too(project):
    project.write(
        "main.py",
        """
        import os, subprocess, sys
        env = {"OWN_SERVER": os.environ["OWN_SERVER"]}
        subprocess.check_call([sys.executable, "child.py"], env=env)
        """,
    )
    assert_clean_pass(project.verify(OLD, NEW, path="child.py"))


def test_the_users_own_sitecustomize_still_runs(project, monkeypatch):
    project.write("site/sitecustomize.py", "MINE = True")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "site"))
    check = "from sitecustomize import MINE"
    assert_clean_pass(project.verify(OLD + check, NEW + check))


@pytest.mark.parametrize(("flags", "error"), [([], "does not send"), (["-I"], "refused")])
def test_a_model_request_that_cannot_be_answered_is_not_sent(project, own_server, flags, error):
    code = f"import urllib.request as r; r.urlopen('{own_server}/v1/chat/completions', timeout=5)"
    outcome = project.verify(code, code, command=[sys.executable, *flags, "main.py"])
    assert error in outcome.scenarios[0].last_error
    assert outcome.scenarios[0].is_hooked == (not flags)


def test_other_requests_and_mock_transports_are_left_alone(project):
    others = """
import http.server, threading
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
server.RequestHandlerClass.log_message = lambda *args: None
url = f"http://127.0.0.1:{server.server_port}"
assert httpx2.get(url, verify=False).status_code == 501
mock = httpx2.Client(transport=httpx2.MockTransport(lambda request: httpx2.Response(418)))
assert mock.post(url + "/chat/completions", json=ask).status_code == 418
"""
    assert_clean_pass(project.verify(OLD + others, NEW + others))


def test_wrong_usage(project):
    with pytest.raises(UsageError, match=r"^cannot run \./missing: No such file"):
        project.verify(OLD, NEW, command=["./missing"])


def test_the_hook_needs_only_python_3_8():
    for path in Path(hook.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))))
        names = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names
        # An alias such as `list[int]` is evaluated, unlike an annotation.
        values = [node.value for node in nodes[0].body if isinstance(node, ast.Assign)]
        assert not any(isinstance(value, ast.Subscript) for value in values), path
