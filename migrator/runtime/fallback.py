"""Why a request goes to Chat."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_logger = logging.getLogger("responses_bridge")

# What reading a request or a reply raises when it has a shape that is not known here.
_SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError)

# A reason may name a model, and a program may be given any number of those.
_MOST_REMEMBERED = 1000
_logged: dict[str, object] = {}


class _NeedsChat(Exception):
    """Never leaves this module. Its message is logged, so it quotes no content."""


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise _NeedsChat(otherwise)


@contextmanager
def _known_shape(subject: str) -> Iterator[None]:
    try:
        yield
    except _SHAPE_ERRORS as error:
        kind = type(error).__name__
        raise _NeedsChat(f"{subject} has a shape that is not known ({kind})") from None


@contextmanager
def _falling_back(reason: _NeedsChat) -> Iterator[None]:
    """Where Chat only points back to Responses, the real error is that of Responses."""
    _log_chat(str(reason))
    try:
        yield
    except Exception as error:
        is_refused = getattr(error, "status_code", 0) in (400, 404)
        if reason.__cause__ and is_refused and "v1/responses" in str(error):
            raise reason.__cause__ from None
        raise


def _log_chat(reason: str) -> None:
    """Logs a reason at INFO the first time, and at DEBUG from then on."""
    is_first = False
    if _logger.isEnabledFor(logging.INFO) and len(_logged) < _MOST_REMEMBERED:
        claim = object()
        is_first = _logged.setdefault(reason, claim) is claim  # one thread wins
    _logger.log(logging.INFO if is_first else logging.DEBUG, "Using Chat: %s", reason)
