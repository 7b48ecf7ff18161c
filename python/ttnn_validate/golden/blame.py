"""Turns the values that miss their goldens into the ops that caused that, with one blame for each cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from ..dialect.traits import written_positions
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.accuracy import Blame, Cause, LossKind, Score, Tolerance
from ..model.location import Place
from ..model.prose import Prose
from ..model.schedule import Schedule
from ..model.wording import counted
from .departure import NOT_ROUNDING, PLAINLY_WRONG
from .inputs import Inputs
from .loss_blame import LossBlamer
from .lowering import Divergence, DivergenceFinder
from .measurement import Check, Measurement
from .metrics import describe
from .precision import Loss, find_loss
from .wording import Words, figures

_NOTICEABLE_SHARE = 0.25
"""An earlier value already has a later one's mistake if it has this share of the later one's error."""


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
        self._schedule = schedule
        self._measurement = measurement
        self._graph = measurement.graph
        self._inputs = inputs
        self._divergences = divergences
        self._tolerance = tolerance
        self._words = words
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
                yield self._blame_lost_write(position, missed[0])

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
                yield self._blame_divergence(position, check, divergence)

    def _wrong_kernels(self) -> Iterator[Blame]:
        """Real results that are wrong for their own operands, whatever came before and whether or not outputs pass."""
        for node in self._graph.nodes:
            for value in node.outputs:
                measured = self._measurement.values.get(value)
                if measured and measured.wrong_kernel and measured.modelled:
                    yield self._blame_kernel(node, measured.wrong_kernel, predicted=measured.modelled)
                    break

    def _blame_kernel(self, node: Node, score: Score, predicted: Score) -> Blame:
        message = f"on the operands that it gets, its result has {figures(score)}"
        details = [f"the chip's arithmetic would explain {describe(predicted)}"]
        reached = self._graph.descendants(node)
        for value in self._graph.outputs:
            measured = self._measurement.values.get(value)
            if value in reached and value not in node.outputs and measured:
                details.append(Prose(self._words.value(value), f" then has {describe(measured.best)}"))
                break
        for value in self._graph.outputs:
            if value in reached and self._words.rows(value):
                details += self._words.rows(value)
                break
        self._explain(node)
        return self._blame(node, Cause.DEVICE, message, details=details)

    def _other_mismatches(self) -> Iterator[Blame]:
        """Every value that still fails, in execution order. Outputs whose loss is spread share one blame."""
        values = self._measurement.values
        spread: list[tuple[Loss, int, Score]] = []
        for value in sorted(values, key=lambda value: self._graph.producers[value].step):
            if value in self._explained:
                continue
            failed = next((check for check in values[value].checks if not check.actual.passed), None)
            if failed and not failed.exact.passed:
                yield self._blame_exact_mismatch(value, failed)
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

    def _blame_lost_write(self, position: int, check: Check) -> Blame:
        argument = self._graph.arguments[position]
        self._explained.add(argument)
        message = f"argument {position} is left as it was, and in {check.golden.origin} it is written in place"
        writer = self._writer_of_a_copy(argument)
        if writer is None:
            node = self._graph.producers[argument]
            return self._blame(node, Cause.LOWERING, message, details=["no op writes it"])
        self._explain(writer)
        return self._blame(writer, Cause.LOWERING, message, details=["this op writes into a copy of it"])

    def _writer_of_a_copy(self, argument: int) -> Node | None:
        copies = {argument}
        for node in self._graph.nodes:
            if any(node.inputs[position] in copies for position in written_positions(node.op)):
                return node
            if node.role in (OpRole.STORE, OpRole.MOVE) and copies.intersection(node.inputs):
                copies.update(node.outputs)
        return None

    def _blame_divergence(self, position: int, check: Check, divergence: Divergence) -> Blame:
        origin = check.golden.origin
        output = self._words.output(position)
        # Its line counts in the reference, so it is worded as plain text and never renumbered.
        counterpart = divergence.counterpart.op.place
        message = f"in exact arithmetic, {output} has {describe(check.exact)} against {origin}"
        if divergence.proof:
            detail = (
                f"against {counterpart} in {origin} it has {describe(divergence.proof)}; "
                f"with that op's values in its place, {output} is right"
            )
        else:
            detail = f"from here to the output, no value has a counterpart in {origin}; compare it with {counterpart}"
        details = [detail, *self._words.rows(self._graph.outputs[position])]
        self._explain(divergence.node)
        return self._blame(divergence.node, Cause.LOWERING, message, details=details, counterpart=counterpart)

    def _blame_exact_mismatch(self, value: int, check: Check) -> Blame:
        """For a value that misses its golden even in exact arithmetic, so that either the graph or the golden errs."""
        node = self._graph.producers[value]
        golden = f"the golden '{check.golden.stored.key}' in {check.golden.origin}"
        message = Prose(
            "in exact arithmetic, ", self._words.value(value), f" has {figures(check.exact)} against {golden}"
        )

        later = self._checks_from(node, but=check)
        if (
            later
            and not check.golden.only_locates
            and all(other.exact.passed and other.exact.rel_rms < NOT_ROUNDING for other in later)
        ):
            detail = f"the graph matches {counted(len(later), 'other golden')} from here on, so this one is in doubt"
            return self._blame(node, Cause.GOLDEN, message, details=[detail])

        ancestors = self._graph.ancestors([value])
        before = [output for ancestor in ancestors for output in ancestor.outputs if output != value]
        with_goldens = [earlier for earlier in before if self._measurement.checks(earlier)]
        first_wrong = next((earlier for earlier in with_goldens if self._foreshadows(earlier, check)), value)
        culprit = self._before_layout_changes(self._graph.producers[first_wrong])

        details = self._words.rows(value)
        for trusted in filter(self._measurement.taken_on_trust.__contains__, ancestors):
            details.append(Prose("the mistake may be in ", trusted.op.place.prose, ", whose kernel was taken on trust"))
        if not check.golden.is_from_reference:
            has_earlier_ops = len(ancestors) > len(self._graph.operands(culprit)) + 1
            if has_earlier_ops and not with_goldens:
                details.append("no op before it has a golden, so the mistake may be earlier; --reference finds it")
            if self._inputs.random_count:
                made_up = counted(self._inputs.random_count, "input")
                details.append(f"the golden cannot have been made from the {made_up} that this run made up")
        self._explain(culprit)
        return self._blame(culprit, Cause.LOWERING, message, details=details)

    def _checks_from(self, node: Node, but: Check) -> list[Check]:
        """The checks of the node's results, and of all that depends on them."""
        return [
            check
            for value in self._graph.descendants(node)
            for check in self._measurement.checks(value)
            if check is not but
        ]

    def _foreshadows(self, earlier: int, failed: Check) -> bool:
        """Whether an earlier value passes its golden, yet already shows the mistake that fails a later check."""
        noticeable = max(NOT_ROUNDING, min(failed.exact.rel_rms, 1) * _NOTICEABLE_SHARE)
        check = self._measurement.checks(earlier)[0]
        return check.actual.passed and check.exact.rel_rms > noticeable

    def _before_layout_changes(self, node: Node) -> Node:
        """The op that made the elements, if this one only stores them in another layout."""
        while node.role is OpRole.STORE:
            operands = self._graph.operands(node)
            if len(operands) != 1:
                break
            producer = self._graph.producers[operands[0]]
            if producer.is_argument or not self._graph.is_lossless(node):
                break
            node = producer
        return node

    def _explain(self, node: Node) -> None:
        self._explained |= self._graph.descendants(node)

    def _blame(
        self,
        node: Node,
        cause: Cause,
        message: str,
        *,
        details: Sequence[str],
        counterpart: Place | None = None,
    ) -> Blame:
        return Blame(
            step=node.step,
            place=self._schedule.steps[node.step].op.place,
            cause=cause,
            message=message,
            details=tuple(details),
            counterpart=counterpart,
        )
