"""What a rule asks for: a node, and an action on it. `transformers` carries it out.

Replace(value, code('{"effort": $value}', value=value))     "low"  ->  {"effort": "low"}
Rename(keyword, "input")                                    messages=m  ->  input=m
Append(call, Item("store", "False"))                        f(a)  ->  f(a, store=False)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from migrator.rewrite.copies import BRIDGE, HELPERS
from migrator.syntax.tree import Module, Node


@dataclass(frozen=True)
class Symbol:
    """A name that may need an import, which then goes after the statement `beside`.

    With no name, it is the module itself.
    """

    module: str
    name: str
    beside: Node | None = None


@dataclass(frozen=True)
class Template:
    """Python with `$holes`. It gets the owner's quotes, and each hole the parentheses it needs."""

    source: str
    holes: tuple[tuple[str, Code], ...] = ()


@dataclass(frozen=True)
class Copy:
    """A node with edits that apply to this copy alone."""

    node: Node
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Item:
    """A keyword argument or a dict's entry, as its place requires. With no key, it is unpacked."""

    key: str
    value: Code


# A string is a template with no holes. A node is itself, with the other edits inside it.
# A tuple is several statements, or several items. Among statements, "" is a blank line.
Code = str | Node | Symbol | Template | Copy | Item | tuple["Code", ...]


@dataclass(frozen=True)
class Edit:
    node: Node

    @property
    def module(self) -> Module:
        return self.node.module


@dataclass(frozen=True)
class Rename(Edit):
    """An attribute or a keyword; or one `word` in a string, such as an annotation."""

    name: str | Symbol
    word: str = ""


@dataclass(frozen=True)
class Remove(Edit):
    """A statement, an item, an `else`, or a comprehension's `if`."""


@dataclass(frozen=True)
class Write(Edit):
    """An edit that brings new code."""

    new: Code


@dataclass(frozen=True)
class Replace(Write):
    """An expression, an item, what an `else` runs, or the statements from here to `last`."""

    last: Node | None = None


@dataclass(frozen=True)
class Insert(Write):
    """Statements or items, after this one or `before` it."""

    before: bool = False


@dataclass(frozen=True)
class Append(Write):
    """Items at the end of a call or a dict, but ahead of any that are unpacked there."""


@dataclass(frozen=True)
class Flatten(Write):
    """The entries of a nested dict, and then the new items, take the place of its key."""


@dataclass(frozen=True)
class Gather(Write):
    """These arguments of a call go through a function: `f(a, b)` -> `f(a, **new(b))`."""

    arguments: tuple[Node, ...] = ()
    first: tuple[Code, ...] = ()  # that function's own arguments


@dataclass(frozen=True)
class SetBody(Write):
    """The block of a compound statement, or of one of its clauses."""

    keeps_comment: bool = True  # the one after its colon


def code(source: str, /, **holes: Code) -> Template:
    return Template(source, tuple(holes.items()))


def helper(name: str) -> Symbol:
    return Symbol(HELPERS, name)


def called(function: Code, *arguments: Code) -> Template:
    return code("$function($arguments)", function=function, arguments=arguments)


def if_chain(*branches: tuple[Code, Code]) -> Template:
    """An `if` and its `elif`s, each from a test and a body."""
    holes = {f"test{number}": test for number, (test, _) in enumerate(branches)}
    holes |= {f"body{number}": body for number, (_, body) in enumerate(branches)}
    clauses = (f"if $test{number}:\n    $body{number}\n" for number in range(len(branches)))
    return code("el".join(clauses), **holes)


def wrap(node: Node, function: Code) -> Replace:
    return Replace(node, called(function, node))


def set_string(node: Node, text: str) -> Replace:
    return Replace(node, f'"{text}"')


def parts(new: Code) -> Iterator[Code]:
    """The code, and all that fills its holes."""
    yield new
    match new:
        case Template():
            inner: Iterable[Code] = (filling for _, filling in new.holes)
        case Item():
            inner = [new.value]
        case _:
            inner = new if isinstance(new, tuple) else ()
    for each in inner:
        yield from parts(each)


def written(edit: Edit) -> Iterator[Code]:
    """All the parts of an edit's new code, with those of the edits in its copies."""
    if isinstance(edit, Rename) and isinstance(edit.name, Symbol):
        yield edit.name
    for part in parts(edit.new) if isinstance(edit, Write) else ():
        yield part
        for local in part.edits if isinstance(part, Copy) else ():
            yield from written(local)


def wraps(edit: Edit) -> bool:
    """Whether the new code holds the old, so that another edit of that can go inside."""
    held = parts(edit.new) if isinstance(edit, Replace) else ()
    return any((part.node if isinstance(part, Copy) else part) is edit.node for part in held)


def clashes(edits: Iterable[Edit]) -> Iterator[Node]:
    """Where one piece of code would have to change in two ways."""
    seen = set()
    for edit in dict.fromkeys(edits):
        if isinstance(edit, Rename | Replace | SetBody | Flatten) and not wraps(edit):
            key = edit.node, isinstance(edit, Rename) and edit.word
            if key in seen:
                yield edit.node
            seen.add(key)


def survives(node: Node, edits: Iterable[Edit]) -> bool:
    """Whether the new code still has this node, under its old name."""
    around = {node, *node.ancestors()}
    for edit in (edit for edit in edits if edit.node in around):
        if isinstance(edit, Remove) or (isinstance(edit, Rename | Flatten) and edit.node is node):
            return False
        is_in_body = isinstance(edit, SetBody) and not around.isdisjoint(edit.node.all("body"))
        if isinstance(edit, Write) and (is_in_body or isinstance(edit, Replace)):
            kept = (
                part.node in around and survives(node, part.edits)
                if isinstance(part, Copy)
                else isinstance(part, Node) and part in around
                for part in written(edit)
            )
            if not any(kept):
                return False
    return True


def copied_names(edits: Iterable[Edit]) -> dict[tuple[Module, str], set[str]]:
    """For each file and each module that is copied into the project, the names that it imports."""
    wanted = defaultdict(set)
    for edit in edits:
        for part in written(edit):
            if isinstance(part, Symbol) and part.module in (HELPERS, BRIDGE):
                wanted[edit.module, part.module].add(part.name)
    return wanted
