"""What a lowered graph returns: emulated, or read from a device."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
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
    """An op on the host gets the operands that the device gave, and the device gets its result."""

    def __init__(self, lowered: Lowered) -> None:
        self._lowered, self._schedule = lowered, make_schedule(lowered.program)
        self.graph = Dataflow(lowered.program, self._schedule, self._schedule.entries[0])
        self.sources = dict(zip(self.graph.arguments, lowered.sources, strict=True))
        self._outputs = dict(zip(lowered.program.functions[0].results, self.graph.results, strict=True))
        self._from_host: dict[str | None, Any] = {}

    def emulated(self) -> Any:
        graph = self.graph
        live: Live[Array] = Live(graph, (node for node in graph.nodes if not node.is_argument), graph.outputs)
        running = self._emulate(live)

        def read(wanted: Sequence[int]) -> list[Array]:
            while any(value not in live.values for value in wanted):
                next(running)
            return [live.values[value] for value in wanted]

        return self._results(read)

    def on_device(self, options: ModelOptions) -> Any:
        """The graph runs once for each op on the host, and once for the outputs. Raises `DeviceError`."""
        graph, binary = self.graph, write_ttnv(self._lowered.program)

        def read(wanted: Sequence[int]) -> list[Array]:
            given = {graph.producers[value].step: (Elements.of(self._argument(value)),) for value in graph.arguments}
            nodes = [graph.producers[value] for value in wanted]
            slots = {node.step: tuple(graph.slot(self._schedule, value) for value in node.outputs) for node in nodes}
            run = RunOptions(op_timeout=options.op_timeout, exchange=TensorIO(dict(given), slots))
            with DebugEnv.for_device(DeviceKind(options.device)).applied():
                readings = submit(binary, options.device_options(), run).outcome.readings
            if lost := [node for node in nodes if not readings.get(node.step)]:
                raise DeviceError(f"the device gave no values for {lost[0].op.location.name}")
            arrays = (readings[node.step][node.outputs.index(value)] for node, value in zip(nodes, wanted, strict=True))
            return [elements.array() for elements in arrays]

        return self._results(read)

    def _argument(self, value: int) -> Array:
        source = self.sources[value]
        return as_held(as_array(self._from_host.get(source.variable, source.arranged())), self.graph.types[value])

    def _emulate(self, live: Live[Array]) -> Iterator[None]:
        """The program's order is that of the aten graph, so no op comes before a result of the host that it needs."""
        interpreter = Interpreter(self.graph)
        for node in live:
            for value in (value for value in node.inputs if value in self.sources and value not in live.values):
                live.values[value] = stored(self._argument(value), self.graph.types[value].dtype)
            results = interpreter.evaluate(node, live.inputs(node) or [], emulated=True)
            live.values.update(zip(node.outputs, results, strict=True))
            yield

    def _results(self, read: Reader) -> Any:
        *_, last = self._lowered.graph.module.graph.nodes
        with torch.no_grad():
            for node in (step.node for step in self._lowered.steps if step.on_host):
                self._from_host.update(named_parts(node.name, call_node(node, self._operands(node, read))))
            return torch.fx.node.map_arg(last.args[0], self._operands(last, read).__getitem__)

    def _operands(self, node: Any, read: Reader) -> dict[Any, Any]:
        held = {source: self._lowered.handed_back[source] for source in node.all_input_nodes}
        wanted = [leaf for leaf in tree_leaves(list(held.values())) if isinstance(leaf, Value)]
        arrays = dict(zip(wanted, read([self._outputs[value] for value in wanted]) if wanted else (), strict=True))

        def in_torch(part: Any, golden: Any) -> Any:
            if isinstance(part, list):
                return [in_torch(*pair) for pair in zip(part, golden, strict=True)]
            if isinstance(part, TorchData):
                return self._from_host.get(part.variable, part.value).to(golden.dtype)
            if isinstance(part, Value):
                # Later views may rely on the strides that PyTorch gave it.
                return torch.empty_like(golden).copy_(torch.from_numpy(np.array(arrays[part])).reshape(golden.shape))
            return part

        return {source: in_torch(part, self._lowered.values[source]) for source, part in held.items()}
