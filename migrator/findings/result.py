"""Findings about the code that reads a result or a stream."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "result-escapes": manual(
        "Pass on the fields that are needed, such as the text, in place of the object."
    ),
    "unsupported-read": manual(
        "Get what is needed from `choices[0]`, `model` or `usage`, by plain attributes, "
        "as in `reply.choices[0].message.content`."
    ),
    "mixed-origins": manual("Read each kind of value in its own branch, then run migrator again."),
    "stream-use": manual(
        "Loop over the stream in a small generator that only yields each chunk's text, "
        "and give the rest of the code that text."
    ),
    "untraced-text": review(
        "Add --accept untraced-text if a reply with empty text may give `None`."
    ),
    "unknown-callers": review(
        "Check that no code outside the project calls it, then add --accept unknown-callers."
    ),
    "printed-object": review("Add --accept printed-object if it may look different there."),
    "empty-content": note('Expect "" where a reply without text gave `None`.', direct_only=True),
    "response-id": note("Check that nothing depends on the `chatcmpl-` prefix."),
}
