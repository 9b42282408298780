"""What all the rules share while one project is planned."""

from __future__ import annotations

from functools import cache, cached_property
from itertools import islice

from migrator.config import Options
from migrator.rules.calls import HINTS, Finder
from migrator.rules.doubles import Doubles
from migrator.rules.environment import Environment
from migrator.rules.providers import KNOWN_PACKAGES, imports_look_alike
from migrator.rules.request import read_request
from migrator.rules.strays import escaping_dicts, stray_reads
from migrator.source.project import Project
from migrator.source.requirements import Requirements
from migrator.trace.index import Index
from migrator.trace.tracer import Tracer


class Analysis:
    def __init__(self, project: Project, options: Options) -> None:
        self.options = options
        self.index = Index(project, KNOWN_PACKAGES)
        self.tracer = Tracer(self.index, HINTS)
        self.finder = Finder(self.tracer)
        self.requirements = Requirements(project)
        self.environment = Environment(self.tracer)
        self.doubles = Doubles(self.finder, adds_store=not options.store)
        self.request = cache(lambda call: read_request(self.tracer, call))
        self.stray_reads = cache(lambda path: list(islice(stray_reads(self, path), 1)))
        self.escaping_dicts = cache(lambda *where: list(escaping_dicts(self.tracer, *where)))
        self.containing = cache(self._containing)

    def _containing(self, text: bytes) -> list[str]:
        return [path for path in self.index.code_files if text in self.index.code(path)]

    @cached_property
    def look_alike(self) -> str | None:
        """A look-alike SDK that the project imports."""
        return imports_look_alike(self.index)
