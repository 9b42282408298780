"""Which hosts and models serve Responses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .fallback import _MOST_REMEMBERED, _NeedsChat, _require
from .sdk import _sdk
from .settings import HOSTS

_SERVING_HOST = re.compile(r"(.+\.)?api\.(openai\.com|x\.ai)")
_AZURE_HOST = re.compile(r".+\.(openai|services\.ai|cognitiveservices)\.azure\.com")
_FIRST_AZURE_VERSION = "2025-03-01"
_CHAT_ONLY_MODEL = re.compile(
    r"(^|/)(gpt-audio|o1-mini)|-(audio|search)-preview|-search-api"
)
_CHAT_ONLY_ON_AZURE = re.compile(
    r"(?i)gpt-35-turbo|phi-|deepseek|\w*stral|(meta-)?llama|cohere|jamba|kimi|qwen|mai-"
)

# The keywords that a host rejects or ignores on Responses alone.
_REFUSED_KEYWORDS = {
    r"(.+\.)?api\.x\.ai(:\d+)?": ["metadata"],
    r"api\.groq\.com(:\d+)?": ["prompt_cache_key", "safety_identifier"],
    r".+:11434": ["response_format", "tool_choice"],  # Ollama
}

# Nothing was generated, so Chat can be asked. A key may be allowed on Chat alone.
_REFUSING_STATUSES = (400, 401, 403, 404, 405, 422, 501)
_not_found: set[tuple[str, str]] = set()


class _Destination:
    """A host and a model. Raises `_NeedsChat` unless they serve such a request."""

    def __init__(self, client: Any, chat: dict[str, Any]) -> None:
        url = client.base_url
        self.host = f"{url.host}:{url.port}" if url.port else url.host
        self.model = _deployment_of(client) or chat["model"]
        self._key = (str(url), self.model)

        is_azure = bool(_AZURE_HOST.fullmatch(url.host))
        self.is_built_in = is_azure or bool(_SERVING_HOST.fullmatch(url.host))
        self.is_openai = is_azure or url.host.endswith("api.openai.com")
        is_known = self.is_built_in or _is_named(url)
        _require(is_known, f"{self.host} is not known to serve Responses")
        _require(
            "/models" not in url.path or not is_azure, "the URL is for other models"
        )
        _require_new_api(client, chat, is_azure)
        for pattern, keywords in _REFUSED_KEYWORDS.items():
            for key in keywords if re.fullmatch(pattern, self.host) else ():
                _require(key not in chat, f"{self.host} does not take {key!r}")

        is_chat_only = _CHAT_ONLY_MODEL.search(self.model) or (
            is_azure and _CHAT_ONLY_ON_AZURE.match(self.model)
        )
        _require(not is_chat_only, f"{self.model} needs Chat")
        _require(self._key not in _not_found, self._answered(404))

    @contextmanager
    def may_refuse(self) -> Iterator[None]:
        try:
            yield
        except _sdk().openai.APIStatusError as error:
            if error.status_code not in _REFUSING_STATUSES:
                raise
            if error.status_code == 404 and len(_not_found) < _MOST_REMEMBERED:
                _not_found.add(self._key)
            raise _NeedsChat(self._answered(error.status_code)) from error

    def _answered(self, status: int) -> str:
        return f"Responses answered {status} for {self.model} at {self.host}"


def _is_named(url: Any) -> bool:
    port = url.port or (443 if url.scheme == "https" else 80)
    return url.host in HOSTS or f"{url.host}:{port}" in HOSTS


def _require_new_api(client: Any, chat: dict[str, Any], is_azure: bool) -> None:
    """Azure's `api-version` counts on a gateway in front of it too."""
    url = client.base_url
    query = {**url.params, **client.default_query, **chat.get("extra_query", {})}
    if version := query.get("api-version"):
        is_new_enough = version >= _FIRST_AZURE_VERSION
        _require(is_new_enough, f"api-version {version} is older than Responses")
    elif is_azure:
        _require("/openai/v1" in url.path, f"{url.host} is given no api-version")


def _deployment_of(client: Any) -> str | None:
    """On Chat, Azure takes the model from the URL. On Responses it is in the body."""
    if "/deployments/" not in client.base_url.path:
        return None
    # Only when it was given the name apart does the SDK take it out of the URL.
    deployment: str | None = getattr(client, "_azure_deployment", None)
    _require(deployment, "the base URL names a deployment")
    return deployment
