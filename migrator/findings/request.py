"""Findings about a call's keywords, messages, tools and format."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "no-equivalent": manual("Remove the parameter with --drop PARAM, or leave the call on Chat."),
    "token-cap-too-low": manual("Raise the cap to 16 or more, or leave the call on Chat."),
    "message-name": manual("Put the speaker's name in the content, or leave the call on Chat."),
    "unsupported-input": manual("Rewrite this value by hand, or leave the call on Chat."),
    "legacy-functions": manual(
        'Pass tools=[{"type": "function", "name": ..., "parameters": ..., "strict": False}] and '
        "parallel_tool_calls=False, and read the `function_call` item of `response.output`."
    ),
    "needs-helpers": manual("Add --helpers to convert this value at run time."),
    "parse-error-caught": manual(
        "Catch `pydantic.ValidationError` and test `response.status`, by hand."
    ),
    "untraced-messages": review(
        "Add --helpers, or --accept untraced-messages if they hold only a role and text."
    ),
    "open-keywords": review(
        "Check that it holds no `stop`, `seed` or the like, then add --accept open-keywords."
    ),
    "parse-token-cap": review(
        "Add --accept parse-token-cap if a cut-off reply may raise `pydantic.ValidationError`."
    ),
    "parse-cut-off": note("Expect `pydantic.ValidationError` or `None` from a cut-off reply."),
    "reasoning-tokens": note("Check that the cap leaves room for reasoning."),
    "dropped-parameter": note("Check that the replies are still good enough without it."),
    "web-search-tool": note('Pass tools=[{"type": "web_search"}] to a model that has the tool.'),
}
