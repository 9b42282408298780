"""One host's `/responses`, and the key that goes there and nowhere else."""

import json
import re
import urllib.request
from dataclasses import dataclass, field
from http.client import HTTPException
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from migrator import __version__
from migrator.model import UsageError

_MOST_BYTES = 4_000_000
_LONGEST_QUOTE = 200
_TELLING_PART = 8  # this many characters of a key are treated as the key
_VISIBLE_ASCII = re.compile(r"[!-~]*")


class NoAnswer(Exception):
    """The host could not be reached, or did not finish in time."""


@dataclass(frozen=True)
class Reply:
    status: int
    location: str
    text: str


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    timeout: float

    @classmethod
    def at(cls, base_url: str, key: str, timeout: float) -> Self:
        """No message repeats the URL or the key: either may hold a secret."""
        if not _VISIBLE_ASCII.fullmatch(key):
            raise UsageError("the key has a space or a character that no key has")
        return cls(_responses_url(base_url), key, timeout)

    @property
    def address(self) -> str:
        """The URL, fit to print. Some gateways take their key in the query or in the path."""
        address = self.url.partition("?")[0]
        return address.replace(self.key, "***") if len(self.key) >= _TELLING_PART else address

    def post(self, body: dict[str, Any]) -> Reply:
        # A socket's timeout starts again at each byte, so a slow host could keep it alive for ever.
        outcomes: SimpleQueue[Reply | Exception] = SimpleQueue()
        Thread(target=lambda: outcomes.put(self._exchange(body)), daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self.timeout)
        except Empty:
            cause = f"No whole answer in {self.timeout:g} s"
            raise NoAnswer(f"{cause}; --timeout allows more.") from None
        if isinstance(outcome, Exception):
            cause = str(getattr(outcome, "reason", None) or outcome)
            raise NoAnswer(f"No answer: {self.quote(cause)}")
        return outcome

    def quote(self, text: str) -> str:
        """The host's words, fit to print. Hosts repeat a key that they refuse, whole or in part."""
        words = text.split(maxsplit=_LONGEST_QUOTE)[:_LONGEST_QUOTE]
        line = " ".join("***" if self._shows_key(word) else word for word in words)
        return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"

    def _shows_key(self, word: str) -> bool:
        key, word = self.key, unquote(word).replace("\\", "")
        if len(key) < _TELLING_PART:
            return bool(key and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", word))
        starts = range(len(key) - _TELLING_PART + 1)
        return any(key[start : start + _TELLING_PART] in word for start in starts)

    def _exchange(self, body: dict[str, Any]) -> Reply | Exception:
        headers = {"Content-Type": "application/json", "User-Agent": f"migrator/{__version__}"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        request = urllib.request.Request(self.url, json.dumps(body).encode(), headers)
        try:
            with _opener().open(request, timeout=self.timeout + 1) as response:
                text = response.read(_MOST_BYTES).decode(errors="replace")
                return Reply(response.status, response.headers.get("Location", ""), text)
        except (OSError, HTTPException, ValueError) as error:
            return error


def _opener() -> urllib.request.OpenerDirector:
    """It follows no redirect, and uses a proxy only as a tunnel, which cannot read the key."""
    tunnels = {name: url for name, url in urllib.request.getproxies().items() if name == "https"}
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler(tunnels))
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _responses_url(base_url: str) -> str:
    wrong = UsageError("URL must be the client's base_url, such as https://llm.example.com/v1")
    try:
        parts = urlsplit(base_url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        raise wrong from None
    if parts.scheme not in ("http", "https") or not has_address:
        raise wrong
    if not _VISIBLE_ASCII.fullmatch(base_url):
        raise wrong
    if "@" in parts.netloc:
        raise UsageError("URL must not hold a user or a password; give the key with --key-env")
    base = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    return parts._replace(path=f"{base}/responses", fragment="").geturl()
