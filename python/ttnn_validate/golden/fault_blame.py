"""Words the blame for values that rounding does not explain: a wrong lowering, a wrong kernel, or a wrong golden."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..dialect.traits import written_positions
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.accuracy import Blame, Cause, Score
from ..model.location import Place
from ..model.prose import Prose
from ..model.schedule import Schedule
from ..model.wording import counted
from .departure import NOT_ROUNDING
from .inputs import Inputs
from .lowering import Divergence
from .measurement import Check, Measurement
from .metrics import describe
from .wording import Words, figures

_NOTICEABLE_SHARE = 0.25
"""An earlier value already has a later one's mistake if it has this share of the later one's error."""


class Accusation(NamedTuple):
    """A blame, and the node that it falls on."""

    node: Node
    blame: Blame


class FaultBlamer:
    """Makes one blame of each fault that was found in a function."""

    def __init__(self, schedule: Schedule, measurement: Measurement, *, inputs: Inputs, words: Words) -> None:
        self._schedule = schedule
        self._measurement = measurement
        self._graph = measurement.graph
        self._inputs = inputs
        self._words = words

    def for_kernel(self, node: Node, score: Score, predicted: Score) -> Accusation:
        message = f"on the operands that it gets, its result has {figures(score)}"
        details = [f"the chip's arithmetic would explain {describe(predicted)}"]
        reached = self._graph.descendants(node)
        for value in self._graph.outputs:
            measured = self._measurement.values.get(value)
            if value in reached and value not in node.outputs and measured:
                details.append(Prose(self._words.value(value), f" then has {describe(measured.best)}"))
                break
        details += self._words.rows(next((value for value in self._graph.outputs if value in reached), None))
        return self._blame(node, Cause.DEVICE, message, details=details)

    def for_lost_write(self, position: int, check: Check) -> Accusation:
        argument = self._graph.arguments[position]
        message = f"argument {position} is left as it was, and in {check.golden.origin} it is written in place"
        writer = self._writer_of_a_copy(argument)
        if writer is None:
            node = self._graph.producers[argument]
            return self._blame(node, Cause.LOWERING, message, details=["no op writes it"])
        return self._blame(writer, Cause.LOWERING, message, details=["this op writes into a copy of it"])

    def _writer_of_a_copy(self, argument: int) -> Node | None:
        copies = {argument}
        for node in self._graph.nodes:
            if any(node.inputs[position] in copies for position in written_positions(node.op)):
                return node
            if node.role in (OpRole.STORE, OpRole.MOVE) and copies.intersection(node.inputs):
                copies.update(node.outputs)
        return None

    def for_divergence(self, position: int, check: Check, divergence: Divergence) -> Accusation:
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
        node, blame = self._blame(divergence.node, Cause.LOWERING, message, details=details, counterpart=counterpart)
        return Accusation(node, replace(blame, against_counterpart=divergence.proof))

    def for_exact_mismatch(self, value: int, check: Check) -> Accusation:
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

    def _blame(
        self,
        node: Node,
        cause: Cause,
        message: str,
        *,
        details: Sequence[str],
        counterpart: Place | None = None,
    ) -> Accusation:
        blame = Blame(
            step=node.step,
            place=self._schedule.steps[node.step].op.place,
            cause=cause,
            message=message,
            details=tuple(details),
            counterpart=counterpart,
        )
        return Accusation(node, blame)
