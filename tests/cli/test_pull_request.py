from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from migrator.config import Options
from migrator.findings import CODES
from migrator.model import FileChange, Patch
from migrator.report import markup, pull_request
from tests.cli import plans, programs


def text_of(view, patch=None):
    moved = [call for call in view.plan.calls if call.is_edited]
    return pull_request.render(view, moved, patch or Patch())


def summary(project, *flags):
    assert project.migrator("apply", "--summary", "../pr.md", *flags).status == 0
    return project.read("../pr.md")


def test_it_says_why_what_moved_what_stays_and_what_to_do():
    patch = Patch((FileChange("app/tools.py", b"a", b"b"),), (("r.txt", "1.97.2"),), ("uv lock",))
    text = text_of(plans.mixed(), patch)
    assert plans.in_order(
        text,
        "## Move 3 calls",
        "tools together with reasoning",
        "`store=False`",
        "### Rewritten: 3 calls",
        "`app/tools.py`: `ask`",
        "`r.txt` now requires openai 1.97.2",
        "### What behaves differently",
        "### Assumptions",
        "### Not moved yet",
        "**2 calls:** The host is unknown.",
        "### Stays on Chat",
        "### Before you deploy",
        "- [ ] Run `uv lock`",
    )
    assert "<br>" not in text
    lines = [line for line in text.splitlines() if line]
    assert len(lines) == len(set(lines))


def test_it_lists_what_no_source_can_show(project):
    azure = 'AzureOpenAI(azure_endpoint="https://a.openai.azure.com", api_version="2025-04-01")'
    project.write(
        "a.py", programs.SIMPLE.replace("OpenAI()", azure).replace(" OpenAI", " AzureOpenAI")
    )
    project.write(
        "b.py", programs.SIMPLE.replace('[{"role": "user", "content": question}]', "question")
    )
    project.write("setup.cfg", "[coverage:report]\nfail_under = 90\n")
    to_do = summary(project, "--helpers").partition("Before you deploy")[2]
    assert all(word in to_do for word in ("region", "restricted", "coverage"))


def test_it_names_the_setting_that_a_split_depends_on(project):
    project.write("app.py", programs.HOSTED)
    assert plans.in_order(summary(project, "--split"), "### Split: 1 call", "depends on `LLM_URL`")


def test_it_says_so_when_requests_are_now_stored():
    assert "**Responses stores these" in text_of(
        replace(plans.mixed(), options=Options(store=True))
    )
    chained = text_of(plans.view(plans.flow("a.py", 1, plans.finding("chained"))))
    assert "**Responses stores the chained" in chained
    assert "store=False" not in chained


def test_its_paths_are_from_the_root():
    assert "`app/tools.py`" in text_of(plans.mixed(cwd=plans.ROOT / "app"))


def test_the_users_text_stays_text():
    page = MarkdownIt().render(text_of(plans.awkward()))
    assert "<code>@team</code>" in page
    assert not any(tag in page for tag in ("<img", "<b>", "<em>", "<a ", "\x1b"))


@pytest.mark.parametrize("text", ["# a", "- a", "1. a", "+ a", "> a"])
def test_a_sentence_cannot_start_a_block(text):
    page = MarkdownIt().render(f"- {markup.sentence(text)}")
    assert page.count("<") == 4


def test_it_fits_a_pull_request_however_large_the_plan():
    paths = [f"{'folder/' * 9}{n}.py" for n in range(40)]
    flows = [plans.flow(f"{code}/{p}", 1, plans.finding(code, p)) for code in CODES for p in paths]
    assert len(text_of(plans.view(*flows))) < 65_536


def test_a_second_apply_leaves_the_first_ones_text(project):
    project.write("app.py", programs.SIMPLE)
    assert summary(project) == summary(project)
    assert "Move 1 call" in summary(project)
