"""The table of parameters, against the signatures of the installed SDK."""

import inspect

import pytest
from openai.resources.chat.completions import Completions
from openai.resources.responses import Responses

from migrator.api.keywords import CHAT_ONLY, DROPPABLE, KEYWORDS, Conversion, Keyword, having
from migrator.rules.request.keywords import RESHAPERS
from tests.cli import programs
from tests.engine.projects import applied, write_tree


def keywords(method):
    return set(inspect.signature(method).parameters) - {"self"}


def test_the_table_has_a_row_for_each_chat_keyword_and_no_other():
    assert set(KEYWORDS) == keywords(Completions.create)
    assert keywords(Completions.parse) <= set(KEYWORDS)


@pytest.mark.parametrize("method", ["create", "parse"])
def test_responses_takes_every_keyword_that_is_kept_or_written(method):
    written = having(Conversion.SAME) | {
        param.becomes for param in KEYWORDS.values() if param.becomes
    }
    assert written <= keywords(getattr(Responses, method))


def test_the_table_knows_which_keywords_responses_lacks():
    assert set(KEYWORDS) - keywords(Responses.create) == CHAT_ONLY


def test_each_reshaped_keyword_has_a_rule():
    assert having(Conversion.RESHAPED) == {*RESHAPERS, *["response_format"]}


def test_the_released_parameters_can_still_be_dropped():
    released = "stop seed frequency_penalty presence_penalty logit_bias prediction n extra_body"
    released += " logprobs top_logprobs modalities audio web_search_options"
    assert set(released.split()) == DROPPABLE


@pytest.mark.parametrize("unset", ["None", "OFF", "off()", "NOT_GIVEN"])
def test_a_zero_that_and_lets_through_is_an_active_seed(tmp_path, unset):
    def moves(name, seed):
        head = "from openai import NOT_GIVEN\nOFF = None\ndef off():\n    return None\n"
        program = f"{head}seed = {seed}\n" + programs.SEEDED.replace("seed=7", "seed=seed")
        return applied(write_tree(tmp_path / name, {"main.py": program})) != {
            "main.py": program.encode()
        }

    assert moves("idle", unset)
    assert not moves("active", f"int(input()) and {unset}")


@pytest.mark.parametrize(
    "call",
    [
        'create(model="m", messages=[], reasoning_summary="auto", reasoning_effort="low")',
        'create(**{"model": "m", "messages": [], "reasoning_summary": "auto", '
        '"reasoning_effort": "low"})',
    ],
)
def test_one_row_adds_a_keyword_beside_another_of_its_dict(call, tmp_path, monkeypatch):
    row = Keyword(Conversion.MOVED, ("reasoning", "summary"))
    monkeypatch.setitem(KEYWORDS, "reasoning_summary", row)
    source = f"from openai import OpenAI\nOpenAI().chat.completions.{call}\n"
    new = applied(write_tree(tmp_path, {"main.py": source}))["main.py"].decode()
    assert '{"effort": "low", "summary": "auto"}' in new
    assert new.count("reasoning") == 1


def test_a_call_whose_default_always_needs_chat_is_not_bridged(tmp_path):
    source = (
        "import os\nfrom openai import OpenAI\nn = int(os.getenv('N', '8'))\n"
        "keys = dict(model='a', n=n) if os.name else dict(model='b', n=n)\n"
        "OpenAI().chat.completions.create(messages=[], **keys)\n"
    )
    before = {"main.py": source.encode()}
    assert applied(write_tree(tmp_path, before), "--bridge") == before
