"""Doubles below the SDK: cassettes, and fakes of the HTTP endpoint. They answer one URL only."""

import re
from collections.abc import Iterator

from migrator.model import Place
from migrator.rules.doubles.moves import Obstacle, patch_at, patched_values
from migrator.rules.doubles.suite import is_shown_to_run, may_run
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Refusal, excerpt
from migrator.rules.shared.finder import ChatCall
from migrator.source.paths import is_test
from migrator.syntax.literals import argument_at, arguments, dotted_name, string
from migrator.syntax.scopes import calls_named, is_target
from migrator.syntax.tree import Kind, Module, Node, remembered
from migrator.trace.origins import OriginKind

_INTERCEPTORS = (
    "respx", "respx_mock", "httpx_mock", "MockTransport", "pook", "httpretty", "mocketize",
    "openai_responses",
)  # fmt: skip
# Outside the tests these are the program's own.
_TRANSPORTS = ("ASGITransport", "WSGITransport", "BaseTransport", "AsyncBaseTransport")
_LISTENERS = (
    "HTTPServer", "ThreadingHTTPServer", "BaseHTTPRequestHandler", "httpserver", "make_server",
    "start_server", "aiohttp_server", "TCPSite", "uvicorn",
)  # fmt: skip
_TRANSPORT = re.compile(
    r"httpx\d?\.(_client\.)?(Async)?Client\.send$|\.handle_(async_)?request$"
    r"|(OpenAI|APIClient|[Cc]ompletions)\._?(post|request)$"
)
_PATCHERS = ("patch", "object", "setattr")
_SENDERS = ("post", "_post", "request", "_request", "send")
# Not where one opens a string, or names the module of an import.
_WORDS = [
    re.compile(rb"""%s(?<!["']%s)\b(?![\w.]* import )""" % (word, word))
    for word in map(str.encode, (*_INTERCEPTORS, *_TRANSPORTS, *_LISTENERS))
]
_ABOUT_CHAT = (b"completions", b"choices", b"api.openai", b"http_client", b"openai_responses")
# Apart, since a search is many times as fast for a pattern with one beginning.
_PATCHED_SENDERS = [
    *(re.compile(rb"""%s\([^)]*(post|request|send)["']""" % name.encode()) for name in _PATCHERS),
    re.compile(rb"\.(?<!\bself\.)_?(post|request|send) *= "),
]
_REPLAYING = re.compile(rb"vcr|cassette", re.IGNORECASE)
_CASSETTE = re.compile(r"(cassettes?|vcr|recordings?).*\.(ya?ml|json)$", re.IGNORECASE)


def below_the_sdk(
    analysis: Analysis, call: ChatCall, with_listeners: bool = True
) -> Iterator[Refusal]:
    message = "A cassette replays Chat requests."
    for place in analysis.survey(cassettes)[:1]:
        tests = analysis.survey(replaying_tests)
        if any(is_shown_to_run(analysis, path, call) for path in tests):
            yield Refusal("test-double", place, message, subject=Obstacle.HTTP.value)
        else:
            yield Refusal("possible-test-double", place, message)
    for path in analysis.survey(may_fake_http):
        is_near = may_run(analysis, path, call)
        fake = analysis.once(http_fake, path, with_listeners) if is_near else None
        if fake and is_shown_to_run(analysis, path, call):
            yield Obstacle.HTTP.at(fake, f"{excerpt(fake)} answers Chat requests only.")
        elif fake:
            yield Refusal("possible-test-double", fake, f"{excerpt(fake)} may get this call.")


def cassettes(analysis: Analysis) -> list[Place]:
    project = analysis.index.project
    paths = filter(_CASSETTE.search, project.files)
    parts = ((path, *project.text(path).partition(b"/chat/completions")) for path in paths)
    return [Place(path, 0, before.count(b"\n") + 1) for path, before, url, _ in parts if url]


def replaying_tests(analysis: Analysis) -> list[str]:
    index = analysis.index
    return [p for p in index.code_files if is_test(p) and _REPLAYING.search(index.code(p))]


def may_fake_http(analysis: Analysis) -> list[str]:
    """The files that are worth parsing."""
    index, found = analysis.index, []
    for path in index.code_files:
        code = index.code(path)
        if is_test(path) or b"MockTransport" in code or b"respx" in code:
            may_answer = any(w in code for w in _ABOUT_CHAT) and any(w.search(code) for w in _WORDS)
            if may_answer or any(pattern.search(code) for pattern in _PATCHED_SENDERS):
                found.append(path)
    return found


def http_fake(analysis: Analysis, path: str, with_listeners: bool = True) -> Node | None:
    """Where this file stands in for the Chat endpoint."""
    module = analysis.index.module(path)
    if module is None:
        return None
    servers = (*_TRANSPORTS, *_LISTENERS * with_listeners) if is_test(path) else ()
    named = module.spelled(*_INTERCEPTORS, *servers)
    used = [node for node in named if node.statement.kind not in (Kind.IMPORT, Kind.IMPORT_FROM)]
    found = [*_patched_senders(analysis, module), *(used if used and _speaks_chat(module) else ())]
    return min(found, key=lambda node: node.start, default=None)


@remembered
def _speaks_chat(module: Module) -> bool:
    """Whether it names the endpoint or its reply, or gives the SDK a transport."""
    for node in module.root.walk():
        text = node.text if node.kind is Kind.FORMATTED_STRING_TEXT else string(node) or ""
        if text == "choices" or any(p in text for p in ("/completions", "api.openai", '"choices"')):
            return True
        if node.name in ("http_client", "openai_responses"):
            return True
    return False


def _patched_senders(analysis: Analysis, module: Module) -> Iterator[Node]:
    """A replaced transport, or a replaced `post` of the SDK's client."""
    patches = filter(arguments, calls_named(module, *_PATCHERS))
    yield from (call for call in patches if _patches_a_sender(analysis, call))
    targets = (node for name in _SENDERS for node in module.dotted(name) if is_target(node))
    yield from (node for node in targets if _is_the_sdks(analysis, node["value"]))


def _patches_a_sender(analysis: Analysis, patch: Node) -> bool:
    first = arguments(patch)[0]
    if _is_own_class(analysis, first) and not analysis.containing(b"http_client"):
        return False  # the SDK is never given a transport
    if target := string(first):
        owner, _, member = target.rpartition(".")
        is_a_client = owner.lower().endswith("client") and not owner.startswith("httpx")
        is_client_post = member in _SENDERS and is_a_client and _speaks_chat(patch.module)
        return is_client_post or bool(_TRANSPORT.search(target))
    member = string(argument_at(patch, 1)) or ""
    is_sdk_post = member in _SENDERS and _is_the_sdks(analysis, first)
    return is_sdk_post or bool(_TRANSPORT.search(f"{dotted_name(first)}.{member}"))


def _is_own_class(analysis: Analysis, patched: Node) -> bool:
    """Whether a patch's first argument is a transport of the project's, or a method of one."""
    tracer, patch = analysis.tracer, patch_at(patched.parent.parent)
    if patch is None or patch.name not in ("handle_request", "handle_async_request"):
        return False
    found = tracer.within_budget(lambda: patched_values(analysis, patch, True)[1], ())
    return bool(found and all(origin.kind is OriginKind.CLASS for origin in found))


def _is_the_sdks(analysis: Analysis, owner: Node) -> bool:
    """One that comes from too far may be."""
    origins = analysis.tracer.within_budget(lambda: analysis.tracer.origins(owner), None)
    return origins is None or any(origin.name.startswith("openai.") for origin in origins)
