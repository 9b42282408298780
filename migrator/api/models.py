"""What a model's name says about it."""

from __future__ import annotations

import re

_CHAT_ONLY = re.compile(r"(^|/)(gpt-audio|o1-mini)|-(audio|search)-preview|-search-api")
# Azure serves other vendors' models on Responses in part, or not at all.
_CHAT_ONLY_ON_AZURE = re.compile(
    r"(?i)gpt-35-turbo|phi-|deepseek|\w*stral|(meta-)?llama|cohere|jamba|kimi|qwen|mai-"
)
_RESPONSES_ONLY = re.compile(
    r"(^|/)((gpt-\d|o\d).*-(pro|codex|deep-research|cyber|rosalind|law|healthcare)\b"
    r"|computer-use-preview|gpt-daybreak|grok-4\.20-multi-agent)"
)
_REASONING = re.compile(r"(^|/)(o\d|gpt-[5-9](?!.*-chat)|gpt-oss)|(?<!non)-reason")
_WITHOUT_EFFORT_NONE = ("gpt-6-astra", "gpt-6.1-sol")
_VERSION = re.compile(r"(?:^|/)gpt-(\d+)(?:\.(\d+))?")


def needs_chat(model: str, on_azure: bool = False) -> bool:
    return bool(_CHAT_ONLY.search(model) or (on_azure and _CHAT_ONLY_ON_AZURE.match(model)))


def needs_responses(model: str) -> bool:
    return bool(_RESPONSES_ONLY.search(model))


def reasons(model: str) -> bool:
    """Whether the model is known to produce reasoning items."""
    return bool(_REASONING.search(model))


def never_reasons(model: str) -> bool:
    """Whether the model is known not to. Of most names, such as a deployment's, neither is."""
    is_known = _version(model) > (0, 0) or model.endswith("-non-reasoning")
    return is_known and not reasons(model)


def comments(model: str) -> bool:
    """Whether the model may put commentary before its final answer."""
    return _version(model) >= (5, 4)


def refuses_tools_on_chat(model: str, effort: str | None) -> bool:
    """Whether Chat rejects function tools at this reasoning effort. None is the default one."""
    if effort is None:
        return _version(model) >= (5, 6)
    if effort == "none":
        return model in _WITHOUT_EFFORT_NONE
    return _version(model) >= (5, 4)


def _version(model: str) -> tuple[int, int]:
    match = _VERSION.search(model.replace("gpt-35", "gpt-3.5"))  # as Azure spells it
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)
