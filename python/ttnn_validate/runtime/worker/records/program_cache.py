"""TT-NN's program cache as it would be if every call were made.

A replayed call builds nothing, so its programs are only *imagined*. A real call may then build a program that it would
have found in the cache, with other scratch or other tables. That is a *doubt*, and the run is repeated without it.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ....device.live.programs import ProgramUse
from .record import FamilyUse


@dataclass(frozen=True, slots=True)
class Doubts:
    """What must be run for real."""

    families: frozenset[str] = frozenset()
    """Every call that builds a program of one of these."""
    keys: frozenset[str] = frozenset()
    """Calls whose replay went wrong."""


class ProgramCache:
    """The names of the cached programs, by family, in a run that avoids the `earlier` doubts."""

    def __init__(self, earlier: Doubts) -> None:
        self._earlier = earlier
        self._real: defaultdict[str, set[str]] = defaultdict(set)
        self._all: defaultdict[str, set[str]] = defaultdict(set)
        self._builders: list[Sequence[FamilyUse]] = []
        self._doubted_families: set[str] = set()
        self._doubted_keys: set[str] = set()

    def would_repeat(self, key: str, uses: Iterable[FamilyUse]) -> bool:
        """Whether a call would now build and reuse just what it did then."""
        if key in self._earlier.keys:
            return False
        for use in uses:
            cached = self._all[use.family]
            if use.reused and not cached.issuperset(use.cached_before):
                return False
            if use.built and (use.family in self._earlier.families or not cached.issubset(use.cached_before)):
                return False
        return True

    def imagine(self, uses: Sequence[FamilyUse]) -> None:
        built = [(use.family, use.built) for use in uses if use.built]
        for family, name in built:
            self._all[family].add(name)
        if built:
            self._builders.append(uses)

    def note_real(self, key: str, programs: Sequence[ProgramUse]) -> tuple[FamilyUse, ...]:
        """For a call that was made, whether it succeeded or not."""
        lookups: defaultdict[str, list[bool | None]] = defaultdict(list)
        for program in programs:
            lookups[program.family].append(program.was_cached)
        uses = tuple(self._use(key, family, were_cached) for family, were_cached in lookups.items())
        for use in uses:
            if not use.built:
                continue
            if self._all[use.family] != self._real[use.family]:
                self._doubted_families.add(use.family)
            self._real[use.family].add(use.built)
        self.imagine(uses)
        return uses

    def doubt(self, key: str) -> None:
        self._doubted_keys.add(key)

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._doubted_families or self._doubted_keys)

    def doubts(self) -> Doubts | None:
        """All so far, if this run added any."""
        if not self.is_in_doubt:
            return None
        families = self._with_companions(self._doubted_families | self._earlier.families)
        return Doubts(frozenset(families), self._earlier.keys | self._doubted_keys)

    def _use(self, key: str, family: str, were_cached: list[bool | None]) -> FamilyUse:
        name = hashlib.sha256(f"{key}{were_cached}".encode()).hexdigest()[:16]
        built = None if all(were_cached) else name
        return FamilyUse(family, tuple(sorted(self._real[family])), built=built, reused=any(were_cached))

    def _with_companions(self, families: set[str]) -> set[str]:
        """A call that is made for the sake of one family needs its other programs to be real too."""
        while True:
            companions: set[str] = set()
            for uses in self._builders:
                if any(use.built and use.family in families for use in uses):
                    companions.update(use.family for use in uses)
            if companions <= families:
                return families
            families = families | companions
