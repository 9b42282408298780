"""Parameters that a framework fills from another function: `Depends` and pytest's fixtures."""

import posixpath
from collections.abc import Iterator

from migrator.source.paths import is_test_file
from migrator.syntax.literals import keyword, spells, string
from migrator.syntax.tree import Kind, Node
from migrator.trace.library.rows import callback_of
from migrator.trace.origins import Origins, union
from migrator.trace.shared import calls, classes
from migrator.trace.steps import Step, StepKind
from migrator.trace.tracer import Tracer

# Where `Annotated[Type, Depends(provider)]` holds what the provider gives.
DEPENDENCY = Step(StepKind.ATTRIBUTE, "dependency")
_CONFTEST = "conftest.py"


def is_annotated(node: Node) -> bool:
    return node.kind is Kind.SUBSCRIPT and node["value"].name == "Annotated"


def injected(tracer: Tracer, param: Node) -> Origins | None:
    """None if no framework is known to fill this parameter."""
    if fixture := _fixture_for(tracer, param):
        return calls.provided(tracer, fixture)
    declared = [*param.all("default"), *_metadata(tracer, param)]
    dependencies = [node for node in declared if _is_dependency(tracer, node)]
    return union(map(tracer.origins, dependencies)) if dependencies else None


def _metadata(tracer: Tracer, param: Node) -> list[Node]:
    annotation = param.get("annotation")
    if annotation is None or not (is_annotated(annotation) or annotation.kind is Kind.NAME):
        return []
    made = (origin.node for origin in tracer.origins(annotation) if origin.is_built)
    return [extra for node in made if is_annotated(node) for extra in node.all("slice")[1:]]


def _is_dependency(tracer: Tracer, node: Node) -> bool:
    callback = callback_of(tracer, node) if node.kind is Kind.CALL else None
    if callback is None or not callback.is_injected:
        return False
    return all(map(is_test_file, tracer.index.near(node.module.path, "dependency_overrides")))


def is_fixture(function: Node) -> bool:
    return classes.is_decorated(function, "fixture") and is_test_file(function.module.path)


def _fixture_for(tracer: Tracer, param: Node) -> Node | None:
    function = param.parent
    is_test = function.name.startswith("test") and is_test_file(param.module.path)
    if not (is_test or is_fixture(function)) or _is_parametrised(param):
        return None
    for scope in _fixture_scopes(tracer, function):
        for definition in reversed(scope.all("body")):
            is_other = definition is not function and is_fixture(definition)
            if is_other and _name_of(definition) == param.name:
                return definition
    return None


def _name_of(fixture: Node) -> str:
    names = (string(keyword(mark, "name")) for mark in fixture.decorators)
    return next(filter(None, names), fixture.name)


def _is_parametrised(param: Node) -> bool:
    marked = (param.parent, *param.parent.ancestors())
    decorators = (mark for each in marked for mark in each.all("decorators"))
    marks = (node for mark in decorators if spells(mark, "parametrize") for node in mark.walk())
    return any(param.name in (string(node) or "").replace(",", " ").split() for node in marks)


def _fixture_scopes(tracer: Tracer, function: Node) -> Iterator[Node]:
    yield from filter(None, [classes.owner_of(function), function.module.root])
    folders = function.module.path.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        path = tracer.index.file_of("/".join([*folders[:depth], "conftest"]))
        if path and (module := tracer.module(path)):
            yield module.root


def requests_of(tracer: Tracer, fixture: Node) -> Iterator[Node]:
    """The parameters that a fixture fills."""
    index, paths = tracer.index, [fixture.module.path]
    if posixpath.basename(paths[0]) == _CONFTEST:
        folder = paths[0].removesuffix(_CONFTEST)
        paths = [p for p in index.code_files if p.startswith(folder) and is_test_file(p)]
    for module in tracer.modules(index.mentioning(_name_of(fixture), paths)):
        params = (node for node in module.named(_name_of(fixture)) if node.kind is Kind.PARAM)
        yield from (param for param in params if _fixture_for(tracer, param) is fixture)
