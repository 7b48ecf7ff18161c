"""The accuracy of every op. Importing this is what a run with goldens pays for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....device.environment import DeviceKind
from ....device.simulator import find_simulator
from ....golden.arrays import read_arrays
from ....golden.comparison import compare_with_goldens
from ....golden.random_inputs import INITS
from ....golden.reference import Reference
from ....golden.setup import GoldenRequest, GoldenSetup, prepare
from ....ir.reader import parse_program
from ....model.accuracy import Tolerance
from ....model.chips import WORMHOLE
from ....model.errors import InputError, UsageError
from ....model.failure import Failure, Kind
from ....runtime.protocol import Outcome, RunOptions
from ...inputs.document import read_document
from ...inputs.graph import Graph
from ...inputs.sources import as_source
from ...options import Options
from ..base import Analysis, AnalysisResult, Subject
from .device import DeviceReadings, make_tensor_io
from .exported_inputs import exported_arguments
from .kernels import kernel_faults, kernel_source
from .labels import result_labels
from .real_types import with_real_types


def prepare_goldens(graph: Graph, options: Options, arch: str = WORMHOLE, *, for_device: bool = True) -> GoldenSetup:
    """Raises `InputError` if a file that the options name cannot be read, or is for another graph.

    Goldens `for_device` cannot rest on the host's own random numbers.
    """
    return prepare(graph.program, graph.schedule, _read_request(graph, options, for_device=for_device), arch)


def _read_request(graph: Graph, options: Options, *, for_device: bool) -> GoldenRequest:
    """Opens all the files that the options name."""
    if options.init not in INITS:
        raise UsageError(f"there is no init '{options.init}'; choose from {', '.join(INITS)}")
    reference = None if options.reference is None else _read_reference(options.reference)
    inputs = options.inputs
    notes = []
    if inputs is None and options.exported_inputs is not None:
        try:
            inputs = exported_arguments(options.exported_inputs, graph.schedule)
        except InputError as reason:
            notes.append(f"the tensors in {os.fspath(options.exported_inputs)} were not used: {reason}")
    golden = None if options.golden is None else read_arrays(options.golden)
    return GoldenRequest(
        inputs=None if inputs is None else read_arrays(inputs),
        golden=golden,
        reference=reference,
        seed=options.seed,
        init=options.init,
        for_device=for_device,
        notes=tuple(notes),
    )


def tolerance_of(options: Options) -> Tolerance:
    return Tolerance(
        pcc=options.pcc,
        rel_rms=options.rel_rms,
        atol=options.atol,
        rtol=options.rtol,
        min_agreement=options.min_agreement,
    )


class AccuracyAnalysis(Analysis):
    """Compares every value with its golden. For a mock, values are emulated or come from the simulator."""

    title = "the comparison with goldens"
    judges = True

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._has_real_device = subject.target.setup.kind is not DeviceKind.MOCK
        self._setup = prepare_goldens(
            subject.graph, subject.options, subject.target.arch, for_device=self._has_real_device
        )
        self._simulator = find_simulator() if subject.options.kernels else None
        is_one_chip = all(inputs.graph.mesh == (1, 1) for inputs in self._setup.functions)
        self._reads_device = self._has_real_device and is_one_chip

    def prepare_run(self, run: RunOptions) -> RunOptions:
        if not self._reads_device:
            return run
        return replace(run, exchange=make_tensor_io(self._setup))

    def analyse(self, outcome: Outcome) -> AnalysisResult:
        graph = self.subject.graph
        schedule = with_real_types(graph.schedule, outcome.failures)
        if schedule is not graph.schedule:
            # No file is opened again: the request holds the reference and the arrays.
            self._setup = prepare(graph.program, schedule, self._setup.sources, self.subject.target.arch)
        readings = DeviceReadings(self._setup, outcome.readings) if self._reads_device else None
        kernels = kernel_source(self.subject, self._setup, self._simulator, outcome) if self._simulator else None
        comparison = compare_with_goldens(
            self._setup, tolerance_of(self.subject.options), readings, kernels, labels=result_labels(graph)
        )
        return AnalysisResult(
            comparison.accuracy,
            notes=(*self._setup.notes, *self._limits()),
            failures=_without_repeats(comparison.failures, outcome),
            kernel_faults=kernel_faults(self.subject, kernels, comparison) if kernels else {},
        )

    def _limits(self) -> Iterator[str]:
        if self._has_real_device and not self._reads_device:
            yield "values are not read back from a mesh, so those that were compared are emulated"


def _without_repeats(failures: Sequence[Failure], outcome: Outcome) -> tuple[Failure, ...]:
    """An op that TT-NN refuses, that has no binding, or whose kernel fails, is not called unchecked as well."""
    reported = {failure.step for failure in outcome.failures if failure.spoils_results}
    reported.update(failure.step for failure in failures if failure.kind in (Kind.HANG, Kind.KERNEL_BUILD))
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
