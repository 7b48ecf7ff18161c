"""Evaluates an op on a mesh: on each chip by itself, or across all of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .calls import HostCall
from .exact import Array, NotComputable

Mesh = tuple[int, int]


class PerChip(np.ndarray):  # type: ignore[type-arg]
    """A tensor that differs between the chips of a mesh. Its first two axes are the mesh's."""


def on_each_chip(mesh: Mesh, inputs: Sequence[Any], evaluate: Callable[[Sequence[Any]], list[Array]]) -> list[Array]:
    """The results of an op for which each chip reads only its own values."""
    if not any(isinstance(value, PerChip) for value in inputs):
        return evaluate(inputs)
    by_chip = []
    for chip in np.ndindex(*mesh):
        own = [np.asarray(x[chip]) if isinstance(x, PerChip) else x for x in inputs]
        by_chip.append(evaluate(own))
    by_result = zip(*by_chip, strict=True)
    return [np.stack(parts).reshape(mesh + parts[0].shape).view(PerChip) for parts in by_result]


def across_chips(mesh: Mesh, call: HostCall, inputs: Sequence[Any], arithmetic: Any) -> tuple[Array, ...]:
    """The results of a collective. Each has the mesh's two axes first, of size 1 where the chips agree."""
    operands = [None if position is None else _on_all_chips(mesh, inputs[position]) for position in call.operands]
    keywords = dict(call.keywords)
    if call.takes_math:
        keywords["math"] = arithmetic
    returned = call.semantics.function(*operands, **keywords)
    return returned if isinstance(returned, tuple) else (returned,)


def from_chips(mesh: Mesh, result: Array, shape: tuple[int, ...]) -> Array:
    """A collective's result as one plain array if all chips hold the same, and otherwise as a `PerChip`."""
    if result.shape[2:] != shape:
        raise NotComputable(f"on a mesh of {mesh[0]}x{mesh[1]} its result has the shape {list(result.shape[2:])}")
    first: Array = result[0, 0]
    if all(np.array_equal(result[chip], first) for chip in np.ndindex(*result.shape[:2])):
        return first
    return np.broadcast_to(result, mesh + shape).view(PerChip)


def _on_all_chips(mesh: Mesh, x: Array) -> Array:
    return np.asarray(x) if isinstance(x, PerChip) else np.broadcast_to(x, mesh + x.shape)
