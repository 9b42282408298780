"""Findings about mocks, fake replies and recordings."""

from migrator.findings.code import Code, manual, review

CODES: dict[str, Code] = {
    "test-double": manual("Migrate the call and this test double together, by hand."),
    "possible-test-double": review(
        "Check that this test never reaches the call, then add --accept possible-test-double.",
        by_name_only=True,
    ),
}
