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
    """A `.ttnv` that holds its inputs and goldens.

    An output without a given golden gets that of the reference, or else of the graph in exact arithmetic.
    """
    setup = prepare_goldens(graph, options)
    if setup.unusable_goldens:
        first = setup.unusable_goldens[0]
        raise InputError(first.message, graph.schedule.steps[first.step].op.line)
    tensors = {}
    for inputs, goldens in zip(setup.functions, setup.goldens, strict=True):
        prefix = f"{inputs.graph.entry.function.name}/" if len(setup.functions) > 1 else ""
        for key, array in _arrays(inputs, goldens, prefix):
            tensors[key] = _tensor(key, array)
    return write_ttnv(replace(graph.program, goldens=tuple(tensors.values())))


def _arrays(inputs: Inputs, goldens: dict[int, list[Golden]], prefix: str) -> Iterator[tuple[str, Array]]:
    """The inputs, the goldens of inner values, and the outputs of one function, each with its key."""
    graph = inputs.graph
    for position in range(len(graph.arguments)):
        yield f"{prefix}input_{position}", inputs.at(position)
    for value, (golden, *_) in goldens.items():
        if value not in graph.outputs:
            yield golden.stored.key, golden.stored.load()
    missing = [position for position, value in enumerate(graph.outputs) if value not in goldens]
    computed = _computed_outputs(inputs, missing)
    for position, value in enumerate(graph.outputs):
        array = computed[position] if position in computed else goldens[value][0].stored.load()
        first_chip = np.asarray(array[0, 0]) if isinstance(array, PerChip) else array
        yield prefix + output_key(graph, position, "output_"), first_chip.reshape(graph.types[value].shape)


def _computed_outputs(inputs: Inputs, positions: list[int]) -> dict[int, Array]:
    graph = inputs.graph
    reference = inputs.reference
    # The reference lacks the arguments that only the graph writes.
    shared = [position for position in positions if reference and position < len(reference.outputs)]
    own = [position for position in positions if position not in shared]
    try:
        arrays = run(graph, inputs.exact, [graph.outputs[position] for position in own])
        computed = dict(zip(own, arrays, strict=True))
        if reference:
            arrays = run(reference, inputs.for_reference, [reference.outputs[position] for position in shared])
            computed.update(zip(shared, arrays, strict=True))
    except NotComputable as reason:
        raise InputError(f"the outputs of @{graph.entry.function.name} cannot be computed: {reason}") from None
    return computed


def _tensor(key: str, array: Array) -> GoldenTensor:
    dtype = next(dtype for dtype in DType if numpy_dtype(dtype) == array.dtype.newbyteorder("<"))
    return GoldenTensor(key=key, shape=array.shape, dtype=dtype, data=array.astype(numpy_dtype(dtype)).tobytes())
