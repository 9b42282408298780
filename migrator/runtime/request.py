"""One request, on its way to Responses and back."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .completions import _Asked
from .fallback import _known_shape, _logger, _NeedsChat, _require
from .functions import _functions_as_tools
from .hosts import _Destination
from .keywords import _given, to_responses_keywords
from .known import _require_known
from .sdk import _sdk
from .settings import STORE


class _Request:
    """Raises `_NeedsChat` unless Responses can serve these keywords faithfully."""

    def __init__(self, client: Any, method: str, keywords: Mapping[str, Any]) -> None:
        switch = os.environ.get("USE_RESPONSES_API", "")
        is_off = switch.strip().lower() in ("0", "false", "no", "off")
        _require(not is_off, f"USE_RESPONSES_API={switch}")

        self._chat = _given(keywords)
        self._is_parse = method == "parse"
        self.is_stream = bool(self._chat.get("stream"))

        # Chat's method raises on a keyword that it lacks, even one that is None.
        for key in keywords:
            is_taken = key in _sdk().chat_keywords
            if key == "stream" and self._is_parse:
                is_taken = False
            _require(is_taken, f"the keyword {key!r} is not known")
        with _known_shape("a request"):
            self._destination = _Destination(client, self._chat)
            self.keywords = self._converted()
        for key in self.keywords:
            is_taken = key in _sdk().responses_keywords
            _require(is_taken, f"this version of openai has no {key!r} for Responses")

    def _converted(self) -> dict[str, Any]:
        chat = {**self._chat, "model": self._destination.model}
        if self._is_parse:
            _sdk().check_parsed_tools(chat.get("tools", ()))
            if "response_format" in chat:
                wanted = chat["response_format"]
                chat["response_format"] = _sdk().response_format_of(wanted)
        chat = _functions_as_tools(chat)
        _require_known(chat)
        if not self._destination.is_openai:  # other hosts read it, or cache by it
            keys = {key for m in chat["messages"] for key, value in m.items() if value}
            has_reasoning = any(key.startswith("reasoning") for key in keys)
            _require(not has_reasoning, "a message carries the model's reasoning")
        try:
            return to_responses_keywords(STORE, **chat)
        except ValueError as error:
            raise _NeedsChat(error) from None

    @contextmanager
    def sending(self) -> Iterator[None]:
        with _known_shape("a reply"), self._destination.may_refuse():
            yield
        destination = self._destination
        _logger.debug("Using Responses: %s at %s", destination.model, destination.host)

    @property
    def asked(self) -> _Asked:
        # Ollama and llama.cpp call a reply complete even when the cap has ended it.
        cap = self.keywords.get("max_output_tokens")
        forces_a_tool = isinstance(self.keywords.get("tool_choice"), dict)
        return _Asked(
            self._destination.model,
            uses_functions=bool(self._chat.get("functions")),
            wants_usage=bool(self._chat.get("stream_options", {}).get("include_usage")),
            wants_json=self.keywords.get("text", {})
            .get("format", {})
            .get("type", "text")
            != "text",
            forces_a_tool=forces_a_tool,
            may_call_several=self.keywords.get(
                "parallel_tool_calls", not forces_a_tool
            ),
            is_xai="api.x.ai" in self._destination.host,
            silent_cap=None if self._destination.is_built_in else cap,
        )

    def result(self, reply: Any) -> Any:
        """What Chat's method makes of a reply. `parse` raises here as it does there."""
        if not self._is_parse:
            return reply
        parsed = _sdk().parse_completion(
            response_format=self._chat.get("response_format", _sdk().openai.NOT_GIVEN),
            input_tools=self._chat.get("tools", ()),
            chat_completion=reply,
        )
        _sdk().add_request_id(parsed, reply._request_id)
        return parsed
