"""Turns a measurement into the rows of a report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace

from ..host.semantics import OpRole
from ..model.accuracy import GoldenOrigin, OpAccuracy, OutputScore
from ..model.schedule import Schedule
from .measurement import Measured, Measurement
from .pairing import Pairing


def op_rows(schedule: Schedule, measurement: Measurement, pairing: Pairing | None) -> Iterator[OpAccuracy]:
    """One for each value that is computed, is rounded, or has a golden."""
    graph = measurement.graph
    for value, measured in measurement.values.items():
        node = graph.producers[value]
        if node.role is not OpRole.COMPUTE and not measured.checks and not measured.alone.rel_rms:
            continue
        counterpart = pairing.counterpart(value) if pairing else None
        yield OpAccuracy(
            step=node.step,
            place=schedule.steps[node.step].op.place,
            result=node.outputs.index(value),
            shape=graph.types[value].shape,
            dtype=str(graph.types[value].dtype),
            alone=measured.alone,
            accumulated=measured.best,
            golden=_best_golden(measured),
            counterpart=counterpart.op.place if counterpart else None,
            golden_name=measured.checks[0].golden.origin if measured.checks else "",
        )


def output_row(schedule: Schedule, measurement: Measurement, index: int, label: str | None) -> OutputScore:
    graph = measurement.graph
    value = graph.outputs[index]
    step = graph.producers[value].step
    measured = measurement.values[value]
    score = measured.best
    if not score.remark and not score.max_error and _follows_flips(measurement, value):
        score = replace(score, remark="with the golden's choices")
    return OutputScore(
        **asdict(score),
        function=graph.entry.function.name,
        index=index,
        shape=graph.types[value].shape,
        golden=_best_golden(measured),
        step=step,
        place=schedule.steps[step].op.place,
        argument=graph.output_argument(index),
        label=label,
        bf16_alone=measurement.outputs[value].bf16_alone,
        wrong_rows=measurement.outputs[value].wrong_rows,
    )


def _best_golden(measured: Measured) -> GoldenOrigin:
    return measured.checks[0].golden.source if measured.checks else GoldenOrigin.EXACT


def _follows_flips(measurement: Measurement, value: int) -> bool:
    """Whether the value depends on choices that were not all the golden's."""
    flipped = {chosen for chosen, choices in measurement.choices.items() if choices.differing}
    return bool(flipped) and any(flipped.intersection(node.outputs) for node in measurement.graph.ancestors([value]))
