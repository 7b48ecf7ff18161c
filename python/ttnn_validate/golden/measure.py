"""Runs one function exactly and as the chip does, side by side, and scores each value before it is freed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..host.dataflow import Dataflow, Node
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live, PerChip
from ..host.semantics import OpRole
from ..model.accuracy import GoldenOrigin, Score, Tolerance
from .fingerprint import Fingerprint, fingerprint
from .goldens import Golden, updated_key
from .in_place import score_written_part
from .inputs import Inputs
from .metrics import compare
from .ties import Ranking, moved, ranking_of

Readings = Callable[[Node], list[Array] | None]
"""What a device held after a node, or None if that was not read."""

_FOLDED_CONSTANTS = 0.01
"""The relative RMS that two exact runs of one model may differ by, since the compiler rounds what it folds."""


@dataclass(frozen=True, slots=True)
class Check:
    """One value against one golden."""

    golden: Golden
    actual: Score
    exact: Score
    """What the graph scores in exact arithmetic."""
    misses_write: bool = False
    """It is an argument whose write is lost, or is wrong where the whole hides that. The scores are of that part."""


@dataclass(frozen=True, slots=True)
class Measured:
    alone: Score
    accumulated: Score
    """Against the same graph in exact arithmetic."""
    checks: tuple[Check, ...] = ()
    modelled: Score | None = None
    """With a device's values, what `alone` should have been."""
    all_nan: bool = False


@dataclass
class Measurement:
    graph: Dataflow
    values: dict[int, Measured] = field(default_factory=dict)
    """Without those that are only moved, unless they have a golden or are outputs."""
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    unknown: dict[Node, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Pair:
    exact: Array
    actual: Array
    ranking: Ranking | None = None


def lowering_tolerance(tolerance: Tolerance) -> Tolerance:
    """Exact arithmetic on both sides leaves no room for rounding, so a small mistake must not pass as that."""
    return replace(tolerance, rel_rms=max(tolerance.rel_rms / 10, min(tolerance.rel_rms, _FOLDED_CONSTANTS)))


def measure(
    inputs: Inputs, goldens: Mapping[int, Sequence[Golden]], tolerance: Tolerance, readings: Readings | None = None
) -> Measurement:
    with np.errstate(all="ignore"):
        return _Meter(inputs, goldens, tolerance, readings).run()


class _Meter:
    def __init__(
        self, inputs: Inputs, goldens: Mapping[int, Sequence[Golden]], tolerance: Tolerance, readings: Readings | None
    ) -> None:
        self._inputs, self._goldens, self._tolerance, self._readings = inputs, goldens, tolerance, readings
        self._graph, self._interpreter = inputs.graph, Interpreter(inputs.graph)
        self._judged = {*goldens, *inputs.graph.outputs}
        self._result = Measurement(inputs.graph)

    def run(self) -> Measurement:
        live: Live[_Pair] = Live(self._graph, self._graph.on_demand())
        for node in live:
            operands = live.inputs(node)
            if node.is_argument:
                given = self._inputs.exact(node.outputs[0])
                operands = [_Pair(given, given)]
            try:
                if operands is not None:
                    live.values.update(zip(node.outputs, self._step(node, operands), strict=True))
            except NotComputable as reason:
                self._result.unknown[node] = str(reason)
        return self._result

    def _step(self, node: Node, operands: Sequence[_Pair | None]) -> list[_Pair]:
        evaluate, lossless = self._interpreter.evaluate, self._graph.is_lossless(node)
        exact_in, actual_in = [pair and pair.exact for pair in operands], [pair and pair.actual for pair in operands]
        if any(value in self._graph.prepared and value in self._judged for value in node.outputs):
            raise NotComputable("its result is in an order that only TT-NN knows")
        exact = evaluate(node, exact_in)
        undisturbed = all(pair.exact is pair.actual for pair in operands if pair)
        ideal = exact if undisturbed else evaluate(node, actual_in)
        modelled = ideal if lossless else evaluate(node, actual_in, emulated=True)
        actual = (self._readings(node) if self._readings else None) or modelled
        rankings = self._rankings(node, operands, exact_in, actual_in)
        pairs = [_Pair(exact[i], actual[i], rankings.get(i)) for i in range(len(exact))]
        for value, pair, best, model in zip(node.outputs, pairs, ideal, modelled, strict=True):
            if self._inputs.reference:
                self._result.fingerprints[value] = fingerprint(pair.exact)
            alone = self._score(pair.actual, best, pair)
            if node.role is OpRole.COMPUTE or alone.max_error or not alone.passed or value in self._judged:
                self._result.values[value] = Measured(
                    alone,
                    alone if best is pair.exact else self._score(pair.actual, pair.exact, pair),
                    tuple(self._check(value, pair, golden) for golden in self._goldens.get(value, ())),
                    None if actual is modelled else self._score(model, best, pair),
                    value in self._judged and pair.exact.size > 0 and bool(np.isnan(pair.exact).all()),
                )
        return pairs

    def _rankings(
        self, node: Node, operands: Sequence[_Pair | None], exact: Sequence[Any], actual: Sequence[Any]
    ) -> dict[int, Ranking | None]:
        if node.role is OpRole.CREATE or not node.outputs or any(isinstance(x, PerChip) for x in exact):
            return {}
        call, shape = self._interpreter.call(node), self._graph.types[node.outputs[0]].shape
        if operands and operands[0] and operands[0].ranking:
            return {0: moved(operands[0].ranking, node, call, shape)}
        found = ranking_of(node, call, exact, actual, shape, self._tolerance)
        return dict([found] if found else [])

    def _check(self, value: int, pair: _Pair, golden: Golden) -> Check:
        expected, exact, actual = golden.stored.load(), pair.exact, pair.actual
        if golden.source is not GoldenOrigin.REFERENCE:
            exact, actual = (np.asarray(x[0, 0]) if isinstance(x, PerChip) else x for x in (exact, actual))
        if not isinstance(expected, PerChip):
            expected = expected.reshape(exact.shape[2:] if isinstance(exact, PerChip) else exact.shape)
        if expected.dtype == np.bool_:
            # The chip has no booleans, and to tt-mlir any number but zero is true.
            exact, actual = exact != 0, actual != 0
        strict = lowering_tolerance(self._tolerance) if golden.source is GoldenOrigin.REFERENCE else None
        check = Check(golden, self._score(actual, expected, pair), self._score(exact, expected, pair, strict))
        position = self._argument_left_as(value, golden)
        if position is None or (position in self._graph.updated and not check.exact.passed):
            return check
        initial = self._inputs.at(position)
        part = score_written_part(initial, exact, expected, self._tolerance)
        if part is None or part.passed:
            return check
        part = replace(part, remark=f"in the elements that are written, {part.remark}")
        return Check(golden, actual=part, exact=part, misses_write=True)

    def _argument_left_as(self, value: int, golden: Golden) -> int | None:
        """The position of the argument that ends as this value, if it is written or the golden says that it is."""
        if value not in self._graph.final_arguments:
            return None
        position = self._graph.final_arguments.index(value)
        written = position in self._graph.updated or golden.stored.key.endswith(updated_key(position))
        return position if written else None

    def _score(self, actual: Array, golden: Array, pair: _Pair, tolerance: Tolerance | None = None) -> Score:
        if actual.shape != golden.shape:
            # One of them is the same on every chip.
            actual, golden = np.broadcast_arrays(actual, golden)
        if pair.ranking:
            return pair.ranking.score(actual, golden, self._tolerance)
        return compare(actual, golden, tolerance or self._tolerance)
