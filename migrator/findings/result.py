"""Findings about the code that reads a result or a stream."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "result-escapes": manual(
        "Pass on the fields that are needed, such as the text, in place of the object.",
        by_subject={
            "untraced": "Read the text in the function that makes the call, and return that.",
        },
    ),
    "unsupported-read": manual(
        "Get what is needed from `choices[0]`, `model` or `usage`, by plain attributes, "
        "as in `reply.choices[0].message.content`.",
        by_subject={
            "dump": "Build the dict from the fields that are needed, as in "
            '`{"text": reply.choices[0].message.content}`.',
            "edit": "Keep the new value in a variable of your own, and leave the reply as it came.",
            "id": "Use the id whole, whatever its form.",
            "count": "Use `total_tokens`, or take the reasoning out of the count yourself.",
            "constant": "Put the result in a variable, and read the field from that.",
        },
    ),
    "mixed-origins": manual(
        "Read each kind of value in its own branch, then run migrator again.",
        by_subject={
            "placeholder": "Handle that case before this line, as in `if reply is None: return`.",
        },
    ),
    "stream-use": manual(
        "Loop over the stream in a small generator that only yields each chunk's text, "
        "and give the rest of the code that text.",
        by_subject={
            "textless": "Run this only for a chunk with text, under "
            "`if chunk.choices[0].delta.content:`.",
            "choices": "Read `chunk.choices[0]`, after `if not chunk.choices: continue`.",
            "later": "Copy what is needed of the chunk to a variable in the loop, and read that.",
            "call": "Move this call to a function of its own, and call that from the loop.",
            "usage": 'Always pass `stream_options={"include_usage": True}`, and let no '
            "`continue` run for the chunk with the `finish_reason`.",
            "error": "Read only the error's `message`, or only the chunks' text.",
            "count": "Count the text instead, as in `size += len(text)`.",
            "field": "Read only a chunk's text, tool calls, `finish_reason` and `usage`.",
            "forwarded": "Pass on the chunk's text in place of the object.",
        },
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
