"""How a file must spell a name, `WORD`, to be worth parsing. Each errs towards a match."""

# Outside the files of a class's family, `self` and `super()` are of some other class.
# A dotted name straight after a quote is text, such as a patch's target.
READ = (
    r"""(?<![\w."'])(?<!super\(\))(?!self\.WORD\b)[\w.]*\.\s*WORD\b"""
    r"""|super\(\)\.[\w.]+\.WORD\b|getattr\([^()]*["']WORD["']"""
)
WRITTEN = r"(?<!\bself)\.\s*WORD\s*((:[^=\n]*|[,)][^=(\n]*|[-+|*])?=(?!=)|in\b|:)"
AS_A_VALUE = (
    r"\bclass\s+\w+\s*[(\[][^:]*\bWORD\b|\bWORD\s+(as|if)\b"
    r"""|(\breturn|\belse|\bor|\blambda:|["']:|[=(\[])\s*[\w.]*\bWORD\b(?![(.])"""
)
HANDED_ON = AS_A_VALUE + r"|(\byield|\band|[,{]|[{,]\s*[\w.]+\.\w+:)\s*[\w.]*\bWORD\b(?![(.])"
