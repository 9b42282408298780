"""The screens of `explain`: every code, one code, and one call."""

from dataclasses import replace

from migrator.findings import CODES
from migrator.model import Call, Flow, Outcome
from migrator.report.screen import COLOURS, Screen, prose
from migrator.report.sections import Section, advise, causes, item_of, routing_remark
from migrator.report.view import MEANINGS, STATUSES, View, counted

_PLACES_OF_A_CHAPTER = 3


def draw_codes(screen: Screen) -> None:
    for status, meaning in STATUSES.items():
        screen.heading(status.capitalize(), meaning, COLOURS[status])
        codes = sorted(code for code, rule in CODES.items() if rule.status is status)
        screen.pairs([((code, COLOURS[status]), CODES[code].why) for code in codes])


def draw_code(screen: Screen, code: str) -> None:
    entry = CODES[code]
    screen.heading(code, entry.kind, COLOURS[CODES[code].status])
    rows = {"Why": entry.why, "Risk": entry.risk, "Next": entry.advice}
    screen.pairs([((label, "bold"), text) for label, text in rows.items()])
    for title, example in entry.examples.items():
        colour = "red" if example is entry.before else "green"
        screen.blank()
        screen.text((title.replace("`", ""), "bold"), indent=2)
        for line in example.splitlines():
            screen.verbatim(("│ ", colour), line, indent=2)


def draw_call(screen: Screen, view: View, flow: Flow, call: Call, everything: bool) -> None:
    most = None if everything else _PLACES_OF_A_CHAPTER
    screen.call(view, call)
    screen.text(*prose(f"It {MEANINGS[call.outcome]}. {routing_remark([call])}"), indent=4)
    chapters = {
        "The client comes from": call.provenance.client,
        "The input comes from": call.provenance.input,
        "The result goes to": call.provenance.result,
        "It moves together with": [other.place for other in flow.calls if other is not call],
    }
    for title, places in chapters.items():
        if places:
            is_cut = bool(places[most:] and most)
            screen.heading(title, f"{len(places)} places; --all lists them" * is_cut)
        for place in places[:most]:
            screen.source(view.place(place), place.text, indent=2)
    for title, found in (("Assumptions", call.assumptions), ("Notes", call.notes)):
        screen.section(view, Section(title, [item_of([finding]) for finding in found]))
    commands = []
    if call.outcome is Outcome.NEEDS_YOU or (call.outcome is Outcome.BRIDGED and call.causes):
        commands = _draw_steps(screen, view, call, everything)
    elif call.causes:
        title = "Stays on Chat" if call.outcome is Outcome.STAYS else "Not rewritten in place"
        screen.section(view, Section(title, [replace(i, calls=0) for i in causes([call])]))
    if call.is_edited:
        screen.heading("The rewrite")
        screen.diffs(view, view.plan.patch([flow]).changes)
        commands.insert(0, (view.apply_only_command([call.place]), "writes it"))
    screen.next(*commands)


def _draw_steps(screen: Screen, view: View, call: Call, in_full: bool) -> list[tuple[str, str]]:
    """Gives the commands that follow the steps."""
    [advice] = advise(view, [call])
    steps = advice.steps
    if steps:
        screen.heading("For native code", counted(len(steps), "step"), "yellow")
    for number, step in enumerate(steps, 1):
        label = (f"{number:>3}. ", "bold")
        screen.text(label, (step.code, "yellow"), " ", *prose(step.text), hang=5)
        screen.item_details(view, step, in_full or len(step.places) <= _PLACES_OF_A_CHAPTER, 5)
    effect = f"moves it{', after the steps' * bool(steps)}"
    commands = [(view.apply_only_command([call.place], *advice.flags(view.options)), effect)]
    if steps and not advice.call.is_edited and call.outcome is Outcome.NEEDS_YOU:
        bridged = view.plan.forecast(view.options.hopeful("bridge"), [call.place])[call.place]
        if bridged.is_edited:
            flags = (f"--{key}" for key in bridged.needs if not getattr(view.options, key))
            commands.append((view.apply_only_command([call.place], *flags), "bridges it as it is"))
    more = ("migrator explain CODE", "gives a step's risk, and an example")
    return [*commands, more] if steps else commands
