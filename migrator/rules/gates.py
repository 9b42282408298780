"""Reasons to leave a call that lie around it, rather than in its request or its result."""

import re
from collections.abc import Iterator

from migrator.api import keywords
from migrator.rewrite import branches, layout
from migrator.rules.shared.attempt import Attempt, Draft, Refusal
from migrator.rules.shared.finder import ChatCall, responses_calls
from migrator.rules.shared.project_settings import governing
from migrator.syntax.literals import call_of, keyword
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node

_TESTING = {"serves_responses", "fits_responses", "str", "getattr", "None", "False"}
_READS_BACK = re.compile(rf"completions\.({'|'.join(keywords.STORED_METHODS)}|messages)\b".encode())
_IGNORE = re.compile(r"#\s*migrator:\s*ignore\b(?:\s*--\s*(.*))?")


def ignore_reason(node: Node) -> str | None:
    """The reason in a `# migrator: ignore` on any line of a call."""
    if "migrator:" not in node.module.text:
        return None
    comments = layout.comments(node, to_line_end=True)
    return next((match[1] or "" for text in comments if (match := _IGNORE.search(text))), None)


def check_form(draft: Draft, for_bridge: bool = False) -> None:
    """Whether the call is of a form that can be rewritten at all."""
    call, node = draft.call, draft.call.node
    if (reason := ignore_reason(node)) is not None:
        draft.refuse("ignored", node, f"Ignored: {reason}" if reason else "Ignored by a comment.")
    elif branches.in_old_branch(node):
        draft.refuse("coexist-branch", node, f"This is the old branch under {branches.SWITCH}.")
    elif native := native_branch(call):
        message = "The other branch sends to Responses what can go there."
        draft.refuse("split-branch", native, message)
    elif call.is_legacy:
        draft.refuse("legacy-sdk", node, "This is the interface of the SDK before 1.0.")
    elif call.method in keywords.INSTRUCTOR_METHODS or _has_response_model(draft):
        draft.refuse("instructor", node, "This call goes through instructor.")
    elif call.method in keywords.LOOK_ALIKE_METHODS:
        draft.refuse("look-alike-sdk", node, f"The OpenAI SDK has no `{call.method}`.")
    elif problem := _unbridgeable_form(draft) if for_bridge else _unsupported_form(call):
        draft.refuse("unsupported-method", node, problem)


def _has_response_model(draft: Draft) -> bool:
    """What a call unpacks is not worth tracing in a project that never names instructor."""
    is_written = any(argument.name == "response_model" for argument in draft.call.args)
    may_be_unpacked = bool(draft.index.importing("instructor"))
    return is_written or (may_be_unpacked and "response_model" in draft.keywords)


def _unbridgeable_form(draft: Draft) -> str | None:
    call = draft.call
    for endpoint in call.endpoints:
        if endpoint.method.name not in keywords.BRIDGED_METHODS or endpoint.view:
            return f"The bridge leaves `{endpoint.view or endpoint.method.name}` to Chat."
        if endpoint.client is None:
            return "`.chat` is reached through an alias."
        if call_of(endpoint.method) and endpoint.method["value"] is endpoint.resource:
            continue
        if draft.finder.mocked_in(endpoint.resource.module):
            # A wrapper that calls the saved method would be sent back to itself.
            return "The method is kept as a value, in a file that replaces it."
        sharing = draft.finder.sharing(endpoint.resource)
        if any(ignore_reason(other.node) is not None for other in sharing):
            return "An ignored call shares this `chat.completions`."
    return None


def _unsupported_form(call: ChatCall) -> str | None:
    if call.method in keywords.STORED_METHODS:
        return f"`{call.method}` addresses stored Chat completions, and has no counterpart."
    if call.method == "stream":
        return "The `stream` helper has other events, and raises when the token cap is reached."
    if call.view == "with_streaming_response":
        return "The raw body has another shape under Responses."
    if call.node.kind is not Kind.CALL:
        return "The method goes to code that cannot be followed."
    if any(endpoint.client is None for endpoint in call.endpoints):
        return "`.chat` is reached through an alias."
    if len({(endpoint.method.name, endpoint.view) for endpoint in call.endpoints}) > 1:
        return "This call may be made through more than one method."
    return None


def native_branch(call: ChatCall) -> Node | None:
    """The `if` of a split, whose test reads only the client and the request."""
    node = call.node
    if not node.module.dotted("responses"):
        return None
    own = {part.name for part in node.walk() if part.kind is Kind.NAME} | _TESTING
    for other in _other_branches(node):
        branch = other if other.kind is Kind.IF and other.end <= node.start else other.parent
        test = branch.get("test") if branch.kind is Kind.IF else None
        names = {part.name for part in test.walk() if part.kind is Kind.NAME} if test else {""}
        calls = (call_of(each.parent) for each in node.module.dotted("responses"))
        is_native = any(each and other.contains(each) and each.start < node.start for each in calls)
        if is_native and names <= own:
            return branch
    return None


def check_fallback(draft: Draft) -> None:
    alike = (c for c in responses_calls(draft.call.node.module) if _same_features(draft, c))
    for other in alike:
        if any(branch.contains(other) for branch in _other_branches(draft.call.node)):
            raise Refusal("fallback-branch", other, "The other branch already calls Responses.")


def _same_features(draft: Draft, other: Node) -> bool:
    if any(argument.star for argument in other.all("args")) or draft.keywords.hidden:
        return True
    pairs = (("stream",), ("tools",), ("response_format", "text", "text_format"))
    ours = draft.keywords
    return all((keys[0] in ours) == any(keyword(other, key) for key in keys) for keys in pairs)


def _other_branches(node: Node) -> Iterator[Node]:
    """What runs instead of this node, or is tried before it."""
    for inner in (node, *node.ancestors()):
        outer = inner.parent
        if inner.kind in (Kind.FUNCTION_DEF, Kind.MODULE):
            return
        if outer.kind in (Kind.IF, Kind.IF_EXP, Kind.TRY) and inner.field != "test":
            yield from (kid for kid in outer.kids if kid.field != inner.field)
        siblings = outer.all("body") if inner.field == "body" else []
        earlier = (s for s in siblings if s.end <= inner.start and s.kind in (Kind.IF, Kind.TRY))
        yield from (s for s in earlier if any(p.kind is Kind.RETURN for p in s.all("body")))
        if inner.kind is Kind.IF and inner.all("body")[-1].kind is Kind.RETURN:
            yield from (sibling for sibling in siblings if sibling.start >= inner.end)


def check_unreadable(draft: Draft, rewrite: Attempt) -> None:
    """Such a file may name another host, or rely on a value that leaves the call's function."""
    project, frame = draft.index.project, frame_of(draft.call.node)
    user = frame.module.path
    paths = governing(draft.analysis, project.closed_settings, user)
    if not all(frame.contains(edit.node) for edit in rewrite.edits):
        paths += project.closed_code
    for path in paths:
        message = f"{path} cannot be read, and may bear on this call."
        draft.refuse("skipped-file", draft.call.node, message, subject=path)


def check_stored(draft: Draft) -> None:
    """A completion that is stored for later must stay where the project looks for it."""
    paths = draft.analysis.containing(b"completions") if draft.request.is_set("store") else []
    if any(_READS_BACK.search(draft.index.code(path)) for path in paths):
        message = "The project reads stored Chat completions back."
        draft.refuse("unsupported-method", draft.keywords["store"][0].site, message)
