"""Why a file is skipped."""


class Unreadable(Exception):
    """A file that must be left alone. `reason` is one line: the cause, then the remedy."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def refuse_binary(data: bytes) -> None:
    """A search for `openai` finds nothing in UTF-16, so such a file would pass as clean."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Unreadable("it is UTF-16, which Python cannot run; save it as UTF-8")
    if b"\0" in data:
        raise Unreadable("it has NUL bytes, so it is UTF-16 or not text; save it as UTF-8")
