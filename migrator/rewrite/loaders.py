"""The code that loads files without an import: each one in a folder, or one by its path.

It works on bytes and errs towards "loaded": a match moves the copy elsewhere, or holds a flow.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from migrator.source.paths import folders_upward, is_within, with_parents
from migrator.trace.index import Index

_COMPUTED = rb"""\((?!\s*["'][\w.]+["']\s*[,)])"""
# Apart, since a search is many times as fast for a pattern with one beginning.
_LISTS = (
    rb"glob\(",
    rb"dir\((?<=(list|iter|scan)dir\()",
    rb"walk(_packages|(?<=\.walk))\(",
    rb"iter_modules\(",
)
_LOADS = (
    *(name + _COMPUTED for name in (b"import_module", b"__import__", b"load_extension")),
    b"spec_from_file_location", b"SourceFileLoader", rb"find_spec\(\w", rb"load_(module|source)\(",
    rb"run_(path|module)\(", rb"exec\((?<![\w.]exec\()", rb"__all__(\s*\+?=[^\n]*\bfor\b|\.append)",
)  # fmt: skip
_PATH_WORDS = (b"spec_from_file_location", b"SourceFileLoader", b"run_path(", b"exec(")
_QUOTED_FILE = re.compile(rb"""["'/]([^"'/\n]+\.py)(?=["'])""")
_DESCENDS = re.compile(rb"rglob\(|\.walk\(|walk_packages\(|\*\*/")
_OWN_FOLDER = re.compile(
    rb"__file__|(?<!\.)__path__|listdir\((?:[\"']\.[\"'])?\)|glob\.glob\([\"']\*"
    rb"|Path\((?:[\"']\.[\"'])?\)\.(?:glob|iterdir)"
)
_NAMES_FOLDER = re.compile(r"""["']([\w./\\*{}-]+)["']|(\w+)\.__(?:path|file)__""")
# Folders that a framework reads whole: Django's commands and migrations, and Alembic's revisions.
_BY_CONVENTION = re.compile(r"(^|/)(management/commands|migrations|(alembic|migrations)/versions)$")
_PLUGIN_FOLDERS = ("cogs", "extensions", "plugins")


class _Loader(NamedTuple):
    path: str
    folders: frozenset[str]  # empty when it does not show which
    descends: bool


class Loaders:
    def __init__(self, index: Index, files: Iterable[str]) -> None:
        self._index, self._files = index, sorted(files)

    def is_loaded_whole(self, folder: str) -> bool:
        """Whether a new file in the folder would be loaded."""
        is_for_plugins = posixpath.basename(folder) in _PLUGIN_FOLDERS
        if is_for_plugins or _BY_CONVENTION.search(folder) or self._apps_of_pages(folder):
            return True
        above = set(folders_upward(folder))
        return any(each.folders & (above if each.descends else {folder}) for each in self._loaders)

    def listing(self, path: str) -> list[str]:
        """The files that list this one's folder, or one above it, and load what they find."""
        folder = posixpath.dirname(path)
        others = (loader for loader in self._loaders if loader.path != path)
        found = [each.path for each in others if any(is_within(folder, f) for f in each.folders)]
        return found + self._apps_of_pages(folder)

    def naming(self, path: str) -> list[str]:
        """The files that load this one by its path, and do not put its folder on `sys.path`."""
        folder, name = posixpath.split(path)
        if not name.endswith(".py"):
            sharers = self._index.project.sharing_globals_with(path)  # as `%run` does
            stem = posixpath.splitext(name)[0].encode()
            return sorted(each for each in sharers - {path} if stem in self._index.code(each))
        loaders = [each for each in self._path_loaders.get(name.encode(), ()) if each != path]
        adds_folder = rb"sys\.path\b.*%s/?[\"']" % re.escape(posixpath.basename(folder).encode())
        return [p for p in loaders if not (folder and re.search(adds_folder, self._index.code(p)))]

    @cached_property
    def _path_loaders(self) -> dict[bytes, list[str]]:
        """By each file name that they quote."""
        found = defaultdict(list)
        for path in self._files:
            code = self._index.code(path)
            if b".py" in code and any(word in code for word in _PATH_WORDS):
                for name in set(_QUOTED_FILE.findall(code)):
                    found[name].append(path)
        return found

    @cached_property
    def blind(self) -> list[str]:
        """Those that do not show which folder they read. It may be any."""
        return [loader.path for loader in self._loaders if not loader.folders]

    def _apps_of_pages(self, folder: str) -> list[str]:
        """Streamlit and Dash make a page of each file in the `pages` beside an app's script."""
        parent, name = posixpath.split(folder)
        if name != "pages":
            return []
        beside = [path for path in self._files if posixpath.dirname(path) == parent]
        return [p for p in beside if re.search(rb"streamlit|\bdash\b", self._index.code(p))]

    @cached_property
    def _loaders(self) -> list[_Loader]:
        found = []
        for path in self._files:
            code = self._index.code(path)
            if all(any(re.search(each, code) for each in ways) for ways in (_LISTS, _LOADS)):
                folders = frozenset(self._folders_listed_by(path, code))
                found.append(_Loader(path, folders, bool(_DESCENDS.search(code))))
        return found

    @cached_property
    def _code_folders(self) -> set[str]:
        return with_parents(map(posixpath.dirname, self._files))

    def _folders_listed_by(self, path: str, code: bytes) -> Iterator[str]:
        names = set()
        for literal, package in _NAMES_FOLDER.findall(code.decode(errors="ignore")):
            words = re.findall(r"[\w-]+", re.sub(r"\{.*?\}|\.py$", "", literal or package))
            names.update(words[-1:])
        named = [folder for folder in self._code_folders if posixpath.basename(folder) in names]
        yield from filter(None, named)
        is_package = posixpath.basename(path) == "__init__.py"
        if (is_package or not named) and _OWN_FOLDER.search(code):
            yield posixpath.dirname(path)
