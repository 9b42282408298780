"""The transformers that `apply` runs, as a LibCST codemod command for the flows within one file.

python -m libcst.tool codemod -x migrator.codemod.ChatToResponses --no-format src
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import libcst as cst
from libcst import matchers
from libcst.codemod import VisitorBasedCodemodCommand

from migrator import config
from migrator.config import Options
from migrator.model import Flow, Outcome, Unreadable
from migrator.pipeline.batch import Batch
from migrator.pipeline.patching import edits_by_module, homes_of_copies, join_patch
from migrator.pipeline.scan import may_call, scan
from migrator.report.view import printable
from migrator.rewrite.files import new_trees
from migrator.rules.planner import Planner
from migrator.source.limits import with_deep_stack
from migrator.source.project import Project
from migrator.syntax.twins import Twins

_NAMELESS = "stdin.py"


class ChatToResponses(VisitorBasedCodemodCommand):
    """Rewrites the flows that need no edit in another file, and warns of the rest.

    It plans on the tree that it is given, so it can follow another transformer. The project's
    other files, and its configuration, are read from disk, once for each pass over the project.
    """

    DESCRIPTION = "Moves calls from OpenAI Chat Completions to the Responses API."

    def visit_Module(self, node: cst.Module) -> bool:
        return False

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        filename = self.context.filename
        return migrate(filename, original_node, lambda text: self.warn(printable(text)))


@dataclass
class _Pass:
    """One pass over a project, whose files are read and traced once for all of them."""

    planner: Planner
    options: Options
    done: set[str] = field(default_factory=set)


_passes: dict[Path, _Pass] = {}


def migrate(filename: str | None, tree: cst.Module, warn: Callable[[str], None]) -> cst.Module:
    """Warns of each call that is left."""
    file = Path(filename or _NAMELESS).resolve()
    folder = _starting_folder(file)
    root = Project.find(folder).root
    path = file.relative_to(root).as_posix()
    options = config.load(root, folder, {})
    only = tuple(place for place in options.only if place.path == path)
    if (options.only and not only) or not may_call(tree.bytes):
        return tree
    planner = _planner_for(root, path, tree.bytes, options)
    found = scan(planner.analysis.index.project, [file], options)
    batch = Batch(found, replace(options, only=only, formatter=""), planner)
    outcome = with_deep_stack(lambda: batch.plan(found.candidates))
    for skipped in sorted({*found.skipped, *outcome.skipped}):
        warn(f"skipped {skipped.path}: {skipped.reason}")
    chosen = []
    for flow in outcome.flows.values():
        others = _other_files(batch, flow, path) if flow.rewritten_calls else []
        chosen += [flow.id] if flow.rewritten_calls and not others else []
        for call in flow.calls:
            if others or call.outcome in (Outcome.NEEDS_YOU, Outcome.STAYS, Outcome.LATER):
                warn(f"{call.place.path}:{call.place.line} stays on Chat: {_cause(flow, others)}")
    if chosen and filename is None:
        warn("the code has no file name, so no other file was searched for its callers")
    return with_deep_stack(lambda: _transformed(batch, chosen, tree)) if chosen else tree


def _planner_for(root: Path, path: str, data: bytes, options: Options) -> Planner:
    """A pass ends when a file comes again, or is not as it was read."""
    current = _passes.get(root)
    if current is None or current.options != options or path in current.done:
        _passes.clear()
        current = _passes[root] = _Pass(Planner(Project(root), options), options)
    current.done.add(path)
    project = current.planner.analysis.index.project
    with suppress(Unreadable):
        if path in project.files and project.read(path) == data:
            return current.planner
    return Planner(Project(root, overlay={path: data}), options)


def _transformed(batch: Batch, flows: list[int], tree: cst.Module) -> cst.Module:
    index = batch.analysis.index
    [(module, edits)] = edits_by_module(batch.chosen(flows)).items()
    # An earlier transformer may have put one node in two places, of which only one changes.
    nodes = matchers.findall(tree, matchers.Name())
    if tree.code != module.text or len(set(nodes)) < len(nodes):
        return cst.parse_module(batch.rewrite(flows).files[module.path])
    homes = homes_of_copies(index, module, edits)
    spellings = {name: home.spelling for name, home in homes.items()}
    return new_trees(index, Twins(module, [tree]), edits, spellings)[0]


def _starting_folder(file: Path) -> Path:
    """Where `migrator apply` would be run to reach this file."""
    cwd = Path.cwd().resolve()
    own_root = Project.find(file.parent).root
    is_other_repository = (own_root / ".git").exists() and not cwd.is_relative_to(own_root)
    return cwd if file.is_relative_to(cwd) and not is_other_repository else file.parent


def _other_files(batch: Batch, flow: Flow, path: str) -> list[str]:
    if set(flow.paths) <= {path}:
        return []
    # The converters or the bridge may be there already.
    patch = join_patch(batch.analysis.index, [batch.rewrite([flow.id])], batch.options, [])
    return [change.path for change in patch.changes if change.path != path]


def _cause(flow: Flow, others: list[str]) -> str:
    others = others or [f.place.path for f in flow.blockers[:1] if f.code == "outside-paths"]
    if others:
        return f"it also needs an edit in {', '.join(others)}; run `migrator apply`"
    if not flow.blockers:
        return "`only` or `max-complexity` leaves it for later"
    finding = flow.blockers[0]
    return f"{finding.code} at {finding.place.path}:{finding.place.line}: {finding.message}"
