"""A stream of events as the SDK's own stream of chunks."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from .chunks import _Chunker
from .completions import _Asked
from .fallback import _known_shape, _NeedsChat, _require
from .sdk import _sdk


def _to_stream(events: Any, asked: _Asked, client: Any) -> Any:
    """Waits for the first output, since until then the request can still go to Chat."""
    close = _closer_of(events)
    chunker = _Chunker(events, asked)
    first: list[Any] = []
    try:
        with _before_any_output():
            rest = iter(events)
            for event in rest:
                if first := chunker.feed(event):
                    break
        _require(first, "a stream ended before any output")
    except BaseException:
        close()
        raise

    def chunks() -> Iterator[Any]:
        try:
            yield from first
            for event in rest:
                yield from chunker.feed(event)
        except Exception:
            close()
            raise

    return _stream_of(_sdk().openai.Stream, chunks(), close, events, client)


async def _to_async_stream(events: Any, asked: _Asked, client: Any) -> Any:
    first: list[Any] = []

    async def close() -> None:
        first.clear()
        if inspect.isawaitable(closing := _closer_of(events)()):
            await closing

    chunker = _Chunker(events, asked)
    try:
        with _before_any_output():
            rest = events.__aiter__()
            async for event in rest:
                if first := chunker.feed(event):
                    break
        _require(first, "a stream ended before any output")
    except BaseException:
        await close()
        raise

    async def chunks() -> AsyncIterator[Any]:
        try:
            while first:
                yield first.pop(0)
            async for event in rest:
                for chunk in chunker.feed(event):
                    yield chunk
        except Exception:
            await close()
            raise

    return _stream_of(_sdk().openai.AsyncStream, chunks(), close, events, client)


@contextmanager
def _before_any_output() -> Iterator[None]:
    try:
        with _known_shape("a stream"):
            yield
    except Exception as error:
        # Older SDKs let the HTTP library's errors through.
        is_broken = type(error).__module__.startswith("httpx")
        # After a timeout the host may still be at work, and would bill both requests.
        is_timeout = "Timeout" in type(error).__name__
        if not is_timeout and (is_broken or isinstance(error, _sdk().openai.APIError)):
            raise _NeedsChat("a stream failed before any output") from None
        raise


def _closer_of(events: Any) -> Any:
    """A tracer may hand back a generator, or an object of its own, for the stream."""
    return getattr(events, "close", None) or getattr(events, "aclose", lambda: None)


def _stream_of(kind: Any, chunks: Any, close: Any, events: Any, client: Any) -> Any:
    response = getattr(events, "response", None)
    stream = kind(cast_to=_sdk().chunk, response=response, client=client)
    stream._iterator = chunks
    stream.close = close
    return stream
