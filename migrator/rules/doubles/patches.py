"""Mocks of the `create` method: where they are put, what they answer and what is asserted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from migrator.api.keywords import KEYWORDS, Fate, having
from migrator.api.methods import REQUESTS
from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Insert, Remove, Replace, replace
from migrator.rules.doubles.replies import MOCK_CLASSES, maker
from migrator.rules.shared.finder import Endpoint, Finder
from migrator.rules.shared.literal_values import setting
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.trace.access import access_of
from migrator.trace.decorators import is_decorated
from migrator.trace.kinds import Kind
from migrator.trace.literals import (
    argument_at,
    arguments,
    call_of,
    comparison,
    dotted_name,
    is_none,
    keyword,
    string,
)
from migrator.trace.scopes import is_target, variable
from migrator.trace.syntax import Module, Node
from migrator.trace.tracer import Tracer
from migrator.trace.values import ELEMENT, OriginKind, Step, StepKind, Use, UseKind

_TARGETS = (
    (
        re.compile(r"resources\.(beta\.)?chat\.(completions\.)*(Async)?Completions\b"),
        r"resources.responses.\3Responses",
    ),
    (re.compile(r"(beta\.)?chat\.completions\b"), "responses"),
)
_ENDPOINT = re.compile(r"\.(completions|(Async)?Completions)(\.(create|parse|stream))?$")
_PATCHERS = ("patch", "object", "setattr")
# A test's messages keep their form wherever it asserts them.
_RENAMED = {name: KEYWORDS[name].becomes for name in (*having(Fate.RENAMED), "messages")}
_UNCHANGED = having(Fate.SAME)
_COUNTS = re.compile(r"called|reset_mock|(call|await)_count|assert_(not_)?(called|awaited)(_once)?")
_WITH_ARGUMENTS = re.compile(r"assert_((called|awaited)(_once)?_with|any_(call|await))")


def patched_names(module: Module) -> list[Node]:
    """The dotted names that are given to `patch` or `monkeypatch.setattr`."""
    firsts = (
        node
        for node in module.strings
        if node.parent.kind is Kind.ARG and node.parent.parent.kind is Kind.CALL
    )
    return [
        n
        for n in firsts
        if n.parent.parent["func"].name in _PATCHERS and n.parent is n.parent.parent["args"]
    ]


def patched_objects(module: Module) -> list[Node]:
    """`x.chat.completions` in `patch.object(x.chat.completions, "create")`."""
    given = (
        node
        for node in module.dotted("completions")
        if node.parent.kind is Kind.ARG and node["value"].name == "chat"
    )
    return [node for node in given if node.parent.parent["func"].name in _PATCHERS]


def indirect_targets(tracer: Tracer, module: Module) -> Iterator[Node]:
    """Targets that lead to the endpoint through a variable, or through a computed name."""
    functions = (node for name in _PATCHERS for node in module.named(name) + module.dotted(name))
    spelled = set(patched_objects(module))
    for call in filter(None, map(call_of, functions)):
        target = argument_at(call, 0) or keyword(call, "target")
        if target is None or target in spelled or target.kind is Kind.SIMPLE_STRING:
            continue
        if target.kind is Kind.FORMATTED_STRING and any(p.search(target.text) for p, _ in _TARGETS):
            continue
        found = setting(tracer, target)
        names = [text for text, _ in (*found.texts, *found.fragments)]
        names += filter(None, map(string, target.walk()))
        names += (o.name + "".join(f".{step.key}" for step in o.path) for o in found.others)
        if any(map(_ENDPOINT.search, names)):
            yield target


@dataclass
class Mocks:
    """The rewrite of every mock in one module."""

    finder: Finder
    module: Module
    adds_store: bool
    edits: list[Edit] = field(default_factory=list)
    replies: list[Node] = field(default_factory=list)
    asserted: set[str] = field(default_factory=set)
    seen: set[Node] = field(default_factory=set)

    def plan(self) -> None:
        for name in patched_names(self.module):
            for pattern, new in _TARGETS:
                if pattern.search(name.text):
                    self.edits.append(replace(name, pattern.sub(new, name.text)))
                    self.patch(name.parent.parent, name.text[:-1].endswith(REQUESTS), 1)
                    break
        for resource in patched_objects(self.module):
            self.retarget(Endpoint(resource, resource))
            self.patch(resource.parent.parent, True, 2)
        for endpoint in self.finder.mocked_in(self.module):
            self.retarget(endpoint)
            if is_target(endpoint.method):
                self.replacement(endpoint.method.statement["value"])
            else:
                self.follow(endpoint.method)

    def retarget(self, endpoint: Endpoint) -> None:
        if endpoint.client is None or endpoint.view:
            raise _unknown(endpoint.resource)
        self.edits.append(
            Replace(self.module, endpoint.client.outer_end, endpoint.resource.end, (".responses",))
        )

    def patch(self, call: Node, is_method: bool, position: int) -> None:
        given = argument_at(call, position) or keyword(call, "new")
        if not is_method:
            if given:
                raise _unknown(given)
            return self.resource_mock(call)
        self.configure(call)
        if given:
            self.replacement(given)
        elif call.parent.kind is Kind.DECORATOR:
            self.follow(_injected(call))
        else:
            self.follow(call)

    def resource_mock(self, patch: Node) -> None:
        mock = _injected(patch) if patch.parent.kind is Kind.DECORATOR else patch
        for use in self.finder.tracer.uses(mock):
            if (
                use.how is not UseKind.ATTRIBUTE
                or use.node.parent.name not in REQUESTS
                or is_target(use.node.parent)
            ):
                raise _unknown(use.node)
            self.follow(use.node.parent)

    def configure(self, call: Node) -> None:
        for name in ("return_value", "side_effect"):
            self.replies += filter(None, [keyword(call, name)])

    def replacement(self, value: Node) -> None:
        """What is put in the method's place: a mock, or a function that ignores its keywords."""
        for origin in self.finder.tracer.origins(value):
            node = origin.node
            if origin.kind is OriginKind.RESULT and not origin.path and maker(node) in MOCK_CLASSES:
                self.configure(node)
                self.follow(node)
            elif origin.kind is OriginKind.FUNCTION:
                self.replies.append(value)
            else:
                raise _unknown(value)

    def follow(self, mock: Node) -> None:
        if mock in self.seen:
            return
        self.seen.add(mock)
        for use in self.finder.tracer.uses(mock):
            parent = use.node.parent
            if use.how is UseKind.ATTRIBUTE and not use.path:
                self.attribute(parent)
            elif use.how is UseKind.RETURNED and is_decorated(use.node, "fixture"):
                for param in self.fixture_users(use.node):
                    self.follow(param)
            elif not _is_installing(use) and not _is_the_real_call(use):
                raise _unknown(use.node)

    def fixture_users(self, fixture: Node) -> Iterator[Node]:
        index = self.finder.tracer.index
        folder = fixture.module.path.removesuffix("conftest.py")
        paths = index.mentioning(
            fixture.name, (p for p in index.code_files if p.startswith(folder))
        )
        for module in filter(None, map(index.module, paths)):
            yield from (node for node in module.named(fixture.name) if node.kind is Kind.PARAM)

    def attribute(self, node: Node) -> None:
        call = call_of(node)
        if node.name in ("return_value", "side_effect"):
            if is_target(node):
                self.replies.append(node.statement["value"])
        elif node.name in ("call_args", "await_args"):
            self.recorded_call(node, ())
        elif node.name in ("call_args_list", "await_args_list"):
            self.recorded_call(node, (ELEMENT,))
        elif _WITH_ARGUMENTS.fullmatch(node.name) and call:
            self.expected_call(call)
        elif node.name == "start" and call:
            self.follow(call)
        elif node.name != "stop" and not _COUNTS.fullmatch(node.name):
            raise _unknown(node)

    def new_name(self, key: str | None, at: Node) -> str | None:
        if key not in _RENAMED and key not in _UNCHANGED:
            raise Refusal("test-double", at, f"The test asserts {excerpt(at)}, whose form changes.")
        self.asserted.add(key or "")
        return _RENAMED.get(key or "")

    def expected_call(self, call: Node) -> None:
        for argument in call.all("args"):
            if is_none(argument["value"]) and argument.name in having(Fate.NONE):
                self.edits.append(Remove(argument))
            elif name := self.new_name(argument.name, argument):
                self.edits.append(builders.rename_keyword(argument, name))
        if self.adds_store and not keyword(call, "store"):
            self.edits.append(Insert(call, ("store=False",)))

    def recorded_call(self, node: Node, path: tuple[Step, ...]) -> None:
        """Follow `call_args` to its keywords, which are its `.kwargs` and its second element."""
        tracer = self.finder.tracer
        for use in tracer.uses(node, (*path, Step(StepKind.ELEMENT, 1))):
            parent = use.node.parent
            if not use.path:
                self.keywords(use)
            elif use.how is UseKind.ATTRIBUTE and parent.name == "kwargs":
                for inner in tracer.uses(parent):
                    self.keywords(inner)
            elif (
                use.how not in (UseKind.COUNTED, UseKind.TESTED, UseKind.NONE_TESTED)
                and parent.name != "args"
            ):
                raise _unknown(use.node)

    def keywords(self, use: Use) -> None:
        parent, literal = use.node.parent, None
        if (access := access_of(use.node)) and access.is_by_key:
            literal = access.literal
        elif use.how is UseKind.COMPARED and (other := comparison(use.node)):
            literal = other[1]
        elif use.how is UseKind.PASSED and parent.parent["func"].name in (
            "assertIn",
            "assertNotIn",
        ):
            literal = argument_at(parent.parent, 0)
        if literal is None:
            raise _unknown(use.node)
        if name := self.new_name(string(literal), literal):
            self.edits.append(builders.respell(literal, name))


def _is_installing(use: Use) -> bool:
    node = use.node
    is_given = node.parent.kind is Kind.ARG and node.parent.parent["func"].name in _PATCHERS
    return is_given or use.how is UseKind.ANNOTATED or (is_target(node) and node.name in REQUESTS)


def _is_the_real_call(use: Use) -> bool:
    """A mock that is kept as `self.create` matches the endpoint's own method by name."""
    owner = use.node.get("value")
    return use.how is UseKind.CALLED and owner is not None and owner.name == "completions"


def _injected(patch: Node) -> Node:
    """The parameter that a `@patch` fills. The lowest decorator fills the first."""
    function = patch.parent.parent
    if function.kind is not Kind.FUNCTION_DEF:
        raise _unknown(patch)
    calls = [
        d["decorator"]
        for d in reversed(function.all("decorators"))
        if d["decorator"].kind is Kind.CALL
    ]
    injecting = [call for call in calls if _injects(call)]
    params = [param for param in function.all("params") if param.name not in ("self", "cls")]
    if patch not in injecting[: len(params)]:
        raise _unknown(patch)
    return params[injecting.index(patch)]


def _injects(call: Node) -> bool:
    name = dotted_name(call["func"])
    targets = 1 if name.endswith("patch") else 2 if name.endswith("patch.object") else 0
    return len(arguments(call)) == targets > 0 and not keyword(call, "new")


def ignores_keywords(function: Node) -> bool:
    named = [kid for kid in function.kids if kid.kind is Kind.PARAM and kid.name != "self"]
    return all(param.star and not variable(param).reads for param in named)


def _unknown(node: Node) -> Refusal:
    return Refusal("test-double", node, f"The mock's use in {excerpt(node)} cannot be rewritten.")
