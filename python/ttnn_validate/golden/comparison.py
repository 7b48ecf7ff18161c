"""One comparison of a module's numbers with their goldens, from start to end."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..host.dataflow import Dataflow
from ..kernels.source import KernelSource
from ..model.accuracy import (
    Accuracy,
    Blame,
    Cause,
    Choices,
    GoldenOrigin,
    OpAccuracy,
    OutputScore,
    Tolerance,
)
from ..model.failure import Failure, Kind, Severity
from ..model.location import Place
from ..model.wording import counted
from .arrays import Stored
from .blame import Blamer
from .cautions import judge_choices, row_warnings
from .footprint import bytes_needed, host_memory
from .goldens import Golden, GoldensByValue, UnusableGolden, output_key
from .inputs import Inputs
from .lowering import DivergenceFinder
from .measure import Meter, Readings
from .measurement import Measurement
from .pairing import Pairing, Side
from .reference import ExactRun, run_exactly
from .report_rows import op_rows, output_row
from .setup import GoldenSetup
from .spill import free_disk_bytes
from .wording import Words

_GIB = 1 << 30


@dataclass(frozen=True, slots=True)
class Comparison:
    """The outcome of a comparison: the report's section, and what is wrong."""

    accuracy: Accuracy
    failures: tuple[Failure, ...]
    """A `golden_mismatch` for each blame and warning, an `unchecked` for what was not compared, and kernels' faults."""


def compare_with_goldens(
    setup: GoldenSetup,
    tolerance: Tolerance,
    readings: Readings | None = None,
    kernels: KernelSource | None = None,
    *,
    labels: Mapping[str, Sequence[str]] | None = None,
) -> Comparison:
    """Scores every entry function. Where neither a device's `readings` nor `kernels` give values, they are emulated.

    `labels` are what the model calls each function's results.
    """
    comparer = _Comparer(setup, tolerance, readings=readings, kernels=kernels)
    for unusable in setup.unusable_goldens:
        comparer.add_unusable(unusable)
    with np.errstate(all="ignore"):
        for inputs, goldens in zip(setup.functions, setup.goldens, strict=True):
            comparer.add_function(inputs, goldens, (labels or {}).get(inputs.graph.entry.function.name, ()))
    return comparer.result()


class _Comparer:
    """Compares one function after another, and gathers what goes into the report."""

    def __init__(
        self, setup: GoldenSetup, tolerance: Tolerance, *, readings: Readings | None, kernels: KernelSource | None
    ) -> None:
        self._setup = setup
        self._tolerance = tolerance
        self._readings = readings
        self._kernels = kernels
        self._outputs: list[OutputScore] = []
        self._ops: list[OpAccuracy] = []
        self._blames: list[Blame] = []
        self._choices: list[Choices] = []
        self._warnings: list[Failure] = []
        self._unchecked: list[Failure] = []
        self._origins: list[str] = []

    def result(self) -> Comparison:
        blames = sorted(self._blames, key=lambda blame: blame.step)
        use = self._kernels.use() if self._kernels else None
        values = "device" if self._readings else "emulated"
        if use and any(op.chip for op in use.ops):
            values = "kernels"
        accuracy = Accuracy(
            values=values,
            kernels=use,
            outputs=tuple(self._outputs),
            ops=tuple(sorted(self._ops, key=lambda row: (row.step, row.result))),
            blames=tuple(blames),
            inputs=self._setup.describe_inputs(),
            random_inputs=self._setup.random_count,
            goldens=tuple(dict.fromkeys(self._origins)),
            tolerance=self._tolerance,
            choices=tuple(sorted(self._choices, key=lambda choices: choices.step)),
        )
        mismatches = [Failure(blame.step, blame.message, Kind.GOLDEN_MISMATCH) for blame in blames]
        faults = sorted(self._kernels.faults, key=lambda fault: fault.step) if self._kernels else []
        # A blame names the wrong rows itself.
        warnings = self._warnings if blames else self._warnings + row_warnings(self._outputs)
        return Comparison(accuracy, (*faults, *mismatches, *warnings, *self._unchecked))

    def add_unusable(self, unusable: UnusableGolden) -> None:
        if unusable.golden.source is GoldenOrigin.EMBEDDED and not unusable.misshapen:
            # The compiler may have fused its op away.
            self._leave_unchecked(unusable.step, unusable.message)
            return
        place = self._place(unusable.step)
        self._blames.append(Blame(step=unusable.step, place=place, cause=Cause.GOLDEN, message=unusable.message))

    def add_function(self, inputs: Inputs, goldens: GoldensByValue, labels: Sequence[str]) -> None:
        graph = inputs.graph
        needed = bytes_needed(graph)
        memory = host_memory()
        spills = needed.least > memory
        if spills and (needed.spilling > memory or needed.least > free_disk_bytes()):
            message = (
                f"comparing its values needs about {needed.least // _GIB:,} GiB, and the host has {memory // _GIB}"
            )
            self._leave_unchecked(_last_step(graph), message)
            return

        # The reference's outputs are added to a copy, since the setup may be used again.
        goldens = {value: list(found) for value, found in goldens.items()}
        reference_run = self._run_reference(inputs, add_outputs_to=goldens)
        measurement = Meter(
            inputs,
            goldens,
            tolerance=self._tolerance,
            readings=self._readings,
            kernels=self._kernels,
            with_plain=needed.with_plain <= memory,
            spills=spills,
        ).run()
        words = Words(measurement, labels)

        pairing = None
        divergences = None
        if reference_run:
            pairing = Pairing(
                lowered=Side(graph, measurement.fingerprints),
                reference=Side(reference_run.graph, reference_run.fingerprints),
            )
            divergences = DivergenceFinder(pairing, inputs, self._tolerance)

        self._add_uncomputable(measurement)
        for measured in measurement.values.values():
            self._origins += [check.golden.origin for check in measured.checks]
        self._ops += op_rows(self._setup.schedule, measurement, pairing)
        blamer = Blamer(
            schedule=self._setup.schedule,
            measurement=measurement,
            inputs=inputs,
            divergences=divergences,
            tolerance=self._tolerance,
            words=words,
        )
        self._blames += blamer.blames()
        self._choices += measurement.choices.values()
        too_few_agree, warnings = judge_choices(measurement.choices.values(), self._tolerance)
        self._blames += too_few_agree
        self._warnings += warnings
        for index, value in enumerate(graph.outputs):
            if value in measurement.values:
                self._add_output(measurement, output_row(self._setup.schedule, measurement, index, words.label(index)))

    def _run_reference(self, inputs: Inputs, add_outputs_to: GoldensByValue) -> ExactRun | None:
        """Runs the function as it was before lowering, if there is one. Its outputs become goldens."""
        if self._setup.sources.reference is None:
            return None
        origin = self._setup.sources.reference.origin
        graph = inputs.graph
        if inputs.reference is None:
            message = f"{origin} defines no function @{graph.entry.function.name} to compare it with"
            self._leave_unchecked(_last_step(graph), message)
            return None

        run = run_exactly(inputs.reference, inputs.for_reference)
        for node, reason in run.uncomputable.items():
            self._leave_unchecked(_last_step(graph), f"{node.op.place} in {origin} cannot be evaluated: {reason}")
        for position, array in run.outputs.items():
            stored = Stored(output_key(graph, position), array.shape, partial(np.asanyarray, array))
            golden = Golden(GoldenOrigin.REFERENCE, origin, stored)
            add_outputs_to.setdefault(graph.outputs[position], []).append(golden)
        return run

    def _add_uncomputable(self, measurement: Measurement) -> None:
        graph = measurement.graph
        for node, reason in measurement.uncomputable.items():
            message = f"{reason}, so its values were not compared"
            lost_outputs = graph.descendants(node).intersection(graph.outputs)
            if lost_outputs:
                message += f", nor {counted(len(lost_outputs), 'output')}"
            self._leave_unchecked(node.step, message)
        for node, reason in measurement.taken_on_trust.items():
            reached = [measurement.values.get(value) for value in graph.descendants(node).intersection(graph.outputs)]
            if not reached or not all(measured and measured.checks for measured in reached):
                self._leave_unchecked(node.step, f"{reason}, so its kernel's values were taken on trust")

    def _add_output(self, measurement: Measurement, output: OutputScore) -> None:
        self._outputs.append(output)
        if output.golden is not GoldenOrigin.EXACT:
            return
        self._origins.append("the same graph in exact arithmetic")
        if measurement.outputs[measurement.graph.outputs[output.index]].all_nan:
            message = f"with these inputs {output.name} is NaN throughout, even in exact arithmetic"
            self._leave_unchecked(output.step, message)

    def _place(self, step: int) -> Place:
        return self._setup.schedule.steps[step].op.place

    def _leave_unchecked(self, step: int, message: str) -> None:
        self._unchecked.append(Failure(step, message, Kind.UNCHECKED, severity=Severity.WARNING))


def _last_step(graph: Dataflow) -> int:
    """The function's return, which takes the findings that concern no one op."""
    return graph.entry.steps[-1]
