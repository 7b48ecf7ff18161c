"""The names of the files that `--repro` writes."""

from __future__ import annotations

import re
from pathlib import Path

_LONGEST_STEM = 80


def file_stem(name: str) -> str:
    """A file's name without its folder and endings, in characters that are safe in another name."""
    stem = Path(name.removesuffix(".gz")).stem
    safe = re.sub(r"\W+", "_", stem).strip("_")
    return safe[:_LONGEST_STEM] or "graph"
