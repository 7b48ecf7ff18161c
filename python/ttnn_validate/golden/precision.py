"""Finds how a value that is right in exact arithmetic lost its precision.

The search first walks back from the value to the point at which the error became too large and stayed so. If that op's
own error is too large, and it is not just one of many such ops, it is to blame. Otherwise the ops with the largest
shares of the error are tried: the graph is run exactly but for the rounding of one op. If that alone does most of the
harm, the op is to blame. If none does, either one op magnifies what it gets, or the loss is spread.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, run
from ..host.node import Node
from ..kernels.source import KernelSource
from ..model.accuracy import LossKind, Score, Tolerance
from .departure import PLAINLY_WRONG
from .inputs import Inputs
from .measurement import Measurement
from .metrics import compare
from .shares import Attribution, attribute

_MOST_TRIED = 3
_SHARE_WORTH_TRYING = 0.2
_MOST_OF_THE_HARM = 0.7
"""Of a relative RMS, and so half of the squared error."""
_ONE_ROUNDING = 0.003
"""The most that rounding a tensor to bfloat16 costs. An op with no more error than this does nothing wrong."""
_MAGNIFIES = 8


@dataclass(frozen=True, slots=True)
class Loss:
    """Where a value lost its precision."""

    kind: LossKind
    value: int
    """The result of the op to blame. For a loss that is spread, the value itself."""
    probe: int
    """The value whose error is explained: the one that was asked about, or the float that its choices came from."""
    attribution: Attribution
    contributors: tuple[int, ...]
    """The values whose ops add any error, the largest first."""
    effect: Score | None = None
    """What the blamed op's error alone does to `probe`, if that is another value."""


def find_loss(
    measurement: Measurement, target: int, *, inputs: Inputs, tolerance: Tolerance, brief: bool = False
) -> Loss:
    """If `brief`, only an op that seems to add most of the error is tried."""
    values = measurement.values
    first = _first_failing(measurement, target)
    probe = target if measurement.graph.types[target].dtype.is_float else first
    attribution = attribute(measurement, probe)
    contributors = tuple(_largest_error_first(measurement, _rounded_up_to(measurement, target)))

    def loss(kind: LossKind, value: int, effect: Score | None = None) -> Loss:
        return Loss(kind, value, probe=probe, attribution=attribution, contributors=contributors, effect=effect)

    error = values[probe].accumulated.rel_rms
    suspects = [value for value in attribution.shares if _may_stand_out(values[value].alone, error)]
    own = values[first].alone
    counts = own.rel_rms > PLAINLY_WRONG or attribution.shares.get(first, 0) >= _SHARE_WORTH_TRYING
    if not attribution.shares or (not own.passed and counts and _may_stand_out(own, error)):
        return loss(LossKind.OP, first)

    is_inexact = probe in measurement.inexact
    least_share = _MOST_OF_THE_HARM**2 if brief or is_inexact else _SHARE_WORTH_TRYING
    suspects = [value for value in suspects[:_MOST_TRIED] if attribution.shares[value] >= least_share]
    if suspects and is_inexact:
        # There is no exact run to add one op's error to.
        return loss(LossKind.OP, suspects[0])
    if suspects:
        experiment = _Experiment(measurement, inputs, probe, tolerance)
        for suspect in suspects:
            effect = values[probe].alone if suspect == probe else experiment.effect_of(suspect)
            if effect and (effect.rel_rms >= _MOST_OF_THE_HARM * error or not values[suspect].alone.passed):
                return loss(LossKind.OP, suspect, None if suspect == probe else effect)

    magnifier = max(attribution.gains, key=attribution.gains.__getitem__, default=None)
    if magnifier is not None and attribution.gains[magnifier] >= _MAGNIFIES:
        return loss(LossKind.MAGNIFIED, magnifier)
    return loss(LossKind.SPREAD, target)


def _may_stand_out(alone: Score, error: float) -> bool:
    """An op that only rounds its result is never blamed for many times that error."""
    return alone.rel_rms > _ONE_ROUNDING or alone.rel_rms * _MAGNIFIES >= error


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


class _Experiment:
    """Runs the graph exactly but for one op."""

    def __init__(self, measurement: Measurement, inputs: Inputs, probe: int, tolerance: Tolerance) -> None:
        self._measurement = measurement
        self._inputs = inputs
        self._probe = probe
        self._tolerance = tolerance
        graph = measurement.graph
        chosen = [value for node in graph.ancestors([probe]) for value in node.outputs if value in measurement.choices]
        self._exact, *choices = run(graph, inputs.exact, [probe, *chosen])
        self._choices = dict(zip(chosen, choices, strict=True))

    def effect_of(self, suspect: int) -> Score | None:
        """The probe's score if only the suspect's op rounds. None if that cannot be computed."""
        graph = self._measurement.graph
        hook = _RoundOneOp(graph, graph.producers[suspect], self._measurement.kernels, self._choices)
        try:
            with np.errstate(all="ignore"):
                (disturbed,) = run(graph, self._inputs.exact, [self._probe], adjust=hook)
        except NotComputable:
            return None
        disturbed, exact = np.broadcast_arrays(disturbed, self._exact)
        return compare(disturbed, exact, self._tolerance)


@dataclass(frozen=True, slots=True)
class _RoundOneOp:
    """A hook for the interpreter that adds one op's own error to an exact run."""

    graph: Dataflow
    culprit: Node
    kernels: KernelSource | None
    choices: Mapping[int, Array]
    """By value, the choices that stay as they are in the exact run."""

    def __call__(self, node: Node, operands: list[Any], results: list[Array]) -> list[Array]:
        if node is self.culprit:
            results = self._disturbed(operands, results)
        return [self.choices.get(value, result) for value, result in zip(node.outputs, results, strict=True)]

    def _disturbed(self, operands: list[Any], results: list[Array]) -> list[Array]:
        node = self.culprit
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
