"""What a host or a model refuses on Responses, though it serves Chat Completions.

These facts are kept apart from the planner's own, so that each can catch a mistake in the other.
"""

import re
from urllib.parse import SplitResult, parse_qs

from migrator.verify.standin.neutral import Json, Rejected

CHAT_ONLY_HOSTS = frozenset(
    {"api.anthropic.com", "api.cerebras.ai", "generativelanguage.googleapis.com"}
    | {"models.github.ai", "models.inference.ai.azure.com"}
)
STATELESS_HOSTS = frozenset(
    {"api.deepseek.com", "api.groq.com", "api.mistral.ai", "api.together.ai", "api.together.xyz"}
    | {"openrouter.ai"}
)
OLLAMA_PORT = 11434
STATELESS_PORTS = (OLLAMA_PORT, 8000, 8080)  # the others are vLLM and llama.cpp
FIRST_AZURE_VERSION = "2025-03-01"
# Hosts that have Responses, but not under the path at which they serve Chat.
_CHAT_ONLY_BASE = re.compile(
    r"api\.perplexity\.ai/(?!v1/)|(bigmodel\.cn|z\.ai)/api/paas/v4/|\.ai\.azure\.com/models/"
)
_GROQ_REFUSES = ("prompt_cache_key", "safety_identifier")

_CHAT_ONLY_MODEL = re.compile(r"(^|/)(gpt-audio|o1-mini)|-(audio|search)-preview|-search-api")
_CHAT_ONLY_ON_AZURE = re.compile(r"gpt-35-turbo")
_COMMENTING_MODEL = re.compile(r"(^|/)gpt-(5\.([4-9]|\d\d)|[6-9])")
_REASONING_MODEL = re.compile(r"(^|/)(o\d|gpt-[5-9](?!.*-chat)|gpt-oss)|(?<!non)-reason")


def reasons(model: str) -> bool:
    return bool(_REASONING_MODEL.search(model))


def comments(model: str) -> bool:
    return bool(_COMMENTING_MODEL.search(model))


def is_xai(url: SplitResult) -> bool:
    return f".{url.hostname}".endswith(".x.ai")


def is_azure(url: SplitResult) -> bool:
    """A gateway in front of Azure has any name, and still takes its `api-version`."""
    return f".{url.hostname}".endswith(".azure.com") or "api-version" in parse_qs(url.query)


def check_serves_responses(url: SplitResult, body: Json) -> None:
    is_elsewhere = "/deployments/" in url.path or _CHAT_ONLY_BASE.search(url.netloc + url.path)
    if url.hostname in CHAT_ONLY_HOSTS or is_elsewhere:
        raise Rejected(f"{url.netloc} does not serve {url.path}.", 404)
    for version in parse_qs(url.query).get("api-version", ()):
        if version < FIRST_AZURE_VERSION:
            raise Rejected(f"api-version {version} is older than Responses.")
    model = body.get("model") or ""
    if _CHAT_ONLY_MODEL.search(model) or (is_azure(url) and _CHAT_ONLY_ON_AZURE.match(model)):
        raise Rejected(f"The model {model} is served by Chat Completions only.")
    _check_keywords(url, body)
    if "/api/projects/" in url.path and isinstance(body.get("input"), list):
        for index, item in enumerate(body["input"]):
            if "type" not in item:
                raise Rejected(f"A Foundry project needs 'input[{index}].type'.")


def _check_keywords(url: SplitResult, body: Json) -> None:
    chained = body.get("previous_response_id")
    if chained and (url.hostname in STATELESS_HOSTS or url.port in STATELESS_PORTS):
        raise Rejected(f"{url.netloc} keeps no state for 'previous_response_id'.")
    if is_xai(url) and chained and body.get("instructions"):
        raise Rejected("xAI does not take 'instructions' beside 'previous_response_id'.")
    if is_xai(url) and body.get("metadata"):
        raise Rejected("xAI does not take 'metadata'.")
    for keyword in _GROQ_REFUSES:
        if url.hostname == "api.groq.com" and body.get(keyword):
            raise Rejected(f"Groq does not take '{keyword}'.")


def as_heeded(url: SplitResult, request: Json) -> Json:
    """A neutral request to Responses, without what this host accepts there and then ignores."""
    if url.port == OLLAMA_PORT and request.get("format") == {"type": "json_object"}:
        return {key: value for key, value in request.items() if key != "format"}
    return request
