"""What must change in a project's requirements for it to get the SDK that new code needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packaging.version import Version

from migrator.api.sdk import BREAKS, CAPS, DEPENDENCIES, PYTHON_3_14_SDK, PYTHONS, SETTLED_SDK, Cap
from migrator.model import Place
from migrator.source.declarations import Raise
from migrator.source.locks import Refresh
from migrator.source.versions import Constraint

SDK = "openai"
_ANY = Version("0")
_FIRST_MODERN_SDK = Version("1.0")
_PYTHON_3_14 = Version("3.14")


@dataclass(frozen=True)
class Declaration:
    package: str
    place: Place
    constraint: Constraint = field(compare=False)
    refresh: Refresh | None = None  # None where the file may be edited

    @property
    def lowest(self) -> Version:
        return self.constraint.floor or _ANY

    @property
    def is_resolved(self) -> bool:
        return self.refresh is not None and self.refresh.is_resolved


Declared = Callable[[str], list[Declaration]]


@dataclass(frozen=True)
class Move:
    declaration: Declaration
    version: Version
    change: Raise


@dataclass(frozen=True)
class Upgrade:
    declared: Declared
    pythons: Sequence[Declaration]
    needed: Version
    pin: Version | None = None  # where the pins go, if one of them has to move

    @cached_property
    def old(self) -> Version:
        """The oldest SDK that may be installed today."""
        return min((each.lowest for each in self.declared(SDK)), default=_ANY)

    @cached_property
    def new(self) -> Version:
        return self.pin or self.needed

    @cached_property
    def is_legacy(self) -> bool:
        declared = self.declared(SDK)
        is_held = any(each.constraint.stops_below(_FIRST_MODERN_SDK) for each in declared)
        return is_held and all(each.lowest < _FIRST_MODERN_SDK for each in declared)

    @cached_property
    def is_ensured(self) -> bool:
        """Whether installing the requirements replaces an SDK that is too old."""
        return self.pin is not None or any(each.constraint.floor for each in self.declared(SDK))

    @cached_property
    def too_old(self) -> list[Declaration]:
        return [each for each in self.declared(SDK) if each.constraint.stops_below(self.needed)]

    @cached_property
    def sdk_moves(self) -> list[Move]:
        return list(self._moves(Raise(SDK, self.needed, self.pin)))

    @cached_property
    def dependency_moves(self) -> list[Move]:
        """The pins of what the new SDK needs that are too old for it."""
        if self.old >= self.new:
            return []
        changes = (Raise(name, pin=pin) for name, pin in _dependencies(self.new).items())
        return [move for change in changes for move in self._moves(change)]

    @cached_property
    def caps(self) -> list[tuple[Declaration, Cap]]:
        """The other packages that are held at a release which refuses the new SDK."""
        if self.old >= self.new:
            return []
        wanted = {SDK: self.new, **_dependencies(self.new)}
        caps = (cap for cap in CAPS if wanted[cap.capped] >= Version(cap.ceiling))
        pins = ((each, cap) for cap in caps for each in self.declared(cap.package))
        capped = ((each, cap) for each, cap in pins if each.lowest >= Version(cap.first))
        return [(e, cap) for e, cap in capped if e.constraint.stops_below(Version(cap.lifted))]

    @cached_property
    def breaks(self) -> list[str]:
        """What the new SDK is known to break, although it installs beside it."""
        return [
            row.effect
            for row in BREAKS
            if self.old < Version(row.sdk) <= self.new
            for each in self.declared(row.package)[:1]
            if not row.mended or each.constraint.stops_below(Version(row.mended))
        ]

    @cached_property
    def python(self) -> Version:
        return _python_for(self.new)

    @cached_property
    def lost_pythons(self) -> list[Declaration]:
        """Those that admit a Python which runs today's SDK, and not the new one."""
        oldest = _python_for(self.old)
        if oldest >= self.python:
            return []
        return [each for each in self.pythons if oldest <= each.lowest < self.python]

    @cached_property
    def unserved_pythons(self) -> list[Declaration]:
        """Those that admit Python 3.14, while the SDK is held below the release that it needs."""
        release = Version(PYTHON_3_14_SDK)
        is_held = any(each.constraint.stops_below(release) for each in self.declared(SDK))
        admitting = [each for each in self.pythons if not each.constraint.stops_below(_PYTHON_3_14)]
        return admitting if is_held and self.new < release else []

    @cached_property
    def edits(self) -> list[Move]:
        moves = self.sdk_moves + self.dependency_moves
        return [move for move in moves if move.declaration.refresh is None]

    def _moves(self, change: Raise) -> Iterator[Move]:
        for each in self.declared(change.package):
            if version := change.target(each.constraint):
                yield Move(each, version, change)


def plan_upgrade(declared: Declared, pythons: Sequence[Declaration], needed: Version) -> Upgrade:
    if any(each.lowest >= _PYTHON_3_14 for each in pythons):
        needed = max(needed, Version(PYTHON_3_14_SDK))
    unpinned = Upgrade(declared, pythons, needed)
    if not unpinned.too_old:
        return unpinned
    floors = [each.lowest for each in declared(SDK) if not each.is_resolved]
    least = Upgrade(declared, pythons, needed, max([needed, *floors]))
    settled = Upgrade(declared, pythons, needed, max(least.new, Version(SETTLED_SDK)))
    is_capped = any(not each.is_resolved for each, _ in settled.caps)
    return least if is_capped or settled.breaks else settled


def _python_for(sdk: Version) -> Version:
    return max(Version(python) for first, python in PYTHONS.items() if Version(first) <= sdk)


def _dependencies(sdk: Version) -> dict[str, Version]:
    rows = (row for first, row in DEPENDENCIES.items() if Version(first) <= sdk)
    return {name: Version(version) for row in rows for name, version in row.items()}
