"""`explain` gives all of a flow's blockers as one short list."""

from migrator.report import explain
from tests.cli import plans, programs
from tests.cli.plans import drawn, finding, in_order


def explained(*findings, **keywords):
    view = plans.view(plans.flow("a.py", 3, *findings))
    (flow,) = view.plan.flows
    return drawn(explain.draw_call, view, explain.Explained(flow, flow.calls[0]), **keywords)


def test_edits_come_first_then_those_to_tests_then_options_then_assumptions():
    steps = steps_for(
        [
            finding("printed-object", "a.py"),
            finding("needs-helpers", "a.py"),
            finding("test-double", "tests/fakes.py"),
            finding("message-name", "z.py"),
        ]
    )
    codes = [step.first.code for step in steps]
    assert codes == ["message-name", "test-double", "needs-helpers", "printed-object"]


def test_the_options_of_all_steps_make_one_command():
    found = [finding(code) for code in ("needs-helpers", "printed-object", "unknown-callers")]
    found += [finding("no-equivalent", line=2, subject="seed")]
    found += [finding("no-equivalent", line=3, subject="stop")]
    expected = "--helpers --drop seed,stop --accept printed-object,unknown-callers"
    assert " ".join(flags_for(steps_for(found))) == expected


def test_sixty_blockers_are_two_steps_that_name_every_line():
    reads = [finding("result-escapes", "b.py", line, "It is queued.") for line in range(10, 40)]
    shapes = [finding("needs-helpers", "c.py", line, f"Shape {line}.") for line in range(10, 40)]
    text = explained(*reads, *shapes)
    assert len(text.splitlines()) < 30
    assert text.count("It is queued.") == 1
    lines = ", ".join(map(str, range(11, 40)))
    assert in_order(text, "b.py:10 │", f"also b.py:{lines}", "c.py:10 │", f"also c.py:{lines}")
    assert in_order(text, "1. result-escapes", "2. needs-helpers", "apply --helpers --only a.py:3")
    assert explained(*reads, *shapes, everything=True).count("Shape ") == 30


def test_a_keep_does_not_hide_the_other_findings():
    text = explained(finding("chat-only-model"), finding("message-name"))
    assert in_order(text, "Kept on Chat by", "chat-only-model", "Also held by", "message-name")
    assert "migrator apply" not in text


def test_the_command_under_next_moves_the_call(project):
    project.write("app.py", programs.SEEDED.replace("return reply.", "print(reply); return reply."))
    lines = project.migrator("explain", "app.py:7").out.splitlines()
    (command,) = [line.strip().split("  ")[0] for line in lines if "apply --drop" in line]
    project.migrator(*command.split()[1:])
    assert "responses.create" in project.read("app.py")
