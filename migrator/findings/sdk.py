"""Findings about the version of the SDK that a project declares."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "legacy-sdk": manual("Move the program to openai 1.x or later, then run migrator again."),
    "sdk-too-old": review(
        "Add --accept sdk-too-old to raise the requirement, then reinstall.", project_wide=True
    ),
    "sdk-floor-raised": note("Reinstall the requirements."),
}
