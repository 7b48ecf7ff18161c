"""Reads the signatures that TT-NN's bindings carry, and names the arguments of a call by them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_DEFAULT = re.compile(r"= \\=?(\d+)$")
_TENSOR = re.compile(r"\.Tensor\b")


@dataclass(frozen=True, slots=True)
class Parameter:
    """One parameter of one overload."""

    name: str
    by_position: bool
    is_tensor: bool
    has_default: bool
    default: Any = None


Overload = tuple[Parameter, ...]


@cache
def overloads_of(method: Any) -> tuple[Overload, ...]:
    """Of a constructor, or of an op's `__call__`. Empty for what is written in Python."""
    return tuple(_overload(text, defaults) for text, _, defaults in getattr(method, "__nb_signature__", ()))


def named(overload: Overload, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
    """The given arguments by their names. None if they are not for this overload."""
    positional = [parameter.name for parameter in overload if parameter.by_position]
    given = dict(zip(positional, args, strict=False))
    if len(args) > len(positional) or given.keys() & kwargs.keys():
        return None
    given.update(kwargs)
    required = {parameter.name for parameter in overload if not parameter.has_default}
    return given if required <= given.keys() <= {parameter.name for parameter in overload} else None


def _overload(text: str, defaults: Sequence[Any] | None) -> Overload:
    listed = text[text.index("(") + 1 : text.rindex(")")]
    # A list of tensors is no tensor, and its commas part no parameters.
    while _BRACKETED.search(listed):
        listed = _BRACKETED.sub("", listed)
    parameters = []
    by_position = True
    for part in map(str.strip, listed.split(",")):
        by_position = by_position and not part.startswith("*")
        name, _, annotation = part.partition(":")
        if name.isidentifier() and name != "self":
            numbered = _DEFAULT.search(annotation)
            default = defaults[int(numbered[1])] if numbered and defaults else None
            parameters.append(Parameter(name, by_position, bool(_TENSOR.search(annotation)), bool(numbered), default))
    return tuple(parameters)
