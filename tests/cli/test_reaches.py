"""What the reports say of a call is where its requests really go."""

import json
import sys

import pytest

from tests.cli import programs

ASK = programs.SIMPLE.partition("\n\n\n")[2]
DUMP = ASK.replace(".choices[0].message.content", ".to_json()")
HEAD = "import os\nfrom openai import AzureOpenAI, OpenAI\nclient = {}\n"
OLD_AZURE = HEAD.format(
    'AzureOpenAI(azure_endpoint="https://a.openai.azure.com", '
    'api_version=os.getenv("AZ_VERSION") or "2024-02-01")'
)
DEFAULT = HEAD.format('OpenAI(base_url=os.getenv("URL", "https://api.openai.com/v1"))')
ANY = HEAD.format('OpenAI(base_url=os.environ["URL"])')
VENDOR = HEAD.format('OpenAI(base_url=os.getenv("SEEK_URL", "https://api.deepseek.com"))')
SCRIPT = programs.SIMPLE.replace("[{", '[{"role": "system", "content": "Be brief."}, {')
SCRIPT += 'print(ask("hi"))\n'


def call_in(project, *flags):
    [call] = json.loads(project.migrator("audit", "--format", "json", *flags).out)["calls"]
    return call["outcome"], call["reaches"], call["depends_on"]


@pytest.mark.parametrize(
    "code, flags, expected",
    [
        (programs.SIMPLE, [], ("rewritten", "responses", "")),
        (DEFAULT + ASK, ["--split"], ("split", "responses", "URL")),
        (ANY + ASK, ["--split"], ("split", "depends", "URL")),
        (ANY + DUMP, ["--bridge"], ("bridged", "depends", "URL")),
        (VENDOR + ASK, ["--split", "--bridge"], ("stays", "chat", "")),
        (OLD_AZURE + DUMP, ["--bridge"], ("needs you", "chat", "")),
        (OLD_AZURE + DUMP, ["--bridge", "--upgrade"], ("bridged", "responses", "")),
        (programs.SEEDED, ["--bridge"], ("needs you", "chat", "")),
        (DEFAULT + ASK, ["--split", "--leave", "app.py"], ("stays", "chat", "")),
    ],
)
def test_each_call_says_where_its_requests_go(project, code, flags, expected):
    project.write("app.py", code)
    assert call_in(project, *flags) == expected


def test_a_host_that_only_a_test_names_counts_for_nothing(project):
    client = "def clean(url):\n    return url.strip() or None\n"
    project.write("app.py", client + HEAD.format("OpenAI(base_url=clean(input()))") + ASK)
    project.write("tests/test_app.py", 'from app import clean\nclean("https://fake.example/v1")\n')
    assert "fake.example" not in project.migrator("audit", "--all").out


@pytest.mark.parametrize(
    "head, keywords, flags",
    [(OLD_AZURE, "", ["--upgrade"]), (DEFAULT, " seed=7,", ["--drop", "seed"])],
)
def test_a_call_that_is_bridged_for_nothing_fails_check_until_an_option_serves_it(
    project, head, keywords, flags
):
    project.write("app.py", DEFAULT + DUMP)
    project.migrator("apply", "--bridge")
    bridged = project.read("app.py").replace(DEFAULT.splitlines()[-1], head.splitlines()[-1])
    project.write("app.py", bridged.replace('"gpt-4.1",', f'"gpt-4.1",{keywords}'))
    assert project.migrator("check").status == 1
    project.migrator("apply", *flags)
    assert project.migrator("check").status == 0


def test_a_missing_bridge_fails_check_and_apply_puts_it_back(project):
    project.write("app.py", DEFAULT + DUMP)
    project.migrator("apply", "--bridge")
    bridged = project.read("app.py")
    (project.root / "responses_bridge.py").unlink()
    assert project.migrator("check").status == 1
    project.migrator("apply")
    assert (project.migrator("check").status, project.read("app.py")) == (0, bridged)


def test_apply_says_that_git_ignores_the_bridge(project):
    project.write("app.py", DEFAULT + DUMP)
    project.write(".gitignore", "responses*\n")
    assert "git add --force" in project.migrator("apply", "--bridge").out


@pytest.mark.parametrize("edit, is_kept", [("", False), ("MINE = 1\n", True)])
def test_a_bridge_that_nothing_imports_goes_unless_it_was_edited(project, edit, is_kept):
    project.write("app.py", DEFAULT + ASK)
    project.migrator("apply", "--bridge")
    project.write("responses_bridge.py", project.read("responses_bridge.py") + edit)
    project.migrator("apply", "--accept", "unknown-host")
    assert "responses.create" in project.read("app.py")
    assert (project.root / "responses_bridge.py").exists() == is_kept


@pytest.mark.slow
class TestVerify:
    def verify(self, project, *flags):
        result = project.migrator("verify", *flags, "--", sys.executable, "app.py")
        return result.status, " ".join((result.out + result.err).split())

    def commit(self, project, code):
        project.write("app.py", code)
        project.run("git", "add", ".")
        project.run("git", "commit", "--message", "old")

    def test_against_a_revision_after_apply_and_the_repository_is_as_it_was(self, project):
        self.commit(project, SCRIPT)
        project.migrator("apply")
        state = [project.read(".git/HEAD"), (project.root / ".git/index").read_bytes()]
        status, said = self.verify(project, "--against", "HEAD")
        assert (status, "request 1 to Responses" in said) == (0, True)
        assert state == [project.read(".git/HEAD"), (project.root / ".git/index").read_bytes()]

    @pytest.mark.parametrize(
        "keywords, fault",
        [(", store=False", "A request differs"), (', instructions="Be brief."', "other storage")],
    )
    def test_a_mistake_made_by_hand_is_found(self, project, keywords, fault):
        self.commit(project, SCRIPT)
        call = f'OpenAI().responses.create(model="gpt-4.1", input="hi"{keywords})'
        project.write("app.py", f"from openai import OpenAI\nprint({call}.output_text)\n")
        status, said = self.verify(project, "--against", "HEAD")
        assert (status, fault in said) == (1, True)

    def test_an_unknown_revision_or_no_git_is_a_clear_error(self, project):
        self.commit(project, SCRIPT)
        assert self.verify(project, "--against", "nope") == (
            2,
            "migrator: --against: git knows no revision 'nope'",
        )
        (project.root / ".git").rename(project.root / "old")
        assert "needs git" in self.verify(project, "--against", "HEAD")[1]

    @pytest.mark.parametrize(
        "url, other",
        [
            ("https://api.openai.com/v1", "Chat branch"),
            ("https://llm.example.com", "native branch"),
        ],
    )
    def test_both_branches_of_a_split_run(self, project, monkeypatch, url, other):
        monkeypatch.setenv("URL", url)
        project.write("app.py", ANY + ASK + 'print(ask("hi"))\n')
        status, said = self.verify(project, "--split")
        assert status == 0, said
        assert all(text in said for text in (f"✓ {other}", "1 to Chat", "1 to Responses"))
