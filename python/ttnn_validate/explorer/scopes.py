"""The layers that an op is nested in, read from the name in its location."""

from __future__ import annotations

import re

from ..model.location import UNKNOWN_LOCATION, Location

_POSITION = re.compile(r":\d+(:\d+)?$")
# An index stays with what it indexes, as in layers.3, and nothing is cut inside brackets.
_SCOPE = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|\.\d+\b|[^./])+")
_MODULE = re.compile(r"\w+\[[^\]]*\]")


def scopes(location: Location) -> list[str]:
    """The layers, outermost first, without the op's own name."""
    name = location.name
    if "|" in name:
        # tt-xla packs the modules, the source line and the aten op between bars.
        found = _MODULE.findall(name)
    elif name == UNKNOWN_LOCATION.name or _POSITION.search(name):
        # A place in a source file names no layers.
        found = []
    else:
        found = _SCOPE.findall(name)[:-1]
    # A slash would nest them further.
    return [scope.replace("/", "\u2215") for scope in found]
