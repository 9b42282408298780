"""Which doubles keep a call from being bridged."""

import pytest

from migrator.config import Options
from migrator.rules.doubles.bridge import check_doubles_for_bridge
from migrator.rules.planner import Planner
from migrator.rules.shared.attempt import Draft
from migrator.source.project import Project
from migrator.trace.memo import MAX_FILES
from tests.engine.projects import write_tree

APP = """\
from openai import OpenAI
client = OpenAI()
def ask():
    return client.chat.completions.create(model="m", messages=[]).model_dump()
def other():
    return 1
"""
RESPX = "respx.post('https://api.openai.com/v1/chat/completions')"
CASSETTE = {"tests/cassettes/test_it.yaml": "uri: https://api.openai.com/v1/chat/completions"}
AUTOUSE = (
    "@pytest.fixture(autouse=True)\ndef switched_off(monkeypatch):\n"
    "    monkeypatch.setenv('USE_RESPONSES_API', '0')\n"
)
OWN_TRANSPORT = {
    "net.py": "import httpx\nfrom httpx import HTTPTransport\nclass Guarded(HTTPTransport): ...\n"
}


def running(*lines, call="app.ask()"):
    body = "".join(f"    {line}\n" for line in (*lines, call))
    return {"tests/test_app.py": f"import app\ndef test_it(monkeypatch):\n{body}"}


def codes(root, files):
    planner = Planner(Project(write_tree(root, {"app.py": APP, **files})), Options())
    analysis = planner.analysis
    [call] = analysis.finder.calls_in(analysis.index.module("app.py"))
    draft = Draft(analysis, call, Options())
    draft.run(check_doubles_for_bridge, analysis.doubles)
    return [each.code for each in (*draft.refusals, *draft.notes)]


@pytest.mark.parametrize(
    "files",
    [
        running(RESPX),
        running("app.client = OpenAI(http_client=Client(transport=httpx.MockTransport(answer)))"),
        running("HTTPServer(('127.0.0.1', 0), serving({'choices': []}))"),
        running("patch('httpx.Client.send').start()"),
        running("monkeypatch.setattr(httpx.HTTPTransport, 'handle_request', answer)"),
        running("patch('net.httpx.HTTPTransport.handle_request').start()") | OWN_TRANSPORT,
        running("patch('net.HTTPTransport.handle_request').start()") | OWN_TRANSPORT,
        running("patch('net.Guarded.handle_request').start()")
        | OWN_TRANSPORT
        | {"set_up.py": "app.client = OpenAI(http_client=Client(transport=net.Guarded()))"},
        running("patch('openai._base_client.SyncAPIClient.post').start()"),
        running("monkeypatch.setattr(app.client, 'post', answer)"),
        running("app.client.chat.completions._post = answer"),
        running("vcr.use_cassette('test_it.yaml')") | CASSETTE,
        running() | CASSETTE,
        running() | {"conftest.py": f"def server():\n    {RESPX}\n"},
        running(RESPX, "monkeypatch.setenv('USE_RESPONSES_API', '1')"),
        running(RESPX) | {"tests/test_other.py": AUTOUSE},
        running(RESPX) | {"conftest.py": AUTOUSE.replace("autouse=True", "")},
    ],
)
def test_a_double_below_the_sdk_holds_the_call(files, tmp_path):
    assert codes(tmp_path, files) == ["http-double"]


@pytest.mark.parametrize(
    "files",
    [
        running(RESPX, call="app.other()"),
        running("respx.get('https://example.com/weather')"),
        running("patch('requests.post').start()"),
        running("patch('net.Guarded.handle_request').start()") | OWN_TRANSPORT,
        running("import net", "monkeypatch.setattr(net.Guarded, 'handle_request', answer)")
        | OWN_TRANSPORT,
        running(RESPX, "monkeypatch.setenv('USE_RESPONSES_API', '0')"),
        running(RESPX, "os.environ['USE_RESPONSES_API'] = '0'"),
        running(RESPX, "patch.dict(os.environ, USE_RESPONSES_API='0').start()"),
        running(RESPX) | {"conftest.py": AUTOUSE},
        running(RESPX) | {"pytest.ini": "[pytest]\nenv =\n    USE_RESPONSES_API=0\n"},
        running() | CASSETTE | {"conftest.py": AUTOUSE},
        {"proxy.py": "import app\nHTTPServer(address, '/v1/chat/completions')\napp.ask()\n"},
    ],
)
def test_one_that_is_out_of_the_way_does_not(files, tmp_path):
    assert codes(tmp_path, files) == []


@pytest.mark.parametrize(("hops", "expected"), [(2, []), (MAX_FILES + 1, ["http-double"])])
def test_an_owner_that_comes_from_too_far_may_be_the_client(hops, expected, tmp_path):
    relays = {f"relay_{n}.py": f"from relay_{n + 1} import queue\n" for n in range(hops)}
    relays[f"relay_{hops}.py"] = "queue = object()\n"
    files = running("from relay_0 import queue", "queue.post = answer")
    assert codes(tmp_path, files | relays) == expected


def test_a_patched_method_gets_a_note(tmp_path):
    files = running("patch('app.client.chat.completions.create').start()")
    assert codes(tmp_path, files) == ["tests-use-chat"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["spec_from_file_location('app', ROOT / 'app.py')"], ["loaded-by-path"]),
        (["import ast", "exec(cut(ast.parse(read('app.py'))))"], ["loaded-by-path"]),
        (["from builtins import exec as run", "run(read('app.py'))"], ["loaded-by-path"]),
        (["sys.path.insert(0, ROOT)", "spec_from_file_location('app', ROOT / 'app.py')"], []),
        (["spec_from_file_location('tool', ROOT / 'my_app.py')"], []),
    ],
)
def test_a_file_that_is_loaded_by_its_path(lines, expected, tmp_path):
    assert codes(tmp_path, running(*lines)) == expected
