"""Adds the comparison with goldens to an evaluation. Importing this is what a run with goldens pays for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from ....device.boards import WORMHOLE
from ....device.environment import DeviceKind
from ....device.target import Target
from ....golden.comparison import compare_with_goldens
from ....golden.random_inputs import INITS
from ....golden.reference import Reference
from ....golden.setup import GoldenRequest, GoldenSetup, prepare
from ....ir.reader import parse_program
from ....model.accuracy import Accuracy, Tolerance
from ....model.errors import InputError, UsageError
from ....model.failure import Kind, Severity
from ....runtime.protocol import RunOptions
from ...evaluation import Evaluation
from ...inputs.document import read_document
from ...inputs.graph import Graph
from ...inputs.sources import as_source
from ...options import Options
from .device import DeviceReadings, make_tensor_io


def prepare_goldens(graph: Graph, options: Options) -> GoldenSetup:
    """Raises `InputError` if a file that the options name cannot be read, or is for another graph."""
    if options.init not in INITS:
        raise UsageError(f"there is no init '{options.init}'; choose from {', '.join(INITS)}")
    reference = None if options.reference is None else _read_reference(options.reference)
    sources = GoldenRequest(options.inputs, options.golden, reference, options.seed, options.init)
    return prepare(graph.program, graph.schedule, sources)


def tolerance_of(options: Options) -> Tolerance:
    return Tolerance(options.pcc, options.rel_rms, options.atol, options.rtol)


class GoldenRun:
    def __init__(self, graph: Graph, target: Target, options: Options) -> None:
        self._setup, self._target, self._options = prepare_goldens(graph, options), target, options
        self._real = target.setup.kind is not DeviceKind.MOCK
        self._reads_device = self._real and all(inputs.graph.mesh == (1, 1) for inputs in self._setup.functions)

    def with_real_values(self, run: RunOptions) -> RunOptions:
        return replace(run, exchange=make_tensor_io(self._setup)) if self._reads_device else run

    def added_to(self, evaluation: Evaluation) -> Evaluation:
        readings = DeviceReadings(self._setup, evaluation.outcome.readings) if self._reads_device else None
        comparison = compare_with_goldens(self._setup, tolerance_of(self._options), readings)
        # An op that TT-NN refuses, or that has no binding, is reported once.
        reported = {f.step for f in evaluation.failures if f.severity is Severity.ERROR or f.kind is Kind.UNCHECKED}
        new = (f for f in comparison.failures if f.kind is not Kind.UNCHECKED or f.step not in reported)
        return replace(
            evaluation,
            failures=tuple(sorted((*evaluation.failures, *new), key=lambda failure: failure.step)),
            notes=(*evaluation.notes, *self._setup.notes, *self._limits(comparison.accuracy)),
            accuracy=comparison.accuracy,
        )

    def _limits(self, accuracy: Accuracy) -> Iterator[str]:
        if self._real and not self._reads_device:
            yield "values are not read back from a mesh, so those that were compared are emulated"
        if accuracy.values == "emulated" and self._target.arch != WORMHOLE:
            yield f"the emulated arithmetic was measured for Wormhole, and that of {self._target.board} may differ"


def _read_reference(given: str | os.PathLike[str]) -> Reference:
    source = as_source(given)
    origin = "the reference" if source.data is not None else source.name
    try:
        modules = read_document(source.read(), earlier_stage=True).modules()
        if len(modules) > 1:
            raise InputError(f"a reference is one module, and this file holds {len(modules)}")
        return Reference(origin, parse_program(modules[0]))
    except InputError as error:
        raise InputError(f"{origin}{f':{error.line}' if error.line else ''}: {error}") from None
