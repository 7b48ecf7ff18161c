"""Users' text, made safe for a terminal line or a comment."""

from __future__ import annotations

import re
from collections.abc import Sequence

_LONGEST_QUOTE = 4000
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with nothing that a terminal or an editor would obey."""
    if text.isprintable():
        return str(text)
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 4]} ..."


def quoted_line(lines: Sequence[str], number: int) -> str:
    """A line of a module, counted from 1, as a report quotes it. Empty if there is no such line."""
    if not 0 < number <= len(lines):
        return ""
    return lines[number - 1].strip()[:_LONGEST_QUOTE]
