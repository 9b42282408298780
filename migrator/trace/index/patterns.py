"""How a file must spell a name to be worth parsing. Each test errs towards a match.

A test gets the bytes before and after one occurrence.
"""

from __future__ import annotations

import re
import string

_DOTTED = (string.ascii_letters + string.digits + "_.").encode()
_GETATTR = re.compile(rb"""getattr\([^()]*["']\Z""")
_ASSIGNED = re.compile(rb"\s*((:[^=\n]*|[,)][^=(\n]*|[-+|*])?=(?!=)|in\b|:)")
_CLASS = re.compile(rb"\bclass\s+\w+\s*[(\[]")
_RENAMED = re.compile(rb"\s+as\b")
_CHOSEN = re.compile(rb"\s+if\b")
_DEFINED = re.compile(rb"[ \t]*([:,]|=(?!=))")
_KEY = re.compile(rb"""(["')]|\blambda\b[^:]*|[{,]\s*([\w.]+\.\w+|[\dA-Z]\w*)):\Z""")
_IMPORTED = re.compile(rb"\bimport(\s*\([\w\s,]*|[\w ,]*)\Z")
_GIVING = (b"return", b"yield", b"else", b"or", b"and", b"=", b"(", b"[", b"{", b",")
_NOT_GIVING = (b"==", b"!=", b"spec=", b"patch.object(", b"for")


def is_read_from_outside(before: bytes, after: bytes) -> bool:
    """As an attribute. A dotted name straight after a quote is text, such as a patch's target."""
    if before.endswith((b'"', b"'")):
        return after[:1] == before[-1:] and bool(_GETATTR.search(before))
    is_text = before.endswith(b".") and before.rstrip(_DOTTED).endswith((b'"', b"'"))
    return _is_attribute(before) and not is_text and not before.endswith(b"super().")


def is_written_from_outside(before: bytes, after: bytes) -> bool:
    return _is_attribute(before) and bool(_ASSIGNED.match(after))


def _is_attribute(before: bytes) -> bool:
    """Outside the files of a class's family, `self` is an instance of some other class."""
    owner = before.rstrip()
    return owner.endswith(b".") and _last_word(owner[:-1]) != b"self"


def is_function(before: bytes, after: bytes) -> bool:
    return _last_word(before.rstrip()) == b"def"


def is_defined(before: bytes, after: bytes) -> bool:
    if _last_word(before.rstrip()) in (b"def", b"class", b"import", b"as"):
        return True
    is_target = before.endswith(b".") or before.rstrip(b" \t")[-1:] in (b"\n", b"")
    return is_target and bool(_DEFINED.match(after))


def is_base(before: bytes, after: bytes) -> bool:
    """Or it is renamed, and may be one under its new name."""
    statement = before.rpartition(b":")[2]
    return bool(_RENAMED.match(after) or (b"class" in statement and _CLASS.search(statement)))


def is_handed_on(before: bytes, after: bytes) -> bool:
    """As a value. Not where it is imported, called, compared or mocked, or is an annotation."""
    if is_base(before, after) or _CHOSEN.match(after):
        return True
    lead = _lead(before, after)
    if lead.endswith(b":") and _KEY.search(lead):
        return True
    is_generic = lead.endswith(b"[") and bool(_last_word(lead[:-1]))
    is_given = lead.endswith(_GIVING) and not lead.endswith(_NOT_GIVING) and not is_generic
    return is_given and not (b"import" in lead and _IMPORTED.search(lead))


def _lead(before: bytes, after: bytes) -> bytes:
    """What stands before a whole dotted name; nothing if that name goes on, or is called."""
    return b"" if after.startswith((b"(", b".")) else before.rstrip(_DOTTED).rstrip()


def _last_word(text: bytes) -> bytes:
    return text[len(text.rstrip(_DOTTED[:-1])) :]
