"""What a project's tests mean for a call that goes through the bridge.

A fake client, or a patched `create`, is handed the call as before. A double below the SDK is not.
"""

import posixpath
import re

from migrator.rewrite.branches import SWITCH
from migrator.rules.doubles import wire
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.suite import LOADERS, Suite, may_run, suite_of, testing_files
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, excerpt
from migrator.rules.shared.finder import ChatCall
from migrator.source.paths import folders_upward
from migrator.syntax.literals import constant, dotted_name, keyword, spells, string
from migrator.syntax.scopes import calls_named
from migrator.syntax.tree import Kind, Node

_RUNNER_SETTINGS = ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml")
_OFF = r"""WORD["']?\]?\s*[=,:]\s*["']0"""
_OFF_IN_SETTINGS = re.compile(rf"""(?m)^[^#\n]*\b{SWITCH}["']?\s*=\s*["']?0\b""".encode())


def check_doubles_for_bridge(draft: Draft, doubles: Doubles) -> None:
    analysis, call = doubles.analysis, draft.call
    for cassette in analysis.survey(wire.cassettes)[:1]:
        # With no test that names its cassettes, a plugin may replay them for any.
        tests = analysis.survey(wire.replaying_tests) or suite_of(analysis).files
        if not tests or any(_is_exposed(analysis, path, call) for path in tests):
            draft.refuse("http-double", cassette, "A cassette replays Chat requests only.")
    for path in analysis.survey(wire.may_fake_http):
        if _is_exposed(analysis, path, call) and (fake := analysis.once(wire.http_fake, path)):
            draft.refuse("http-double", fake, f"{excerpt(fake)} answers Chat requests only.")
    if loader := loader_of(analysis, call.path):
        message = f"{excerpt(loader)} loads this file where it could not import the bridge."
        draft.refuse("loaded-by-path", loader, message)
    fake = draft.tracer.within_budget(lambda: doubles.client_fake(call), None)
    if fake and not analysis.once(wire.http_fake, fake.module.path):
        draft.note("tests-use-chat", fake, f"Tests that use {excerpt(fake)} take the Chat route.")


def _is_exposed(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether a test that has this file's doubles may run the call with the bridge on."""
    suite = suite_of(analysis)
    if not may_run(analysis, path, call) or is_switched_off(suite, path):
        return False
    running = [user for user in suite.users(path) - {path} if may_run(analysis, user, call)]
    return not running or not all(is_switched_off(suite, user) for user in running)


def runners(analysis: Analysis) -> dict[str, bytes]:
    """The tests that have a word of some way to run a file, with their lines that name one."""
    words, found = [word.encode() for word in (*LOADERS, "exec")], {}
    for test in analysis.survey(testing_files):
        if b".py" in (code := analysis.index.code(test)) and any(word in code for word in words):
            found[test] = b" ".join([line for line in code.splitlines() if b".py" in line])
    return found


def loader_of(analysis: Analysis, path: str) -> Node | None:
    """Where a test runs this file's code, perhaps without the modules that lie beside it."""
    suite, name = suite_of(analysis), posixpath.basename(path).encode()
    tests = (t for t, lines in analysis.survey(runners).items() if t != path and name in lines)
    for module in suite.index.modules(test for test in tests if path in suite.named_files(test)):
        has_imports = suite.index.imports_of(path) and not module.dotted("modules")
        paths = map(dotted_name, module.dotted("path"))
        is_on_the_path = "sys.path" in paths or module.dotted("syspath_prepend")
        is_beside = posixpath.dirname(path) == posixpath.dirname(module.path)
        # Code that is cut out of its file leaves the imports behind.
        is_cut = module.named("ast") and module.named("exec")
        is_found = has_imports or is_on_the_path or is_beside
        if (is_cut or not is_found) and (loaders := calls_named(module, "exec", *LOADERS)):
            return loaders[0]
    return None


def is_switched_off(suite: Suite, path: str) -> bool:
    """For the tests in this file: by the file itself, a conftest, or the runner's settings."""
    index = suite.index
    for module in index.modules(index.mentioning(SWITCH, [path, *suite.conftests_of(path)], _OFF)):
        for setting in (node for node in module.root.walk() if SWITCH in (string(node), node.name)):
            fixture = _optional_fixture(setting)
            is_used = module.path == path or not fixture or index.mentioning(fixture.name, [path])
            if is_used and spells(setting.statement, "0"):
                return True
    folders = folders_upward(posixpath.dirname(path))
    files = (posixpath.join(folder, name) for folder in folders for name in _RUNNER_SETTINGS)
    return any(_OFF_IN_SETTINGS.search(index.project.text(file)) for file in files)


def _optional_fixture(setting: Node) -> Node | None:
    """The function around it, unless pytest runs that for every test."""
    function = setting.enclosing(Kind.FUNCTION_DEF)
    if function is None or function.name.startswith("pytest_"):
        return None
    switches = (keyword(mark, "autouse") for mark in function.decorators)
    return None if any(each and constant(each) is True for each in switches) else function
