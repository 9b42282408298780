"""Findings about a call's form, a flow as a whole, and the options of a rollout."""

from migrator.findings.code import Code, keep, manual, note, review

CODES: dict[str, Code] = {
    "coexist-branch": keep("Run `migrator apply --finish` once the new branch has proved itself."),
    "split-branch": keep("Nothing to do: it serves the requests that Responses cannot."),
    "ignored": keep("To migrate it, remove its `# migrator: ignore`, or its file from `leave`."),
    "unsupported-method": manual(
        "Call `client.chat.completions.create` or `.parse` directly, in its place."
    ),
    "tied-to-chat": manual(
        "Add --helpers, or give the call that stays on Chat a value of its own."
    ),
    "trace-budget": manual(
        "Read what is needed from the reply beside the call, and pass on only that."
    ),
    "skipped-file": manual("Mend the skipped file, then run migrator again."),
    "outside-paths": manual("Add that file to PATHS, or take it out of --exclude."),
    "faulty-rewrite": manual(
        "Give each read of the reply a statement of its own.",
        by_subject={
            "star": "Give this module an `__all__`, or import its names one by one.",
            "bug": "Please report it, with the traceback that MIGRATOR_DEBUG=1 gives.",
        },
    ),
    "bridge-preferred": manual("Run this only for a reply with text, or leave it bridged."),
    "bridge-missing": note("Commit the copy that `migrator apply` puts back."),
    "bridge-stores": manual(
        "Change `STORE` in that file for all of its calls, or match it with --store."
    ),
    "no-place-for-module": manual(
        "Move the call into a package, or build its values where they can be traced.",
        by_subject={"build": "Add the new module to that list, then run migrator again."},
    ),
    "split-unfit": manual("Move the call and its reads to a short function that returns the text."),
    "reply-converted": note("Return the text, or the message, and this converter can go."),
    "coexist-unfit": manual("Migrate this flow without --coexist."),
    "fallback-branch": review(
        "Add --accept fallback-branch if the Chat branch is no longer wanted.", by_name_only=True
    ),
    "could-chain": note("Add --chain to send only the new turns.", direct_only=True),
    "chained": note(
        "Check that your data policy lets the provider store the conversation.", direct_only=True
    ),
    "not-chained": note(
        "Nothing to do: the whole history is sent on each call, as before.", direct_only=True
    ),
    "half-migrated-request": manual("Give the request its Responses form."),
    "half-migrated-read": manual("Read `output_text`, `output` or `usage.input_tokens`."),
}
