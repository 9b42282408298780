"""Whether something has wrapped a client's `create`, which a call on Responses would pass by.

It may be a tracing package that the project imports or declares, another package, or the
project's own code. A test's mock is not this.
"""

import re
from collections.abc import Iterator

from packaging.version import Version

from migrator.api.keywords import REQUESTS
from migrator.api.packages import INSTRUMENTORS, Instrumentor, is_harmless, wrapper_called
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Refusal, excerpt
from migrator.rules.shared.finder import bridged_client
from migrator.source.paths import is_test
from migrator.syntax.literals import arguments, call_of, keyword, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import OriginKind
from migrator.trace.shared.names import assigned
from migrator.trace.uses import UseKind

_IMPORT = r"\b(import|from) [\w, ]*\bWORD\b"
_SWITCH = "instrument|autolog|monitor|patch|trace|track"
_ARGUMENT = r"[(,=]\s*WORD\s*[,)]"
_DISPLAYS = (Kind.LIST, Kind.TUPLE, Kind.SET, Kind.DICT)
_ON_THE_WAY = ("beta", "chat", "completions")

_CLASSES = ("Completions", "AsyncCompletions")
_RESOURCES = ("completions", *_CLASSES)
_HOOKS = ("event_hooks", "handle_request", "handle_async_request", "send")
_BODY, _EXCHANGE = ("json", "content", "text"), ("request", "response", "req", "resp")
_PATCH = r"""\.WORD\s*=(?!=)|[."']WORD["']\s*,"""


def wrappings(draft: Draft, client: Client) -> list[Refusal]:
    """A final one wraps Chat alone on every run, so the bridge would stay there."""
    analysis, user = draft.analysis, draft.call.path
    may_stream = draft.request.may_stream
    found = list(analysis.once(_around, user, may_stream))
    for wrapper in client.wrappers:
        if row := wrapper_called(wrapper.name):
            found += judged(analysis, row, wrapper.node, may_stream, is_always=True)
    if client.sdk in (Sdk.OPENAI, Sdk.UNTRACED) and not client.origin.path:
        found += analysis.once(_handed_out, client.node)
    return [*found, *own_hooks(analysis, client)]


def _around(analysis: Analysis, user: str, may_stream: bool) -> list[Refusal]:
    packages = instrumentations(analysis, user, may_stream)
    return [*packages, *own_wrappers(analysis, user), *_sdk_handed_out(analysis, user)]


def _sdk_handed_out(analysis: Analysis, user: str) -> Iterator[Refusal]:
    """Whoever is given the module, or Chat's class, can wrap the methods of every client."""
    for name in ("openai", "Completions", "AsyncCompletions"):
        for module in analysis.files_around(user, name, _ARGUMENT):
            for node in () if is_test(module.path) else module.named(name):
                origins = analysis.tracer.origins(node) if node.taker else ()
                if any(origin.name.startswith("openai") for origin in origins):
                    yield from _in_call(analysis, node.parent.parent)


def _handed_out(analysis: Analysis, client: Node) -> list[Refusal]:
    message = "Where this client goes is too far to trace, so something may wrap it."
    too_far = [Refusal("wrapped-client", client, message)]
    if analysis.tracer.far_uses(client) is None:
        return too_far
    return analysis.tracer.within_budget(lambda: list(_receivers(analysis, client)), too_far)


def _receivers(analysis: Analysis, value: Node, depth: int = 0) -> Iterator[Refusal]:
    """Code outside the project that is given the client, or its `chat` or `completions`."""
    for use in analysis.tracer.uses(value):
        parent = use.node.parent
        is_in_sight = not use.path or (len(use.path) == 1 and use.node.kind in _DISPLAYS)
        if is_test(use.node.module.path) or not is_in_sight:
            continue
        if use.how is UseKind.PASSED and parent.parent.kind is Kind.CALL:
            yield from _in_call(analysis, parent.parent)
        elif use.how is UseKind.ATTRIBUTE and parent.name in _ON_THE_WAY:
            is_in_a_call = parent.name == "completions" and parent.parent.kind is Kind.ATTRIBUTE
            if depth < len(_ON_THE_WAY) and not is_in_a_call:
                yield from _receivers(analysis, parent, depth + 1)


def _in_call(analysis: Analysis, call: Node) -> Iterator[Refusal]:
    for callee in () if bridged_client(call) else analysis.tracer.origins(call["func"]):
        package, function = callee.name.partition(".")[0], callee.name.rpartition(".")[2]
        if callee.kind not in (OriginKind.IMPORTED, OriginKind.RESULT):
            continue
        if package == "instructor" and function in ("patch", "apatch"):
            yield Refusal("instructor", call, "instructor patches this client.", is_final=True)
        elif "." in callee.name and not (is_harmless(package) or wrapper_called(callee.name)):
            yield _by_a_stranger(call, package)


def _by_a_stranger(call: Node, package: str) -> Refusal:
    callee = excerpt(call["func"])
    if call.parent.kind is Kind.EXPR:
        message = f"{callee} is called only for its effect on the client, such as wrapping it."
        return Refusal("patched-create", call, message, subject=package)
    message = f"The client is handed to {callee}, which may wrap its methods."
    return Refusal("wrapped-client", call, message, subject=package)


def own_wrappers(analysis: Analysis, user: str) -> Iterator[Refusal]:
    for method in REQUESTS:
        paths = analysis.index.near(user, method, _PATCH)
        about_chat = (path for path in paths if b"ompletions" in analysis.index.code(path))
        for module in analysis.modules_for(user, about_chat):
            for node in () if is_test(module.path) else _patches(analysis, module, method):
                is_on_the_class = node.kind is Kind.ATTRIBUTE and node["value"].name in _CLASSES
                is_alone = not module.dotted("responses") and not module.named("Responses")
                is_certain = is_on_the_class and is_alone and always_runs(analysis, node, user)
                message = f"{excerpt(node.statement)} wraps Chat's method."
                yield Refusal("patched-create", node, message, is_final=is_certain)


def own_hooks(analysis: Analysis, client: Client) -> Iterator[Refusal]:
    """An HTTP client with hooks or a transport, beside code that looks for Chat's path."""
    node = client.node
    http_client = keyword(node, "http_client") if node.kind is Kind.CALL else None
    if http_client is None or is_test(node.module.path):
        return
    made = (origin.node.module for origin in analysis.tracer.origins(http_client))
    for module in dict.fromkeys([node.module, *made]):
        hooks = (n for n in module.root.walk() if n.name in _HOOKS and n.kind is not Kind.NAME)
        reads = (n for name in _BODY for n in module.dotted(name) if n["value"].name in _EXCHANGE)
        texts = filter(_is_test_for_chat, module.strings)
        if found := next(texts, None) or ((read := next(reads, None)) and any(hooks) and read):
            message = "The client's own HTTP layer may look for Chat's path, or read its body."
            yield Refusal("patched-create", found, message, is_final=True)


def _is_test_for_chat(text: Node) -> bool:
    is_tested = text.passed_to == "endswith" or text.parent.kind is Kind.COMPARISON
    return is_tested and "completions" in (string(text) or "")


def _patches(analysis: Analysis, module: Module, method: str) -> Iterator[Node]:
    sites = [node for node in module.dotted(method) if _is_resource(analysis, node["value"])]
    if any(not is_target(node) and not call_of(node) for node in sites):  # the original is kept
        yield from (node for node in sites if _gets_a_wrapper(analysis, node))
    yield from (node for node in module.strings if _names_the_method(analysis, node, method))


def _is_resource(analysis: Analysis, node: Node) -> bool:
    if node.name in _RESOURCES or node.kind is not Kind.NAME:
        return node.name in _RESOURCES
    return any(
        origin.name.endswith(_RESOURCES) or any(step.key in _RESOURCES for step in origin.path[-1:])
        for origin in analysis.tracer.origins(node)
    )


def _gets_a_wrapper(analysis: Analysis, method: Node) -> bool:
    edge = assigned(method) if is_target(method) else None
    origins = analysis.tracer.origins(edge.source) if edge else ()
    return any("mock" not in origin.name.split(".") for origin in origins)


def _names_the_method(analysis: Analysis, text: Node, method: str) -> bool:
    """As in `setattr(Completions, "create", ...)`, or wrapt's `"Completions.create"`."""
    call = text.parent.parent
    owner, _, name = (string(text) or "").rpartition(".")
    if name != method or call.kind is not Kind.CALL or len(call.all("args")) < 3:
        return False
    if call.callee in ("object", "getattr") or text not in arguments(call)[1:2]:
        return False
    return owner.endswith(_RESOURCES) or _is_resource(analysis, arguments(call)[0])


def always_runs(analysis: Analysis, node: Node, user: str) -> bool:
    """Whether each program that the file `user` is part of runs this node as it starts."""
    if node.statement.parent.kind is not Kind.MODULE:
        return False
    index, path = analysis.index, node.module.path
    programs = {each for each in index.dependents(user) if index.speaks_for(each, user)}
    starts = [each for each in programs if programs.isdisjoint(index.importers_of(each))]
    return all(path in index.dependencies(start) for start in starts or [user])


def instrumentations(analysis: Analysis, user: str, may_stream: bool) -> Iterator[Refusal]:
    """What patches the SDK itself, in a program that the file `user` is part of."""
    for row in (row for row in INSTRUMENTORS if not row.wraps_one_client):
        modules = analysis.files_around(user, row.module.partition(".")[0], _IMPORT)
        switches = [node for module in modules if (node := _switch(analysis, module, row))]
        for node in switches:
            yield from judged(analysis, row, node, may_stream, always_runs(analysis, node, user))
        if row.starts_itself and not switches:
            yield from _declared_only(analysis, row, user)
    paths = sorted(p for p in analysis.index.neighbours(user) if analysis.survey(_has_a_switch, p))
    for module in analysis.modules_for(user, paths):
        yield from _of_unlisted_packages(analysis, module)


def _has_a_switch(analysis: Analysis, path: str) -> bool:
    """Worth parsing: a line, or one name's import, has the SDK beside a word like `trace`."""
    code = analysis.index.code(path).lower()
    lines = (line for line in code.splitlines() if b"openai" in line) if b"openai" in code else ()
    parted = (line.partition(b" import ") for line in lines)
    texts = (head + name for head, _, names in parted for name in names.split(b","))
    return any(b"openai" in text and re.search(_SWITCH.encode(), text) for text in texts)


def judged(
    analysis: Analysis, row: Instrumentor, node: Node, may_stream: bool, is_always: bool
) -> Iterator[Refusal]:
    """With no pin, the newest release is taken to be installed."""
    name = row.distribution
    declared = analysis.requirements.declared(node.module.path, name)
    if not row.covering:
        message = f"{name} is not known to wrap Responses in any release."
        yield Refusal("patched-create", node, message, subject=name, is_final=is_always)
        return
    for pin in (each for each in declared if each.constraint.stops_below(Version(row.covering))):
        message = f"{name} wraps Chat's `create`, and that of Responses from {row.covering}."
        is_blind = pin.constraint.stops_below(Version(f"{row.chat_only}.post1"))
        yield Refusal("patched-create", pin.place, message, (), name, is_always and is_blind)
    if may_stream:
        message = f"{name} wraps each stream, and the new loop needs the SDK's own."
        yield Refusal("patched-create", node, message, subject=name)


def _declared_only(analysis: Analysis, row: Instrumentor, user: str) -> Iterator[Refusal]:
    name = row.distribution
    for pin in analysis.requirements.declared(user, name):
        if not row.covering or pin.constraint.stops_below(Version(row.covering)):
            message = f"A launcher may turn on {name}, which is not known to wrap Responses."
            yield Refusal("wrapped-client", pin.place, message, subject=name)


def _switch(analysis: Analysis, module: Module, row: Instrumentor) -> Node | None:
    """The place where this file turns the package on."""
    imports = (alias for alias in module.imported if _is_under(analysis, alias, row.module))
    alias = next(imports, None)
    if alias is None or not row.switch:
        return alias
    for node in module.spelled(row.switch):
        names = (origin.name for origin in analysis.tracer.origins(node))
        if node.field == "func" and any(name.startswith(row.module) for name in names):
            return node
    return None


def _is_under(analysis: Analysis, alias: Node, package: str) -> bool:
    origins = analysis.tracer.bound_value(alias)
    names = [origin.name for origin in origins if origin.kind is OriginKind.IMPORTED]
    if names and alias.parent.kind is Kind.IMPORT:
        names = [alias.imported]  # `import a.b` binds only `a`
    return any(f"{name}.".startswith(f"{package}.") for name in names)


def _of_unlisted_packages(analysis: Analysis, module: Module) -> Iterator[Refusal]:
    """Such as `mlflow.openai.autolog()`, `spans.instrument_openai()` or `patch(openai=True)`."""
    spelled = (*module.names.items(), *module.attributes.items())
    nodes = (node for name, each in spelled if re.search(_SWITCH, name) for node in each)
    for call in filter(None, map(call_of, nodes)):
        for origin in analysis.tracer.origins(call["func"]):
            package = origin.name.partition(".")[0]
            is_about_the_sdk = "openai" in origin.name.lower() or keyword(call, "openai")
            is_listed = any(origin.name.startswith(row.module) for row in INSTRUMENTORS)
            is_outside = origin.kind in (OriginKind.IMPORTED, OriginKind.RESULT)
            if is_outside and is_about_the_sdk and not is_listed and not is_harmless(package):
                message = f"{excerpt(call['func'])} may wrap Chat's `create`, and no other."
                yield Refusal("wrapped-client", call, message, subject=package)
