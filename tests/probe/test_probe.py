import json
import re
import socket
from urllib.parse import quote

import pytest

KEY = "made-up/Key0123456789abcdefghijklmnop"
ROWS = ["plain, store=False", "stream", "tool round trip", "JSON schema"]


@pytest.fixture
def probe(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("COLUMNS", "120")

    def run(url, *more):
        result = project.migrator("probe", url, "--model", "gpt-4.1", *more)
        assert "0123456789" not in result.out + result.err
        assert ("host = " in result.out) == (result.status == 0)
        return result

    return run


def rows(result, mark):
    return re.findall(rf"^  {mark} (.+?)  ", result.out, re.MULTILINE)


def without(field):
    return lambda request: request.serve({k: v for k, v in request.body.items() if k != field})


def test_a_host_that_serves_everything_gets_a_config_line_that_loads(probe, serve, project):
    host = serve()
    result = probe(host.url)
    assert (result.status, rows(result, "✓")) == (0, ROWS)
    line = result.out.splitlines()[-1].strip()
    assert line == 'host = ["127.0.0.1"]'
    project.write("migrator.toml", line)
    assert project.migrator("audit").status == 0
    assert [request.path for request in host.requests] == ["/v1/responses"] * 5
    assert {request.headers["Authorization"] for request in host.requests} == {f"Bearer {KEY}"}
    assert {(r.body["model"], r.body["store"]) for r in host.requests} == {("gpt-4.1", False)}


@pytest.mark.parametrize("tail", ["/", "/responses", "/chat/completions", "#top"])
def test_the_url_may_be_an_endpoint(probe, serve, tail):
    assert probe(serve().url + tail).status == 0


def test_a_query_is_sent_and_not_shown(probe, serve):
    host = serve()
    assert "secret" not in probe(host.url + "?code=secret").out
    assert host.requests[0].path == "/v1/responses?code=secret"


def test_a_host_that_serves_only_chat(probe, serve):
    result = probe(serve(lambda request: request.answer(404, '{"detail": "Not Found"}')).url)
    assert (result.status, rows(result, "✗")) == (1, ROWS)
    assert result.out.count("HTTP 404") == 1
    assert "did not serve Responses" in result.out


def test_a_host_that_answers_every_path_as_chat(probe, serve):
    def as_chat(request):
        request.path = "/v1/chat/completions"
        messages = [{"role": "user", "content": "Hi"}]
        request.serve({"model": "m", "messages": messages, "stream": "stream" in request.body})

    result = probe(serve(as_chat).url)
    assert rows(result, "✗") == ROWS
    assert "a Chat completion" in result.out
    assert "Chat chunks" in result.out


@pytest.mark.parametrize(
    ("field", "failed"),
    [("stream", ROWS[1:2]), ("tool_choice", ROWS[2:3]), ("text", ROWS[3:]), ("store", ROWS)],
)
def test_a_field_that_is_accepted_and_ignored_fails_its_row(probe, serve, field, failed):
    result = probe(serve(without(field)).url)
    assert (result.status, rows(result, "✗")) == (1, failed)
    assert re.search(f"ignored .*`{field}", result.out)


@pytest.mark.parametrize(
    ("old", "new", "row", "cause"),
    [
        ("response.completed", "response.other", "stream", "no `response.completed`"),
        ("response.output_text.delta", "other", "stream", "no `response.output_text.delta`"),
        ('"type": "response.created"', '"type": "error", "message": "Busy"', "stream", ": Busy"),
        ('"call_id"', '"other"', "tool round trip", "lacks its `call_id`"),
        ('"call_id": "', '"call_id": 1, "other": "', "tool round trip", "lacks its `call_id`"),
    ],
)
def test_an_answer_that_rewritten_code_could_not_read(probe, serve, old, new, row, cause):
    host = serve(lambda request: request.serve(request.body, lambda text: text.replace(old, new)))
    result = probe(host.url)
    assert rows(result, "✗") == [row]
    assert cause in result.out
    assert "only a part of Responses" in result.out


def test_a_host_that_refuses_a_tool_result(probe, serve):
    def behave(request):
        if "function_call_output" in json.dumps(request.body):
            request.answer(400, '{"error": "Unknown item"}')
        else:
            request.serve(request.body)

    result = probe(serve(behave).url)
    assert rows(result, "✗") == ["tool round trip"]
    assert "HTTP 400: Unknown item" in result.out


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<html>\n<title>Sign in</title>", "no JSON object: <html> <title>Sign in"),
        ("", "(empty)"),
        (b"\xff\x00\x1b[2J", "\\x1b[2J"),
        ("[" * 100_000, "[[…"),
        ("[1]", "no JSON object"),
        ('{"output": 1}', "no `output` list"),
        ('{"output": [1, {"type": "message", "content": 2}]}', "has no text"),
        ('{"output": [], "status": "incomplete"}', "cut off"),
        ('{"error": {"message": "No credit"}}', "failed: No credit"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_answer_that_is_not_a_response(probe, serve, body, cause):
    result = probe(serve(lambda request: request.answer(200, body)).url)
    assert (result.status, rows(result, "✗")) == (1, ROWS)
    assert cause in " ".join(result.out.split())
    assert "\x1b" not in result.out


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"error": {"message": f"Incorrect key: {KEY}."}}),
        json.dumps({"headers": {"authorization": f"Bearer {KEY}"}}).replace("/", "\\/"),
        f"key={quote(KEY, safe='')}",
        f"Incorrect key: {KEY[:21]}...",
        f"{'x ' * 88}{KEY}",
    ],
    ids=["message", "escaped", "quoted", "in part", "at the cut"],
)
def test_a_key_that_the_host_repeats_is_masked(probe, serve, body):
    result = probe(serve(lambda request: request.answer(401, body)).url)
    assert "***" in result.out
    assert "made-up" not in result.out
    assert "refused the key" in result.out


def test_a_short_key_is_masked_only_as_a_word(probe, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "local")
    result = probe(serve(lambda request: request.answer(401, "localhost refuses 'local'")).url)
    assert "localhost refuses ***" in result.out


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(probe, serve, status):
    other = serve()
    location = {"Location": f"{other.url}/responses"}
    result = probe(serve(lambda request: request.answer(status, "", location)).url)
    assert (result.status, other.requests) == (1, [])
    assert f"HTTP {status} redirects to {other.url}" in result.out


def test_a_proxy_never_sees_the_key(probe, serve, monkeypatch):
    host, proxy = serve(), serve(lambda request: request.answer(403, ""))
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
    assert (probe(host.url).status, proxy.requests) == (0, [])
    assert probe(host.url.replace("http:", "https:")).status == 1
    assert [(r.command, r.headers["Authorization"]) for r in proxy.requests] == [("CONNECT", None)]


def stay_silent(request):
    request.server.stopping.wait()


def trickle(request):
    request.answer(200, "")
    while not request.server.stopping.wait(0.02):
        request.wfile.write(b" ")


@pytest.mark.parametrize("behave", [stay_silent, trickle])
def test_a_slow_host_is_given_up_after_one_timeout(probe, serve, behave):
    result = probe(serve(behave).url, "--timeout", "0.2")
    assert (result.status, rows(result, "✗"), rows(result, "○")) == (1, ROWS[:1], ROWS[1:])
    assert "No whole answer in 0.2 s" in result.out


def test_a_port_where_nothing_listens(probe, serve):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = probe(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert (result.status, rows(result, "○")) == (1, ROWS[1:])
    assert "refused" in result.out


def test_a_host_that_does_not_speak_http(probe, serve):
    result = probe(serve(lambda request: request.wfile.write(f"bad {KEY}\r\n".encode())).url)
    assert "No answer: bad ***" in result.out


def test_with_no_key_none_is_sent(probe, serve, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    host = serve()
    assert "No key is sent" in probe(host.url).out
    assert {request.headers["Authorization"] for request in host.requests} == {None}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("http://", "", "base_url"),
        ("http://", "ftp://", "base_url"),
        ("http://", "http://[", "base_url"),
        ("/v1", "x/v1", "base_url"),
        ("/v1", "/v 1", "base_url"),
        ("http://", f"http://me:{KEY[8:]}@", "a user or a password"),
    ],
)
def test_a_wrong_url_sends_nothing(probe, serve, old, new, cause):
    host = serve()
    result = probe(host.url.replace(old, new))
    assert (result.status, host.requests) == (2, [])
    assert cause in result.err


def test_a_key_that_cannot_be_a_header_sends_nothing(probe, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    host = serve()
    assert (probe(host.url).status, host.requests) == (2, [])


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_a_wrong_timeout_sends_nothing(probe, serve, seconds):
    host = serve()
    assert (probe(host.url, "--timeout", seconds).status, host.requests) == (2, [])
