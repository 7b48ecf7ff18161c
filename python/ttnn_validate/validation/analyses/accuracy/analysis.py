"""The accuracy of every op. Importing this is what a run with goldens pays for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....device.environment import DeviceKind
from ....golden.comparison import compare_with_goldens
from ....golden.random_inputs import INITS
from ....golden.reference import Reference
from ....golden.setup import GoldenRequest, GoldenSetup, prepare
from ....ir.reader import parse_program
from ....model.accuracy import Accuracy, Tolerance
from ....model.chips import WORMHOLE
from ....model.errors import InputError, UsageError
from ....model.failure import Failure, Kind, Severity
from ....runtime.protocol import Outcome, RunOptions
from ...inputs.document import read_document
from ...inputs.graph import Graph
from ...inputs.sources import as_source
from ...options import Options
from ..base import Analysis, AnalysisResult, Subject
from .device import DeviceReadings, make_tensor_io


def prepare_goldens(graph: Graph, options: Options, arch: str = WORMHOLE) -> GoldenSetup:
    """Raises `InputError` if a file that the options name cannot be read, or is for another graph."""
    if options.init not in INITS:
        raise UsageError(f"there is no init '{options.init}'; choose from {', '.join(INITS)}")
    reference = None if options.reference is None else _read_reference(options.reference)
    request = GoldenRequest(
        inputs=options.inputs, golden=options.golden, reference=reference, seed=options.seed, init=options.init
    )
    return prepare(graph.program, graph.schedule, request, arch)


def tolerance_of(options: Options) -> Tolerance:
    return Tolerance(pcc=options.pcc, rel_rms=options.rel_rms, atol=options.atol, rtol=options.rtol)


class AccuracyAnalysis(Analysis):
    """Compares every value with its golden. Values are read from a real device, and emulated for a mock."""

    title = "the comparison with goldens"
    judges = True

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._setup = prepare_goldens(subject.graph, subject.options, subject.target.arch)
        self._has_real_device = subject.target.setup.kind is not DeviceKind.MOCK
        is_one_chip = all(inputs.graph.mesh == (1, 1) for inputs in self._setup.functions)
        self._reads_device = self._has_real_device and is_one_chip

    def prepare_run(self, run: RunOptions) -> RunOptions:
        if not self._reads_device:
            return run
        return replace(run, exchange=make_tensor_io(self._setup))

    def analyse(self, outcome: Outcome) -> AnalysisResult:
        readings = DeviceReadings(self._setup, outcome.readings) if self._reads_device else None
        comparison = compare_with_goldens(self._setup, tolerance_of(self.subject.options), readings)
        return AnalysisResult(
            comparison.accuracy,
            notes=(*self._setup.notes, *self._limits(comparison.accuracy)),
            failures=_without_repeats(comparison.failures, outcome),
        )

    def _limits(self, accuracy: Accuracy) -> Iterator[str]:
        target = self.subject.target
        if self._has_real_device and not self._reads_device:
            yield "values are not read back from a mesh, so those that were compared are emulated"
        if accuracy.values == "emulated" and target.arch != WORMHOLE:
            yield f"the emulated arithmetic was measured for Wormhole, and that of {target.board} may differ"


def _without_repeats(failures: Sequence[Failure], outcome: Outcome) -> tuple[Failure, ...]:
    """An op that TT-NN refuses, or that has no binding, is not called unchecked a second time."""
    reported = set()
    for failure in outcome.failures:
        if failure.severity is Severity.ERROR or failure.kind is Kind.UNCHECKED:
            reported.add(failure.step)
    return tuple(failure for failure in failures if failure.kind is not Kind.UNCHECKED or failure.step not in reported)


def _read_reference(given: str | os.PathLike[str]) -> Reference:
    source = as_source(given)
    origin = "the reference" if source.data is not None else source.name
    try:
        modules = read_document(source.read(), earlier_stage=True).modules()
        if len(modules) > 1:
            raise InputError(f"a reference is one module, and this file holds {len(modules)}")
        return Reference(origin, parse_program(modules[0]))
    except InputError as error:
        position = f"{origin}:{error.line}" if error.line else origin
        raise InputError(f"{position}: {error}") from None
