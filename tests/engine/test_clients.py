"""What a call's client, host and model may be, and what each strategy makes of that."""

import inspect
import re

import pytest
from openai.types.shared import chat_model

from migrator.api.hosts import HOSTS, Serves, host_at
from migrator.api.models import SHUTDOWNS
from tests.engine.projects import applied, audited, migrator, write_tree

GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai/"
CHAT_ONLY_URLS = [
    "https://a.services.ai.azure.com/models",
    GEMINI,
    "https://api.anthropic.com/v1",
    "https://api.cerebras.ai/v1",
    "https://models.github.ai/inference",
    "https://models.inference.ai.azure.com",
    "https://api.perplexity.ai",
    "https://open.bigmodel.cn/api/paas/v4",
]
CHAT_ONLY_MODELS = [
    "gpt-audio",
    "o1-mini",
    "gpt-4o-audio-preview",
    "gpt-4o-search-preview",
    "gpt-5-search-api",
]
NEW, OLD = "2025-04-01-preview", "2024-06-01"
HEAD = "import os\nimport openai\nfrom openai import AzureOpenAI, OpenAI\n"
CALL = """
reply = client.chat.completions.create(model={}, messages=[{{"role": "user", "content": "a"}}])
print(reply.choices[0].message.content)
"""
PLAIN = "client = OpenAI()"
FROM_ENV = 'client = OpenAI(base_url=os.environ["URL"])'


def program(setup, model='"m"'):
    return HEAD + setup + CALL.format(model)


@pytest.fixture
def call(tmp_path):
    def call(setup, files=(), flags="", model='"m"'):
        write_tree(tmp_path, {"main.py": program(setup, model), **dict(files)})
        return audited(tmp_path, *flags.split())["calls"][0]

    return call


def codes(call):
    return {finding["code"] for finding in call["findings"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".env": f"export URL='{GEMINI}'\n"}, {"chat-only-host"}),
        ({".envrc": f"export URL=${{URL:-{GEMINI}}}\n"}, {"chat-only-host"}),
        ({".streamlit/secrets.toml": f'URL = "{GEMINI}"\n'}, {"chat-only-host"}),
        ({"run.sh": f"URL={GEMINI} python main.py\n"}, {"sometimes-needs-chat", "unknown-host"}),
        (
            {"k8s/app.yaml": f"- name: URL\n  value: {GEMINI}\n"},
            {"sometimes-needs-chat", "unknown-host"},
        ),
        ({".env": f"# URL={GEMINI}\nOTHER_URL={GEMINI}\n"}, {"unknown-host"}),
        ({".env.example": f"URL={GEMINI}\n"}, {"unknown-host"}),
        ({".env.test": f"URL={GEMINI}\n"}, {"unknown-host"}),
        ({".env": "URL=https://api.openai.com/v1\n"}, {"unknown-host"}),
    ],
)
def test_settings_contradict_a_host_and_never_prove_one(call, files, expected):
    assert codes(call(FROM_ENV, files)) == expected


@pytest.mark.parametrize(
    "setup",
    [
        f'os.environ.update({{"OPENAI_BASE_URL": "{GEMINI}"}})',
        f'os.environ |= {{"OPENAI_BASE_URL": "{GEMINI}"}}',
        f'os.environ.update(dict(OPENAI_BASE_URL="{GEMINI}"))',
        f'from os import environ\nenviron.setdefault("OPENAI_BASE_URL", "{GEMINI}")',
        f'from os import environ as env\nenv["OPENAI_BASE_URL"] = "{GEMINI}"',
        f'KEY = "OPENAI_BASE_URL"\nos.environ[KEY] = "{GEMINI}"',
        f'SETTINGS = {{"OPENAI_BASE_URL": "{GEMINI}"}}\nos.environ.update(SETTINGS)',
    ],
)
def test_the_program_sets_the_variable_itself(call, setup):
    assert call(f"{setup}\n{PLAIN}", flags="--accept all")["strategy"] == "none"


@pytest.mark.parametrize(
    ("model", "files"),
    [
        ('os.getenv("NEWS", "gpt-4.1")', {".env": "NEWS=o1-mini\n"}),
        ('load()["news"]["model"]', {"settings.json": '{"news": {"model": "o1-mini"}}'}),
        ("Settings().news_model", {".env": "NEWS_MODEL=o1-mini\n"}),
        ('load().get("llm", "name")', {"app.ini": "[llm]\nname = o1-mini\n"}),
        ('config("NEWS")', {".env": "NEWS=o1-mini\n"}),
        ('os.environ["NEWS"].strip()', {".env": "NEWS=o1-mini\n"}),
    ],
)
def test_settings_contradict_a_model(call, model, files):
    setup = (
        "from decouple import config\nfrom pydantic_settings import BaseSettings\n"
        "from store import load\n"
        f'class Settings(BaseSettings):\n    news_model: str = "gpt-4.1"\n{PLAIN}'
    )
    assert call(setup, files, "--accept all", model)["strategy"] == "none"


@pytest.mark.parametrize(
    ("setup", "files", "flags", "strategy"),
    [
        (FROM_ENV, {}, "", "bridge"),
        (FROM_ENV, {".env": f"URL={GEMINI}\n"}, "", "none"),
        (FROM_ENV, {".env": "URL=https://llm.example.com\n"}, "", "none"),
        (FROM_ENV, {".env": "URL=https://llm.example.com\n"}, "--host llm.example.com", "bridge"),
        (FROM_ENV, {"run.sh": f"export URL={GEMINI}\n"}, "", "bridge"),
        (f'client = OpenAI(base_url="{GEMINI}" if os.name else None)', {}, "", "bridge"),
        (
            f'client = OpenAI(base_url="{GEMINI}" if os.name else "http://a.example")',
            {},
            "",
            "none",
        ),
        ("import groq\nclient = groq.Groq() if os.name else OpenAI()", {}, "", "bridge"),
        ("import groq\nclient = groq.Groq()", {}, "", "none"),
        ("import groq, hub\nclient = hub.clients[0]", {}, "", "bridge"),
        ("import instructor\nclient = OpenAI()\ninstructor.patch(client)", {}, "", "none"),
        ("import meter\nclient = OpenAI()\nmeter.attach(client.chat)", {}, "", "bridge"),
        ("class Own:\n    chat = OpenAI().chat\nclient = Own()", {}, "", "bridge"),
        (f'client = AzureOpenAI(api_version="{OLD}")', {}, "", "none"),
        (f'client = AzureOpenAI(api_version=os.getenv("V", "{OLD}"))', {}, "", "none"),
        ("client = AzureOpenAI()", {".env": f"OPENAI_API_VERSION={OLD}\n"}, "--upgrade", "none"),
    ],
)
def test_a_call_is_bridged_unless_every_request_would_go_to_chat(
    call, setup, files, flags, strategy
):
    assert call(setup, files, f"--bridge {flags}")["strategy"] == strategy


@pytest.mark.parametrize(
    ("setup", "pin", "expected"),
    [
        ("from langfuse.openai import OpenAI\n" + PLAIN, "langfuse==2.53.9", {"patched-create"}),
        ("import langfuse.openai\n" + PLAIN, "langfuse<2.60", {"patched-create"}),
        ("from langfuse.openai import OpenAI\n" + PLAIN, "langfuse==3.1.0", set()),
        ("import braintrust\nclient = braintrust.wrap_openai(OpenAI())", "braintrust", set()),
        (
            "from langsmith import wrappers\nclient = wrappers.wrap_openai(OpenAI())",
            "langsmith==0.1.99",
            {"patched-create"},
        ),
        ("import logfire\nlogfire.instrument_openai()\n" + PLAIN, "logfire==2", {"patched-create"}),
        ("import logfire\nlogfire.configure()\n" + PLAIN, "logfire==2", set()),
        ("import spans\nspans.instrument_openai()\n" + PLAIN, "", {"wrapped-client"}),
        ("import ddtrace\nddtrace.patch(openai=True)\n" + PLAIN, "", {"wrapped-client"}),
        (
            "owner = openai.resources.chat.Completions\nplain = owner.create\n"
            f"owner.create = lambda *a, **k: plain(*a, **k)\n{PLAIN}",
            "",
            {"patched-create"},
        ),
        (
            'def count(request):\n    print(request.url.path.endswith("/chat/completions"))\n'
            'http = openai.DefaultHttpxClient(event_hooks={"request": [count]})\n'
            "client = OpenAI(http_client=http)",
            "",
            {"patched-create"},
        ),
        ("import mlflow\nmlflow.openai.autolog()\n" + PLAIN, "", {"wrapped-client"}),
        (PLAIN, "opentelemetry-instrumentation-openai-v2==2.1b0", {"wrapped-client"}),
        ("import meter\nmeter.watch(openai)\n" + PLAIN, "", {"patched-create"}),
        (f"import meter\n{PLAIN}\nmeter.Meter().attach([client])", "", {"patched-create"}),
        (f"import agents\n{PLAIN}\nagents.set_default_openai_client(client)", "", set()),
        (
            "from wrapt import wrap_function_wrapper\n"
            f'wrap_function_wrapper("openai.resources.chat", "Completions.create", id)\n{PLAIN}',
            "",
            {"patched-create"},
        ),
    ],
)
def test_what_may_wrap_create(call, setup, pin, expected):
    found = codes(call(setup, {"requirements.txt": f"openai>=2\n{pin}\n"}))
    assert found & {"patched-create", "wrapped-client", "unknown-client"} == expected


@pytest.mark.parametrize(
    ("setup", "files", "kept", "written"),
    [
        (f'client = AzureOpenAI(api_version=os.getenv("V") or "{OLD}")', {}, "", NEW),
        (f'os.environ["OPENAI_API_VERSION"] = "{OLD}"\nclient = AzureOpenAI()', {}, "", NEW),
        (f'options = {{"api_version": "{OLD}"}}\nclient = AzureOpenAI(**options)', {}, "", NEW),
        (f'openai.api_type = "azure"\nopenai.api_version = "{OLD}"\nclient = openai', {}, "", NEW),
        (
            f'import search\nV = "{OLD}"\nsearch.Index(api_version=V)\n'
            "client = AzureOpenAI(api_version=V)",
            {},
            f'V = "{OLD}"',
            f'AzureOpenAI(api_version="{NEW}")',
        ),
        (
            f'V = os.getenv("V", "{OLD}")\nprint(V)\nclient = AzureOpenAI(api_version=V)',
            {},
            OLD,
            "",
        ),
        (f'client = AzureOpenAI(api_version="{OLD}")\nclient.beta.threads.create()', {}, OLD, ""),
        (
            f'V = "{OLD}"\nclient = AzureOpenAI(api_version=V)',
            {"test_main.py": f'import main\nassert main.V == "{OLD}"\n'},
            OLD,
            "",
        ),
        (
            f'client = AzureOpenAI(api_version="{NEW}", azure_deployment=os.getenv("D"))',
            {},
            'azure_deployment=os.getenv("D")',
            'model=os.getenv("D") or "m"',
        ),
        (
            f'for name in ("a", "b"):\n    client = AzureOpenAI(api_version="{NEW}", '
            "azure_deployment=name)",
            {},
            "chat.completions",
            "",
        ),
    ],
)
def test_upgrade_changes_azure_for_this_call_alone(tmp_path, setup, files, kept, written):
    write_tree(tmp_path, {"main.py": program(setup), **files})
    after = applied(tmp_path, "--upgrade", "--accept", "all")["main.py"].decode()
    assert kept in after
    assert written in after
    assert ("responses.create" in after) == bool(written)


@pytest.mark.parametrize(
    ("client", "is_chained"),
    [
        ('OpenAI(api_key=os.environ["KEY"])', True),
        ("OpenAI(api_key=key)", False),
        (f'AzureOpenAI(api_version="{NEW}", azure_endpoint=key)', False),
        ("OpenAI().with_options(api_key=key)", False),
    ],
)
def test_a_history_is_chained_only_within_one_account(tmp_path, client, is_chained):
    main = f"""{HEAD}
history = []
for key in os.environ["KEYS"].split():
    history.append({{"role": "user", "content": "a"}})
    reply = {client}.chat.completions.create(model="m", messages=history)
    history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
"""
    after = applied(write_tree(tmp_path, {"main.py": main}), "--chain")["main.py"]
    assert (b"previous_response_id" in after) == is_chained


def test_settings_contradict_keywords_that_are_unpacked(call):
    setup = 'import json\nclient = AzureOpenAI(**json.load(open("azure.json")))'
    assert "azure-api-version" in codes(call(setup, {"azure.json": f'{{"api_version": "{OLD}"}}'}))


@pytest.mark.parametrize(("name", "status"), [("Home", "ready"), ("Away", "keep")])
def test_siblings_that_share_a_constructor_keep_their_own_hosts(call, name, status):
    setup = f"""
class Base:
    def connect(self):
        return OpenAI(base_url=self.url)
class Home(Base):
    url = "https://api.openai.com/v1"
class Away(Base):
    url = "{GEMINI}"
client = {name}().connect()"""
    assert call(setup)["status"] == status


@pytest.mark.parametrize(("url", "status"), [(None, "ready"), (GEMINI, "keep")])
def test_a_client_is_made_through_partial(call, url, status):
    setup = f"from functools import partial\nclient = partial(OpenAI, base_url={url!r})()"
    assert call(setup)["status"] == status


@pytest.mark.parametrize(
    ("cap", "is_low"), [("max(1, min(900, len(os.name)))", True), ("max(1, 900)", False)]
)
def test_a_cap_may_be_as_low_as_its_floor(call, cap, is_low):
    assert ("token-cap-too-low" in codes(call(PLAIN, model=f'"m", max_tokens={cap}'))) == is_low


def test_an_untraced_client_is_shown_where_it_is_read(call):
    setup = "import web\nroutes = web.Blueprint()\nweb.start(routes)\nclient = routes.llm"
    (finding,) = call(setup)["findings"]
    assert "`routes.llm`" in finding["message"]
    assert finding["line"] == HEAD.count("\n") + 4


def test_a_key_that_is_set_again_makes_another_account(tmp_path):
    main = f"""{HEAD}
client = OpenAI()
history = []
for key in os.environ["KEYS"].split():
    client.api_key = key
    history.append({{"role": "user", "content": "a"}})
    reply = client.chat.completions.create(model="m", messages=history)
    history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
"""
    after = applied(write_tree(tmp_path, {"main.py": main}), "--chain")["main.py"]
    assert b"responses.create" in after
    assert b"previous_response_id" not in after


@pytest.mark.parametrize(
    ("setup", "model", "status"),
    [
        (PLAIN, "m", 1),
        ("import groq\nclient = groq.Groq()", "m", 0),
        ("import groq\nclient = groq.Groq() if os.name else OpenAI()", "m", 1),
        (f'client = AzureOpenAI(api_version="{NEW}")', "gpt-35-turbo", 0),
        *((PLAIN, model, 0) for model in CHAT_ONLY_MODELS),
        *((f'client = OpenAI(base_url="{url}")', "m", 0) for url in CHAT_ONLY_URLS),
    ],
)
def test_check_passes_only_what_always_needs_chat(tmp_path, setup, model, status):
    write_tree(tmp_path, {"main.py": program(setup, repr(model))})
    assert migrator(tmp_path, "check").status == status


def test_each_chat_only_host_is_among_those_checked():
    never = {host for host in HOSTS if host.serves is Serves.NEVER}
    assert set(map(host_at, CHAT_ONLY_URLS)) == never


def test_an_unknown_host_is_named(call):
    (finding,) = call('client = OpenAI(base_url="https://LLM.example.com:8443/v1")')["findings"]
    assert "--host llm.example.com" in finding["advice"]


@pytest.mark.parametrize(
    ("setup", "is_noted"), [(PLAIN, True), (f'client = AzureOpenAI(api_version="{NEW}")', False)]
)
def test_a_shutdown_is_noted_where_the_date_is_openais(call, setup, is_noted):
    messages = [finding["message"] for finding in call(setup, model='"gpt-4o"')["findings"]]
    assert any(SHUTDOWNS["gpt-4o"] in message for message in messages) == is_noted


def test_several_shutdowns_make_one_note(call):
    (note,) = call(PLAIN, model='"gpt-4o" if os.name else "gpt-4"')["findings"]
    assert f"gpt-4 on {SHUTDOWNS['gpt-4']}, gpt-4o on {SHUTDOWNS['gpt-4o']}" in note["message"]


def test_an_empty_version_is_shown_at_the_client(call):
    setup = 'UNSET = ""\nclient = AzureOpenAI(api_version=os.getenv("V", UNSET))'
    assert [finding["line"] for finding in call(setup)["findings"]] == [HEAD.count("\n") + 2]


def test_the_shutdown_dates_are_the_sdks():
    text = " ".join(inspect.getsource(chat_model).split())
    rows = re.findall(r'- ((?:"[^"]+",? ?)+): Announced shutdown date: (\d+-\d+-\d+)', text)
    dates = {name: date for names, date in rows for name in re.findall(r'"([^"]+)"', names)}
    assert dates == SHUTDOWNS


@pytest.mark.parametrize(
    ("setup", "strategy"),
    [
        ("import groq\nclient = hub.clients[0]", "none"),
        ("from together import Together\nclient = hub.clients[0] or Together()", "none"),
        ("import groq\nfrom other import client", "bridge"),
        ("import other\nclient = hub.clients[0]", "bridge"),
    ],
)
def test_an_untraced_client_in_a_file_for_another_sdk_is_left(tmp_path, setup, strategy):
    main = f"import hub\n{setup}{CALL.format('hub.MODEL')}hub.save(reply)\n"
    other = "import groq, hub, openai\nclient = hub.clients[0] or openai.OpenAI()\n"
    write_tree(tmp_path, {"main.py": main, "other.py": other})
    assert audited(tmp_path, "--bridge")["calls"][0]["strategy"] == strategy


@pytest.mark.parametrize(
    ("first", "strategy"),
    [
        (f'"{GEMINI}"', "none"),
        (f'"{GEMINI}" if os.name else None', "bridge"),
        (f'os.getenv("URL", "{GEMINI}")', "none"),
        (f'"{GEMINI}" if os.name else ""', "bridge"),
    ],
)
@pytest.mark.parametrize("fallback", ['os.environ["URL"]', 'None or os.environ["URL"]'])
def test_a_fallback_that_is_never_taken_is_no_reason_to_bridge(call, first, fallback, strategy):
    setup = f"def make(url):\n    return OpenAI(base_url=url or {fallback})\nclient = make({first})"
    assert call(setup, flags="--bridge")["strategy"] == strategy


FALLING_BACK = """
class Bot:
    def __init__(self, given=None):
        given = given or {fallback}
        self.value = given
def make(bot):
    return bot.value
"""


@pytest.mark.parametrize(
    ("setup", "model"),
    [
        (f'client = OpenAI(base_url=make(Bot("{GEMINI}")))', '"m"'),
        (f'openai.base_url = make(Bot("{GEMINI}"))\nclient = openai', '"m"'),
        (PLAIN, 'make(Bot("o1-mini"))'),
    ],
)
def test_a_fallback_is_passed_over_wherever_it_stands(call, setup, model):
    bot = FALLING_BACK.format(fallback='os.environ["VALUE"]')
    assert call(bot + setup, flags="--bridge", model=model)["status"] == "keep"


def test_a_value_from_a_test_hides_no_fallback(call):
    setup = f'def make(url):\n    return OpenAI(base_url=url or "{GEMINI}")\nfrom use import client'
    files = {
        "use.py": "from test_use import client\n",
        "test_use.py": 'import main\nclient = main.make("https://api.perplexity.ai")\n',
    }
    assert call(setup, files, "--accept all")["strategy"] == "none"


@pytest.mark.parametrize(
    ("setup", "model", "flags", "strategy"),
    [
        (FROM_ENV, '"claude-sonnet-4-6"', "", "none"),
        (FROM_ENV, '"openai/gpt-4.1-mini"', "", "none"),
        (FROM_ENV, '"llama3.2"', "", "none"),
        (FROM_ENV, '"llama3.2"', "--host localhost", "split"),
        (FROM_ENV, 'os.getenv("MODEL", "llama3.2")', "", "split"),
        (FROM_ENV, '"gpt-5.2" if os.getenv("BIG") else "qwen3"', "", "split"),
        (PLAIN, '"gemini-2.5-flash"', "", "direct"),
    ],
)
def test_another_vendors_model_settles_a_host_in_doubt(call, setup, model, flags, strategy):
    found = call(setup, flags=f"--split {flags}", model=model)
    assert found["strategy"] == strategy
    assert ("other-vendor" in codes(found)) == (strategy == "none")


@pytest.mark.parametrize(
    ("stream", "reads", "is_held"),
    [
        ("", "json.loads(reply.choices[0].message.content)", True),
        ("", "parse(reply.choices[0].message.content.strip()[7:-3])", True),
        ("", 'parse(f"[{reply.choices[0].message.content}]")', True),
        ("", 'print(reply.choices[0].message.content, parse("{}"))', False),
        ("", "parse(reply.choices[0].message.tool_calls[0].function.arguments)", False),
        ("True", 'parse("".join(c.choices[0].delta.content or "" for c in reply))', True),
        ("True", "t = ''\nfor c in reply:\n    t += c.choices[0].delta.content\nparse(t)", True),
        ("True", "for c in reply:\n    print(c.choices[0].delta.content)\nparse('1')", False),
    ],
)
def test_commentary_holds_a_text_that_is_parsed(tmp_path, stream, reads, is_held):
    request = f'model="gpt-5.4", messages=[], stream={stream or False}'
    code = f"import json\n{HEAD}parse = lambda text: json.loads(text)\n"
    code += f"reply = OpenAI().chat.completions.create({request})\n{reads}\n"
    (call,) = audited(write_tree(tmp_path, {"main.py": code}))["calls"]
    assert ("commentary-in-json" in codes(call)) == is_held


@pytest.mark.parametrize(
    ("fake", "flags", "strategy"),
    [
        ("httpserver", "", "split"),
        ("httpserver", "--host localhost", "none"),
        ("respx_mock", "", "none"),
    ],
)
def test_a_tests_own_server_fails_the_test_of_the_host(call, fake, flags, strategy):
    test = f'import main\n\ndef test_it({fake}):\n    {fake}.post("/chat/completions")\n'
    found = call(FROM_ENV, {"test_main.py": test}, flags=f"--helpers --split {flags}")
    assert found["strategy"] == strategy


@pytest.mark.parametrize(
    ("path", "name", "setup", "strategy"),
    [
        ("lm_studio_client.py", "client", FROM_ENV, "none"),
        ("main.py", "openrouter", FROM_ENV, "none"),
        ("openai_or_ollama.py", "client", FROM_ENV, "split"),
        ("ollama.py", "client", PLAIN, "direct"),
        (
            "qwen.py",
            "client",
            'client = OpenAI(base_url=os.getenv("U", "https://api.x.ai/v1"))',
            "split",
        ),
    ],
)
def test_a_name_settles_a_host_in_doubt(tmp_path, path, name, setup, strategy):
    write_tree(tmp_path, {path: program(setup).replace("client", name)})
    (call,) = audited(tmp_path, "--split")["calls"]
    assert call["strategy"] == strategy
    assert ("other-vendor" in codes(call)) == (strategy == "none")


def test_a_method_that_is_handed_on_has_its_clients_name_too(tmp_path):
    code = f"{HEAD}import retrying\ngroq = OpenAI(base_url=os.environ['URL'])\n"
    code += "retrying.run(groq.chat.completions.create)\n"
    (call,) = audited(write_tree(tmp_path, {"main.py": code}))["calls"]
    assert "other-vendor" in codes(call)
