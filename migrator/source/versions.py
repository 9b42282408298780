"""Version constraints as pip, Poetry and conda write them: what they admit, and raising them."""

import re
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from migrator.source.splicing import replaced

_CLAUSE = re.compile(
    r"(?P<operator>===|[=~!<>]=|[<>^~=]|)(?P<space>[ \t]*)v?(?P<version>\d[\w.+!]*?)"
    r"(?P<wildcard>\.?\*)?(?:=\w+)?(?![\w.+!*])"  # `=pyhd8ed1ab_0` is a conda build
)
_OR = re.compile(r"\s*\|\|?\s*")


class _Clause(NamedTuple):
    match: re.Match[str]
    version: Version

    @property
    def operator(self) -> str:
        return self.match["operator"]

    @property
    def lowest(self) -> Version | None:
        return None if self.operator in ("<", "<=", "!=") else self.version

    @property
    def fixed_parts(self) -> int | None:
        """For a range such as `~=1.2.3` or `1.2.*`, how many leading numbers may not change."""
        release = self.version.release
        if self.operator == "~=":
            return max(len(release) - 1, 1)
        if self.operator == "^":
            return next((i + 1 for i, number in enumerate(release) if number), len(release))
        if self.operator == "~":
            return min(len(release), 2)
        is_prefix = self.match["wildcard"] or (self.operator == "=" and len(release) < 3)
        return len(release) if is_prefix and self.operator in ("", "=", "==") else None

    def stops_below(self, version: Version) -> bool:
        if self.operator in (">", ">=", "!="):
            return False
        if self.operator == "<":
            return self.version <= version
        if (fixed := self.fixed_parts) is not None:
            return self.version.release[:fixed] < (*version.release, 0, 0)[:fixed]
        return self.version < version

    def raised(self, needed: Version) -> str:
        starts_below = self.lowest is not None and self.lowest < needed
        if not starts_below and not self.stops_below(needed):
            return self.match[0]
        operator, space = self.operator, self.match["space"]
        if operator == "<":
            return f"<{space}{self._lifted_ceiling(needed)}"
        if operator in (">", ">="):
            return f">={space}{needed}"
        fixed = self.fixed_parts
        if fixed is None or operator == "^" or (operator in ("~=", "~") and fixed > 1):
            return f"{operator}{space}{needed}"
        # Naming all three numbers would narrow what is left, so these keep their width.
        if needed.micro == 0 and (operator == "~=" or fixed == 2):
            return f"{operator}{space}{needed.major}.{needed.minor}{self.match['wildcard'] or ''}"
        ceiling = f"{needed.major + 1}" if fixed == 1 else f"{needed.major}.{needed.minor + 1}"
        return f">={needed},<{ceiling}"

    def _lifted_ceiling(self, needed: Version) -> str:
        """The next major version if it was one, else the next minor."""
        by_major = not any(self.version.release[1:])
        release = (needed.major + 1, 0, 0) if by_major else (needed.major, needed.minor + 1, 0)
        return ".".join(map(str, release[: len(self.version.release)]))


class Constraint:
    """Such as `>=1.12,<2`, `^0.28 || ^1.3` or `=1.30`. One with no version admits them all."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._alternatives = [(part, _clauses(part)) for part in _OR.split(text)]

    def stops_below(self, version: Version) -> bool:
        """Whether it excludes `version` and every later one."""
        return all(_stops_below(clauses, version) for _, clauses in self._alternatives)

    @property
    def floor(self) -> Version | None:
        floors = [_floor(clauses) for _, clauses in self._alternatives]
        return min((floor for floor in floors if floor is not None), default=None)

    def is_below(self, needed: Version) -> bool:
        return self.stops_below(needed) or (self.floor is not None and self.floor < needed)

    def raised(self, needed: Version) -> str:
        if not self.is_below(needed):
            return self._text
        usable = [pair for pair in self._alternatives if not _stops_below(pair[1], needed)]
        joint = _OR.search(self._text)
        return (joint[0] if joint else "").join(
            _raised(text, clauses, needed) for text, clauses in usable or self._alternatives[-1:]
        )


def _clauses(text: str) -> list[_Clause]:
    try:
        return [_Clause(match, Version(match["version"])) for match in _CLAUSE.finditer(text)]
    except InvalidVersion:
        return []


def _stops_below(clauses: list[_Clause], version: Version) -> bool:
    return any(clause.stops_below(version) for clause in clauses)


def _floor(clauses: list[_Clause]) -> Version | None:
    return max((clause.lowest for clause in clauses if clause.lowest is not None), default=None)


def _raised(text: str, clauses: list[_Clause], needed: Version) -> str:
    text = replaced(text, ((*each.match.span(), each.raised(needed)) for each in clauses))
    # A ceiling alone, once lifted, would still be met by the old SDK.
    return text if _floor(clauses) is not None else f">={needed},{text}"
