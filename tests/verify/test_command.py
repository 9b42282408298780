"""The exit status of `migrator verify`, on a project whose tests mock the client."""

import sys

import pytest

from tests.engine.projects import migrator, write_tree

pytestmark = pytest.mark.slow

FILES = {
    "app.py": """\
def ask(client):
    turns = [{"role": "user", "content": "Hello"}]
    return client.chat.completions.create(model="gpt-4.1", messages=turns).model_dump_json()
""",
    "test_app.py": """\
import unittest
from unittest.mock import MagicMock

import app


class Test(unittest.TestCase):
    def test_ask(self):
        client = MagicMock()
        app.ask(client)
        client.chat.completions.create.assert_called_once()
""",
    "main.py": "import app, openai\n\nprint(app.ask(openai.OpenAI()))\n",
}


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--allow-mocks"], 0)])
def test_mocks_alone_pass_only_when_allowed(flags, status, tmp_path):
    write_tree(tmp_path, FILES)
    command = [sys.executable, "-m", "unittest", "test_app"]
    result = migrator(tmp_path, "verify", "--bridge", *flags, "--", *command)
    assert b"no request was compared" in result.out
    assert result.status == status
