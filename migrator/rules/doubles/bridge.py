"""What a project's tests mean for a call that goes through the bridge.

A fake client, or a patched `create`, is handed the call as before. A double below the SDK is not.
"""

import posixpath
import re
from collections.abc import Iterator

from migrator.rewrite.coexist import SWITCH
from migrator.rules.doubles import wire
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.suite import LOADERS, Suite, may_run, suite_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Refusal, excerpt
from migrator.rules.shared.finder import ChatCall
from migrator.source.errors import Unreadable
from migrator.syntax.literals import arguments, call_of, constant, dotted_name, keyword, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Module, Node

_RUNNER_SETTINGS = ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml")
_OFF_IN_SETTINGS = re.compile(rf"""(?m)^[^#\n]*\b{SWITCH}["']?\s*=\s*["']?0\b""".encode())
_SETTERS = ("setenv", "setdefault", "putenv")


def check_doubles_for_bridge(draft: Draft, doubles: Doubles) -> None:
    analysis, call = doubles.analysis, draft.call
    for refusal in (*_cassettes(analysis, call), *_http_fakes(analysis, call)):
        draft.hold(refusal)
    if loader := loader_of(analysis.survey(suite_of), call.path):
        message = f"{excerpt(loader)} loads this file where it could not import the bridge."
        draft.refuse("loaded-by-path", loader, message)
    fake = draft.tracer.within_budget(lambda: doubles.client_fake(call), None)
    if fake and not analysis.once(wire.http_fake, fake.module.path):
        draft.note("tests-use-chat", fake, f"Tests that use {excerpt(fake)} take the Chat route.")


def _cassettes(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    for cassette in analysis.survey(wire.cassettes)[:1]:
        # With no test that names its cassettes, a plugin may replay them for any.
        tests = analysis.survey(wire.replaying_tests) or analysis.survey(suite_of).files
        if not tests or any(_is_exposed(analysis, path, call) for path in tests):
            yield Refusal("http-double", cassette, "A cassette replays Chat requests only.")


def _http_fakes(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    for path in analysis.survey(wire.may_fake_http):
        fake = analysis.once(wire.http_fake, path) if may_run(analysis, path, call) else None
        if fake and _is_exposed(analysis, path, call):
            yield Refusal("http-double", fake, f"{excerpt(fake)} answers Chat requests only.")


def _is_exposed(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether a test that has this file's doubles may run the call with the bridge on."""
    suite = analysis.survey(suite_of)
    if not may_run(analysis, path, call) or is_switched_off(suite, path):
        return False
    running = [user for user in suite.users(path) - {path} if may_run(analysis, user, call)]
    return not running or not all(is_switched_off(suite, user) for user in running)


def loader_of(suite: Suite, path: str) -> Node | None:
    """Where a test runs this file's code without the modules that lie beside it."""
    for test in suite.naming(posixpath.basename(path)):
        module = suite.index.module(test) if path in suite.named_files(test) else None
        if module is None or test == path:
            continue
        # Code that is cut out of its file leaves the imports behind.
        if (cut := _calls(module, "exec")) and module.named("ast"):
            return cut[0]
        loaders = _calls(module, *LOADERS, "exec")
        if loaders and not _finds_neighbours(suite, module, path):
            return loaders[0]
    return None


def _calls(module: Module, *names: str) -> list[Node]:
    functions = (node for name in names for node in module.spelled(name))
    return list(filter(None, map(call_of, functions)))


def _finds_neighbours(suite: Suite, test: Module, path: str) -> bool:
    index = suite.index
    if index.imports_of(path):
        return not _stubs_the_project(suite, test)
    if posixpath.dirname(path) == posixpath.dirname(test.path):
        return True
    modules = index.modules([test.path, *suite.conftests_of(test.path)])
    return any(map(_extends_the_path, modules))


def _extends_the_path(module: Module) -> bool:
    changes = (dotted_name(call["func"]) for call in _calls(module, "insert", "append"))
    is_extended = any(name.startswith("sys.path.") for name in changes)
    return is_extended or bool(_calls(module, "syspath_prepend"))


def _stubs_the_project(suite: Suite, test: Module) -> bool:
    if not any(dotted_name(node) == "sys.modules" for node in test.dotted("modules")):
        return False
    keys = (node for node in test.strings if node.parent.kind is not Kind.EXPR)
    names = (name for name in map(string, keys) if name and name.replace(".", "_").isidentifier())
    return any(suite.index.resolve(test.path, 0, name) for name in names)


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
    if parent.kind is Kind.ARG and parent.parent.callee in _SETTERS:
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
