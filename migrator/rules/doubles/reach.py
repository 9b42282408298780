"""Test doubles belong to the flow that they reach. They are rewritten with it, or they hold it."""

from collections.abc import Iterable, Iterator

from migrator.api.keywords import KEYWORDS
from migrator.api.packages import KNOWN_PACKAGES
from migrator.findings import CODES, Status
from migrator.rewrite.edits import copied_names, survives
from migrator.rules.doubles import matching, wire
from migrator.rules.doubles.matching import Double, calls_near, doubles_in, may_fake, share_edits
from migrator.rules.doubles.moves import Move, Obstacle, is_maker, patch_at
from migrator.rules.doubles.replies import plan_reply, texts_of
from migrator.rules.doubles.suite import Callers, callers_of, parts_of, suite_of, tests_in, unit_of
from migrator.rules.doubles.wrappers import mocked_wrappers
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Part, Refusal, Trait, excerpt
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.literals import spells, string
from migrator.syntax.scopes import is_in_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.uses import TESTS, Use, UseKind

_RESHAPING = {Trait.MEDIA, Trait.TOOLS}
_POSSIBLE = "possible-test-double"
_OTHER_PACKAGES = KNOWN_PACKAGES - {"openai", "langfuse"}
_COMPARING = (*TESTS, UseKind.COMPARED, UseKind.RETURNED, UseKind.UNSEEN)


class Doubles:
    """What the other rules ask about a project's doubles."""

    analysis: Analysis

    def __init__(self, adds_store: bool) -> None:
        self.adds_store = adds_store

    def reaching(self, call: ChatCall) -> list[Double]:
        """The doubles of Chat's method that may get this call."""
        suite, home = suite_of(self.analysis), call.path
        paths = (path for path in self.analysis.survey(may_fake) if home in suite.scope_of(path))
        found = (d for path in paths for d in self.analysis.once(doubles_in, path, self.adds_store))
        return [double for double in found if call in (*double.shown, *double.possible)]

    def may_fake(self, call: ChatCall) -> bool:
        return bool(self.reaching(call) or self.analysis.once(fakes_read_with, call))

    def client_fake(self, call: ChatCall) -> Node | None:
        """A test's fake of the client, or of its Chat method, that is shown to get the call."""
        return next((d.move.anchors[0] for d in self.reaching(call) if call in d.shown), None)

    def inspect_messages(self, call: ChatCall) -> bool:
        """Whether a test would notice if the messages were sent in their short form."""
        moves = (double.move for double in self.reaching(call))
        return any("messages" in move.keywords or move.lists_keywords for move in moves)

    def rewrites(self, origin: Origin) -> bool:
        """Whether a value is a test's fake, which either moves with the flow or holds it."""
        node = origin.node
        if not suite_of(self.analysis).has(node.module.path):
            return False
        if node.kind is Kind.CLASS_DEF:
            return any(part.name == "completions" for part in node.walk())
        around = (each.name for each in node.ancestors() if each.kind is Kind.ARG)
        uses = self.analysis.tracer.uses(node) if is_maker(node) else ()
        names = {*around, *(a.name for a in node.all("args")), *(u.node.parent.name for u in uses)}
        return is_maker(node) and not names.isdisjoint(("choices", "usage"))


def plan_doubles(draft: Draft, doubles: Doubles, rewrite: Attempt) -> None:
    analysis, call = draft.analysis, draft.call
    draft.refusals += [*wire.below_the_sdk(analysis, call), *matching.stand_ins(analysis, call)]
    mover = Mover(draft, rewrite)
    for double in doubles.reaching(call):
        mover.move_double(double)
    if any(CODES[refusal.code].status is Status.MANUAL for refusal in rewrite.refusals):
        return  # the rest asks what the edits change, and these are not all of them
    for move in mocked_wrappers(draft, rewrite):
        mover.take(move)
    mover.move_arrivals()
    mover.hold_for_strays()


class Mover:
    def __init__(self, draft: Draft, rewrite: Attempt) -> None:
        self.draft, self.rewrite, self.analysis = draft, rewrite, draft.analysis

    def move_double(self, double: Double) -> None:
        draft, anchor = self.draft, double.move.anchors[0]
        doubts = draft.options.blocks(_POSSIBLE, draft.call.path)
        is_movable = double.shown and doubts and not double.move.obstacles
        if draft.call not in double.shown and not is_movable:
            self._doubt(anchor, "may reach this call")
            return
        # A double that moves would fail whichever of its calls stayed on Chat.
        self._tie([*double.shown, *(double.possible if doubts else [])], anchor)
        users = (suite_of(self.analysis).users(e.module.path) for e in double.move.edits)
        for other in (each for path in sorted(set().union(*users)) for each in self._of_file(path)):
            if share_edits(double, other):
                self._tie(other.shown, anchor)
                draft.edits += other.move.edits
                draft.refusals += other.move.obstacles
        self.take(double.move)

    def move_arrivals(self) -> None:
        """The fakes that a test hands to the code that reads the reply."""
        for made in self.analysis.once(fakes_read_with, self.draft.call):
            move = Move(self.draft.tracer, frozenset([unit_of(made)]), adds_store=False)
            move.follow(plan_reply, made)
            self.take(move)

    def hold_for_strays(self) -> None:
        """A fake reply that a mock of some other code gives may still be read as this call's."""
        suite, call = suite_of(self.analysis), self.draft.call
        paths = list(filter(suite.may_fake_replies, suite.loading(call.path)))
        callers = self.analysis.once(callers_of, call) if paths else Callers()
        for module in self.analysis.index.modules(sorted(callers.files.intersection(paths))):
            runs = self.analysis.once(tests_in, module).values()
            for units in (units for units in runs if units & callers.units):
                nodes = [node for unit in units for node in parts_of(unit)]
                words = {word for node in nodes for word in (string(node) or node.name).split(".")}
                fakes = (n for n in nodes if n.name == "choices" and _is_faked(n))
                kept = (fake for fake in fakes if survives(fake, self.draft.edits))
                left = [fake for fake in kept if not _is_for_other_code(fake, callers)]
                if left and not self.draft.refusals and words.isdisjoint(_OTHER_PACKAGES):
                    first = min(left, key=lambda node: node.order)
                    self._doubt(first, "gives a Chat reply, which may be read as this call's")

    def take(self, move: Move) -> None:
        self.draft.edits += move.edits
        obstacles = move.obstacles or self._misfits(move)
        self.draft.refusals += sorted(obstacles, key=lambda each: each.at.place)
        for use in move.other_uses:
            self._check_other_use(move, use)

    def _check_other_use(self, move: Move, use: Use) -> None:
        """A fake may go only to mocks that move, and to code that reads it as a call's reply."""
        node, path = use.node, use.node.module.path
        others = (double.move for double in self._of_file(path))
        is_answer = any(a.statement is node.statement for m in (move, *others) for a in m.answers)
        units = move.units if use.how is UseKind.ATTRIBUTE else ()
        near = (c for unit in units for c in self.analysis.once(calls_near, unit.module.path))
        readers = [call for call in near if node in self.analysis.once(reads_of, call)]
        self._tie(readers, node)
        is_asserted = node.passed_to.startswith("assert")
        if not (is_answer or readers or is_asserted or use.how in _COMPARING):
            message = f"The fake reply also goes to {excerpt(node.statement)}."
            self.draft.hold(Obstacle.SHARED.at(node, message))

    def _misfits(self, move: Move) -> Iterator[Refusal]:
        """What the new code asks of a double, and the double lacks once it is moved."""
        rewrite, request = self.rewrite, self.draft.request
        for text in move.fields.get("content", ()):
            if texts_of(move, text) & rewrite.none_vs_empty:
                message = 'The test tells `None` from "", and Responses does not.'
                yield Obstacle.IMPOSSIBLE.at(text, message)
        helpers = {name for names in copied_names(rewrite.edits).values() for name in names}
        needs = {
            "tool_calls": Trait.TOOLS in rewrite.traits,
            "finish_reason": "finish_reason_of" in helpers,
        }
        is_stream = Trait.STREAMED in rewrite.traits and not request.may_return_whole
        for fake in next(iter(move.fields.values()), [])[:1]:
            if is_stream or rewrite.replays or "assistant_message" in helpers:
                yield Obstacle.OUTPUT.at(fake, "The new code reads items that this fake lacks.")
            for name in (name for name in needs if needs[name] and name not in move.fields):
                message = f"The fake reply does not set `{name}`, which the new code reads."
                yield Obstacle.INCOMPLETE.at(fake, message)
        changes = rewrite.converted or rewrite.replays or rewrite.traits & _RESHAPING
        sent = {*move.keywords, *request.keywords.entries} & KEYWORDS.keys()
        for key, node in move.keywords.items():
            name = KEYWORDS[key].becomes if key in KEYWORDS else ""
            has_twin = name and sum(KEYWORDS[other].becomes == name for other in sent) > 1
            is_new = key == "store" and key not in request.keywords and move.adds_store
            is_converted = Part.KEYWORDS in rewrite.converted and key not in ("model", "max_tokens")
            if has_twin or is_new or is_converted or (key == "messages" and changes):
                message = f"The test relies on `{key}`, whose form changes."
                yield Obstacle.ASSERTION.at(node, message)

    def _of_file(self, path: str) -> list[Double]:
        return self.analysis.once(doubles_in, path, not self.draft.options.store)

    def _doubt(self, anchor: Node, why: str) -> None:
        self.draft.refuse(_POSSIBLE, anchor, f"The test double {excerpt(anchor)} {why}.")

    def _tie(self, calls: Iterable[ChatCall], at: Node) -> None:
        for call in dict.fromkeys(calls):
            self.draft.tie(call, at)


def _is_for_other_code(fake: Node, callers: Callers) -> bool:
    """Whether it is written inside the patch of something that the way to the call never names."""
    patch = next(filter(None, map(patch_at, fake.ancestors())), None)
    others = callers.units - {unit_of(fake)}
    return patch is not None and not any(spells(unit, patch.name) for unit in others)


def reads_of(analysis: Analysis, call: ChatCall) -> set[Node]:
    """The expressions from which a field of the call's reply is read."""
    uses = analysis.tracer.within_budget(lambda: analysis.tracer.uses(call.node), ())
    return {use.node for use in uses if use.how is UseKind.ATTRIBUTE and not use.path}


def fakes_read_with(analysis: Analysis, call: ChatCall) -> list[Node]:
    suite = suite_of(analysis)
    reads = sorted(analysis.once(reads_of, call), key=lambda n: n.order) if suite.files else []
    made = (o.node for read in reads for o in analysis.tracer.origins(read) if not o.path)
    return [node for node in dict.fromkeys(made) if is_maker(node) and suite.has(node.module.path)]


def _is_faked(choices: Node) -> bool:
    return is_maker(choices.parent) if choices.kind is Kind.ARG else is_in_target(choices)
