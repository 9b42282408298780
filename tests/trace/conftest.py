from textwrap import dedent

import pytest

from migrator.rules.shared.hints import HINTS
from migrator.source.project import Project
from migrator.trace.index import Index
from migrator.trace.queries import ProjectTracer
from tests.engine.projects import write_tree


@pytest.fixture
def traced(tmp_path):
    """A tracer and the module `main.py`. A line `--- PATH` in the code starts another file."""

    def load(code):
        main, *others = dedent(code).split("\n--- ")
        files = {"main.py": main, **dict(other.split("\n", 1) for other in others)}
        write_tree(tmp_path, {path: f"{text}\n" for path, text in files.items()})
        index = Index(Project(tmp_path), frozenset(), frozenset())
        return ProjectTracer(index, HINTS), index.module("main.py")

    return load
