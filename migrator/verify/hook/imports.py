"""Sends imports of the user's tree to its copy, and patches libraries as they load."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any


class Finder:
    """Goes first on `sys.meta_path`, and amends what the other finders find.

    An editable install names the original tree, by a path entry or by a finder of its own.
    A patch under the key `*.name` is for a module of that name in any package, or in none.
    """

    def __init__(
        self, root: str, copy: str, patches: Mapping[str, Callable[[ModuleType], None]]
    ) -> None:
        self._root = os.path.join(root, "")
        self._copy = copy
        self._patches = patches

    def install(self) -> None:
        sys.path[:] = map(self._moved, sys.path)
        sys.meta_path.insert(0, self)
        for name, patch in self._patches.items():
            if name in sys.modules:
                patch(sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and spec.origin and spec.has_location:
            origin = self._moved(spec.origin)
            if origin != spec.origin:
                spec = spec_from_file_location(name, origin)
        patch = self._patches.get(name) or self._patches.get("*." + name.rpartition(".")[2])
        if spec and patch:
            _after_loading(spec, patch)
        return spec

    def _moved(self, path: str) -> str:
        real = os.path.realpath(path)
        if not os.path.join(real, "").startswith(self._root):
            return path
        moved = os.path.normpath(os.path.join(self._copy, os.path.relpath(real, self._root)))
        # A virtual environment is linked, not copied, and so leads back to where it was.
        return moved if os.path.exists(moved) and os.path.realpath(moved) != real else path


def _after_loading(spec: ModuleSpec, patch: Callable[[ModuleType], None]) -> None:
    loader: Any = spec.loader
    execute = loader.exec_module

    def exec_module(module: ModuleType) -> None:
        execute(module)
        if module.__name__ == spec.name:  # a zip file has one loader for all its modules
            patch(module)

    loader.exec_module = exec_module
