"""Finds the op whose rounding does the most to spoil a value.

The search first walks back from the value to the point at which the error became too large and stayed so. If that op's
own error is too large, it is to blame. Otherwise the error has built up, and a few ops before it are tried: the graph
is run exactly but for the rounding of one op, and the op that then does most harm is blamed.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, run
from ..host.node import Node
from ..kernels.source import KernelSource
from ..model.accuracy import Score, Tolerance
from .inputs import Inputs
from .measure import Measurement
from .metrics import compare

_LARGEST_TRIED = 3
_NEAREST_TRIED = 3


@dataclass(frozen=True, slots=True)
class Loss:
    """Where a value lost its precision."""

    value: int
    """The result of the op to blame."""
    first_failing: int
    """The earliest value from which the error stays too large."""
    effect: Score | None
    """What the blamed op's error alone does to `first_failing`, if that is another value."""
    contributors: tuple[int, ...]
    """The values whose ops add any error, the largest first."""


def find_loss(measurement: Measurement, target: int, *, inputs: Inputs, tolerance: Tolerance) -> Loss:
    first = _first_failing(measurement, target)
    contributors = tuple(_largest_error_first(measurement, _rounded_up_to(measurement, target)))
    rounded = _rounded_up_to(measurement, first)
    fails_alone = not measurement.values[first].alone.passed
    if fails_alone or all(value == first for value in rounded):
        return Loss(value=first, first_failing=first, effect=None, contributors=contributors)
    if first in measurement.inexact:
        # There is no exact run to add one op's error to.
        worst = _largest_error_first(measurement, rounded)[0]
        return Loss(value=worst, first_failing=first, effect=None, contributors=contributors)

    # A small error that a later op magnifies can matter more than a large one that is averaged away.
    largest = _largest_error_first(measurement, rounded)[:_LARGEST_TRIED]
    nearest = rounded[-_NEAREST_TRIED:]
    (exact,) = run(measurement.graph, inputs.exact, [first])
    effects = {}
    for suspect in dict.fromkeys(largest + nearest):
        hook = _RoundOneOp(measurement.graph, measurement.graph.producers[suspect], measurement.kernels)
        effects[suspect] = _effect_alone(inputs, hook, target=first, exact=exact, tolerance=tolerance)

    def harm(suspect: int) -> float:
        effect = effects[suspect]
        return effect.rel_rms if effect else 0

    worst = max(effects, key=harm)
    effect = None if worst == first else effects[worst]
    return Loss(value=worst, first_failing=first, effect=effect, contributors=contributors)


def _rounded_up_to(measurement: Measurement, value: int) -> list[int]:
    """Of the value and all that it depends on, those whose ops add an error of their own. In execution order."""
    found = []
    for node in measurement.graph.ancestors([value]):
        for output in node.outputs:
            if output in measurement.values and measurement.values[output].alone.rel_rms:
                found.append(output)
    return found


def _largest_error_first(measurement: Measurement, values: list[int]) -> list[int]:
    return sorted(values, key=lambda value: -measurement.values[value].alone.rel_rms)


def _first_failing(measurement: Measurement, target: int) -> int:
    """The earliest value from which the error stays too large all the way to `target`."""
    graph = measurement.graph
    seen = {target}
    stack = [target]
    failing = [target]
    while stack:
        node = graph.producers[stack.pop()]
        for value in set(graph.operands(node)) - seen:
            seen.add(value)
            measured = measurement.values.get(value)
            if measured is None:
                # It was only moved, and has the error of its operand.
                stack.append(value)
            elif not measured.accumulated.passed:
                stack.append(value)
                failing.append(value)
    return min(failing, key=lambda value: graph.producers[value].step)


def _effect_alone(
    inputs: Inputs, hook: _RoundOneOp, *, target: int, exact: Array, tolerance: Tolerance
) -> Score | None:
    """The score of `target` against `exact` if only the hook's op rounds. None if that cannot be computed."""
    try:
        with np.errstate(all="ignore"):
            (disturbed,) = run(inputs.graph, inputs.exact, [target], adjust=hook)
        disturbed, exact = np.broadcast_arrays(disturbed, exact)
        return compare(disturbed, exact, tolerance)
    except NotComputable:
        return None


@dataclass(frozen=True, slots=True)
class _RoundOneOp:
    """A hook for the interpreter that adds one op's own error to an exact run."""

    graph: Dataflow
    culprit: Node
    kernels: KernelSource | None

    def __call__(self, node: Node, operands: list[Any], results: list[Array]) -> list[Array]:
        if node is not self.culprit:
            return results
        if not node.is_argument:
            operands = [self._as_stored(value, array) for value, array in zip(node.inputs, operands, strict=True)]
        interpreter = Interpreter(self.graph)
        ideal_results = interpreter.evaluate(node, operands)
        rounded_results = self._on_its_kernel(operands) or interpreter.evaluate(node, operands, emulated=True)

        disturbed = []
        for exact, ideal, rounded in zip(results, ideal_results, rounded_results, strict=True):
            if _all_finite_floats(ideal):
                # Only the difference counts, since the rounding of the operands is the error of other ops.
                disturbed.append(exact - ideal + rounded)
            else:
                disturbed.append(rounded)
        return disturbed

    def _on_its_kernel(self, operands: list[Any]) -> list[Array] | None:
        if self.kernels is None or self.culprit.is_argument:
            return None
        given = zip(self.culprit.inputs, operands, strict=True)
        return self.kernels.run_again(self.culprit, {value: array for value, array in given if array is not None})

    def _as_stored(self, value: int, array: Any) -> Any:
        type = self.graph.types.get(value)
        return stored(array, type.dtype) if type else array


def _all_finite_floats(array: Array) -> bool:
    return array.dtype.kind == "f" and bool(np.isfinite(array).all())
