"""Each node's twin in the file's LibCST tree, which is what the transformers change.

The same outline makes the nodes of a file that Python's own parser cannot read.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, get_args

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, PositionProvider

from migrator.model import Unreadable
from migrator.source.reading import parse
from migrator.source.splicing import line_starts
from migrator.syntax.tree import Field, Kind, Module, Node, Op

_OTHERS = (
    cst.MatchAs, cst.MatchStar, cst.MatchList, cst.MatchTuple, cst.MatchOr, cst.MatchMapping,
    cst.MatchClass, cst.TypeParameters, cst.TypeParam, cst.TypeVar, cst.TemplatedString,
    cst.TemplatedStringExpression, cst.TemplatedStringText,
)  # fmt: skip
# These only hold punctuation around their children, who take their place.
_WRAPPERS = {
    cst.SimpleStatementLine, cst.SimpleStatementSuite, cst.IndentedBlock, cst.AssignTarget,
    cst.Annotation, cst.AsName, cst.NameItem, cst.Element, cst.SubscriptElement, cst.Index,
    cst.ComparisonTarget, cst.TypeVarTuple, cst.ParamSpec, cst.MatchValue, cst.MatchSingleton,
    cst.MatchSequenceElement, cst.MatchOrElement, cst.MatchMappingElement, cst.Parameters,
    cst.ParamStar,
}  # fmt: skip
_KINDS = {getattr(cst, kind.name.title().replace("_", ""), None): kind for kind in Kind}
_KINDS |= dict.fromkeys(_OTHERS, Kind.OTHER)
_OPERATORS = {operator.name.title().replace("_", ""): operator for operator in Op}
# The field whose `Name` is the node's own name, and no variable that it reads.
_NAMED_BY: dict[type, str] = dict.fromkeys((cst.FunctionDef, cst.ClassDef, cst.Param), "name")
_NAMED_BY |= {cst.Attribute: "attr", cst.Arg: "keyword", cst.MatchKeywordElement: "key"}
_OWN_ORDER: dict[type, tuple[Field, ...]] = {
    cst.IfExp: ("body", "test", "orelse"),
    cst.MatchAs: ("pattern", "name"),
    cst.ImportAlias: (),
}


class Part(NamedTuple):
    tree: Any
    kind: Kind
    field: Field
    depth: int
    holder: Any  # the LibCST node that has it as a child


def outline(holder: Any, depth: int = 1, field: Field = "") -> Iterator[Part]:
    """All that lies below a LibCST node, in the order of `Node.walk`. A wrapper has a `field`."""
    for name in _fields(holder.__class__):
        value, own = getattr(holder, name), field or name
        for tree in value if isinstance(value, list | tuple) else (value,):
            is_keys = own == "slice" and type(tree) is cst.Tuple and tree.elements
            if type(tree) in _WRAPPERS or is_keys:
                yield from outline(tree, depth, "" if type(tree) is cst.Parameters else own)
            elif own == "module" and tree:
                yield Part(tree, Kind.NAME, own, depth, holder)
            elif kind := _KINDS.get(type(tree)):
                yield Part(tree, kind, own, depth, holder)
                yield from outline(tree, depth + 1)
            elif isinstance(tree, cst.CSTNode):
                raise Unreadable(f"its {type(tree).__name__} is syntax that migrator does not know")


@cache
def _fields(kind: Any) -> list[Field]:
    names = _OWN_ORDER.get(kind, get_args(Field))
    return [n for n in names if n in kind.__dataclass_fields__ and n != _NAMED_BY.get(kind)]


def copy_tree(tree: cst.Module, module: Module) -> None:
    if tree.code != module.text:  # LibCST measures the text that it prints
        raise Unreadable("it has rare syntax, and spacing that LibCST loses; format the file")
    places = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
    starts, parents = [0, *line_starts(module.text)], [module.root]
    for part in outline(tree):
        at = places[part.tree]
        start, end = starts[at.start.line] + at.start.column, starts[at.end.line] + at.end.column
        parents[part.depth :] = [parents[part.depth - 1].grow(part.kind, part.field, start, end)]
        _note(parents[-1], part.tree)


def _note(node: Node, tree: Any) -> None:
    """Keep what the rules ask of this kind of node."""
    module = node.module
    name = tree if node.kind is Kind.NAME else getattr(tree, _NAMED_BY.get(type(tree), "_"), None)
    node.name = (name and get_full_name_for_node(name)) or ""
    node.star = tree.star if isinstance(getattr(tree, "star", None), str) else ""
    node.is_async = bool(getattr(tree, "asynchronous", None))
    operation = tree.comparisons[0] if node.kind is Kind.COMPARISON else tree
    if sign := getattr(operation, "operator", None):
        node.operator = _OPERATORS.get(type(sign).__name__, Op.OTHER)
    match tree if node.field != "module" else None:
        case cst.Name() | cst.FunctionDef() | cst.ClassDef() | cst.Param():
            module.names[node.name].append(node)
        case cst.Attribute():
            module.attributes[node.name].append(node)
        case cst.SimpleString() | cst.FormattedString() | cst.TemplatedString():
            module.strings.append(node)
        case cst.Import() | cst.ImportFrom():
            module.imports.append(node)
        case cst.ImportAlias():
            module.note_import(node, tree.evaluated_name, tree.evaluated_alias)
        case cst.Decorator():
            node.parent.start = min(node.parent.start, node.start)


class Disagreement(Exception):
    """Python's parser and LibCST read the file differently."""


class Twins:
    def __init__(self, module: Module, trees: Sequence[cst.Module] = ()) -> None:
        """A notebook has a tree for each cell."""
        self.module = module
        self.trees = trees or [parse(module.text[start:end]) for start, end in module.source.blocks]
        parts = [part for tree in self.trees for part in outline(tree)]
        nodes = list(module.root.walk())[1:]
        if [(part.kind, part.field) for part in parts] != [(n.kind, n.field) for n in nodes]:
            raise Disagreement
        self._parts = dict(zip(nodes, parts, strict=True))
        self.nodes = {part.tree: node for node, part in self._parts.items()}

    def of(self, node: Node) -> Any:
        return self._parts[node].tree

    def line_of(self, statement: Node) -> Any:
        """The statement with its comments. One that shares its line has none of its own."""
        twin, holder = self.of(statement), self._parts[statement].holder
        if not isinstance(twin, cst.BaseSmallStatement):
            return twin
        if isinstance(holder, cst.SimpleStatementLine) and len(holder.body) == 1:
            return holder
        return cst.SimpleStatementLine([twin.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)])


twins_of = lru_cache(maxsize=8)(Twins)  # LibCST's trees are several times the size of ours
