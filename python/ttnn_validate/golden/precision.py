"""Finds the op whose rounding does the most to spoil a value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..host.chip.formats import stored
from ..host.dataflow import Node
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, run
from ..model.accuracy import Score, Tolerance
from .inputs import Inputs
from .measure import Measurement
from .metrics import compare

_LARGEST, _NEAREST = 3, 3
"""How many ops of each sort are tried on their own."""


@dataclass(frozen=True, slots=True)
class Loss:
    value: int
    """The result of the op to blame."""
    first_failing: int
    effect: Score | None
    """What its error alone does to `first_failing`, if that is another value."""
    contributors: tuple[int, ...]
    """The values whose ops add any error, the largest first."""


def find_loss(measurement: Measurement, target: int, inputs: Inputs, tolerance: Tolerance) -> Loss:
    graph, values = measurement.graph, measurement.values
    first = _first_failing(measurement, target)

    def lossy(value: int) -> list[int]:
        made = (output for node in graph.ancestors([value]) for output in node.outputs)
        return [output for output in made if output in values and values[output].alone.rel_rms]

    def largest(candidates: list[int]) -> list[int]:
        return sorted(candidates, key=lambda value: -values[value].alone.rel_rms)

    contributors, before = tuple(largest(lossy(target))), lossy(first)
    if not values[first].alone.passed or not before or before == [first]:
        return Loss(first, first, None, contributors)
    # A small error that a later op magnifies can matter more than a large one that is averaged away.
    suspects = list(dict.fromkeys(largest(before)[:_LARGEST] + before[-_NEAREST:]))
    (exact,) = run(graph, inputs.exact, [first])
    effects = {value: _effect(inputs, value, first, exact, tolerance) for value in suspects}
    worst = max(suspects, key=lambda value: effect.rel_rms if (effect := effects[value]) else 0)
    return Loss(worst, first, None if worst == first else effects[worst], contributors)


def _first_failing(measurement: Measurement, target: int) -> int:
    """The earliest value from which the error stays too large all the way to `target`."""
    graph, seen, stack, failing = measurement.graph, {target}, [target], [target]
    while stack:
        for value in set(graph.operands(graph.producers[stack.pop()])) - seen:
            seen.add(value)
            measured = measurement.values.get(value)
            if measured is None or not measured.accumulated.passed:
                stack.append(value)
                failing += [value] if measured else []
    return min(failing, key=lambda value: graph.producers[value].step)


def _effect(inputs: Inputs, value: int, target: int, exact: Array, tolerance: Tolerance) -> Score | None:
    """Runs the graph exactly, but for the error of one op."""
    graph = inputs.graph
    interpreter, culprit = Interpreter(graph), graph.producers[value]

    def adjust(node: Node, operands: list[Any], results: list[Array]) -> list[Array]:
        if node is not culprit:
            return results
        if not node.is_argument:
            types = [graph.types.get(operand) for operand in node.inputs]
            operands = [stored(x, type.dtype) if type else x for x, type in zip(operands, types, strict=True)]
        versions = zip(
            results, interpreter.evaluate(node, operands), interpreter.evaluate(node, operands, True), strict=True
        )
        return [
            result - ideal + rounded if _all_finite_floats(ideal) else rounded for result, ideal, rounded in versions
        ]

    try:
        with np.errstate(all="ignore"):
            (disturbed,) = run(graph, inputs.exact, [target], adjust=adjust)
        disturbed, exact = np.broadcast_arrays(disturbed, exact)
        return compare(disturbed, exact, tolerance)
    except NotComputable:
        return None


def _all_finite_floats(array: Array) -> bool:
    return array.dtype.kind == "f" and bool(np.isfinite(array).all())
