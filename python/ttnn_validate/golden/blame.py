"""Turns the values that miss their goldens into the ops that caused that, one for each cause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..dialect.traits import written_positions
from ..host.dataflow import Node
from ..host.semantics import OpRole
from ..model.accuracy import Blame, Cause, GoldenOrigin, Score, Tolerance, output_name
from ..model.schedule import Schedule
from ..model.wording import counted
from .inputs import Inputs
from .lowering import Divergence, Lowering
from .measure import Check, Measurement
from .metrics import describe
from .precision import find_loss

_NOT_ROUNDING = 0.02
"""A relative RMS in exact arithmetic that goldens made in bfloat16 do not explain."""
_UNEXPLAINED = 4
"""A device's error is this many times the model's before the device is blamed."""


class Blamer:
    def __init__(
        self,
        schedule: Schedule,
        measurement: Measurement,
        inputs: Inputs,
        reference: Lowering | None,
        tolerance: Tolerance,
    ) -> None:
        self._schedule, self._measurement, self._inputs = schedule, measurement, inputs
        self._graph, self._values, self._reference = measurement.graph, measurement.values, reference
        self._tolerance = tolerance
        self._explained: set[int] = set()

    def blames(self) -> Iterator[Blame]:
        for position, value in enumerate(self._graph.final_arguments):
            check = next((check for check in self._checks(value) if check.misses_write), None)
            if check and position not in self._graph.updated:
                yield self._lost_write(position, check)
        for position, value in enumerate(self._graph.outputs):
            check = next((c for c in self._checks(value) if c.golden.source is GoldenOrigin.REFERENCE), None)
            if check and not check.misses_write and self._reference and value not in self._explained:
                found = self._reference.divergence(position, check.golden.stored.load(), check.exact)
                yield from [self._lowering(position, check, found)] if found else []
        for value in sorted(self._values, key=lambda value: self._graph.producers[value].step):
            if value in self._explained:
                continue
            if check := next((check for check in self._checks(value) if not check.actual.passed), None):
                yield self._precision(value, check.actual) if check.exact.passed else self._wrong_exactly(value, check)
            elif (
                value in self._graph.outputs and not self._checks(value) and not self._values[value].accumulated.passed
            ):
                yield self._precision(value, self._values[value].accumulated)

    def _checks(self, value: int) -> tuple[Check, ...]:
        return self._values[value].checks if value in self._values else ()

    def _blame(self, node: Node, cause: Cause, message: str, *details: str, **more: Any) -> Blame:
        if cause is not Cause.GOLDEN:
            self._explained |= self._graph.descendants(node)
        return Blame(node.step, self._schedule.steps[node.step].op.place, cause, message, details, **more)

    def _name(self, value: int) -> str:
        if value in self._graph.outputs:
            return self._output_name(self._graph.outputs.index(value))
        return f"the result of {self._graph.producers[value].op.place}"

    def _output_name(self, index: int) -> str:
        return output_name(index, self._graph.output_argument(index))

    def _lost_write(self, position: int, check: Check) -> Blame:
        """For an argument that its golden has written, and that the graph leaves as it was."""
        graph = self._graph
        argument = graph.arguments[position]
        self._explained.add(argument)
        message = f"argument {position} is left as it was, and in {check.golden.origin} it is written in place"
        copies = {argument}
        for node in graph.nodes:
            if any(node.inputs[at] in copies for at in written_positions(node.op)):
                return self._blame(node, Cause.LOWERING, message, "this op writes into a copy of it")
            if node.role in (OpRole.STORE, OpRole.MOVE) and copies.intersection(node.inputs):
                copies.update(node.outputs)
        step = graph.producers[argument].step
        return Blame(step, self._schedule.steps[step].op.place, Cause.LOWERING, message, ("no op writes it",))

    def _lowering(self, position: int, check: Check, found: Divergence) -> Blame:
        origin = check.golden.origin
        output = self._output_name(position)
        counterpart = found.counterpart.op.place
        message = f"in exact arithmetic, {output} has {describe(check.exact)} against {origin}"
        if found.proven:
            detail = f"against {counterpart} in {origin} it has {describe(found.proven)}; with that op's values in its "
            detail += f"place, {output} is right"
        else:
            detail = f"from here to the output, no value has a counterpart in {origin}; compare it with {counterpart}"
        return self._blame(found.node, Cause.LOWERING, message, detail, counterpart=counterpart)

    def _wrong_exactly(self, value: int, check: Check) -> Blame:
        graph, node = self._graph, self._graph.producers[value]
        golden = f"the golden '{check.golden.stored.key}' in {check.golden.origin}"
        message = f"in exact arithmetic, {self._name(value)} has {_figures(check.exact)} against {golden}"
        after = [other for later in graph.descendants(node) for other in self._checks(later) if other is not check]
        if after and all(other.exact.passed and other.exact.rel_rms < _NOT_ROUNDING for other in after):
            detail = f"the graph matches {counted(len(after), 'other golden')} from here on, so this one is in doubt"
            return self._blame(node, Cause.GOLDEN, message, detail)
        # The mistake may have been there, within the tolerance, some goldens earlier.
        noticeable = max(_NOT_ROUNDING, min(check.exact.rel_rms, 1) / 4)
        earlier = [v for n in graph.ancestors([value]) for v in n.outputs if v != value and self._checks(v)]
        suspect = (
            v for v in earlier if self._checks(v)[0].exact.rel_rms > noticeable and self._checks(v)[0].actual.passed
        )
        node, details = self._maker(graph.producers[next(suspect, value)]), []
        if (
            not earlier
            and check.golden.source is not GoldenOrigin.REFERENCE
            and len(graph.ancestors([value])) > len(graph.operands(node)) + 1
        ):
            details.append("no op before it has a golden, so the mistake may be earlier; --reference finds it")
        if check.golden.source is not GoldenOrigin.REFERENCE and (count := self._inputs.random_count):
            details.append(f"the golden cannot have been made from the {counted(count, 'input')} that this run made up")
        return self._blame(node, Cause.LOWERING, message, *details)

    def _maker(self, node: Node) -> Node:
        """Looks through changes of layout."""
        while node.role is OpRole.STORE and len(operands := self._graph.operands(node)) == 1:
            if self._graph.producers[operands[0]].is_argument or not self._graph.is_lossless(node):
                break
            node = self._graph.producers[operands[0]]
        return node

    def _precision(self, target: int, score: Score) -> Blame:
        loss = find_loss(self._measurement, target, self._inputs, self._tolerance)
        node, measured = self._graph.producers[loss.value], self._values[loss.value]
        self._explained |= self._graph.descendants(self._graph.producers[target])
        message = f"{self._name(target)} has {_figures(score)}"
        details = [f"on the operands that it gets, this op alone has {describe(measured.alone)}"]
        if loss.effect:
            details.append(f"with every other op exact, {self._name(loss.first_failing)} has {describe(loss.effect)}")
        if measured.alone.passed and not (loss.effect and not loss.effect.passed) and len(loss.contributors) > 1:
            details.append(
                f"that is within the tolerance; {counted(len(loss.contributors) - 1, 'other op')} add the rest"
            )
        model = measured.modelled
        if model and measured.alone.rel_rms > _UNEXPLAINED * model.rel_rms + _NOT_ROUNDING:
            details.append(f"the chip's arithmetic would explain {describe(model)}")
            return self._blame(node, Cause.DEVICE, message, *details)
        steps = tuple(dict.fromkeys(self._graph.producers[value].step for value in loss.contributors))
        return self._blame(node, Cause.PRECISION, message, *details, contributors=steps)


def _figures(score: Score) -> str:
    return f"{describe(score)} ({score.remark})"
