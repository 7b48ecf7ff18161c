"""Device memory over a run."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MemoryProfile:
    pass
