"""What to send to a real device or a simulator, and what its readings say of each op."""

from __future__ import annotations

from collections.abc import Mapping

from ....golden.setup import GoldenSetup
from ....host.dataflow import Dataflow
from ....host.exact import Array, NotComputable
from ....host.interpreter import as_held, run
from ....host.node import Node
from ....kernels.undefined import with_undefined_zeroed
from ....runtime.tensor_io import Elements, TensorIO


def make_tensor_io(setup: GoldenSetup) -> TensorIO:
    """The inputs to feed to the device, and the values to read back from it."""
    tensor_io = TensorIO(results={}, wanted={})
    for inputs in setup.functions:
        graph = inputs.graph
        for value in graph.arguments:
            tensor_io.results[graph.producers[value].step] = (Elements.of(inputs.exact(value)),)
        for step, values in graph.cpu_results.items():
            try:
                arrays = run(graph, inputs.exact, values, emulated=True)
            except NotComputable:
                # The comparison reports it, and leaves out what follows.
                continue
            tensor_io.results[step] = tuple(map(Elements.of, arrays))
        for node in graph.nodes:
            if _is_read(graph, node):
                tensor_io.wanted[node.step] = tuple(graph.slot(setup.schedule, value) for value in node.outputs)
    return tensor_io


class DeviceReadings:
    """Gives, for an op, the results that the device computed, or None if they are not read."""

    def __init__(self, setup: GoldenSetup, readings: Mapping[int, tuple[Elements, ...]]) -> None:
        self._graphs = {node: inputs.graph for inputs in setup.functions for node in inputs.graph.nodes}
        self._readings = readings

    def __call__(self, node: Node) -> list[Array] | None:
        graph = self._graphs[node]
        if not _is_read(graph, node):
            return None
        types = [graph.types[value] for value in node.outputs]
        arrays = [elements.array() for elements in self._readings.get(node.step, ())]
        if [array.size for array in arrays] != [type.volume for type in types]:
            raise NotComputable("the device gave no values for it")
        held = [as_held(array, type).reshape(type.shape) for array, type in zip(arrays, types, strict=True)]
        return [with_undefined_zeroed(node.op, array) for array in held]


def _is_read(graph: Dataflow, node: Node) -> bool:
    """Even a move can go wrong on a device. Prepared weights are in an order that only TT-NN knows."""
    return not (node.on_cpu or node.is_argument or graph.prepared & set(node.outputs))
