"""Whether tests run with the bridge switched off."""

from __future__ import annotations

import posixpath
import re

from migrator.rewrite.coexist import SWITCH
from migrator.rules.doubles.suite import Suite
from migrator.source.errors import Unreadable
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import arguments, constant, keyword, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Module, Node

_RUNNER_SETTINGS = ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml")
_OFF_IN_SETTINGS = re.compile(rf"""(?m)^[^#\n]*\b{SWITCH}["']?\s*=\s*["']?0\b""".encode())
_SETTERS = ("setenv", "setdefault", "putenv")


def is_switched_off(suite: Suite, path: str) -> bool:
    """For the tests in this file: by the file itself, a conftest, or the runner's settings."""
    index = suite.index
    for other in index.mentioning(SWITCH, [path, *suite.conftests_of(path)]):
        module = index.module(other)
        for setting in _settings(module) if module else ():
            fixture = _optional_fixture(setting)
            if other == path or fixture is None or index.mentioning(fixture.name, [path]):
                return True
    for file in index.project.files:
        folder, name = posixpath.split(file)
        if name in _RUNNER_SETTINGS and path.startswith(folder):
            try:
                if _OFF_IN_SETTINGS.search(index.project.read(file)):
                    return True
            except Unreadable:
                continue
    return False


def _settings(module: Module) -> list[Node]:
    found = []
    for node in module.root.walk():
        is_named = string(node) == SWITCH or (node.kind is Kind.ARG and node.name == SWITCH)
        if is_named and string(_value_given(node)) == "0":
            found.append(node)
    return found


def _value_given(name: Node) -> Node | None:
    parent = name.parent
    if name.kind is Kind.ARG:
        return name["value"]
    if name.is_in(Kind.DICT_ELEMENT, "key"):
        return parent["value"]
    if parent.kind is Kind.SUBSCRIPT and is_target(parent):
        return parent.statement.get("value")
    if parent.kind is Kind.ARG and parent.parent["func"].name in _SETTERS:
        return arguments(parent.parent)[-1]
    return None


def _optional_fixture(setting: Node) -> Node | None:
    """The function around it, unless pytest runs that for every test."""
    function = setting.enclosing(Kind.FUNCTION_DEF)
    if function is None or function.name.startswith("pytest_"):
        return None
    for decorator in function.all("decorators"):
        autouse = keyword(decorator["decorator"], "autouse")
        if autouse and constant(autouse) is True:
            return None
    return function
