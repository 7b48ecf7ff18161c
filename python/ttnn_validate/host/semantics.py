"""How an op's function is to be called, and what it does to its operands' values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class OpRole(Enum):
    """What an op does to its operands' values."""

    COMPUTE = auto()
    CREATE = auto()
    MOVE = auto()
    """It rearranges, repeats or drops elements."""
    STORE = auto()
    """It keeps every element in its place, perhaps in another format."""


@dataclass(frozen=True, slots=True)
class Semantics:
    """How the host computes an op."""

    function: Callable[..., Any]
    """It never changes an operand. It returns the results, and then the new value of each operand that is written."""
    role: OpRole = OpRole.COMPUTE
    ignores: tuple[str, ...] = ()
    """Attributes that do not bear on the values. A test holds the reason for each."""
    collective: bool = False
    """The function takes and returns all chips' values, along two leading axes."""


def moves(function: Callable[..., Any], *ignores: str) -> Semantics:
    return Semantics(function, OpRole.MOVE, ignores=ignores)


def computes(function: Callable[..., Any], *ignores: str) -> Semantics:
    return Semantics(function, ignores=ignores)


def collective(function: Callable[..., Any], *ignores: str, role: OpRole = OpRole.COMPUTE) -> Semantics:
    return Semantics(function, role, ignores=("num_links", "sub_device_id", "topology", *ignores), collective=True)


def in_both(table: dict[str, Semantics]) -> dict[str, Semantics]:
    """The entries under their full names, for ops that have one name and one meaning in TTNN and TTIR."""
    return {f"{dialect}.{name}": semantics for name, semantics in table.items() for dialect in ("ttnn", "ttir")}
