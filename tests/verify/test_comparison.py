"""What counts as a difference, as a known difference, and as noise."""

import textwrap

import pytest

from migrator.api.keywords import KEYWORDS, Conversion, Keyword
from migrator.verify import compare_requests
from migrator.verify.compare import Comparison
from migrator.verify.run import Run
from tests.running import difference, run_program

PRELUDE = """\
import openai, pydantic
client = openai.OpenAI(base_url="http://stand-in.invalid/v1")
def chat(text, method="create", **options):
    options.setdefault("messages", [{"role": "user", "content": text}])
    return getattr(client.chat.completions, method)(model="m", **options)
def respond(text, method="create", **options):
    return getattr(client.responses, method)(model="m", input=text, **{"store": False, **options})
class Answer(pydantic.BaseModel):
    text: str
"""


@pytest.fixture
def run(tmp_path):
    def run(code, **env):
        (tmp_path / "main.py").write_text(PRELUDE + textwrap.dedent(code))
        return run_program(tmp_path, env)

    return run


def printed(output, stderr="", status=0):
    return Run(output, stderr, status, ())


def compare(old, new, again=None):
    return Comparison().result("plain", old, new, again or old)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("chat('a')", "respond('b')", 'request (request 1: turns[0].content): "a" -> "b"'),
        ("chat('a', seed=0)", "respond('a')", "request (request 1: seed): 0 -> (absent)"),
        ("chat('a', store=True)", "respond('a')", "storage (request 1): stored -> not stored"),
        ("chat('a'); chat('b')", "respond('b'); respond('a')", "request (request 1: turns[0]"),
        ("chat('a')", "respond('a'); respond('a')", "requests: 1 -> 2"),
        ("chat('a')", "client.base_url = 'http://b.invalid/v1'; respond('a')", "host"),
        (
            "print(chat('a').created)",
            "print(respond('a').created_at / 1)",
            "output (stdout, line 1)",
        ),
        ("chat('a').choices", "respond('a').choices", "error: no error -> AttributeError"),
        ("raise SystemExit(3)", "raise SystemExit(4)", "error: exit status 3 -> exit status 4"),
        (
            "print(chat('<refuse>').choices[0].message.content is None)",
            "print(respond('<refuse>').output_text is None)",
            "output (stdout, line 1): True -> False",
        ),
        (
            "print(1); chat('<refuse>').choices[0].message.content.strip()",
            "print(2); respond('<refuse>').output_text.strip()",
            "output (stdout, line 1): 1 -> 2",
        ),
    ],
)
def test_a_difference(run, old, new, found):
    assert difference(run(old), run(new)).startswith(found)


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        (
            "print(chat('<refuse>').choices[0].message.content)",
            "print(respond('<refuse>').output_text)",
            compare_requests.EMPTY_TEXT,
        ),
        ("print(chat('a').id)", "print(respond('a').id)", compare_requests.IDS),
        (
            "print([chat('<refuse>').choices[0].message.content])",
            "print([respond('<refuse>').output_text])",
            compare_requests.EMPTY_TEXT,
        ),
        (
            "print('Q'); print(chat('<refuse>').choices[0].message.content.strip())",
            "print('Q'); print(respond('<refuse>').output_text.strip()); respond('more')",
            compare_requests.EMPTY_TEXT,
        ),
        (
            "chat('', messages=[{'role': 'assistant', 'content': None}])",
            "respond([{'role': 'assistant', 'content': ''}])",
            compare_requests.EMPTY_TEXT,
        ),
        (
            "chat('<cut>', 'parse', response_format=Answer)",
            "respond('<cut>', 'parse', text_format=Answer)",
            compare_requests.CUT_PARSE,
        ),
        (
            "try: chat('<cut>', 'parse', response_format=Answer)\nexcept Exception as e: print(e)",
            "try: respond('<cut>', 'parse', text_format=Answer)\nexcept Exception as e: print(e)",
            compare_requests.CUT_PARSE,
        ),
        ("chat('', messages=[])", "respond([])", compare_requests.WORDING),
    ],
)
def test_a_known_difference_is_labelled_and_passes(run, old, new, label):
    before, after = run(old), run(new)
    result = compare(before, after)
    assert result.difference is None
    assert [found.known for found in result.known] == [label]
    assert difference(before, after, allow_known=False)


def test_options_allow_storage_and_dropped_parameters(run):
    before, after = run("chat('a', seed=1)"), run("respond('a', store=True)")
    assert difference(before, after, dropped=["seed"]).startswith("storage")
    assert difference(before, after, dropped=["seed"], allow_storage=True) is None


def test_a_keyword_may_take_the_name_that_its_row_gives(run, monkeypatch):
    before, after = run("chat('a', user='u')"), run("respond('a', safety_identifier='u')")
    monkeypatch.setitem(KEYWORDS, "user", Keyword(Conversion.SAME))
    assert difference(before, after).startswith("request (request 1: user)")
    monkeypatch.setitem(KEYWORDS, "user", Keyword(Conversion.MOVED, ("safety_identifier",)))
    assert difference(before, after, allow_known=False) is None
    assert difference(before, run("respond('a', safety_identifier='other')"))


def test_the_older_functions_form_matches_any_call_id(run):
    before = run("""
        call = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
        result = {"role": "function", "name": "f", "content": "1"}
        response = chat("", messages=[call, result], functions=[{"name": "f"}])
        print(response.choices[0].message.content)
    """)
    after = run("""
        call = {"type": "function_call", "call_id": "x", "name": "f", "arguments": "{}"}
        result = {"type": "function_call_output", "call_id": "x", "output": "1"}
        tools = [{"type": "function", "name": "f", "strict": False}]
        print(respond([call, result], tools=tools, parallel_tool_calls=False).output_text)
    """)
    assert difference(before, after, allow_known=False) is None


def test_requests_from_threads_may_come_in_any_order(run):
    code = """
        import threading
        for text in {texts}:
            thread = threading.Thread(target=lambda: print(text, {ask}(text).model))
            thread.start()
            thread.join()
    """
    before = run(code.format(ask="chat", texts=["a", "b"]))
    assert difference(before, run(code.format(ask="respond", texts=["b", "a"]))) is None
    assert difference(before, run(code.format(ask="respond", texts=["c", "a"])))


def test_a_prompt_that_varies_is_noise_and_the_rest_of_it_is_compared(run):
    old, again = (run(f"print(chat('job {n} now').choices[0].message.content)") for n in (1, 2))
    result = compare(old, run("print(respond('job 3 now').output_text)"), again)
    assert result.difference is None
    assert {found.kind for found in result.noise} == {"request", "output"}
    assert compare(old, run("respond('job 3 later')"), again).difference.kind == "request"


@pytest.mark.parametrize(
    ("old", "again", "new", "same"),
    [
        ("in /tmp/a1: ok", "in /tmp/b2: ok", "in /tmp/c3: ok", True),
        ("in /tmp/a1: ok", "in /tmp/b2: ok", "in /tmp/c3: bad", False),
        ("2 passed in 0.10s", "2 passed in 0.10s", "2 passed in 0.31s", True),
        ("2 passed in 0.10s", "2 passed in 0.10s", "1 passed in 0.10s", False),
        ("pet: a cat.", "pet: one big dog.", "pet: fish.", True),
        ("a\nb", "a\nslow\nb", "a\nslow\nb", True),
        ("a\nb", "b\na", "b\na", True),
        ("a\nb", "a\nb", "b\na", False),
        ("a\n", "a\n", "a", False),
        ("id 1\nb", "id 2\nb", "b", False),
        ("==== ok in 9.90s ====", "==== ok in 9.90s ====", "=== ok in 61.00s (0:01:01) ===", True),
        (*[f"a.py:1: UserWarning: old\n  {code}\nend" for code in ("f()", "f()", "g()")], True),
        (*[f"a.py:1: UserWarning: {text}\n  f()" for text in "aab"], False),
        (*[f"Name  Stmts  Miss  Cover\n---\na.py  {n}  0  100%\nend" for n in "445"], True),
        (*[f"Name  Stmts  Miss  Cover\n---\na.py  4  0  100%\n{end}" for end in "aab"], False),
        (
            *[f"╭── Traceback (most recent call last) ─╮\n│ {c} │\n╰──╯\nKeyError" for c in "aab"],
            True,
        ),
    ],
)
def test_noise_in_output(old, again, new, same):
    assert (compare(printed(old), printed(new), printed(again)).difference is None) == same


def test_the_same_exception_from_other_lines_is_no_difference(run):
    before, after = run("chat('a'); 1 / 0"), run("\n\nrespond('a'); 2 / 0")
    assert before.error == "ZeroDivisionError: division by zero"
    assert (before.endpoints, after.endpoints) == ({"chat"}, {"responses"})
    assert difference(before, after, allow_known=False) is None


def test_a_forked_program_has_its_own_modules_and_no_network(run, tmp_path):
    (tmp_path / "tests.py").write_text("import os; NAME = os.environ['NAME']")
    result = run(
        """
        import socket, tests
        print(tests.NAME, __name__, __file__)
        with socket.create_server(("127.0.0.1", 0)) as own:
            socket.socket().connect(own.getsockname())
        """,
        NAME="mine",
    )
    assert result.output == "mine __main__ <root>/main.py\n"
    assert "may open no connection" in result.error
    assert not (tmp_path / "__pycache__").exists()
