"""Findings about whose client a call is made on, its host and its model."""

from migrator.findings.code import Code, Status, keep, manual, note, review

CODES: dict[str, Code] = {
    "chat-only-host": Code(
        Status.KEEP,
        "Leave it on Chat until this host serves Responses.",
        by_subject={
            "api.perplexity.ai": "Move it by hand, to /v1/responses and the new model names.",
            **dict.fromkeys(
                ("models.github.ai", "models.inference.ai.azure.com"),
                "Remove this branch, or give it another host.",
            ),
        },
    ),
    "chat-only-model": keep("Leave it on Chat, or choose a model that Responses serves."),
    "other-vendor": keep(
        "Leave it. If `migrator probe` finds that it serves Responses, add --host NAME."
    ),
    "look-alike-sdk": keep("Leave it: this client is not the OpenAI SDK's."),
    "instructor": keep("Leave it, or switch instructor to one of its Responses modes."),
    "sometimes-needs-chat": manual(
        "Give the requests that need Chat a call of their own, or take this choice out."
    ),
    "foundry-project": manual(
        "Point the client at the resource's own URL, which ends in /openai/v1.", project_wide=True
    ),
    "azure-api-version": manual(
        "Set it to 2025-03-01-preview or later. In a tracked file, --upgrade does that.",
        project_wide=True,
    ),
    "azure-deployment": manual(
        "Pass the deployment name as `model`, and take it out of the client. "
        "Where the call can name it, --upgrade does the first.",
        project_wide=True,
    ),
    "azure-filter-error": manual(
        'Test the error\'s `code` for "content_filter", and do without these details.'
    ),
    "azure-stream-retry": manual(
        "Catch `openai.APIError` here too, around the loop that reads the stream."
    ),
    "patched-create": manual(
        "Use a release that wraps Responses too, or make this call on a client that is not wrapped."
    ),
    "unknown-sdk": manual("Construct the OpenAI client where migrator can trace it."),
    "unknown-host": Code(
        Status.REVIEW,
        "Check that the host serves /responses, as `migrator probe` does, then add --host NAME.",
        project_wide=True,
        by_subject={"": "Check that the host serves /responses, then add --accept unknown-host."},
    ),
    "unknown-api-version": review(
        "Check that it is 2025-03-01-preview or later, then add --accept unknown-api-version.",
        project_wide=True,
    ),
    "unknown-client": review(
        "Check that it is an OpenAI client for a host that serves /responses, "
        "then add --accept unknown-client."
    ),
    "wrapped-client": review(
        "Check that it leaves `create` alone or wraps Responses too, "
        "then add --accept wrapped-client."
    ),
    "azure-stream": review(
        "If a rate limit may end this stream with an `APIError`, add --accept azure-stream.",
        project_wide=True,
    ),
    "commentary-in-json": review(
        "Check that this prompt gets no commentary, then add --accept commentary-in-json.",
        by_name_only=True,
    ),
    "model-shutdown": note("Choose a newer model: this one ends on Responses too."),
    "tools-need-responses": note("Move this call first: on Responses it has tools and reasoning."),
    "responses-only-model": note("Move this call first: on Chat, this model fails."),
    "azure-version-raised": note("Check the other calls of this client, which now send it too."),
    "deployment-as-model": note("Keep the two the same from now on.", direct_only=True),
    "azure-version-left": note(
        "Set it to 2025-03-01-preview or later. Until then, its requests go to Chat."
    ),
    "commentary": note(
        "Keep only `final_answer` messages if commentary shows up in the text.", direct_only=True
    ),
    "error-wording": Code(
        Status.REVIEW,
        'Test the error\'s `code` for "context_length_exceeded", or add --accept error-wording.',
        by_name_only=True,
        by_subject={
            "stream": "Catch `APIError` around the loop too, then add --accept error-wording."
        },
    ),
}
