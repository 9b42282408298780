"""Fake replies in tests.

MagicMock(choices=[MagicMock(message=MagicMock(content="hot"))])  ->  MagicMock(output_text="hot")
reply.choices[0].message.content = "hot"                          ->  reply.output_text = "hot"
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from migrator.api.finish_reasons import CUT_OFF
from migrator.api.results import Shape, renamed
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Piece, Pieces, Remove, Symbol, replace, span
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.trace.kinds import Kind
from migrator.trace.literals import constant, is_none, is_pure, string
from migrator.trace.scopes import frame_of, is_target, sole_binding, variable
from migrator.trace.syntax import Module, Node

MOCK_CLASSES = ("Mock", "MagicMock", "AsyncMock", "NonCallableMock", "SimpleNamespace")
_SDK_PARTS = ("Choice", "ChatCompletionMessage", "CompletionUsage")
_USAGE = renamed(Shape.USAGE)
_MESSAGE = renamed(Shape.MESSAGE)
_MESSAGE_OPENING = (
    '[{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": '
)
_IGNORED = ("index", "role", "logprobs")


@dataclass
class Fakes:
    """The rewrite of every fake reply in one module."""

    module: Module
    edits: list[Edit] = field(default_factory=list)
    roots: set[Node] = field(default_factory=set)  # the calls that make a whole reply
    leaves: list[set[str]] = field(default_factory=list)  # what each reply sets
    texts: dict[object, Node] = field(default_factory=dict)  # by their constant value

    def plan(self) -> None:
        for anchor in anchors(self.module):
            if anchor.kind is Kind.ARG:
                self.from_keywords(anchor)
            else:
                self.from_assignment(anchor)
        self.rename_usage()

    def from_keywords(self, choices: Node) -> None:
        root = choices.parent
        leaves = self.describe_choices(choices["value"])
        self.roots.add(root)
        if root["func"].name == "ChatCompletion":
            self.edits.append(self.real_response(root, leaves))
            return
        if maker(root) not in MOCK_CLASSES:
            raise _unknown(root)
        gap = f",\n{layout.indent_of(choices)}" if layout.starts_line(choices) else ", "
        pieces = [p for name, value in self.fields(leaves, root) for p in (gap, f"{name}=", *value)]
        self.edits.append(replace(choices, *pieces[1:]) if pieces else Remove(choices))

    def from_assignment(self, choices: Node) -> None:
        statement = choices.statement
        target, value = statement.kids[0], statement["value"]
        path = [
            node.name
            for node in choices.ancestors()
            if node.kind is Kind.ATTRIBUTE and target.contains(node)
        ]
        if (
            statement.kind is not Kind.ASSIGN
            or len(statement.kids) != 2
            or not layout.has_own_lines(statement)
        ):
            raise _unknown(statement)
        leaves = (
            self.describe_choices(value)
            if target is choices
            else self.describe(value, path[-1] if path else "")
        )
        reply, gap = span(choices["value"]), f"\n{layout.indent_of(statement)}"
        fields = self.fields(leaves, statement)
        pieces = [p for name, text in fields for p in (gap, reply, f".{name} = ", *text)]
        self.edits.append(replace(statement, *pieces[1:]) if pieces else Remove(statement))

    def describe_choices(self, choices: Node) -> dict[str, Node]:
        if choices.kind is not Kind.LIST or len(choices.kids) != 1:
            raise _unknown(choices)
        return self.describe(choices.kids[0], "")

    def describe(self, value: Node, name: str) -> dict[str, Node]:
        """The leaves of a choice (no name), of its `message`, or the leaf itself."""
        if name not in ("", "message"):
            return {name: value}
        if value.kind is Kind.NAME:
            return self.describe_variable(value, name)
        if value.kind is not Kind.CALL or maker(value) not in (*MOCK_CLASSES, *_SDK_PARTS):
            raise _unknown(value)
        if not all(argument.name for argument in value.all("args")):
            raise _unknown(value)
        parts = (self.describe(argument["value"], argument.name) for argument in value.all("args"))
        return {key: leaf for part in parts for key, leaf in part.items()}

    def describe_variable(self, read: Node, name: str) -> dict[str, Node]:
        """A part that is built in a variable of its own, whose statements then go."""
        binding = sole_binding(read)
        if (
            not binding
            or not binding.is_in(Kind.ASSIGN, "targets")
            or frame_of(binding) is not frame_of(read)
        ):
            raise _unknown(read)
        leaves = self.describe(binding.parent["value"], name)
        statements = [binding.parent]
        for other in variable(binding).reads_of(binding):
            target = other.statement.kids[0]
            if other is read:
                continue
            is_before = other.statement.parent is read.statement.parent and other.start < read.start
            if not (
                is_before
                and is_target(target)
                and target.contains(other)
                and target.kind is Kind.ATTRIBUTE
            ):
                raise _unknown(other)
            leaves |= self.describe(other.statement["value"], target.name)
            statements.append(other.statement)
        if not all(map(is_pure, leaves.values())) and not all(
            string(v) or v.kind is Kind.CALL for v in leaves.values()
        ):
            raise _unknown(read)
        self.edits += map(Remove, statements)
        return leaves

    def fields(self, leaves: dict[str, Node], at: Node) -> Iterator[tuple[str, Pieces]]:
        self.leaves.append(set(leaves))
        for name, value in leaves.items():
            text = layout.protected(self.module)[value.outer_start : value.outer_end]
            if name == "content":
                self.texts[constant(value)] = value
                yield _MESSAGE[name], (layout.quoted('""', at) if is_none(value) else text,)
            elif name in _MESSAGE:
                yield _MESSAGE[name], (text,)
            elif name == "finish_reason" and (reason := string(value)) in ("stop", *CUT_OFF):
                yield (
                    "status",
                    (layout.quoted('"incomplete"' if reason in CUT_OFF else '"completed"', at),),
                )
                details = layout.quoted(f'(reason="{CUT_OFF.get(reason or "")}")', at)
                yield (
                    "incomplete_details",
                    (Symbol("types", "SimpleNamespace"), details)
                    if reason in CUT_OFF
                    else ("None",),
                )
            elif name in ("tool_calls", "refusal", "function_call") and (
                is_none(value) or value.text == "[]"
            ):
                if name == "tool_calls" or (name == "refusal" and "tool_calls" not in leaves):
                    yield "output", ("[]",)
            elif name not in _IGNORED:
                raise _unknown(value)

    def real_response(self, root: Node, leaves: dict[str, Node]) -> Edit:
        """An SDK object, built without validation since a Response has many required fields."""
        fields = dict(self.fields(leaves, root))
        part = layout.quoted(_MESSAGE_OPENING, root)
        fields["output"] = (part, *fields.pop("output_text", ('""',)), "}]}]")
        for argument in root.all("args"):
            value = argument["value"]
            if argument.name in ("id", "model", "created"):
                fields[argument.name.replace("created", "created_at")] = (value.text,)
            elif argument.name == "usage":
                fields["usage"] = _usage_display(value)
            elif argument.name not in ("choices", "object", "system_fingerprint"):
                raise _unknown(argument)
        outer = layout.indent_of(root)
        inner = outer + layout.indent_unit(root)
        lines: list[Piece] = [
            p for name, value in fields.items() for p in (f"\n{inner}{name}=", *value, ",")
        ]
        return replace(
            root,
            Symbol("openai.types.responses", "Response"),
            ".model_construct(",
            *lines,
            f"\n{outer})",
        )

    def rename_usage(self) -> None:
        for old, new in _USAGE.items():
            stores = (
                node for node in self.module.dotted(old) if is_target(node) and "usage" in node.text
            )
            self.edits += [builders.rename_attribute(node, new) for node in stores]
        for argument in (
            node
            for node in self.module.root.walk()
            if node.kind is Kind.ARG and node.name in _USAGE
        ):
            if maker(argument.parent) in MOCK_CLASSES:
                self.edits.append(builders.rename_keyword(argument, _USAGE[argument.name]))


def _usage_display(usage: Node) -> Pieces:
    counts = usage.all("args") if usage.kind is Kind.CALL else []
    if not counts or not all(
        isinstance(constant(count["value"]), int) and count.name for count in counts
    ):
        raise _unknown(usage)
    entries = (f'"{_USAGE.get(count.name, count.name)}": {count["value"].text}' for count in counts)
    return (layout.quoted("{" + ", ".join(entries) + "}", usage),)


def maker(call: Node) -> str:
    """The name of the class that is called, whatever it was imported as."""
    function = call["func"]
    binding = sole_binding(function) if function.kind is Kind.NAME else None
    is_imported = binding is not None and binding.kind is Kind.IMPORT_ALIAS
    return binding.imported if binding and is_imported else function.name


def anchors(module: Module) -> list[Node]:
    """Each `choices=` of a fake reply, and each `.choices` in the target of an assignment."""
    if "choices" not in module.text:
        return []
    found = [
        node for node in module.dotted("choices") if any(map(is_target, (node, *node.ancestors())))
    ]
    for node in module.root.walk():
        if node.kind is Kind.ARG and node.name == "choices" and node.parent.kind is Kind.CALL:
            name, text = maker(node.parent), node.text
            is_reply = (
                name in MOCK_CLASSES or "Completion" in name or "message" in text or "delta" in text
            )
            if is_reply:
                found.append(node)
    return sorted(found, key=lambda node: node.start)


def _unknown(node: Node) -> Refusal:
    return Refusal("test-double", node, f"The fake reply's {excerpt(node)} cannot be rewritten.")
