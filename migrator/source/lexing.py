"""Just enough of Python's grammar to tell code from strings and comments without a parser."""

# An unclosed string ends with its line, or with the text, so that no match ever backtracks.
STRING = "|".join(
    [
        *(rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\[\s\S])*+{q}?" for q in "\"'"),
    ]
)
COMMENT = r"\#[^\n]*"
