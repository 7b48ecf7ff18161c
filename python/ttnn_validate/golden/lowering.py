"""Finds the op at which a lowered graph stops computing what its reference does.

It works by experiment. A suspect is an op together with the reference's value that it may have been meant to produce.
That value is put in the place of the op's result, and the graph is run again in exact arithmetic. The earliest suspect
with which the output comes right is the one to blame.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..host.dataflow import Dataflow
from ..host.exact import Array, Ints, NotComputable
from ..host.interpreter import PerChip, as_held, run
from ..host.node import Node
from ..model.accuracy import Score, Tolerance
from .arrays import fits
from .inputs import Inputs
from .metrics import compare
from .pairing import Pairing
from .scoring import lowering_tolerance
from .suspects import Suspect, SuspectFinder

_FLOAT32_NOISE = 1e-4
"""An output whose relative RMS is below this needs no explanation."""
_PLAINLY_WRONG = 5
"""An op is plainly wrong at this many times an output's tolerance. No rounded constant moves one op's result so far."""
_IMPROVEMENT = 4
"""An experiment succeeds only if it divides the output's error by this."""

_ELEMENTS_FOR_ALL_RUNS = 1 << 30
_FEWEST_RUNS = 12
_MOST_RUNS = 150


@dataclass(frozen=True, slots=True)
class Divergence:
    """The op at which the lowered graph goes wrong, and the reference's op that it should have matched."""

    node: Node
    counterpart: Node
    proof: Score | None = None
    """The op's result against its counterpart's, if an experiment proved the op guilty. None for a best guess."""


class DivergenceFinder:
    """Runs the experiments for the outputs of one function."""

    def __init__(self, pairing: Pairing, inputs: Inputs, tolerance: Tolerance) -> None:
        self._graph = inputs.graph
        self._reference = pairing.reference.graph
        self._suspects = SuspectFinder(pairing)
        self._inputs = inputs
        self._tolerance = lowering_tolerance(tolerance)

    def find(self, position: int, golden: Array, score: Score) -> Divergence | None:
        """The reason why an output has this score in exact arithmetic. None if it passes and no op is plainly wrong."""
        if score.passed:
            return self._behind_passing_output(position, golden, score)
        likely = self._suspects.for_wrong_output(position)
        suspects = [*likely, *self._suspects.for_faded_mistake(position)]
        proven = self._try_each(suspects, position=position, golden=golden, score=score)
        if proven is None:
            return self._divergence(likely[0], proof=None)
        return proven

    def _behind_passing_output(self, position: int, golden: Array, score: Score) -> Divergence | None:
        """A wrong op whose error has shrunk to within the tolerance by the time it reaches the output."""
        if score.rel_rms < _FLOAT32_NOISE:
            return None
        suspects = list(self._suspects.for_faded_mistake(position))
        found = self._try_each(suspects, position=position, golden=golden, score=score)
        if found and found.proof and found.proof.rel_rms > _PLAINLY_WRONG * self._tolerance.rel_rms:
            return found
        return None

    def _try_each(self, suspects: list[Suspect], *, position: int, golden: Array, score: Score) -> Divergence | None:
        """Takes as many suspects as is affordable from the front of the list, and tries them in execution order."""
        chosen = list(dict.fromkeys(suspects))[: _affordable_runs(self._graph)]
        chosen.sort(key=lambda suspect: self._graph.producers[suspect.value].step)
        arrays = run(self._reference, self._inputs.for_reference, [suspect.expected for suspect in chosen])
        if isinstance(golden, PerChip):
            return None

        for suspect, expected in zip(chosen, arrays, strict=True):
            type = self._graph.types[suspect.value]
            if isinstance(expected, PerChip) or expected.size != type.volume:
                continue
            patch = _Patch(suspect.value, _laid_out(as_held(expected, type), type.shape))
            patched = self._score_with(patch, position, golden)
            if patched is None or patch.original is None:
                continue
            if patched.passed and patched.rel_rms <= score.rel_rms / _IMPROVEMENT:
                proof = compare(patch.original, patch.replacement, self._tolerance)
                return self._divergence(suspect, proof)
        return None

    def _score_with(self, patch: _Patch, position: int, golden: Array) -> Score | None:
        """The output's score in a run with this patch. None if that gives nothing to compare."""
        try:
            (result,) = run(self._graph, self._inputs.exact, [self._graph.outputs[position]], adjust=patch)
        except NotComputable:
            return None
        if result.size != golden.size:
            return None
        if golden.dtype == np.bool_:
            result = result != 0
        return compare(result.reshape(golden.shape), golden, self._tolerance)

    def _divergence(self, suspect: Suspect, proof: Score | None) -> Divergence:
        node = self._graph.producers[suspect.value]
        counterpart = self._reference.producers[suspect.expected]
        return Divergence(node, counterpart, proof)


@dataclass
class _Patch:
    """A hook for the interpreter that replaces one value while the graph runs."""

    value: int
    replacement: Array
    original: Array | None = None
    """What the graph itself computed there. None until the patch has been applied."""

    def __call__(self, node: Node, inputs: list[Any], results: list[Array]) -> list[Array]:
        for position, output in enumerate(node.outputs):
            if output == self.value and results[position].shape == self.replacement.shape:
                self.original = results[position]
                results[position] = self.replacement
        return results


def _laid_out(array: Array, shape: Ints) -> Array:
    """The reference's array in the shape of the lowered value. TT-NN keeps an image's channels last."""
    if array.ndim == 4 and not fits(array.shape, shape):
        channels_last = np.moveaxis(array, 1, 3)
        if fits(channels_last.shape, shape):
            return channels_last.reshape(shape)
    return array.reshape(shape)


def _affordable_runs(graph: Dataflow) -> int:
    """How many experiments to run. The cost is counted in elements, so that it does not depend on the machine."""
    elements = sum(type.volume for type in graph.types.values())
    runs = _ELEMENTS_FOR_ALL_RUNS // max(elements, 1)
    return min(max(runs, _FEWEST_RUNS), _MOST_RUNS)
