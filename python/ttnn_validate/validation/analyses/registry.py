"""Which analyses the options ask for. Each is imported only then, since some take long to import."""

from __future__ import annotations

from collections.abc import Iterator

from ..options import Options
from .base import Analysis


def wanted_analyses(options: Options) -> Iterator[type[Analysis]]:
    """In the order in which they run."""
    if options.memory:
        from .memory import MemoryAnalysis

        yield MemoryAnalysis
    if options.compares_goldens:
        from .accuracy.analysis import AccuracyAnalysis

        yield AccuracyAnalysis
