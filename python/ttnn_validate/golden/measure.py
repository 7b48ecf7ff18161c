"""Runs one function exactly and as the chip does, side by side, and scores each value before it is freed.

Each result of an op is computed in up to four versions:

- *exact*: exact arithmetic from the function's arguments on.
- *ideal*: exact arithmetic in this op alone, on the operands that the chip would give it.
- *modelled*: the model of the chip's arithmetic, on those same operands.
- *actual*: what a device held or a kernel on the simulator gave, and otherwise the modelled version.

Actual against ideal is the op's own error. Actual against exact is all the error so far.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..host.dataflow import Dataflow
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live, PerChip
from ..host.node import Node
from ..host.semantics import OpRole
from ..kernels.runner import Launch
from ..kernels.source import KernelSource
from ..model.accuracy import Score, Tolerance
from .departure import agrees, is_unexplained, where_defined
from .fingerprint import Fingerprint, fingerprint
from .goldens import Golden, updated_key
from .in_place import score_written_part
from .inputs import Inputs
from .metrics import compare
from .overlap import Begun, Overlap
from .ties import Ranking, ranking_after_move, ranking_of

Key = TypeVar("Key")
Entry = TypeVar("Entry")

Readings = Callable[[Node], list[Array] | None]
"""Gives what a device held after a node, or None if that was not read."""

_FOLDED_CONSTANTS = 0.01
"""The relative RMS that two exact runs of one model may differ by, since the compiler rounds what it folds."""
_STRICTER = 10
"""The tolerance between two exact runs is this many times tighter than the user's."""


@dataclass(frozen=True, slots=True)
class Check:
    """The scores of one value against one golden."""

    golden: Golden
    actual: Score
    """In the chip's arithmetic."""
    exact: Score
    """In exact arithmetic."""
    misses_write: bool = False
    """The value is an argument whose write in place is lost or wrong. The scores are then of the written part alone."""


@dataclass(frozen=True, slots=True)
class Measured:
    """All the scores of one value."""

    alone: Score
    """Its op's own error."""
    accumulated: Score
    """Against the same graph in exact arithmetic."""
    checks: tuple[Check, ...] = ()
    """One for each of its goldens, the most trusted first."""
    modelled: Score | None = None
    """With a device's or a kernel's values, what the model of the chip predicts for `alone`."""
    all_nan: bool = False
    wrong_kernel: Score | None = None
    """Its op's own error, if that fails and is far beyond what is predicted."""


@dataclass
class Measurement:
    """What is kept of one function's run."""

    graph: Dataflow
    values: dict[int, Measured] = field(default_factory=dict)
    """Those that are only moved are left out, unless they have a golden or are outputs."""
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    """Of the exact values, if there is a reference to pair them with."""
    uncomputable: dict[Node, str] = field(default_factory=dict)
    """The ops that the host cannot evaluate, each with the reason."""
    taken_on_trust: dict[Node, str] = field(default_factory=dict)
    """Those of them whose kernels' results stand for their exact ones, so that later ops have operands."""
    inexact: set[int] = field(default_factory=set)
    """The values that depend on such an op."""
    kernels: KernelSource | None = None


@dataclass(frozen=True, slots=True)
class _Versions:
    """The versions of a value that later ops read."""

    exact: Array
    actual: Array
    ranking: Ranking | None = None
    """If the value holds indices, how they were chosen."""


@dataclass(frozen=True, slots=True)
class _Computed:
    """The host's versions of one op's results."""

    exact: list[Array]
    ideal: list[Array]
    modelled: list[Array]
    rankings: Mapping[int, Ranking | None]


def lowering_tolerance(tolerance: Tolerance) -> Tolerance:
    """The stricter tolerance between two exact runs, where a small mistake must not pass as rounding."""
    floor = min(tolerance.rel_rms, _FOLDED_CONSTANTS)
    return replace(tolerance, rel_rms=max(tolerance.rel_rms / _STRICTER, floor))


def measure(
    inputs: Inputs,
    goldens: Mapping[int, Sequence[Golden]],
    *,
    tolerance: Tolerance,
    readings: Readings | None = None,
    kernels: KernelSource | None = None,
) -> Measurement:
    with np.errstate(all="ignore"):
        return _Meter(inputs, goldens, tolerance=tolerance, readings=readings, kernels=kernels).run()


class _Meter:
    """One measurement in progress."""

    def __init__(
        self,
        inputs: Inputs,
        goldens: Mapping[int, Sequence[Golden]],
        *,
        tolerance: Tolerance,
        readings: Readings | None,
        kernels: KernelSource | None,
    ) -> None:
        self._inputs = inputs
        self._goldens = goldens
        self._tolerance = tolerance
        self._readings = readings
        self._kernels = kernels
        self._graph = inputs.graph
        self._interpreter = Interpreter(inputs.graph)
        self._judged = {*goldens, *inputs.graph.outputs}
        """The values that can fail the comparison."""
        self._order = list(self._graph.on_demand())
        self._live: Live[_Versions] = Live(self._graph, self._order)
        self._result = Measurement(inputs.graph, kernels=kernels)

    def run(self) -> Measurement:
        kernels = self._kernels
        after = kernels.earlier_instances(self._order) if kernels else {}
        Overlap(self._graph, self._order, width=kernels.cores if kernels else 1, after=after).run(self._begin)
        # The order in which kernels end must not show in a report.
        result = self._result
        values = [value for node in self._order for value in node.outputs]
        result.values = _in_order(result.values, values)
        result.fingerprints = _in_order(result.fingerprints, values)
        result.uncomputable = _in_order(result.uncomputable, self._order)
        result.taken_on_trust = _in_order(result.taken_on_trust, self._order)
        return result

    def _begin(self, node: Node) -> Begun:
        """Starts the op's kernel, and meanwhile computes the host's versions."""
        operands = self._live.inputs(node)
        if node.is_argument:
            given = self._inputs.exact(node.outputs[0])
            operands = [_Versions(exact=given, actual=given)]
        if operands is None:
            # An op before it could not be computed.
            return Begun(partial(self._live.release_after, node))
        launch = None
        if self._kernels:
            held = self._live.values
            launch = self._kernels.start(node, {value: held[value].actual for value in self._graph.operands(node)})
        try:
            computed = self._compute(node, operands)
        except NotComputable as reason:
            self._result.uncomputable[node] = str(reason)
            computed = None
        return Begun(partial(self._end, node, computed, launch), waits_for=launch.futures if launch else ())

    def _compute(self, node: Node, operands: Sequence[_Versions | None]) -> _Computed:
        if any(value in self._graph.prepared and value in self._judged for value in node.outputs):
            raise NotComputable("its result is in an order that only TT-NN knows")
        exact_operands = [operand.exact if operand else None for operand in operands]
        actual_operands = [operand.actual if operand else None for operand in operands]

        # Versions that must be equal share one array, which saves both computing and scoring them.
        exact = self._interpreter.evaluate(node, exact_operands)
        if all(operand.exact is operand.actual for operand in operands if operand):
            ideal = exact
        else:
            ideal = self._interpreter.evaluate(node, actual_operands)
        if self._graph.is_lossless(node):
            modelled = ideal
        else:
            modelled = self._interpreter.evaluate(node, actual_operands, emulated=True)
        rankings = self._rankings(node, operands, exact=exact_operands, actual=actual_operands)
        return _Computed(exact=exact, ideal=ideal, modelled=modelled, rankings=rankings)

    def _end(self, node: Node, computed: _Computed | None, launch: Launch | None) -> None:
        """Scores the op's results, and keeps them for the ops that follow."""
        ran = launch.result() if launch else None
        real = ran.arrays if ran else None
        if computed and self._readings:
            try:
                real = self._readings(node)
            except NotComputable as reason:
                self._result.uncomputable[node] = str(reason)
                computed = None
        if computed:
            self._keep(node, computed, real)
        elif real:
            self._result.taken_on_trust[node] = self._result.uncomputable.pop(node)
            self._result.inexact |= self._graph.descendants(node)
            self._keep(node, _Computed(exact=real, ideal=real, modelled=real, rankings={}), real=None)
        if self._kernels and ran:
            scores = [self._result.values[value] for value in node.outputs if value in self._result.values]
            departs = any(score.modelled and not agrees(score.alone, score.modelled) for score in scores)
            is_wrong = any(not score.alone.passed for score in scores)
            self._kernels.ran(node, ran, departs=departs or computed is None, is_wrong=is_wrong)
        self._live.release_after(node)

    def _keep(self, node: Node, computed: _Computed, real: list[Array] | None) -> None:
        """`real` are the results of a device or a kernel, which take the place of the modelled ones."""
        actual = real or computed.modelled
        for index, value in enumerate(node.outputs):
            result = _Versions(computed.exact[index], actual[index], computed.rankings.get(index))
            self._record(
                value, result, ideal=computed.ideal[index], predicted=computed.modelled[index] if real else None
            )
            self._live.values[value] = result

    def _record(self, value: int, result: _Versions, *, ideal: Array, predicted: Array | None) -> None:
        """Scores one result. `predicted` is its modelled version, if the actual one is real."""
        if self._inputs.reference:
            self._result.fingerprints[value] = fingerprint(result.exact)
        alone = self._score(result.actual, ideal, result.ranking)
        modelled = None if predicted is None else self._score(predicted, ideal, result.ranking)
        is_judged = value in self._judged
        is_unchanged = alone.passed and not alone.max_error and not (modelled and modelled.max_error)
        if is_unchanged and not is_judged and self._graph.producers[value].role is not OpRole.COMPUTE:
            return

        accumulated = alone if ideal is result.exact else self._score(result.actual, result.exact, result.ranking)
        self._result.values[value] = Measured(
            alone=alone,
            accumulated=accumulated,
            checks=tuple(self._check(value, result, golden) for golden in self._goldens.get(value, ())),
            modelled=modelled,
            all_nan=is_judged and result.exact.size > 0 and bool(np.isnan(result.exact).all()),
            wrong_kernel=self._beyond_the_model(result, ideal, modelled) if modelled and not alone.passed else None,
        )

    def _beyond_the_model(self, result: _Versions, ideal: Array, modelled: Score) -> Score | None:
        score = self._score(where_defined(result.actual, ideal), ideal, result.ranking)
        is_wrong = not score.passed and is_unexplained(score, modelled, holds_integers=ideal.dtype.kind != "f")
        return score if is_wrong else None

    def _rankings(
        self, node: Node, operands: Sequence[_Versions | None], *, exact: Sequence[Any], actual: Sequence[Any]
    ) -> Mapping[int, Ranking | None]:
        """For each of the node's results that holds indices, by position, how they were chosen."""
        if node.role is OpRole.CREATE or not node.outputs or any(isinstance(array, PerChip) for array in exact):
            return {}
        call = self._interpreter.call(node)
        shape = self._graph.types[node.outputs[0]].shape
        first = operands[0] if operands else None
        if first and first.ranking:
            return {0: ranking_after_move(first.ranking, node, call=call, shape=shape)}
        return ranking_of(node, call, exact=exact, actual=actual, shape=shape, tolerance=self._tolerance)

    def _check(self, value: int, result: _Versions, golden: Golden) -> Check:
        exact, actual, expected = _made_comparable(result, golden)
        both_are_exact = golden.is_from_reference and value not in self._result.inexact
        exact_tolerance = lowering_tolerance(self._tolerance) if both_are_exact else self._tolerance
        whole = Check(
            golden,
            actual=self._score(actual, expected, result.ranking),
            exact=self._score(exact, expected, result.ranking, tolerance=exact_tolerance),
        )

        # For an argument that is written in place, the score of the whole can hide a wrong write.
        position = self._written_argument(value, golden)
        if position is None:
            return whole
        if position in self._graph.updated and not whole.exact.passed:
            return whole
        initial = self._inputs.at(position)
        part = score_written_part(initial=initial, final=exact, golden=expected, tolerance=self._tolerance)
        if part is None or part.passed:
            return whole
        part = replace(part, remark=f"in the elements that are written, {part.remark}")
        return Check(golden, actual=part, exact=part, misses_write=True)

    def _written_argument(self, value: int, golden: Golden) -> int | None:
        """The position of the argument that ends as this value, if it is written or the golden says that it is."""
        if value not in self._graph.final_arguments:
            return None
        position = self._graph.final_arguments.index(value)
        if position in self._graph.updated or golden.stored.key.endswith(updated_key(position)):
            return position
        return None

    def _score(
        self, actual: Array, golden: Array, ranking: Ranking | None, *, tolerance: Tolerance | None = None
    ) -> Score:
        if actual.shape != golden.shape:
            # One of them is the same on every chip.
            actual, golden = np.broadcast_arrays(actual, golden)
        if ranking:
            return ranking.score(actual, golden, self._tolerance)
        return compare(actual, golden, tolerance or self._tolerance)


def _in_order(entries: dict[Key, Entry], keys: Iterable[Key]) -> dict[Key, Entry]:
    return {key: entries[key] for key in keys if key in entries}


def _made_comparable(result: _Versions, golden: Golden) -> tuple[Array, Array, Array]:
    """The exact version, the actual version and the golden's array, in forms that can be compared."""
    expected = golden.stored.load()
    exact = result.exact
    actual = result.actual
    if not golden.is_from_reference:
        exact = _on_first_chip(exact)
        actual = _on_first_chip(actual)
    if not isinstance(expected, PerChip):
        shape_on_a_chip = exact.shape[2:] if isinstance(exact, PerChip) else exact.shape
        expected = expected.reshape(shape_on_a_chip)
    if expected.dtype == np.bool_:
        # The chip has no booleans, and to tt-mlir any number but zero is true.
        exact = exact != 0
        actual = actual != 0
    return exact, actual, expected


def _on_first_chip(array: Array) -> Array:
    return np.asarray(array[0, 0]) if isinstance(array, PerChip) else array
