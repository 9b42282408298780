"""What the call's model means for a rewrite."""

from __future__ import annotations

from migrator.api import models
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice, choices


def possible_models(draft: Draft) -> list[Choice]:
    keywords, user = draft.request.keywords, draft.call.node.module.path
    found = [c for entry in keywords["model"] for c in choices(draft.analysis, entry.value, user)]
    is_spelled = any(entry.site in draft.call.args for entry in keywords["model"])
    if keywords.hidden and not is_spelled:
        found.append(Choice(Basis.RUN_TIME, None, draft.call.node))
    # A default of None is replaced on the way, since no request goes without a model.
    return [each for each in found if each.text or each.basis is Basis.RUN_TIME]


def check_models(draft: Draft) -> None:
    for model in possible_models(draft):
        if models.comments(model.text):
            message = f"With {model.text}, `output_text` includes commentary."
            draft.note("commentary", model.at, message, model.text)
