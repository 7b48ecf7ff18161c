"""Puts inputs and goldens into a binary."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....binary.writer import write_ttnv
from ....golden.goldens import Golden, output_key
from ....golden.inputs import Inputs
from ....host.exact import Array, NotComputable
from ....host.interpreter import PerChip, run
from ....ir.dense import numpy_dtype
from ....model.errors import InputError
from ....model.program import GoldenTensor
from ....model.types import DType
from ...inputs.graph import Graph
from ...options import Options
from .analysis import prepare_goldens


def binary_with_goldens(graph: Graph, options: Options) -> bytes:
    """Outputs without a given golden get that of the reference, or else of the graph in exact arithmetic."""
    setup = prepare_goldens(graph, options)
    for stray in setup.unusable_goldens:
        raise InputError(stray.message, graph.schedule.steps[stray.step].op.line)
    tensors = {}
    for inputs, goldens in zip(setup.functions, setup.goldens, strict=True):
        prefix = f"{inputs.graph.entry.function.name}/" * (len(setup.functions) > 1)
        tensors.update({key: _tensor(key, array) for key, array in _arrays(inputs, goldens, prefix)})
    return write_ttnv(replace(graph.program, goldens=tuple(tensors.values())))


def _arrays(inputs: Inputs, goldens: dict[int, list[Golden]], prefix: str) -> Iterator[tuple[str, Array]]:
    graph, twin = inputs.graph, inputs.reference
    yield from ((f"{prefix}input_{position}", inputs.at(position)) for position in range(len(graph.arguments)))
    for value, (golden, *_) in goldens.items():
        if value not in graph.outputs:
            yield golden.stored.key, golden.stored.load()
    missing = [position for position, value in enumerate(graph.outputs) if value not in goldens]
    # The reference lacks the arguments that only the graph writes.
    shared = [position for position in missing if twin and position < len(twin.outputs)]
    own = [position for position in missing if position not in shared]
    try:
        computed = dict(zip(own, run(graph, inputs.exact, [graph.outputs[i] for i in own]), strict=True))
        if twin:
            arrays = run(twin, inputs.for_reference, [twin.outputs[i] for i in shared])
            computed.update(zip(shared, arrays, strict=True))
    except NotComputable as reason:
        raise InputError(f"the outputs of @{graph.entry.function.name} cannot be computed: {reason}") from None
    for position, value in enumerate(graph.outputs):
        array = computed[position] if position in computed else goldens[value][0].stored.load()
        first_chip = np.asarray(array[0, 0]) if isinstance(array, PerChip) else array
        yield prefix + output_key(graph, position, "output_"), first_chip.reshape(graph.types[value].shape)


def _tensor(key: str, array: Array) -> GoldenTensor:
    dtype = next(dtype for dtype in DType if numpy_dtype(dtype) == array.dtype.newbyteorder("<"))
    return GoldenTensor(key, array.shape, dtype, array.astype(numpy_dtype(dtype)).tobytes())
