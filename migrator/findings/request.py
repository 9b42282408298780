"""Findings about a call's keywords, messages, tools and format."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "no-equivalent": manual("Remove the parameter with --drop PARAM, or leave the call on Chat."),
    "token-cap-too-low": manual(
        "Raise the cap to 16 or more, or leave the call on Chat.",
        by_subject={"computed": "Write the cap as `max(16, ...)`, or add --split."},
    ),
    "message-name": manual("Put the speaker's name in the content, or leave the call on Chat."),
    "unsupported-input": manual(
        "Send only text, image and file parts, function tools and JSON formats, "
        "or leave the call on Chat."
    ),
    "legacy-functions": manual(
        "Move to Chat's own `tools=` and `message.tool_calls`, with `parallel_tool_calls=False`."
    ),
    "needs-helpers": manual("Add --helpers to convert this value at run time."),
    "parse-error-caught": manual(
        "Put the result in a variable, and let the handler catch `Exception`."
    ),
    "untraced-messages": review(
        "Add --helpers, or --accept untraced-messages if they hold only a role and text."
    ),
    "open-keywords": review(
        "Check that it holds no `stop`, `seed` or the like, "
        "then add --helpers --accept open-keywords."
    ),
    "parse-token-cap": review(
        "Add --accept parse-token-cap if a cut-off reply may raise `pydantic.ValidationError`."
    ),
    "parse-cut-off": note(
        "Expect `pydantic.ValidationError` or `None` from a cut-off reply.", direct_only=True
    ),
    "reasoning-tokens": note("Check that the cap leaves room for reasoning."),
    "dropped-parameter": note("Check that the replies are still good enough without it."),
    "web-search-tool": note('Pass tools=[{"type": "web_search"}] to a model that has the tool.'),
}
