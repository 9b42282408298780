"""What a notebook's cells mean for an edit and for a name."""

import json

import pytest

from tests.engine.projects import applied, audited, write_tree
from tests.source.support import notebook

ASK = (
    "def ask(history):\n"
    '    reply = client.chat.completions.create(model="m", messages=history)\n'
    "    return reply.choices[0].message.content"
)


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_line_added_at_the_end_of_a_cell_stays_in_that_cell(tmp_path, end):
    cells = f"from openai import OpenAI{end}", "%%time\nclient = OpenAI()", ASK
    after = applied(write_tree(tmp_path, {"a.ipynb": notebook(*cells)}), "--helpers")
    first, second, _ = ("".join(cell["source"]) for cell in json.loads(after["a.ipynb"])["cells"])
    assert (
        first == f"from openai import OpenAI\n\nfrom responses_helpers import to_input_items{end}"
    )
    assert second == cells[1]


@pytest.mark.parametrize(
    ("first", "strategy"),
    [("!pip install openai", "none"), ("%store -r", "split"), ("%time client = make()", "split")],
)
def test_a_client_that_no_cell_defines_is_left(tmp_path, first, strategy):
    write_tree(tmp_path, {"a.ipynb": notebook(first, ASK)})
    (call,) = audited(tmp_path, "--helpers", "--split")["calls"]
    assert call["strategy"] == strategy
