"""Turns the values that miss their goldens into the ops that caused that, with one blame for each cause."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

from ..host.node import Node
from ..model.accuracy import Blame, Cause, LossKind, Score, Tolerance
from ..model.schedule import Schedule
from .departure import PLAINLY_WRONG
from .fault_blame import Accusation, FaultBlamer
from .inputs import Inputs
from .loss_blame import LossBlamer
from .lowering import DivergenceFinder
from .measurement import Check, Measurement
from .precision import Loss, find_loss
from .wording import Words


class Blamer:
    """Finds the causes of one function's mismatches.

    Once an op is blamed, every value that depends on it counts as explained, and is not blamed again.
    """

    def __init__(
        self,
        *,
        schedule: Schedule,
        measurement: Measurement,
        inputs: Inputs,
        divergences: DivergenceFinder | None,
        tolerance: Tolerance,
        words: Words,
    ) -> None:
        """`divergences` is None if there is no reference."""
        self._measurement = measurement
        self._graph = measurement.graph
        self._inputs = inputs
        self._divergences = divergences
        self._tolerance = tolerance
        self._faults = FaultBlamer(schedule, measurement, inputs=inputs, words=words)
        self._losses = LossBlamer(schedule, measurement, words)
        self._explained: set[int] = set()

    def blames(self) -> Iterator[Blame]:
        """The surest evidence comes first, since it explains what weaker evidence would only guess at."""
        yield from self._lost_writes()
        yield from self._lost_integers(in_exact_too=True)
        yield from self._departures_from_reference()
        yield from self._wrong_kernels()
        yield from self._lost_integers(in_exact_too=False)
        yield from self._other_mismatches()

    def _lost_writes(self) -> Iterator[Blame]:
        """Arguments that their goldens show as written in place, and that the graph leaves as they were."""
        for position, value in enumerate(self._graph.final_arguments):
            missed = [check for check in self._measurement.checks(value) if check.misses_write]
            if missed and position not in self._graph.updated:
                node, blame = self._faults.for_lost_write(position, missed[0])
                self._explained.add(value)
                if not node.is_argument:
                    self._explain(node)
                yield blame

    def _lost_integers(self, *, in_exact_too: bool) -> Iterator[Blame]:
        """Integers that a float changed, whether or not outputs pass."""
        for lost in self._measurement.lost_integers:
            node = lost.change.node
            if lost.change.in_exact_too == in_exact_too and self._explained.isdisjoint(node.outputs):
                self._explain(node)
                yield self._losses.for_integers(lost)

    def _departures_from_reference(self) -> Iterator[Blame]:
        """Outputs that differ from the reference's even in exact arithmetic."""
        if self._divergences is None:
            return
        for position, value in enumerate(self._graph.outputs):
            check = next((check for check in self._measurement.checks(value) if check.golden.is_from_reference), None)
            if check is None or check.misses_write or value in self._explained:
                continue
            if value in self._measurement.inexact:
                # The search needs exact values throughout.
                continue
            divergence = self._divergences.find(position, check.golden.stored.load(), check.exact)
            if divergence:
                yield self._accuse(self._faults.for_divergence(position, check, divergence))

    def _wrong_kernels(self) -> Iterator[Blame]:
        """Real results that are wrong for their own operands, whatever came before and whether or not outputs pass."""
        for node in self._graph.nodes:
            for value in node.outputs:
                measured = self._measurement.values.get(value)
                if measured and measured.wrong_kernel and measured.modelled:
                    yield self._accuse(self._faults.for_kernel(node, measured.wrong_kernel, measured.modelled))
                    break

    def _other_mismatches(self) -> Iterator[Blame]:
        """Every value that still fails, in execution order. Outputs whose loss is spread share one blame."""
        values = self._measurement.values
        spread: list[tuple[Loss, int, Score]] = []
        for value in sorted(values, key=lambda value: self._graph.producers[value].step):
            if value in self._explained:
                continue
            failed = next((check for check in values[value].checks if not check.actual.passed), None)
            if failed and not failed.exact.passed:
                yield self._accuse(self._faults.for_exact_mismatch(value, failed))
                continue
            score = self._deciding_failure(value, failed)
            if score is None:
                continue
            # Each search may cost runs of the graph, and a model may have hundreds of outputs.
            loss = find_loss(
                self._measurement, value, inputs=self._inputs, tolerance=self._tolerance, brief=bool(spread)
            )
            self._explain(self._graph.producers[value])
            self._explain(self._graph.producers[loss.value])
            if loss.kind is LossKind.SPREAD and value in self._graph.outputs:
                spread.append((loss, value, score))
            else:
                yield self._losses.for_loss(loss, value, score)
        if spread:
            loss, value, score = max(spread, key=lambda each: each[2].rel_rms)
            contributors = dict.fromkeys(chain(loss.contributors, *(each[0].contributors for each in spread)))
            loss = replace(loss, contributors=tuple(contributors))
            yield self._losses.for_loss(loss, value, score, others=len(spread) - 1)

    def _deciding_failure(self, value: int, failed: Check | None) -> Score | None:
        """The score by which a value that is right in exact arithmetic fails its graph."""
        measured = self._measurement.values[value]
        is_output = value in self._graph.outputs
        if failed is None:
            # An output without a golden is held to the same graph in exact arithmetic.
            fails = is_output and not measured.checks and not measured.accumulated.passed
            return measured.accumulated if fails else None
        if is_output or not failed.golden.only_locates:
            return failed.actual
        location = self._graph.producers[value].op.location.name
        return failed.actual if location in self._plainly_wrong_locations else None

    @cached_property
    def _plainly_wrong_locations(self) -> set[str]:
        """Those of the ops whose own error no number format explains."""
        values = self._measurement.values
        wrong = [value for value in values if not values[value].alone.passed]
        nodes = [self._graph.producers[value] for value in wrong if values[value].alone.rel_rms > PLAINLY_WRONG]
        return {node.op.location.name for node in nodes}

    def _accuse(self, accusation: Accusation) -> Blame:
        """A golden that is in doubt explains nothing else."""
        if accusation.blame.cause is not Cause.GOLDEN:
            self._explain(accusation.node)
        return accusation.blame

    def _explain(self, node: Node) -> None:
        self._explained |= self._graph.descendants(node)
