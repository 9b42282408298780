"""The tracer, with `backward` answering `origins` and `forward` answering `uses`."""

from collections.abc import Callable
from itertools import chain

from migrator.syntax.tree import Node
from migrator.trace.backward import containers, expressions
from migrator.trace.forward.search import Walk, uses_to_shared
from migrator.trace.memo import query
from migrator.trace.origins import Origins
from migrator.trace.shared import names
from migrator.trace.steps import ANY_CLASS, Classes, Path, Step
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Uses


class ProjectTracer(Tracer):
    def origins(self, node: Node, classes: Classes = ANY_CLASS) -> Origins:
        return expressions.value_of(self, node, classes)

    def select(self, origins: Origins, *path: Step) -> Origins:
        return containers.select(self, origins, path)

    def bound_value(self, binding: Node) -> Origins:
        return names.bound_value(self, binding, ANY_CLASS)

    def uses(self, node: Node, path: Path = (), *, copies: bool = False) -> Uses:
        return _uses(self, node, path, copies)

    def uses_until(self, node: Node, stop: Callable[[Node], bool]) -> Uses:
        return Walk(self, stop=stop).run(node)

    def uses_outside_objects(self, node: Node) -> Uses:
        return Walk(self, enters_objects=False).run(node)


@query()
def _uses(tracer: Tracer, node: Node, path: Path, copies: bool) -> Uses:
    if copies:
        return Walk(tracer, copies=True).run(node, path)
    search = uses_to_shared(tracer, node, path)
    further = [tracer.uses(*container) for container in search.shared]
    return tuple(dict.fromkeys(chain(search.uses, *further))) if further else search.uses
