"""The table of parameters, against the signatures of the installed SDK."""

import inspect

import pytest
from openai.resources.chat.completions import Completions
from openai.resources.responses import Responses

from migrator.config import DROPPABLE
from migrator.rules.params import PARAMS, Fate


def keywords(method):
    return set(inspect.signature(method).parameters) - {"self"}


def having(fate):
    return {name for name, param in PARAMS.items() if param.fate is fate}


def test_the_table_has_a_row_for_each_chat_keyword_and_no_other():
    assert set(PARAMS) == keywords(Completions.create)
    assert keywords(Completions.parse) <= set(PARAMS)


@pytest.mark.parametrize("method", ["create", "parse"])
def test_responses_takes_every_keyword_that_is_kept_or_written(method):
    written = having(Fate.SAME) | {param.becomes for param in PARAMS.values() if param.becomes}
    assert written <= keywords(getattr(Responses, method))


def test_a_keyword_without_an_equivalent_is_missing_from_responses():
    # These two exist on both, but one is opaque and the other needs an `include`.
    assert having(Fate.NONE) & keywords(Responses.create) == {"extra_body", "top_logprobs"}
    assert not having(Fate.RENAMED) & keywords(Responses.create)


def test_each_keyword_without_an_equivalent_can_be_dropped():
    # Dropping the deprecated form of tools would take the tools away.
    assert having(Fate.NONE) - {"functions", "function_call"} == DROPPABLE
