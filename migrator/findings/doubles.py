"""Findings about mocks, fake replies and recordings."""

from migrator.findings.code import Code, manual, review

CODES: dict[str, Code] = {
    "test-double": manual(
        "Patch `create` with a `MagicMock` reply that is written out in the test, "
        "or patch your own function that makes the call."
    ),
    "possible-test-double": review(
        "Check that this test never reaches the call, then add --accept possible-test-double.",
        by_name_only=True,
    ),
}
