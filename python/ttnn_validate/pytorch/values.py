"""What a lowered graph returns: emulated, or read from a device."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from ..binary.writer import write_ttnv
from ..device.environment import DeviceKind
from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import Interpreter, Live, as_held
from ..model.errors import DeviceError
from ..model.program import Value
from ..model.scheduler import make_schedule
from ..runtime.debug_env import DebugEnv
from ..runtime.dispatch import submit
from ..runtime.protocol import RunOptions
from ..runtime.tensor_io import Elements, TensorIO
from .arrays import as_array
from .aten import call_node, named_parts
from .lower_graph import Lowered
from .options import ModelOptions
from .tensors import TorchData

Reader = Callable[[Sequence[int]], Sequence[Array]]
"""Gives these values of the dataflow graph."""


class ModelValues:
    """Computes a lowered graph's outputs.

    An op on the host gets the operands that the device gave, and the device gets its result.
    """

    def __init__(self, lowered: Lowered) -> None:
        self._lowered = lowered
        self._schedule = make_schedule(lowered.program)
        self.graph = Dataflow(lowered.program, self._schedule, self._schedule.entries[0])
        self.sources = dict(zip(self.graph.arguments, lowered.sources, strict=True))
        self._outputs = dict(zip(lowered.program.functions[0].results, self.graph.results, strict=True))
        self._from_host: dict[str | None, Any] = {}

    def emulated(self) -> Any:
        graph = self.graph
        ops = (node for node in graph.nodes if not node.is_argument)
        live: Live[Array] = Live(graph, ops, graph.outputs)
        running = self._emulate(live)

        def read(wanted: Sequence[int]) -> list[Array]:
            while any(value not in live.values for value in wanted):
                next(running)
            return [live.values[value] for value in wanted]

        return self._results(read)

    def on_device(self, options: ModelOptions) -> Any:
        """The graph runs once for each op on the host, and once for the outputs. Raises `DeviceError`."""
        binary = write_ttnv(self._lowered.program)
        return self._results(partial(self._read_from_device, binary, options))

    def _read_from_device(self, binary: bytes, options: ModelOptions, wanted: Sequence[int]) -> list[Array]:
        graph = self.graph
        given = {graph.producers[value].step: (Elements.of(self._argument(value)),) for value in graph.arguments}
        nodes = [graph.producers[value] for value in wanted]
        slots = {node.step: tuple(graph.slot(self._schedule, value) for value in node.outputs) for node in nodes}
        run = RunOptions(op_timeout=options.op_timeout, exchange=TensorIO(dict(given), slots))
        with DebugEnv.for_device(DeviceKind(options.device)).applied():
            readings = submit(binary, options.device_options(), run).outcome.readings
        arrays = []
        for node, value in zip(nodes, wanted, strict=True):
            if not readings.get(node.step):
                raise DeviceError(f"the device gave no values for {node.op.location.name}")
            arrays.append(readings[node.step][node.outputs.index(value)].array())
        return arrays

    def _argument(self, value: int) -> Array:
        source = self.sources[value]
        tensor = self._from_host.get(source.variable, source.arranged())
        return as_held(as_array(tensor), self.graph.types[value])

    def _emulate(self, live: Live[Array]) -> Iterator[None]:
        """Runs one more op each time that it is resumed.

        The program's order is that of the aten graph, so no op comes before a result of the host that it needs.
        """
        interpreter = Interpreter(self.graph)
        for node in live:
            for value in node.inputs:
                if value in self.sources and value not in live.values:
                    live.values[value] = stored(self._argument(value), self.graph.types[value].dtype)
            results = interpreter.evaluate(node, live.inputs(node) or [], emulated=True)
            live.values.update(zip(node.outputs, results, strict=True))
            yield

    def _results(self, read: Reader) -> Any:
        *_, output = self._lowered.graph.module.graph.nodes
        on_host = [step.node for step in self._lowered.steps if step.on_host]
        with torch.no_grad():
            for node in on_host:
                result = call_node(node, self._operands(node, read))
                for variable, part in named_parts(node.name, result).items():
                    self._from_host[variable] = part
                    if isinstance(part, torch.Tensor) and part.is_complex():
                        self._from_host.update({f"{variable}.real": part.real, f"{variable}.imag": part.imag})
            return torch.fx.node.map_arg(output.args[0], self._operands(output, read).__getitem__)

    def _operands(self, node: Any, read: Reader) -> dict[Any, Any]:
        """What the node reads, as PyTorch's tensors, by the node that gives each."""
        held = {source: self._lowered.handed_back[source] for source in node.all_input_nodes}
        wanted = [leaf for leaf in tree_leaves(list(held.values())) if isinstance(leaf, Value)]
        arrays: dict[Value, Array] = {}
        if wanted:
            arrays.update(zip(wanted, read([self._outputs[value] for value in wanted]), strict=True))

        def in_torch(part: Any, golden: Any) -> Any:
            if isinstance(part, list):
                return [in_torch(*pair) for pair in zip(part, golden, strict=True)]
            if isinstance(part, TorchData):
                return self._from_host.get(part.variable, part.value).to(golden.dtype)
            if isinstance(part, Value):
                elements = torch.from_numpy(np.array(arrays[part])).reshape(golden.shape)
                # Later views may rely on the strides that PyTorch gave it.
                return torch.empty_like(golden).copy_(elements)
            return part

        return {source: in_torch(part, self._lowered.values[source]) for source, part in held.items()}
