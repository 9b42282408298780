"""Hides keys and passwords in text that is quoted from a project.

Reports end up in CI logs and pull requests. The text may be one line of a statement, a part of a
sentence, or cut short, so it is searched and not parsed. Hiding too much costs little.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

MASK = "***"

Span = tuple[int, int]

# A run of letters and digits that no word or model name has. `{}` is its least length.
_RANDOM = r"(?=[A-Za-z]{{0,64}}\d)(?=\d{{0,64}}[A-Za-z])[A-Za-z\d]{{{}}}"
_PREFIXES = "sk-|csk-|xai-|pplx-|nvapi-|xox[a-z]-|gsk_|hf_|r8_|fw_|gh[a-z]_|github_pat_"
_NAME = (
    r"(?i:api[_-]?key\w{0,32}|(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))"
    r"(?:keys?|secret|token|password|passwd|pwd|credentials?|authorization|auth|cookie)_?\d*)\b"
)
# What shows itself to be a secret, as the group of each pattern.
_SHAPES = (
    rf"(?<![\w-])(?:{_PREFIXES})((?=[\w-]{{0,40}}?(?:{_RANDOM.format(8)}|[A-Za-z]{{20}}))[\w-]+)",
    r"\b((?:AIza|AKIA|eyJ)[\w.-]{16,})",
    rf"""["'`]((?=[\w+/.-]{{0,40}}?{_RANDOM.format(20)})[\w+/=.-]+)""",
    r"\bBearer +((?=[a-z.]*[A-Z\d_-])[\w+/=.~-]{4,})",
    r"""://([^\s/"':]{1,128}:[^\s"']{1,512}|[^\s/"']{1,512})@""",
    rf"(?:(?<=[\w.]/)|(?<=\s))({_RANDOM.format(28)}[\w-]*)(?![\w(])",  # in a path or a comment
    r"""://([\w.-]{1,128}:[^\s/"'@]{1,512}?)\.\.\.""",  # cut short before its `@`
    rf"""[?&](?:[\w-]{{0,32}}?{_NAME}|sig|signature|code)=([^\s&"'`{{]+)""",
    rf"{_NAME} ?[=:] ?((?=[\w-]{{0,40}}?{_RANDOM.format(8)})[\w+/=-]+)(?![\w.(\[])",
)
# A name that is given a value: as a target, keyword or key, or as a lookup with a default.
# `key == ...` tests a dict's key.
_GIVEN = re.compile(
    rf"""(?!(?<!\w)key [=!]=){_NAME}(?:["']\]?)? *(?=[:=]|!=)|(?P<default>{_NAME}["'] *,)"""
)
_LOOKUP = re.compile(r"""\(\s*["'][\w.-]*$""")
_TOKEN = re.compile(
    r"""(?P<quote>"{3}|'{3}|["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\`])*)(?P=quote)?"""
    r"|\w+(?:'s )?|\S"
)
_TOKENS_OF_A_VALUE = 60
_NAMES_A_SETTING = re.compile(r"(?:[\w\])]\[|\b(?:get\w*|pop|input)\((?:\w+, *)?) *f?$")
_HOLDS_NO_SECRET = re.compile(r"[A-Z]+(?:_[A-Z]+\d?)+|(?:Bearer |Basic )?(?:\{[^{}]*\}|%s)?")


@cache
def masked(text: str) -> str:
    """The text with `MASK` in place of each secret. A known prefix, such as `sk-`, is left."""
    shaped = (match.span(1) for shape in _SHAPES for match in re.finditer(shape, text))
    pieces, done = [], 0
    for start, end in sorted([*shaped, *_named(text)]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _named(text: str) -> Iterator[Span]:
    """The strings in each value that is given to a name such as `api_key`."""
    for name in _GIVEN.finditer(text):
        if not name["default"] or _LOOKUP.search(text, max(name.start() - 64, 0), name.start()):
            yield from _strings_of_value(text, name.end())


def _strings_of_value(text: str, start: int) -> Iterator[Span]:
    depth = 0
    for token in islice(_TOKEN.finditer(text, start), _TOKENS_OF_A_VALUE):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth -= 1
        if depth < 0 or token[0] in ("`", "#", "lambda") or (token[0] == "," and not depth):
            return
        if token["quote"] and not _HOLDS_NO_SECRET.fullmatch(token["text"]):
            is_a_name = _NAMES_A_SETTING.search(text, start, token.start())
            if not is_a_name:
                yield token.span("text")
