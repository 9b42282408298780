"""What a model's name says about it."""

from __future__ import annotations

import re

_CHAT_ONLY = re.compile(r"(^|/)(gpt-audio|o1-mini|gpt-5-search-api)|-(audio|search)-preview")
_VERSION = re.compile(r"gpt-(\d+)(?:\.(\d+))?")


def needs_chat(model: str) -> bool:
    return bool(_CHAT_ONLY.search(model))


def reasons(model: str) -> bool:
    """Whether the model is known to produce reasoning items."""
    if model.endswith("-reasoning"):
        return "non-reasoning" not in model
    return model.startswith(("gpt-5", "o1", "o3", "o4")) and "-chat" not in model


def comments(model: str) -> bool:
    """Whether the model may put commentary before its final answer."""
    version = _VERSION.match(model)
    # Azure spells 3.5 as 35.
    return version is not None and (5, 4) <= (int(version[1]), int(version[2] or 0)) < (30, 0)
