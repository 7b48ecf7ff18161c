"""How close a graph's numbers are to their goldens."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Accuracy:
    values: str
    """Where the numbers came from: `emulated` or `device`."""
