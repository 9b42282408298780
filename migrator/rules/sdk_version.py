"""Whether the project's SDK can run the new code."""

from __future__ import annotations

from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal
from migrator.source.requirements import Requirements


def check_sdk(draft: Draft, requirements: Requirements, needed: str) -> None:
    verdict = requirements.assess(draft.call.node.module.path, needed)
    for place in verdict.too_old:
        if verdict.legacy:
            draft.refuse(Refusal("legacy-sdk", place, "The project requires the SDK before 1.0."))
        else:
            message = f"The new code needs openai {needed} or later."
            draft.refuse(Refusal("sdk-too-old", place, message, subject=needed))
    for place in verdict.floors:
        draft.note("sdk-floor-raised", place, f"The floor rises to {needed}.", needed)
