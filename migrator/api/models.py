"""What a model's name says about it.

The shutdown dates are those in the SDK's `types/shared/chat_model.py`.
"""

import re

_CHAT_ONLY = re.compile(r"(^|/)(gpt-audio|o1-mini)|-(audio|search)-preview|-search-api")
# Azure serves other vendors' models on Responses in part, or not at all.
_CHAT_ONLY_ON_AZURE = re.compile(
    r"(?i)gpt-35-turbo|phi-|deepseek|\w*stral|(meta-)?llama|cohere|jamba|kimi|qwen|mai-"
)
# Gateways put the vendor before a slash.
_OF_ANOTHER_VENDOR = re.compile(
    r"(?i)[\w.-]+/\w|(claude|gemini|gemma|deepseek|\w*stral|(meta-)?llama|qwen|glm|kimi)(\b|\d)"
)
_RESPONSES_ONLY = re.compile(
    r"(^|/)((gpt-\d|o\d).*-(pro|codex|deep-research|cyber|rosalind|law|healthcare)\b"
    r"|computer-use-preview|gpt-daybreak|grok-4\.20-multi-agent)"
)
_REASONING = re.compile(r"(^|/)(o\d|gpt-[5-9](?!.*-chat)|gpt-oss)|(?<!non)-reason")
_WITHOUT_EFFORT_NONE = ("gpt-6-astra", "gpt-6.1-sol")
_VERSION = re.compile(r"(?:^|/)gpt-(\d+)(?:\.(\d+))?")

_MODELS_BY_DATE = {
    "2024-09-13": "gpt-3.5-turbo-16k gpt-3.5-turbo-0301 gpt-3.5-turbo-0613 gpt-3.5-turbo-16k-0613",
    "2024-12-06": "gpt-4-vision-preview",
    "2025-06-06": "gpt-4-32k gpt-4-32k-0314 gpt-4-32k-0613",
    "2025-07-28": "o1-preview o1-preview-2024-09-12",
    "2025-10-10": "gpt-4o-audio-preview-2024-10-01",
    "2025-10-27": "o1-mini o1-mini-2024-09-12",
    "2026-02-12": "codex-mini-latest",
    "2026-02-17": "chatgpt-4o-latest",
    "2026-03-26": "gpt-4-0125-preview gpt-4-turbo-preview gpt-4-0314",
    "2026-05-07": "gpt-4o-audio-preview gpt-4o-audio-preview-2024-12-17 "
    "gpt-4o-audio-preview-2025-06-03 gpt-4o-mini-audio-preview "
    "gpt-4o-mini-audio-preview-2024-12-17",
    "2026-07-23": "gpt-5.1-codex gpt-5.1-chat-latest gpt-5-chat-latest gpt-4o-search-preview "
    "gpt-4o-mini-search-preview gpt-4o-search-preview-2025-03-11 "
    "gpt-4o-mini-search-preview-2025-03-11",
    "2026-08-10": "gpt-5.3-chat-latest gpt-5.2-chat-latest",
    "2026-09-28": "gpt-3.5-turbo-1106",
    "2026-10-23": "gpt-4.1-nano gpt-4.1-nano-2025-04-14 o4-mini o4-mini-2025-04-16 o3-mini "
    "o3-mini-2025-01-31 o1 o1-2024-12-17 gpt-4o-2024-05-13 gpt-4-turbo "
    "gpt-4-turbo-2024-04-09 gpt-4-1106-preview gpt-4 gpt-4-0613 gpt-3.5-turbo "
    "gpt-3.5-turbo-0125",
    "2026-12-11": "gpt-5 gpt-5-mini gpt-5-nano gpt-5-2025-08-07 gpt-5-mini-2025-08-07 "
    "gpt-5-nano-2025-08-07 o3 o3-2025-04-16",
    "2027-01-14": "gpt-4.1 gpt-4.1-mini gpt-4.1-2025-04-14 gpt-4.1-mini-2025-04-14 gpt-4o "
    "gpt-4o-2024-11-20 gpt-4o-2024-08-06 gpt-4o-mini gpt-4o-mini-2024-07-18",
    "2027-01-20": "gpt-audio-mini gpt-audio-mini-2025-12-15",
    "2027-04-01": "gpt-5.4-nano gpt-5.4-nano-2026-03-17 gpt-5.1 gpt-5.1-2025-11-13",
}
SHUTDOWNS = {model: date for date, models in _MODELS_BY_DATE.items() for model in models.split()}


def needs_chat(model: str, on_azure: bool = False) -> bool:
    return bool(_CHAT_ONLY.search(model) or (on_azure and _CHAT_ONLY_ON_AZURE.match(model)))


def is_another_vendors(model: str) -> bool:
    """Whether neither OpenAI nor xAI knows a model by this name."""
    return bool(_OF_ANOTHER_VENDOR.match(model))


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
