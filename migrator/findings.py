"""Every finding code, with its status and its next step. The codes are public."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    """From best to worst. A `ready` finding is a note."""

    READY = "ready"
    REVIEW = "review"
    MANUAL = "manual"
    KEEP = "keep"

    @property
    def rank(self) -> int:
        return list(Status).index(self)


@dataclass(frozen=True)
class Code:
    status: Status
    advice: str
    by_name_only: bool = False  # `--accept all` leaves it out
    project_wide: bool = False  # one cause holds many flows, so reports list it once


def _note(advice: str) -> Code:
    return Code(Status.READY, advice)


def _review(advice: str, *, by_name_only: bool = False, project_wide: bool = False) -> Code:
    return Code(Status.REVIEW, advice, by_name_only, project_wide)


def _manual(advice: str, *, project_wide: bool = False) -> Code:
    return Code(Status.MANUAL, advice, project_wide=project_wide)


def _keep(advice: str) -> Code:
    return Code(Status.KEEP, advice)


CODES: dict[str, Code] = {
    "chat-only-host": _keep("Leave it on Chat until this host serves Responses."),
    "chat-only-model": _keep("Leave it on Chat, or choose a model that Responses serves."),
    "look-alike-sdk": _keep("Leave it: this client is not the OpenAI SDK's."),
    "instructor": _keep("Leave it, or switch instructor to one of its Responses modes."),
    "coexist-branch": _keep("Run `migrator apply --finish` once the new branch has proved itself."),
    "ignored": _keep("Remove the `# migrator: ignore` comment to migrate it."),
    "legacy-sdk": _manual("Move the program to openai 1.x or later, then run migrator again."),
    "no-equivalent": _manual("Remove the parameter with --drop PARAM, or leave the call on Chat."),
    "token-cap-too-low": _manual("Raise the cap to 16 or more, or leave the call on Chat."),
    "message-name": _manual("Put the speaker's name in the content, or leave the call on Chat."),
    "unsupported-input": _manual("Rewrite this value by hand, or leave the call on Chat."),
    "unsupported-method": _manual("Call `create` or `parse` directly, or migrate it by hand."),
    "legacy-functions": _manual(
        'Pass tools=[{"type": "function", "name": ..., "parameters": ..., "strict": False}] and '
        "parallel_tool_calls=False, and read the `function_call` item of `response.output`."
    ),
    "azure-api-version": _manual(
        'Set api_version="2025-03-01-preview" or later.', project_wide=True
    ),
    "azure-deployment": _manual(
        "Pass the deployment name as `model`, and take it out of the client.", project_wide=True
    ),
    "parse-error-caught": _manual(
        "Catch `pydantic.ValidationError` and test `response.status`, by hand."
    ),
    "result-escapes": _manual("Pass on only the fields that are needed, or migrate it by hand."),
    "unsupported-read": _manual("Remove this read, or migrate the flow by hand."),
    "mixed-origins": _manual("Read each kind of value in its own branch, then run migrator again."),
    "tied-to-chat": _manual(
        "Give this call its own values, apart from the one that stays on Chat."
    ),
    "stream-use": _manual("Read the chunks inside one `for` loop, or migrate it by hand."),
    "needs-helpers": _manual("Add --helpers to convert this value at run time."),
    "test-double": _manual("Migrate the call and this test double together, by hand."),
    "unknown-sdk": _manual("Construct the OpenAI client where migrator can trace it."),
    "trace-budget": _manual("Shorten the value's route through the code, or migrate it by hand."),
    "skipped-file": _manual("Mend the skipped file, then run migrator again."),
    "outside-paths": _manual("Add that file to PATHS, or take it out of --exclude."),
    "coexist-unfit": _manual("Migrate this flow without --coexist."),
    "unknown-host": _review(
        "Check that the host serves /responses, then add --accept unknown-host.", project_wide=True
    ),
    "unknown-api-version": _review(
        "Check that it is 2025-03-01-preview or later, then add --accept unknown-api-version.",
        project_wide=True,
    ),
    "unknown-client": _review(
        "Check that it is an OpenAI client for a host that serves /responses, "
        "then add --accept unknown-client."
    ),
    "sdk-too-old": _review(
        "Add --accept sdk-too-old to raise the requirement, then reinstall.", project_wide=True
    ),
    "untraced-messages": _review(
        "Add --helpers, or --accept untraced-messages if they hold only a role and text."
    ),
    "untraced-text": _review(
        "Add --accept untraced-text if a reply with empty text may give `None`."
    ),
    "unknown-callers": _review(
        "Check that no code outside the project calls it, then add --accept unknown-callers."
    ),
    "printed-object": _review("Add --accept printed-object if it may look different there."),
    "open-keywords": _review(
        "Check that it holds no `stop`, `seed` or the like, then add --accept open-keywords."
    ),
    "parse-token-cap": _review(
        "Add --accept parse-token-cap if a cut-off reply may raise `pydantic.ValidationError`."
    ),
    "fallback-branch": _review(
        "Add --accept fallback-branch if the Chat branch is no longer wanted.", by_name_only=True
    ),
    "possible-test-double": _review(
        "Check that this test never reaches the call, then add --accept possible-test-double.",
        by_name_only=True,
    ),
    "parse-cut-off": _note("Expect `pydantic.ValidationError` or `None` from a cut-off reply."),
    "empty-content": _note('Expect "" where a reply without text gave `None`.'),
    "reasoning-tokens": _note("Check that the cap leaves room for reasoning."),
    "commentary": _note("Keep only `final_answer` messages if commentary shows up in the text."),
    "response-id": _note("Check that nothing depends on the `chatcmpl-` prefix."),
    "error-wording": _note("Check this text against the errors that Responses gives."),
    "dropped-parameter": _note("Check that the replies are still good enough without it."),
    "sdk-floor-raised": _note("Reinstall the requirements."),
    "could-chain": _note("Add --chain to send only the new turns."),
    "chained": _note("Check that your data policy lets the provider store the conversation."),
    "not-chained": _note("Nothing to do: the whole history is sent on each call, as before."),
    "web-search-tool": _note('Pass tools=[{"type": "web_search"}] to a model that has the tool.'),
    "half-migrated-request": _manual("Give the request its Responses form."),
    "half-migrated-read": _manual("Read `output_text`, `output` or `usage.input_tokens`."),
}
