"""How a file must spell a name, `WORD`, to be worth parsing. Each errs towards a match."""

# Outside the files of a class's family, `self` and `super()` are of some other class.
# A dotted name straight after a quote is text, such as a patch's target.
READ = (
    r"""(?<![\w."'])(?<!super\(\))(?!self\.WORD\b)[\w.]*\.\s*WORD\b"""
    r"""|super\(\)\.[\w.]+\.WORD\b|getattr\([^()]*["']WORD["']"""
)
WRITTEN = r"(?<!\bself)\.\s*WORD\s*((:[^=\n]*|[,)][^=(\n]*|[-+|*])?=(?!=)|in\b|:)"
AS_A_BASE = r"\bclass\s+\w+\s*[(\[][^:]*\bWORD\b|\bWORD\s+as\b"
# Not `== WORD`, a mock's `spec=WORD`, `list[WORD]` or a patch of it.
_BEFORE_A_VALUE = (
    r"""\b(return|else|or|lambda:)|["']:|(?<![=!])(?<!spec)=|(?<!\w)\["""
    r"|(?<!patch\.object)\("
)
_VALUE = r"\s*[\w.]*\bWORD\b(?![(.])"
AS_A_VALUE = rf"{AS_A_BASE}|\bWORD\s+if\b|({_BEFORE_A_VALUE}){_VALUE}"
HANDED_ON = rf"{AS_A_VALUE}|(\byield|\band|[,{{]|[{{,]\s*[\w.]+\.\w+:){_VALUE}"
