"""Turns the values that miss their goldens into the ops that caused that, with one blame for each cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..dialect.traits import written_positions
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.accuracy import Blame, Cause, Score, Tolerance, output_name
from ..model.location import Place
from ..model.prose import Prose
from ..model.schedule import Schedule
from ..model.wording import counted
from .departure import NOT_ROUNDING, is_unexplained
from .inputs import Inputs
from .lowering import Divergence, DivergenceFinder
from .measure import Check, Measurement
from .metrics import describe
from .precision import find_loss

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
    ) -> None:
        """`divergences` is None if there is no reference."""
        self._schedule = schedule
        self._measurement = measurement
        self._graph = measurement.graph
        self._inputs = inputs
        self._divergences = divergences
        self._tolerance = tolerance
        self._explained: set[int] = set()

    def blames(self) -> Iterator[Blame]:
        """The surest evidence comes first, since it explains what weaker evidence would only guess at."""
        yield from self._lost_writes()
        yield from self._departures_from_reference()
        yield from self._wrong_kernels()
        yield from self._other_mismatches()

    def _lost_writes(self) -> Iterator[Blame]:
        """Arguments that their goldens show as written in place, and that the graph leaves as they were."""
        for position, value in enumerate(self._graph.final_arguments):
            missed = [check for check in self._checks(value) if check.misses_write]
            if missed and position not in self._graph.updated:
                yield self._blame_lost_write(position, missed[0])

    def _departures_from_reference(self) -> Iterator[Blame]:
        """Outputs that differ from the reference's even in exact arithmetic."""
        if self._divergences is None:
            return
        for position, value in enumerate(self._graph.outputs):
            check = next((check for check in self._checks(value) if check.golden.is_from_reference), None)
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
        message = f"on the operands that it gets, its result has {_figures(score)}"
        details = [f"the chip's arithmetic would explain {describe(predicted)}"]
        reached = self._graph.descendants(node)
        for value in self._graph.outputs:
            measured = self._measurement.values.get(value)
            if value in reached and value not in node.outputs and measured:
                final = measured.checks[0].actual if measured.checks else measured.accumulated
                details.append(Prose(self._name(value), f" then has {describe(final)}"))
                break
        self._explain(node)
        return self._blame(node, Cause.DEVICE, message, details=details)

    def _other_mismatches(self) -> Iterator[Blame]:
        """Every value that still fails, in execution order."""
        values = self._measurement.values
        for value in sorted(values, key=lambda value: self._graph.producers[value].step):
            if value in self._explained:
                continue
            measured = values[value]
            failed = next((check for check in measured.checks if not check.actual.passed), None)
            if failed and failed.exact.passed:
                yield self._blame_rounding(value, failed.actual)
            elif failed:
                yield self._blame_exact_mismatch(value, failed)
            elif not measured.checks and value in self._graph.outputs and not measured.accumulated.passed:
                # An output without a golden is held to the same graph in exact arithmetic.
                yield self._blame_rounding(value, measured.accumulated)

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
        output = self._output_name(position)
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
        self._explain(divergence.node)
        return self._blame(divergence.node, Cause.LOWERING, message, details=[detail], counterpart=counterpart)

    def _blame_exact_mismatch(self, value: int, check: Check) -> Blame:
        """For a value that misses its golden even in exact arithmetic, so that either the graph or the golden errs."""
        node = self._graph.producers[value]
        golden = f"the golden '{check.golden.stored.key}' in {check.golden.origin}"
        message = Prose("in exact arithmetic, ", self._name(value), f" has {_figures(check.exact)} against {golden}")

        later = self._checks_from(node, but=check)
        if later and all(other.exact.passed and other.exact.rel_rms < NOT_ROUNDING for other in later):
            detail = f"the graph matches {counted(len(later), 'other golden')} from here on, so this one is in doubt"
            return self._blame(node, Cause.GOLDEN, message, details=[detail])

        ancestors = self._graph.ancestors([value])
        before = [output for ancestor in ancestors for output in ancestor.outputs if output != value]
        with_goldens = [earlier for earlier in before if self._checks(earlier)]
        first_wrong = next((earlier for earlier in with_goldens if self._foreshadows(earlier, check)), value)
        culprit = self._before_layout_changes(self._graph.producers[first_wrong])

        details: list[str] = []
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
        return [check for value in self._graph.descendants(node) for check in self._checks(value) if check is not but]

    def _foreshadows(self, earlier: int, failed: Check) -> bool:
        """Whether an earlier value passes its golden, yet already shows the mistake that fails a later check."""
        noticeable = max(NOT_ROUNDING, min(failed.exact.rel_rms, 1) * _NOTICEABLE_SHARE)
        check = self._checks(earlier)[0]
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

    def _blame_rounding(self, target: int, score: Score) -> Blame:
        """For a value that is right in exact arithmetic, and wrong in the chip's."""
        loss = find_loss(self._measurement, target, inputs=self._inputs, tolerance=self._tolerance)
        culprit = self._graph.producers[loss.value]
        measured = self._measurement.values[loss.value]
        self._explain(self._graph.producers[target])
        self._explain(culprit)

        message = Prose(self._name(target), f" has {_figures(score)}")
        details = [f"on the operands that it gets, this op alone has {describe(measured.alone)}"]
        if loss.effect:
            first_failing = self._name(loss.first_failing)
            details.append(Prose("with every other op exact, ", first_failing, f" has {describe(loss.effect)}"))
        harmless_alone = measured.alone.passed and (loss.effect is None or loss.effect.passed)
        if harmless_alone and len(loss.contributors) > 1:
            others = counted(len(loss.contributors) - 1, "other op")
            details.append(f"that is within the tolerance; {others} add the rest")

        predicted = measured.modelled
        if predicted and is_unexplained(measured.alone, predicted, not self._graph.types[loss.value].dtype.is_float):
            details.append(f"the chip's arithmetic would explain {describe(predicted)}")
            return self._blame(culprit, Cause.DEVICE, message, details=details)
        steps = dict.fromkeys(self._graph.producers[value].step for value in loss.contributors)
        return self._blame(culprit, Cause.PRECISION, message, details=details, contributors=tuple(steps))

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
        contributors: tuple[int, ...] = (),
    ) -> Blame:
        return Blame(
            step=node.step,
            place=self._schedule.steps[node.step].op.place,
            cause=cause,
            message=message,
            details=tuple(details),
            counterpart=counterpart,
            contributors=contributors,
        )

    def _checks(self, value: int) -> tuple[Check, ...]:
        measured = self._measurement.values.get(value)
        return measured.checks if measured else ()

    def _name(self, value: int) -> str:
        if value in self._graph.outputs:
            return self._output_name(self._graph.outputs.index(value))
        return Prose("the result of ", self._graph.producers[value].op.place.prose)

    def _output_name(self, index: int) -> str:
        return output_name(index, self._graph.output_argument(index))


def _figures(score: Score) -> str:
    return f"{describe(score)} ({score.remark})"
