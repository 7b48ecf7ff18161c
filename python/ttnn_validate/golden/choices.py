"""Discrete results that noise can flip: indices by rank, comparisons, roundings and samples.

One flipped choice changes all that follows it, on any machine. So where an op's operands are within the tolerance and
its result is right for them, the run goes on with the golden's choice, and counts how many differed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..dialect.traits import traits_of
from ..host.chip.formats import BF16_BITS, stored
from ..host.exact import Array
from ..host.interpreter import Interpreter, as_held
from ..host.mesh import PerChip
from ..host.node import Node
from ..model.accuracy import Choices, Score, Tolerance
from ..model.types import DType
from .goldens import Golden
from .inputs import Inputs
from .leeway import Leeway, Ranking, band_of, leeway_after_move, ranking_of
from .reference_choices import ReferenceChoices, chosen_value
from .scoring import plain_score, score_as
from .versions import Operands, Versions, actual_of, exact_of, plainly_rounded

_MASKED_BELOW = -9984.0
"""Graphs rule a candidate out with -10000 or less, which is this in bfloat16."""
_MASKED_ABOVE = 1e8
_OWN_ROUNDING = 2.0**-BF16_BITS
"""The chip may compare float32 operands by their leading bits alone."""


class Chooser:
    """Settles the discrete results of one function."""

    def __init__(
        self, interpreter: Interpreter, inputs: Inputs, goldens: Mapping[int, Sequence[Golden]], tolerance: Tolerance
    ) -> None:
        self.followed: dict[int, Choices] = {}
        """By value."""
        self._interpreter = interpreter
        self._graph = interpreter.graph
        self._goldens = goldens
        self._tolerance = tolerance
        self._reference = ReferenceChoices(inputs) if inputs.reference else None

    def chooses(self, node: Node, value: int, operands: Operands) -> bool:
        """Whether the value holds choices. Among integers, only a tie leaves one."""
        if chosen_value(self._graph, node) != value:
            return False
        return _ranks(node) or _is_noisy(operands)

    def own_score(self, node: Node, operands: Operands, actual: Array, ideal: Array) -> Score:
        """Whether an op's choices are right for the operands that it got."""
        if traits_of(node.op.name).gives_truth:
            # One wrong element makes a mask wrong, whatever its type.
            ideal = ideal.astype(np.int8)
        score = plain_score(actual, ideal, self._tolerance)
        if score.passed or _on_several_chips(operands):
            return score
        arrays = actual_of(operands)
        first = operands[0]
        is_cut = first and not first.integral and self._graph.types[node.inputs[0]].dtype is DType.F32
        magnitudes = np.abs(first.actual) if first and is_cut else np.zeros(())
        leeway: Leeway | None
        if _ranks(node):
            largest = magnitudes[_is_unmasked(first.actual)].max(initial=0) if first and is_cut else 0
            leeway = ranking_of(self._interpreter, node, arrays, float(largest) * _OWN_ROUNDING)
        else:
            leeway = band_of(self._interpreter, node, arrays, magnitudes * _OWN_ROUNDING)
        return leeway.score(actual, ideal, self._tolerance) if leeway else score

    def settle(self, node: Node, value: int, operands: Operands, result: Versions, *, is_right: bool) -> Versions:
        """The versions to go on with, for a value that holds choices. `is_right` is the verdict of `own_score`."""
        errors = self._errors(operands)
        result = replace(result, leeway=self._leeway(node, operands, errors), chooser=node)
        adopted = self._golden_choice(value, result)
        golden = result.exact if adopted is None else adopted
        if errors is None or not is_right:
            return replace(result, exact=golden)
        held = self._held(value, golden)
        if _is_noisy(operands):
            self._count(value, result, held)
        return replace(result, exact=golden, actual=held, plain=plainly_rounded(self._graph, value, golden))

    def carry(self, node: Node, value: int, operands: Operands, result: Versions) -> Versions:
        """For any other value. If it holds moved choices, a golden may first say here which to go on with."""
        source = operands[0] if operands else None
        if source is None or source.leeway is None or source.chooser is None:
            return result
        leeway = leeway_after_move(source.leeway, self._interpreter, node)
        if leeway is None:
            return result
        result = replace(result, leeway=leeway, chooser=source.chooser)
        chosen = chosen_value(self._graph, source.chooser)
        adopted = self._golden_choice(value, result)
        if adopted is None:
            return result
        if not np.array_equal(result.actual, result.exact):
            return replace(result, exact=adopted)
        if chosen in self.followed:
            self._count(chosen, result, adopted)
        plain = plainly_rounded(self._graph, value, adopted)
        return replace(result, exact=adopted, actual=self._held(value, adopted), plain=plain)

    def _errors(self, operands: Operands) -> list[float] | None:
        """The largest error in each tensor operand. None if one is wrong, which excuses nothing."""
        is_noisy = _is_noisy(operands)
        errors = []
        for operand in filter(None, operands):
            actual, exact = np.broadcast_arrays(operand.actual, operand.exact)
            is_unmasked = _is_unmasked(exact) | _is_unmasked(actual)
            if exact.dtype.kind == "f" and is_unmasked.any() and not is_unmasked.all():
                # The mask's size would hide any error.
                actual, exact = actual[is_unmasked], exact[is_unmasked]
            score = score_as(replace(operand, leeway=None), actual, exact, self._tolerance)
            if not score.passed or (score.max_error and not is_noisy):
                return None
            errors.append(score.max_error)
        return errors

    def _leeway(self, node: Node, operands: Operands, errors: list[float] | None) -> Leeway | None:
        """Each of two candidates may be off by its operand's error."""
        if _on_several_chips(operands):
            return None
        arrays = exact_of(operands)
        if _ranks(node):
            return ranking_of(self._interpreter, node, arrays, slack=2 * errors[0] if errors else 0.0)
        if not errors or not any(errors) or not (self._goldens or self._reference):
            return None
        # An element without any error, such as a zero from a relu, is not near a step but on it.
        is_disturbed = np.zeros((), np.bool_)
        for operand in list(filter(None, operands))[: 2 if traits_of(node.op.name).gives_truth else 1]:
            is_disturbed = is_disturbed | (operand.actual != operand.exact)
        return band_of(self._interpreter, node, arrays, is_disturbed * np.float32(2 * sum(errors[:2])))

    def _golden_choice(self, value: int, result: Versions) -> Array | None:
        """The choices of a golden or of the reference, if they differ from the exact run's, and only within noise."""
        if result.leeway is None or isinstance(result.exact, PerChip):
            return None
        for candidate in self._candidates(value, result.exact):
            if candidate.size != result.exact.size:
                continue
            candidate = as_held(candidate.reshape(result.exact.shape), self._graph.types[value])
            if np.array_equal(candidate, result.exact):
                return None
            if result.leeway.admits(result.exact, candidate).all():
                return candidate
        return None

    def _candidates(self, value: int, exact: Array) -> Iterator[Array]:
        if self._reference:
            yield from self._reference.resembling(exact)
        elif self._goldens.get(value):
            yield self._goldens[value][0].stored.load()

    def _held(self, value: int, choices: Array) -> Array:
        dtype = self._graph.types[value].dtype
        held = stored(choices, dtype).view(type(choices)) if dtype.is_float else choices
        return choices if np.array_equal(held, choices) else held

    def _count(self, chosen: int, result: Versions, golden: Array) -> None:
        """Notes how many of the actual choices are not the golden's. A tie that only rounding made counts as one."""
        if isinstance(result.leeway, Ranking):
            agrees = replace(result.leeway, slack=0.0).admits(result.actual, golden)
        else:
            agrees = (result.actual == golden) | (np.isnan(result.actual) & np.isnan(golden))
        if not agrees.size:
            return
        node = self._graph.producers[chosen]
        agreeing = int(np.count_nonzero(agrees))
        choices = Choices(node.step, node.op.place, agrees.size, agrees.size - agreeing, agreeing / agrees.size)
        # Of several counts the worst stands, in whichever order they come.
        earlier = self.followed.get(chosen, choices)
        self.followed[chosen] = min(earlier, choices, key=lambda each: (each.agreement, -each.count))


def _ranks(node: Node) -> bool:
    return traits_of(node.op.name).ranked_result is not None


def _is_noisy(operands: Operands) -> bool:
    return any(operand and not operand.integral for operand in operands)


def _on_several_chips(operands: Operands) -> bool:
    return any(isinstance(array, PerChip) for array in (*exact_of(operands), *actual_of(operands)))


def _is_unmasked(array: Array) -> Array:
    return np.asarray(~((array <= _MASKED_BELOW) | (array >= _MASKED_ABOVE)))
