"""Findings about mocks, fake replies and recordings."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "test-double": manual(
        "Build this fake from `MagicMock` or `SimpleNamespace`, with its one choice written out.",
        by_subject={
            "client": "Use a `MagicMock` as the client, and set up `chat.completions.create` on "
            "it with the whole path written out.",
            "impossible reply": "Responses never gives this. Have the mock raise the error that "
            "the test expects, or remove the test.",
            "incomplete reply": "Give the fake's message `tool_calls`, and its choice "
            "`finish_reason`, as the SDK does.",
            "shared": "Give this use its own copy of the fake or the helper.",
            "output": "Comment this test out, run `apply`, then bring it back with a fake of "
            "what the new code reads.",
            "input": "Let this test use the real value, and patch only what it is made from.",
            "assertion": "Comment this check out, run `apply`, then bring it back with the "
            "keywords that the new code sends.",
            "http": "Patch `chat.completions.create` in this test, in place of the HTTP endpoint.",
            "program": "Put this in a function of your own that makes the call, and leave the "
            "SDK's method as it is.",
        },
    ),
    "possible-test-double": review(
        "Check that this test never reaches the call, then add --accept possible-test-double.",
        by_name_only=True,
    ),
    "http-double": review(
        "Set USE_RESPONSES_API=0 in these tests, which keeps their requests on Chat. "
        "If they never reach the call, add --accept http-double.",
        by_name_only=True,
    ),
    "loaded-by-path": review(
        "Have the test import the file, or put the file's folder on `sys.path`. "
        "If the file's own imports work there, add --accept loaded-by-path.",
        by_name_only=True,
    ),
    "tests-use-chat": note(
        "These tests pass as before, and do not exercise Responses. Try it with `migrator verify`."
    ),
}
