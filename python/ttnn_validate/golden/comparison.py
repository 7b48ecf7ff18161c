"""One comparison of a module's numbers with their goldens, from start to end."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import partial

import numpy as np

from ..host.dataflow import Dataflow
from ..host.interpreter import Live
from ..host.semantics import OpRole
from ..model.accuracy import (
    Accuracy,
    Blame,
    Cause,
    GoldenOrigin,
    OpAccuracy,
    OutputScore,
    Score,
    Tolerance,
    output_name,
)
from ..model.failure import Failure, Kind, Severity
from ..model.schedule import Schedule
from ..model.wording import counted
from .arrays import Stored
from .blame import Blamer
from .goldens import Golden, UnusableGolden, output_key
from .inputs import Inputs
from .lowering import Lowering
from .measure import Measured, Measurement, Readings, measure
from .pairing import Pairing, Side
from .reference import Trace, trace
from .setup import GoldenSetup

_BYTES_FOR_AN_ELEMENT = 16
"""Two float32 versions, and as much again for the copies that an op makes."""


@dataclass(frozen=True, slots=True)
class Comparison:
    accuracy: Accuracy
    failures: tuple[Failure, ...]
    """A `golden_mismatch` for each blame, and an `unchecked` for whatever could not be compared."""


def compare_with_goldens(setup: GoldenSetup, tolerance: Tolerance, readings: Readings | None = None) -> Comparison:
    tally = _Tally(setup.schedule, tolerance)
    for stray in setup.unusable_goldens:
        tally.add_stray(stray)
    origin = setup.sources.reference.origin if setup.sources.reference else None
    with np.errstate(all="ignore"):
        for inputs, goldens in zip(setup.functions, setup.goldens, strict=True):
            tally.add_function(inputs, {value: list(found) for value, found in goldens.items()}, origin, readings)
    blames = sorted(tally.blames, key=lambda blame: blame.step)
    accuracy = Accuracy(
        "device" if readings else "emulated",
        tuple(tally.outputs),
        tuple(sorted(tally.ops, key=lambda row: (row.step, row.result))),
        tuple(blames),
        setup.describe_inputs(),
        setup.random_count,
        tuple(tally.origins),
        tolerance,
    )
    mismatches = (Failure(blame.step, blame.message, Kind.GOLDEN_MISMATCH) for blame in blames)
    return Comparison(accuracy, (*mismatches, *tally.unchecked))


@dataclass
class _Tally:
    schedule: Schedule
    tolerance: Tolerance
    outputs: list[OutputScore] = field(default_factory=list)
    ops: list[OpAccuracy] = field(default_factory=list)
    blames: list[Blame] = field(default_factory=list)
    unchecked: list[Failure] = field(default_factory=list)
    origins: dict[str, None] = field(default_factory=dict)

    def add_stray(self, stray: UnusableGolden) -> None:
        if stray.golden.source is GoldenOrigin.EMBEDDED and not stray.misshapen:
            # The compiler may have fused its op away.
            self._skip(stray.step, stray.message)
        else:
            self.blames.append(Blame(stray.step, self.schedule.steps[stray.step].op.place, Cause.GOLDEN, stray.message))

    def add_function(
        self, inputs: Inputs, goldens: dict[int, list[Golden]], origin: str | None, readings: Readings | None
    ) -> None:
        graph, end = inputs.graph, inputs.graph.entry.steps[-1]
        needed, memory = _peak_bytes(graph), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if needed > memory:
            self._skip(end, f"comparing its values needs about {needed >> 30:,} GiB, and the host has {memory >> 30}")
            return
        traced = self._trace(inputs, goldens, origin) if origin else None
        measurement = measure(inputs, goldens, self.tolerance, readings)
        pairing = (
            Pairing(Side(graph, measurement.fingerprints), Side(traced.graph, traced.fingerprints)) if traced else None
        )
        lowering = Lowering(pairing, inputs, self.tolerance) if pairing else None
        for node, reason in measurement.unknown.items():
            lost = len(graph.descendants(node).intersection(graph.outputs))
            self._skip(
                node.step,
                f"{reason}, so its values were not compared" + f", nor {counted(lost, 'output')}" * bool(lost),
            )
        self.ops += self._rows(measurement, pairing)
        self.blames += Blamer(self.schedule, measurement, inputs, lowering, self.tolerance).blames()
        for index, value in enumerate(graph.outputs):
            if measured := measurement.values.get(value):
                self._add_output(graph, index, measured)

    def _trace(self, inputs: Inputs, goldens: dict[int, list[Golden]], origin: str) -> Trace | None:
        graph, end = inputs.graph, inputs.graph.entry.steps[-1]
        if inputs.reference is None:
            self._skip(end, f"{origin} defines no function @{graph.entry.function.name} to compare it with")
            return None
        traced = trace(inputs.reference, inputs.for_reference)
        for node, reason in traced.unknown.items():
            self._skip(end, f"{node.op.place} in {origin} cannot be evaluated: {reason}")
        for position, array in traced.outputs.items():
            stored = Stored(output_key(graph, position), array.shape, partial(np.asanyarray, array))
            goldens.setdefault(graph.outputs[position], []).append(Golden(GoldenOrigin.REFERENCE, origin, stored))
        return traced

    def _rows(self, measurement: Measurement, pairing: Pairing | None) -> Iterator[OpAccuracy]:
        graph = measurement.graph
        for value, measured in measurement.values.items():
            node, type = graph.producers[value], graph.types[value]
            self.origins.update(dict.fromkeys(check.golden.origin for check in measured.checks))
            if node.role is not OpRole.COMPUTE and not measured.checks and not measured.alone.rel_rms:
                continue
            counterpart, place = (
                pairing.counterpart(value) if pairing else None,
                self.schedule.steps[node.step].op.place,
            )
            described = node.step, place, node.outputs.index(value), type.shape, str(type.dtype)
            yield OpAccuracy(
                *described, measured.alone, *_best(measured), counterpart.op.place if counterpart else None
            )

    def _add_output(self, graph: Dataflow, index: int, measured: Measured) -> None:
        value, (score, source) = graph.outputs[index], _best(measured)
        step, figures = graph.producers[value].step, (getattr(score, part.name) for part in fields(Score))
        described = graph.entry.function.name, index, graph.types[value].shape, source, step
        place = self.schedule.steps[step].op.place
        argument = graph.output_argument(index)
        self.outputs.append(OutputScore(*figures, *described, place, argument))  # type: ignore[call-arg]
        if source is GoldenOrigin.EXACT:
            self.origins["the same graph in exact arithmetic"] = None
            if measured.all_nan:
                name = output_name(index, argument)
                self._skip(step, f"with these inputs {name} is NaN throughout, even in exact arithmetic")

    def _skip(self, step: int, message: str) -> None:
        self.unchecked.append(Failure(step, message, Kind.UNCHECKED, Severity.WARNING))


def _best(measured: Measured) -> tuple[Score, GoldenOrigin]:
    if measured.checks:
        return measured.checks[0].actual, measured.checks[0].golden.source
    return measured.accumulated, GoldenOrigin.EXACT


def _peak_bytes(graph: Dataflow) -> int:
    live: Live[int] = Live(graph, graph.on_demand())
    peak = 0
    for node in live:
        live.values.update({value: graph.types[value].volume for value in node.outputs})
        peak = max(peak, sum(live.values.values()))
    return peak * _BYTES_FOR_AN_ELEMENT
