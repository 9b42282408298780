"""What the call's model means for a rewrite."""

from __future__ import annotations

from migrator.api import models
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal


def check_models(draft: Draft) -> None:
    for name, at in draft.request.models:
        if models.needs_chat(name):
            message = f"Responses does not serve {name}."
            draft.refuse(Refusal("chat-only-model", at, message, subject=name))
        if models.comments(name):
            draft.note("commentary", at, f"With {name}, `output_text` includes commentary.", name)
