"""Test doubles belong to the flow. A file's doubles are rewritten together, or they hold it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from migrator.model import Place
from migrator.rewrite.edits import Edit, Replace, symbols
from migrator.rules.doubles import patches as mocks
from migrator.rules.doubles import replies as fakes
from migrator.rules.doubles.suite import Suite
from migrator.rules.shared.attempt import Attempt, Draft, Part, Trait
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.source.project import Unreadable
from migrator.trace import calls
from migrator.trace.kinds import FUNCTIONS, Kind
from migrator.trace.literals import string
from migrator.trace.scopes import frame_of, is_target
from migrator.trace.syntax import Module, Node
from migrator.trace.values import ELEMENT, Origin, OriginKind, Use, UseKind, union

# Apart, since a pattern that starts with literal text is found many times faster.
_TESTING_WORDS = b"Mock mock SimpleNamespace respx pytest unittest Fake fake Stub stub Dummy dummy"
_TESTING = [re.compile(p) for p in (*_TESTING_WORDS.split(), rb"patch\b", rb"\.(create|parse) *= ")]
_HTTP_FAKES = re.compile(
    r"respx|httpx_mock|MockTransport|HTTPServer|httpserver|aioresponses|requests_mock"
)
_OTHER_SDKS = re.compile(r"litellm|[Gg]roq|[Tt]ogether|[Mm]istral|instructor")
_CASSETTE = re.compile(r"(cassettes?|vcr)[^ ]*\.(ya?ml|json)$", re.IGNORECASE)


@dataclass
class Double:
    """All that one file does to fake the API."""

    module: Module
    anchor: Node
    edits: list[Edit] = field(default_factory=list)
    obstacle: Refusal | None = None
    asserted: set[str] = field(default_factory=set)
    leaves: list[set[str]] = field(default_factory=list)
    roots: set[Node] = field(default_factory=set)
    texts: dict[object, Node] = field(default_factory=dict)


class Doubles:
    def __init__(self, finder: Finder, adds_store: bool) -> None:
        self.finder, self.tracer, self.index = finder, finder.tracer, finder.tracer.index
        self.adds_store = adds_store
        self.suite = Suite(self.tracer)
        self.in_file = cache(self._in_file)
        self.scope_of = cache(self._scope_of)
        self.reaching = cache(self._reaching)
        self.callers_of = cache(self._callers_of)

    @cached_property
    def candidates(self) -> list[str]:
        def may_fake(code: bytes) -> bool:
            is_reply = b"choices" in code and (b"content" in code or b"ChatCompletion" in code)
            return (is_reply or b"ompletions" in code) and any(p.search(code) for p in _TESTING)

        return [path for path in self.index.code_files if may_fake(self.index.code(path))]

    def _patched_files(self, path: str) -> set[str]:
        """The project's files that are named by dotted strings in this one."""
        dotted = re.findall(rb"""(?:patch|setattr)\(\s*["']([\w.]+)["']""", self.index.code(path))
        found: set[str | None] = set()
        for words in {tuple(name.decode().split(".")) for name in dotted}:
            prefixes = (".".join(words[:n]) for n in range(len(words), 0, -1))
            stems = next(
                filter(None, (self.index.resolve(path, 0, prefix) for prefix in prefixes)), ()
            )
            found.update(map(self.index.file_of, stems))
        return {file for file in found if file}

    def _users(self, path: str) -> set[str]:
        """The test files that run with this file's doubles."""
        if posixpath.basename(path) == "conftest.py":
            return {
                p
                for p in self.index.code_files
                if p.startswith(path.removesuffix("conftest.py"))
                and "test" in posixpath.basename(p)
            }
        return {path} if "test" in posixpath.basename(path) else set(self.index.dependents(path))

    def _scope_of(self, path: str) -> frozenset[str]:
        starts = self._users(path) | self._patched_files(path)
        return frozenset[str]().union(*map(self.index.dependencies, starts))

    def _callers_of(self, call: ChatCall) -> tuple[set[str], bool]:
        """The files whose code leads to the call, and whether other code may lead there too."""
        files, is_open = set(), False
        pending, seen = [frame_of(call.node)], set()
        while pending:
            if (frame := pending.pop()) in seen:
                continue
            seen.add(frame)
            files.add(frame.module.path)
            is_open = is_open or frame.kind not in FUNCTIONS
            for caller in calls.callers(self.tracer, frame) if frame.kind in FUNCTIONS else ():
                if isinstance(caller, Use):
                    is_open = is_open or caller.how is not UseKind.UNSEEN
                else:
                    pending.append(frame_of(caller.call))
        return files, is_open

    def _reaching(self, call: ChatCall) -> list[tuple[Double, bool]]:
        """The doubles that may reach a call, and whether each is shown to."""
        home, found = call.node.module.path, []
        for path in self.candidates:
            if home in self.scope_of(path) and (double := self.in_file(path)):
                files, is_open = self.callers_of(call)
                is_called = bool(files & self._users(path))
                is_named = home in self._patched_files(path)
                if is_called or is_open or is_named:
                    found.append((double, is_called or is_named))
        return found

    def client_fake(self, call: ChatCall) -> Node | None:
        """A fake of the client, or of its Chat method, that is shown to get the call."""
        return next((double.anchor for double, is_shown in self.reaching(call) if is_shown), None)

    def inspect_messages(self, call: ChatCall) -> bool:
        return any("messages" in double.asserted for double, _ in self.reaching(call))

    def rewrites(self, origin: Origin) -> bool:
        """Whether a value that a read may meet is a fake reply that moves with the flow."""
        path = origin.node.module.path
        double = self.in_file(path) if path in self.candidates else None
        return bool(double and origin.node in double.roots)

    def _in_file(self, path: str) -> Double | None:
        module = self.index.module(path)
        if module is None:
            return None
        unfit = [*_hand_written(module), *mocks.indirect_targets(self.tracer, module)]
        named = [node for node in mocks.patched_names(module) if "ompletions" in node.text]
        spelled = [endpoint.method for endpoint in self.finder.mocked_in(module)]
        targets = [*named, *mocks.patched_objects(module), *spelled]
        anchors = [*unfit, *targets, *fakes.anchors(module)]
        if not anchors:
            return None
        double = Double(module, anchors[0])
        try:
            if unfit or _OTHER_SDKS.search(module.text):
                raise Refusal(
                    "test-double",
                    anchors[0],
                    f"The test double {excerpt(anchors[0])} cannot be rewritten.",
                )
            self._plan(double)
        except Refusal as refusal:
            double.obstacle = refusal
        return double

    def _plan(self, double: Double) -> None:
        replies, mocked = (
            fakes.Fakes(double.module),
            mocks.Mocks(self.finder, double.module, self.adds_store),
        )
        replies.plan()
        mocked.plan()
        for reply in mocked.replies:
            self._check_reply(reply, self.tracer.origins(reply))
        double.edits = [*replies.edits, *mocked.edits]
        double.asserted = mocked.asserted
        double.leaves, double.roots, double.texts = replies.leaves, replies.roots, replies.texts

    def _check_reply(self, reply: Node, origins: tuple[Origin, ...]) -> None:
        """A mock must answer with a fake that is rewritten too, or raise."""
        for origin in origins:
            node = origin.node
            maker = fakes.maker(node) if node.kind is Kind.CALL else origin.name
            if node is reply and node.kind is Kind.LIST:  # only the mock holds it
                self._check_reply(reply, union(map(self.tracer.origins, node.kids)))
            elif origin.kind is OriginKind.BUILT and node.kind is Kind.LIST:
                self._check_reply(reply, self.tracer.select((origin,), ELEMENT))
            elif origin.kind is OriginKind.FUNCTION and mocks.ignores_keywords(node):
                self._check_reply(reply, calls.returned(self.tracer, node))
            elif not (
                maker in (*fakes.MOCK_CLASSES, "ChatCompletion")
                or maker.endswith(("Error", "Exception"))
                or self._is_fixture(origin)
            ):
                raise Refusal(
                    "test-double", reply, f"The fake reply {excerpt(reply)} cannot be rewritten."
                )

    def _is_fixture(self, origin: Origin) -> bool:
        """A parameter that pytest fills, from a fixture in this file that makes a fake reply."""
        named = origin.node.module.named(origin.node.name) if origin.node.kind is Kind.PARAM else []
        anchors = fakes.anchors(origin.node.module)
        return any(
            node.kind is Kind.FUNCTION_DEF and any(map(node.contains, anchors)) for node in named
        )

    @cached_property
    def cassettes(self) -> list[Place]:
        found = []
        for path in filter(_CASSETTE.search, self.index.project.files):
            try:
                before, is_chat, _ = self.index.project.read(path).partition(b"/chat/completions")
            except Unreadable:
                continue
            if is_chat:
                found.append(Place(path, 0, before.count(b"\n") + 1))
        return found

    @cached_property
    def replaying_tests(self) -> set[str]:
        tests = {path for path in self.index.code_files if "test" in path}
        return {path for path in tests if re.search(rb"vcr|cassette", self.index.code(path))}

    def reached_by(self, double: Double) -> Iterator[ChatCall]:
        for path in sorted(self.scope_of(double.module.path)):
            module = self.index.module(path) if b"completions" in self.index.code(path) else None
            for call in self.finder.calls_in(module) if module else ():
                if (double, True) in self.reaching(call):
                    yield call


def plan_doubles(draft: Draft, doubles: Doubles, rewrite: Attempt) -> None:
    for place in doubles.cassettes[:1]:
        is_shown = bool(doubles.callers_of(draft.call)[0] & doubles.replaying_tests)
        code = "test-double" if is_shown else "possible-test-double"
        draft.refuse(Refusal(code, place, "A recorded cassette replays Chat requests."))
    for double, is_shown in doubles.reaching(draft.call):
        if not is_shown:
            message = f"The test double {excerpt(double.anchor)} may reach this call."
            draft.refuse(Refusal("possible-test-double", double.anchor, message))
        elif refusal := double.obstacle or _misfit(rewrite, double):
            draft.refuse(refusal)
        else:
            draft.edits += double.edits
            for other in doubles.reached_by(double):
                draft.tie(other, double.anchor)


def _misfit(rewrite: Attempt, double: Double) -> Refusal | None:
    """Where the rewritten call would ask more of the double than it has."""
    pieces = (edit.pieces for edit in rewrite.edits if isinstance(edit, Replace))
    used = {symbol.name for each in pieces for symbol in symbols(each)}
    reads_output = Trait.TOOLS in rewrite.traits or used & {"finish_reason_of", "assistant_message"}
    has_output = all({"tool_calls", "finish_reason"} <= each for each in double.leaves)
    reshapes = rewrite.converted & {Part.MESSAGES, Part.KEYWORDS} or rewrite.traits & {
        Trait.MEDIA,
        Trait.TOOLS,
    }
    if double.leaves and (Trait.STREAMED in rewrite.traits or (reads_output and not has_output)):
        return Refusal(
            "test-double", double.anchor, "The fake reply lacks what the new code reads."
        )
    for text in (node for value, node in double.texts.items() if value in rewrite.blurred_texts):
        return Refusal(
            "test-double", text, 'The test tells `None` from "", and Responses does not.'
        )
    if "messages" in double.asserted and (reshapes or rewrite.replays):
        return Refusal(
            "test-double", double.anchor, "The test asserts messages whose form changes."
        )
    return None


def _hand_written(module: Module) -> Iterator[Node]:
    """Clients that are put together by hand, and fakes of the HTTP endpoint."""
    yield from (node for node in module.dotted("completions") if is_target(node))
    for node in module.named("completions"):
        is_member = frame_of(node).kind is Kind.CLASS_DEF and (
            node.kind is Kind.FUNCTION_DEF or is_target(node)
        )
        yield from [node] * is_member
    if "completions=" in module.text:
        yield from (n for n in module.root.walk() if n.kind is Kind.ARG and n.name == "completions")
    for node in module.strings:
        is_url = "/chat/completions" in node.text and bool(_HTTP_FAKES.search(module.text))
        is_body = string(node) == "choices" and node.is_in(Kind.DICT_ELEMENT, "key")
        is_chat = (
            string(node) == "chat"
            and node.parent.kind is Kind.ARG
            and node.parent.parent["func"].name in ("object", "setattr")
        )
        is_path = "chat.completions." in node.text and node.field == "key"
        if is_url or is_chat or is_path or (is_body and "message" in node.parent.text):
            yield node
    yield from (node for node in mocks.patched_names(module) if node.text[:-1].endswith(".chat"))
    classes = (node for name in ("Completions", "AsyncCompletions") for node in module.named(name))
    yield from (node for node in classes if node.parent.kind is Kind.ARG)
