"""Findings about the code that reads a result or a stream."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "result-escapes": manual("Pass on only the fields that are needed, or migrate it by hand."),
    "unsupported-read": manual("Remove this read, or migrate the flow by hand."),
    "mixed-origins": manual("Read each kind of value in its own branch, then run migrator again."),
    "stream-use": manual("Read the chunks inside one `for` loop, or migrate it by hand."),
    "untraced-text": review(
        "Add --accept untraced-text if a reply with empty text may give `None`."
    ),
    "unknown-callers": review(
        "Check that no code outside the project calls it, then add --accept unknown-callers."
    ),
    "printed-object": review("Add --accept printed-object if it may look different there."),
    "empty-content": note('Expect "" where a reply without text gave `None`.'),
    "response-id": note("Check that nothing depends on the `chatcmpl-` prefix."),
}
