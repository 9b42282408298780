"""What a host or a model refuses on Responses, though it serves Chat Completions.

These facts are kept apart from the planner's own, so that each can catch a mistake in the other.
"""

from __future__ import annotations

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
STATELESS_PORTS = (11434, 8000, 8080)  # Ollama, vLLM and llama.cpp
FIRST_AZURE_VERSION = "2025-03-01"

_CHAT_ONLY_MODEL = re.compile(r"^gpt-audio|-audio-preview|-search-preview|-search-api|^o1-mini")
_REASONING_MODEL = re.compile(r"(^|/)(o\d|gpt-[5-9](?!.*-chat)|gpt-oss)|(?<!non)-reason")


def reasons(model: str) -> bool:
    return bool(_REASONING_MODEL.search(model))


def is_xai(url: SplitResult) -> bool:
    return f".{url.hostname}".endswith(".x.ai")


def check_serves_responses(url: SplitResult, body: Json) -> None:
    bare_perplexity = url.hostname == "api.perplexity.ai" and not url.path.startswith("/v1/")
    if url.hostname in CHAT_ONLY_HOSTS or bare_perplexity or "/deployments/" in url.path:
        raise Rejected(f"{url.netloc} does not serve {url.path}.", 404)
    for version in parse_qs(url.query).get("api-version", ()):
        if version < FIRST_AZURE_VERSION:
            raise Rejected(f"api-version {version} is older than Responses.")
    if _CHAT_ONLY_MODEL.search(body.get("model") or ""):
        raise Rejected(f"The model {body['model']} is served by Chat Completions only.")
    chained = body.get("previous_response_id")
    if chained and (url.hostname in STATELESS_HOSTS or url.port in STATELESS_PORTS):
        raise Rejected(f"{url.netloc} keeps no state for 'previous_response_id'.")
    if is_xai(url) and chained and body.get("instructions"):
        raise Rejected("xAI does not take 'instructions' beside 'previous_response_id'.")
    if is_xai(url) and body.get("metadata"):
        raise Rejected("xAI does not take 'metadata'.")
