"""No report prints a key, and a patch stays exact."""

import pytest

from migrator.cli.reporting import Format
from migrator.model import Patch
from migrator.report import alerts, audit, json_report, markdown, pull_request, sarif
from migrator.report.secrets import masked
from tests.cli import plans, programs

KEY = "madeUp0123456789"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('OpenAI(api_key="hunter", base_url=url)', 'OpenAI(api_key="***", base_url=url)'),
        ("openai.api_key = 'two words'", "openai.api_key = '***'"),
        ('API_KEY_PROD: str = r"""abc"""', 'API_KEY_PROD: str = r"""***"""'),
        ('azureKey = SecretStr("abc")', 'azureKey = SecretStr("***")'),
        ('if api_key == "abc":', 'if api_key == "***":'),
        ('keys = ["abc", "def"]', 'keys = ["***", "***"]'),
        ('token=settings.get("name") or "abc")', 'token=settings.get("name") or "***")'),
        ('OpenAI(api_key="ab" "cd" + "ef")', 'OpenAI(api_key="***" "***" + "***")'),
        ('f(os.getenv("LLM_KEY", "abc"), "x")', 'f(os.getenv("LLM_KEY", "***"), "x")'),
        ('os.environ["OPENAI_API_KEY"] = "abc"', 'os.environ["OPENAI_API_KEY"] = "***"'),
        ('{"api-key": "abc", "x": "y"}', '{"api-key": "***", "x": "y"}'),
        ('{"Authorization": "Basic YTpi"}', '{"Authorization": "***"}'),
        ("""loads('{"password": "a\\"b"}')""", """loads('{"password": "***"}')"""),
        ('httpx.Client(auth=("ann", "abc"))', 'httpx.Client(auth=("***", "***"))'),
        ('Client("sk-proj-madeUp0123456789")', 'Client("sk-***")'),
        ("Incorrect API key: gsk_madeUp0123456789.", "Incorrect API key: gsk_***."),
        ('"0123456789abcdef0123456789abcdef",', '"***",'),
        ('curl -H "X: Bearer made.up-1"', 'curl -H "X: Bearer ***"'),
        ('"https://ann:p@ss@llm.example.com/v1"', '"https://***@llm.example.com/v1"'),
        ('"https://example.com/v1?api-key=abc&v=1"', '"https://example.com/v1?api-key=***&v=1"'),
        ("%env AZURE_OPENAI_KEY=madeUp0123456789", "%env AZURE_OPENAI_KEY=***"),
        ('It stops at `Wrapper(api_key="hunt...`.', 'It stops at `Wrapper(api_key="***`.'),
        ('It stops at `f("https://ann:hunt...`.', 'It stops at `f("https://***...`.'),
    ],
)
def test_a_secret_is_hidden(text, shown):
    assert masked(text) == shown
    assert masked(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        'OpenAI(api_key=os.environ["OPENAI_API_KEY"], base_url="https://example.com:8080/v1")',
        'OpenAI(api_key=config.get("api_key"), organization="acme")',
        'OpenAI(api_key=settings["llm"]["key"] or "")',
        'headers = {"Authorization": f"Bearer {key}"}',
        'create(model="Meta-Llama-3.1-405B-Instruct-Turbo", max_tokens=5, stop="END")',
        'sorted(replies, key=lambda reply: reply.model == "gpt-4.1")',
        'for name in ["api_key", "base_url"]:',
        "sk-learn-examples/task-0123456789/chat.py:12",
        "The key `messages` must change, but the call's dict is read.",
        "Responses rejects a token cap of 10; the least is 16.",
        'monkey = "Curious"',
        'if key == "max_tokens":',
        "It has one key: the call's own.",
    ],
)
def test_other_text_is_left(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "render",
    [
        json_report.render,
        sarif.render,
        alerts.render,
        markdown.render,
        lambda view: pull_request.render(view, [], Patch()),
        lambda view: plans.drawn(audit.draw, view),
    ],
)
def test_a_message_that_quotes_a_key_is_masked_in_every_format(render):
    quoted = f'make(api_key="{KEY}")'
    blocker = plans.finding("unknown-client", message=f"It stops at `{quoted}`.", text=quoted)
    report = render(plans.view(plans.flow("a.py", 1, blocker)))
    assert "It stops at" in report
    assert "madeUp" not in report


@pytest.mark.parametrize(
    "command",
    [
        *(f"{name} --format {style}" for name in ("audit", "check") for style in Format),
        "explain app.py:7",
        "explain app.py:7 --accept all",
        "apply --interactive --accept all",
    ],
)
def test_no_command_prints_a_key(project, command):
    client = f'OpenAI(api_key="{KEY}", base_url=input() or "https://ann:{KEY}@api.openai.com")'
    header = f'"gpt-4.1", extra_headers={{"api-key": "{KEY}"}},'
    project.write(
        "app.py", programs.SIMPLE.replace("OpenAI()", client).replace('"gpt-4.1",', header)
    )
    result = project.migrator(*command.split(), answers="n\n")
    assert "app.py" in result.out
    assert "madeup" not in (result.out + result.err).lower()


def test_a_patch_keeps_the_key(project):
    header = f'"gpt-4.1", extra_headers={{"api-key": "{KEY}"}},'
    project.write("app.py", programs.SIMPLE.replace('"gpt-4.1",', header))
    assert KEY in project.migrator("diff").out


def test_a_summary_does_not_name_a_host_that_only_a_settings_file_gives(project):
    project.write("app.py", programs.SIMPLE)
    project.write(".env", "OPENAI_BASE_URL=https://llm.corp.example/v1\n")
    assert "llm.corp.example" in project.migrator("audit").out
    project.migrator("apply", "--summary", "summary.md")
    summary = (project.root / "summary.md").read_text()
    assert "this host serves Responses" in summary
    assert ".env:1" in summary
    assert "corp" not in summary
