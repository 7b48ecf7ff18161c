"""From the name of a compiled graph's argument to the key by which tt-xla finds that parameter."""

from __future__ import annotations

import glob
import re

from ..model.location import UNKNOWN_LOCATION
from ..model.program import Op
from .overrides import DEFAULT_KEY

_NUMBERED = re.compile(r"(p|args?_?)\d+([._]\d+)?", re.IGNORECASE)
"""What XLA and FX call an argument whose name is lost."""
_PARAMETRIZED = re.compile(r"\bparametrizations\.(\w+)\.original$")
"""A parameter that had an override when it was compiled."""
_FLATTENED = re.compile(r"(?:getattr_)*l__self___(?P<path>\w+)", re.IGNORECASE)
"""Dynamo's name for a parameter, with underscores for its dots."""
_SEPARATOR = re.compile(r"(?:_+modules__|_)+")


def argument_name(argument: Op) -> str | None:
    """What the model calls an argument, if the graph says."""
    location = argument.location
    is_a_position = location.source is not None and location.name.startswith(location.source.file + ":")
    for name in (argument.attributes.get("ttir.name"), None if is_a_position else location.name):
        if isinstance(name, str) and name not in ("", UNKNOWN_LOCATION.name) and not _NUMBERED.fullmatch(name):
            return name
    return None


def is_flattened(name: str) -> bool:
    return _FLATTENED.fullmatch(name) is not None


def override_key(name: str) -> str:
    """The glob that matches this parameter of the model."""
    if flattened := _FLATTENED.fullmatch(name):
        # There is no telling which underscores were dots.
        return _SEPARATOR.sub("?", flattened["path"])
    if name == DEFAULT_KEY:
        return f"[{name[0]}]{name[1:]}"
    return glob.escape(_PARAMETRIZED.sub(r"\1", name))
