"""Findings about the version of the SDK that a project declares."""

from migrator.findings.code import Code, manual, note, review

CODES: dict[str, Code] = {
    "legacy-sdk": manual("Move the program to openai 1.x or later, then run migrator again."),
    "sdk-too-old": review(
        "Add --upgrade to raise the requirement, then reinstall.", project_wide=True
    ),
    "pin-in-the-way": manual("Add --upgrade to raise this pin too.", project_wide=True),
    "sdk-conflict": manual("Raise this to the version named.", project_wide=True),
    "removed-import": manual(
        "Take it from where the newer SDK has it, such as `openai.types`.", project_wide=True
    ),
    "python-too-old": review(
        "Add --accept python-too-old if the older Python may go.", project_wide=True
    ),
    "pin-raised": note("Reinstall the requirements."),
    "python-needs-newer-sdk": note("Raise openai further before you run on Python 3.14."),
    "sdk-floor-raised": note("Reinstall the requirements."),
}
