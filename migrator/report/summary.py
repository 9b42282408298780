"""What `apply`, `diff` and a failed `check` say."""

from collections.abc import Sequence

from migrator.model import Call, Outcome, Patch
from migrator.report.gate import Verdict
from migrator.report.screen import Screen, prose
from migrator.report.sections import routing_remark, what_changed, what_is_left, without_stale_lines
from migrator.report.view import View, counted, shares

_FILES_LISTED = 20
_ITEMS_LISTED = 6


def draw_applied(screen: Screen, view: View, moved: Sequence[Call], patch: Patch) -> None:
    _headline(screen, view, moved, patch, "Changed")
    for change in patch.changes[:_FILES_LISTED]:
        verb = "created" if change.before is None else "changed" if change.after else "removed"
        screen.verbatim((f"{verb} ", "dim"), view.path(change.path), indent=2)
    if hidden := patch.changes[_FILES_LISTED:]:
        screen.text((f"and {counted(len(hidden), 'more file')}", "dim"), indent=2)
    for section in (*what_changed(view, moved, patch), *what_is_left(view)):
        screen.section(view, without_stale_lines(section, patch), _ITEMS_LISTED)
    commands = []
    if moved and (view.plan.root / ".git").exists():
        commands.append(("migrator verify --against HEAD -- pytest", "compares old and new code"))
    if moved and view.options.coexist:
        commands.append(("export USE_RESPONSES_API=1", "turns the new branches on"))
        commands.append(("migrator apply --finish", "removes the old ones, when you are sure"))
    if view.having(Outcome.NEEDS_YOU, Outcome.LATER):
        commands.append((view.command("audit"), "shows what remains, and the way on"))
    elif view.plan.flows:
        commands.append(("migrator check", "keeps new Chat calls out"))
    screen.next(*commands)


def draw_diffed(screen: Screen, view: View, patch: Patch) -> None:
    _headline(screen, view, [c for c in view.plan.calls if c.is_edited], patch, "Would change")
    screen.section(view, what_is_left(view)[-1], _ITEMS_LISTED)
    if patch.changes:
        screen.next((view.command("apply"), "writes this patch"))
    elif view.having(Outcome.NEEDS_YOU):
        screen.next((view.command("audit"), "shows what the calls need"))


def draw_failed(screen: Screen, verdict: Verdict) -> None:
    view, calls = verdict.view, verdict.view.plan.calls
    for call in calls:
        screen.source(view.place(call.place), call.place.text, indent=2)
        remarks = [verdict.excess(call)]
        if call.was_bridged:
            findings = call.bridge_blockers or call.notes
            remarks += ["It is bridged, and cannot pass as it is.", *(f.message for f in findings)]
        if any(remarks):
            screen.text(*prose(" ".join(filter(None, remarks))), indent=4)
    screen.section(view, what_is_left(view)[0])
    screen.blank()
    screen.text((verdict.headline, "bold red"), " ", " ".join(verdict.remarks))
    commands = []
    if edited := [call for call in calls if call.is_edited]:
        # A bare `apply` would also rewrite the calls that the baseline leaves for later.
        only = view.apply_only_command(flow.calls[0].place for flow in view.rewritten)
        commands.append((only if verdict.tolerated else view.command("apply"), shares(edited)))
    if waiting := view.having(Outcome.NEEDS_YOU):
        commands.append((view.explain_command(waiting[0].place), "says what a call needs"))
    if calls:
        commands.append(("# migrator: ignore -- reason", "keeps a call on Chat"))
    screen.next(*commands)


def _headline(screen: Screen, view: View, moved: Sequence[Call], patch: Patch, verb: str) -> None:
    if not patch.changes:
        found = "" if view.plan.flows else " No Chat Completions calls found."
        screen.text(("No changes.", "bold"), found)
        return
    parts = [f"{counted(len(moved), 'call')} ({shares(moved)})"] * bool(moved)
    parts += [counted(patch.finished, "old branch", "old branches")] * bool(patch.finished)
    files = counted(len(patch.changes), "file")
    screen.text((f"{verb} {' and '.join(parts)}{' in ' * bool(parts)}{files}.", "bold green"))
    if remark := routing_remark(moved):
        screen.text(*prose(remark))
