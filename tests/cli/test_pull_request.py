"""`apply --summary`."""

import html
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from migrator.config import Options
from migrator.model import FileChange, Patch, Strategy
from migrator.report import markup, pull_request, summary
from tests.cli import plans, programs
from tests.cli.plans import finding, flow, in_order


def changed(*paths):
    return tuple(FileChange(path, b"old", b"new") for path in paths)


def test_it_says_what_moved_how_what_to_do_and_what_stays():
    view = plans.bridging()
    patch = Patch(
        (*changed("direct.py", "pair.py", "requirements.txt"), FileChange("bridge.py", None, b"")),
        raised=(("requirements.txt", "1.109.1"),),
        also_raised=(("requirements.txt", "anyio 3.5.0"),),
        lock_commands=("uv lock",),
        notices=("Raise the version in `.env`.",),
    )
    text = pull_request.render(view, view.rewritten, patch)
    assert in_order(
        text,
        "This moves 2 of 4 calls, 1 directly and 1 by the bridge.",
        "### To do",
        "- [ ] Run `uv lock`",
        "- [ ] Reinstall",
        "- [ ] Raise the version in `.env`.",
        "### Moved directly: 1 call",
        "- `direct.py`: `ask`",
        "### Moved by the bridge: 1 call",
        "USE_RESPONSES_API=0",
        "- `pair.py`: `first`",
        "- `bridge.py` is new",
        "`requirements.txt`: openai 1.109.1",
        "`requirements.txt`: anyio 3.5.0",
        "`store=False`",
        "### What stays on Chat",
        "- `pair.py`: `second` - No `seed`. (`pair.py`)",
    )
    assert "The result is queued." not in text


def test_it_has_only_the_differences_and_assumptions_of_the_flows_that_were_written():
    view = plans.mixed()
    printing, _, notebook = view.rewritten
    assert in_order(
        pull_request.render(view, [printing], Patch()),
        "Accepted `printed-object`",
        "a later change",
    )
    text = pull_request.render(view, [notebook], Patch())
    assert "`output_text` is always a string" in text
    assert "Assumptions" not in text


def test_it_says_which_bridged_requests_still_go_to_chat_and_which_lines_are_left():
    host = finding("unknown-host", "client.py", 3, "The host is unknown.", "OpenAI(base_url=url)")
    left = finding("azure-version-left", "infra/main.tf", 8, "This version is too old.")
    held = flow("a.py", 1, host, left)
    view = plans.view(replace(held, calls=(replace(held.calls[0], strategy=Strategy.BRIDGE),)))
    patch = Patch(changed("a.py"))
    assert in_order(
        pull_request.render(view, view.rewritten, patch),
        "- [ ] This version is too old.",
        "(`infra/main.tf:8`)",
        "### What stays on Chat",
        "- The host is unknown. (`client.py:3`)",
    )
    screen = plans.drawn(summary.draw_applied, view, view.rewritten, patch)
    assert in_order(screen, "Left for you", "This version is too old.", "at infra/main.tf:8")


def test_it_says_so_when_requests_are_now_stored():
    view = plans.view(flow("a.py", 1), options=Options(store=True))
    text = pull_request.render(view, view.rewritten, Patch(changed("a.py")))
    assert "stores these requests" in text
    assert "store=False" not in text


def test_its_paths_are_from_the_root():
    view = plans.mixed(cwd=plans.ROOT / "app")
    text = pull_request.render(view, view.rewritten, Patch())
    assert in_order(text, "`app/tools.py`", "(`app/log.py:9`)", "`migrator apply app`")


def test_the_users_text_stays_text():
    view = replace(plans.awkward(), flags=("--exclude", "`<b>"))
    page = MarkdownIt().render(pull_request.render(view, [], Patch(notices=(plans.AWKWARD_TEXT,))))
    assert f"<code>{html.escape(plans.AWKWARD_PATH)}</code>: <code>__call__</code>" in page
    assert "<code>@team</code>" in page
    assert not any(tag in page for tag in ("<img", "<b>", "<em>", "<a ", "\x1b"))


@pytest.mark.parametrize("text", ["# one", "- two", "3. three", "> four"])
def test_a_sentence_cannot_start_a_block(text):
    assert f"<li>{html.escape(text)}</li>" in MarkdownIt().render(f"- {markup.sentence(text)}")


def test_it_fits_a_pull_request_however_large_the_plan():
    blockers = [
        finding(code, text="x" * 300) for code in ("stream-use", "test-double", "message-name")
    ]
    view = plans.view(*(flow(f"{'folder/' * 30}{n}.py", 1, *blockers) for n in range(900)))
    assert len(pull_request.render(view, [], Patch())) < 65_536


def test_a_second_apply_leaves_the_first_ones_text(project):
    project.write("app.py", programs.SIMPLE)
    project.write("seeded.py", programs.SEEDED)
    assert "pr.md" in project.migrator("apply", "--summary", "pr.md").out
    text = project.read("pr.md")
    assert in_order(text, "1 of 2 calls", "`app.py`: `ask`", "`seeded.py`: `ask`", "`seed`")
    assert "left as it was" in project.migrator("apply", "--summary", "pr.md").out
    assert project.read("pr.md") == text


@pytest.mark.parametrize("file", ["missing/pr.md", ".", "app.py"])
def test_a_file_that_cannot_take_it_is_refused_before_any_change(project, file):
    project.write("app.py", programs.SIMPLE)
    result = project.migrator("apply", "--summary", file)
    assert (result.status, project.read("app.py")) == (2, programs.SIMPLE)
    assert "--summary" in result.err
