"""Findings about mocks, fake replies and recordings."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "test-double": manual(
        "Patch `create` with a `MagicMock` reply that is written out in the test, "
        "or patch your own function that makes the call."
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
