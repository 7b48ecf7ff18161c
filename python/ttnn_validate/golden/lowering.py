"""Finds where a lowered graph stops computing what its reference does.

`pairing` names suspects: ops, each with a value of the reference that it may have been meant to have. That value is put
in the op's place and the graph is run again. The first op with which that mends the output is the one to blame.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..host.dataflow import Dataflow, Node
from ..host.exact import Array, Ints, NotComputable
from ..host.interpreter import PerChip, as_held, run
from ..model.accuracy import Score, Tolerance
from .arrays import fits
from .inputs import Inputs
from .measure import lowering_tolerance
from .metrics import compare
from .pairing import Pair, Pairing

_FLOAT32_NOISE = 1e-4
_PLAINLY_WRONG = 5
"""Times the tolerance for an output. No rounded constant moves one op's result so far."""
_IMPROVEMENT = 4
_FEWEST_RUNS, _MOST_RUNS, _ELEMENTS_FOR_ALL_RUNS = 12, 150, 1 << 30


@dataclass(frozen=True, slots=True)
class Divergence:
    node: Node
    counterpart: Node
    proven: Score | None = None
    """If the counterpart's values in its place mend the output: how far its own are from them."""


@dataclass(frozen=True, slots=True)
class Lowering:
    pairing: Pairing
    inputs: Inputs
    tolerance: Tolerance

    def divergence(self, position: int, golden: Array, score: Score) -> Divergence | None:
        """Why an output has this score in exact arithmetic. None if it passes, and no op is plainly wrong."""
        if score.passed and score.rel_rms < _FLOAT32_NOISE:
            return None
        likely = [] if score.passed else self.pairing.suspects(position)
        suspects = dict.fromkeys([*likely, *self.pairing.faded_suspects(position)])
        found = self._experiment(islice(suspects, _affordable_runs(self.inputs.graph)), position, golden, score)
        if score.passed:
            least = _PLAINLY_WRONG * lowering_tolerance(self.tolerance).rel_rms
            return found if found and found.proven and found.proven.rel_rms > least else None
        return found or self._divergence(*likely[0])

    def _divergence(self, value: int, twin: int, proven: Score | None = None) -> Divergence:
        return Divergence(self.pairing.ours.node(value), self.pairing.theirs.node(twin), proven)

    def _experiment(self, pairs: Iterable[Pair], position: int, golden: Array, score: Score) -> Divergence | None:
        graph, tolerance = self.inputs.graph, lowering_tolerance(self.tolerance)
        suspects = sorted(pairs, key=lambda pair: graph.producers[pair[0]].step)
        arrays = run(self.pairing.theirs.graph, self.inputs.for_reference, [twin for _, twin in suspects])
        for (value, twin), array in zip(suspects, arrays, strict=True):
            type = graph.types[value]
            if isinstance(array, PerChip) or isinstance(golden, PerChip) or array.size != type.volume:
                continue
            patch = _Patch(value, _laid_out(as_held(array, type), type.shape))
            try:
                (result,) = run(graph, self.inputs.exact, [graph.outputs[position]], adjust=patch)
            except NotComputable:
                continue
            if result.size == golden.size and patch.replaced is not None:
                result = result != 0 if golden.dtype == np.bool_ else result
                mended = compare(result.reshape(golden.shape), golden, tolerance)
                if mended.passed and mended.rel_rms <= score.rel_rms / _IMPROVEMENT:
                    return self._divergence(value, twin, compare(patch.replaced, patch.values, tolerance))
        return None


@dataclass
class _Patch:
    value: int
    values: Array
    replaced: Array | None = None

    def __call__(self, node: Node, inputs: list[Any], results: list[Array]) -> list[Array]:
        for position, output in enumerate(node.outputs):
            if output == self.value and results[position].shape == self.values.shape:
                self.replaced, results[position] = results[position], self.values
        return results


def _laid_out(array: Array, shape: Ints) -> Array:
    """TT-NN keeps an image's channels last."""
    if array.ndim == 4 and not fits(array.shape, shape) and fits((last := np.moveaxis(array, 1, 3)).shape, shape):
        return last.reshape(shape)
    return array.reshape(shape)


def _affordable_runs(graph: Dataflow) -> int:
    """Counted in elements, never in seconds, so that the answer does not depend on the machine."""
    elements = sum(type.volume for type in graph.types.values())
    return min(max(_ELEMENTS_FOR_ALL_RUNS // max(elements, 1), _FEWEST_RUNS), _MOST_RUNS)
