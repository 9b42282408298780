"""Whether the new code means the same in the place where it is written."""

import posixpath
import re

from migrator.model import Place
from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Symbol, Template, copied_names, written
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, home_of
from migrator.source.declarations import decode
from migrator.syntax.scopes import frame_of, visible
from migrator.syntax.tree import Kind, Node

_NEW_VARIABLE = re.compile(r"(?m)^(\w+)(?: = |$)")
_BUILDS = re.compile(
    r"(?i)(docker|container|make)file|setup\.(py|cfg)|pyproject\.toml|install|\.(sh|ya?ml)$"
)
_LISTED = (
    r"(?m)^\W*(COPY|ADD|cp|scp|zip|install|curl|wget) .*\bWORD\.py\b"
    r"|py[-_]modules\s*[=:][\s\w,\"'\[]*\bWORD\b"
)
_WHOLE_FOLDER = re.compile(r"(?m)^(COPY|ADD)( --\S+)* (\./?|\*\.py) ")
_BUILT_IN = re.compile(r"(?<![\w.$])(any|bool|int|list|next)(?:\(|$)")


def check_edits(draft: Draft, edits: list[Edit]) -> None:
    _check_imports(draft, edits)
    for edit in edits:
        sources = [part.source if isinstance(part, Template) else part for part in written(edit)]
        new_code = [source for source in sources if isinstance(source, str)]
        _check_built_ins(draft, edit.node, new_code)
        _check_f_strings(draft, edit.node, new_code)
        names = [part.name for part in written(edit) if isinstance(part, Symbol)]
        if frame_of(edit.node).kind is Kind.MODULE:
            names += _NEW_VARIABLE.findall("\n".join(new_code))
        _check_star_imports(draft, edit.node, names)


def _check_star_imports(draft: Draft, at: Node, names: list[str]) -> None:
    """A new global would take the place of one that an importer has from elsewhere."""
    index, module = draft.index, at.module
    is_limited = module.named("__all__")
    names = [name for name in names if name and not module.named(name) and not is_limited]
    importers = index.importers_of(module.path) if names else ()
    for path in (path for path in importers if b"import *" in index.code(path)):
        for name in (name for name in names if index.mentioning(name, [path])):
            message = f"The new name `{name}` would reach {path} through `import *`."
            draft.refuse("faulty-rewrite", at, message, subject="star")


def _check_imports(draft: Draft, edits: list[Edit]) -> None:
    for module, name in copied_names(edits):
        if listing := draft.analysis.once(_build_without, module.path, name):
            message = f"{listing.path} lists its files one by one, and would leave out {name}.py."
            draft.refuse("no-place-for-module", listing, message, subject="build")
        elif draft.analysis.once(home_of, module, name) is None:
            why = f"No place for {name}.py is importable in every way that {module.path} is run."
            draft.refuse("no-place-for-module", draft.call.node, why, subject=name)


def _build_without(analysis: Analysis, path: str, name: str) -> Place | None:
    """The line of a build that names this file, unless that build has the new module too."""
    stem = posixpath.basename(path).removesuffix(".py")
    for file, text in analysis.survey(listing_builds).items():
        is_above = path.startswith(posixpath.dirname(file)) or path in text
        if not is_above or name in text or stem not in text or _WHOLE_FOLDER.search(text):
            continue
        if found := re.search(_LISTED.replace("WORD", re.escape(stem)), text):
            return Place(file, 0, text.count("\n", 0, found.end()) + 1)
    return None


def listing_builds(analysis: Analysis) -> dict[str, str]:
    project = analysis.index.project
    builds = filter(_BUILDS.search, project.files)
    texts = ((file, decode(project.text(file), "replace")) for file in builds)
    return {file: text for file, text in texts if ".py" in text or "modules" in text}


def _check_built_ins(draft: Draft, at: Node, new_code: list[str]) -> None:
    for name in (name for source in new_code for name in _BUILT_IN.findall(source)):
        for binding in visible(at, name).bindings[:1]:
            message = f"The new code needs the built-in `{name}`, which this hides."
            draft.refuse("unsupported-read", binding, message)


def _check_f_strings(draft: Draft, at: Node, new_code: list[str]) -> None:
    fields = [node for node in at.ancestors() if node.kind is Kind.FORMATTED_STRING_EXPRESSION]
    for field in filter(layout.prints_its_source, fields):
        draft.refuse("printed-object", field, "This f-string prints the code that changes.")
    # Before Python 3.12, a field cannot hold a quote that is open around it.
    taken = {layout.closing_quote(field.parent) for field in fields if field.field == "parts"}
    if layout.quote_at(at) in taken and any('"' in source for source in new_code):
        message = "The new code needs a quote that this f-string cannot hold."
        draft.refuse("faulty-rewrite", fields[0].parent, message)
