"""Computes a lowered graph's values as the chip would."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import Interpreter, Live, as_held
from ..model.program import Value
from ..model.scheduler import make_schedule
from .arrays import as_array
from .lower_graph import Lowered, call_node, named_parts
from .tensors import Source


def dataflow_of(lowered: Lowered) -> Dataflow:
    schedule = make_schedule(lowered.program)
    return Dataflow(lowered.program, schedule, schedule.entries[0])


def emulated_outputs(lowered: Lowered) -> Any:
    """What the aten graph returns. An op on the host gets emulated operands. Raises `Unknowable`."""
    with torch.no_grad():
        return _Emulation(lowered).outputs()


class _Emulation:
    def __init__(self, lowered: Lowered) -> None:
        self._lowered, self._graph = lowered, dataflow_of(lowered)
        self._outputs = dict(zip(lowered.program.functions[0].results, self._graph.outputs, strict=True))
        self._live: Live[Array] = Live(
            self._graph, (n for n in self._graph.nodes if not n.is_argument), self._graph.outputs
        )
        self._running = self._run()
        self._from_host: dict[str | None, Any] = {}

    def outputs(self) -> Any:
        for step in self._lowered.steps:
            if step.on_host:
                self._from_host.update(named_parts(step.node.name, call_node(step.node, self._operands(step.node))))
        last = self._lowered.graph.module.graph.output_node()
        return torch.fx.node.map_arg(last.args[0], self._operands(last).__getitem__)

    def _operands(self, node: Any) -> dict[Any, Any]:
        held = self._lowered.handed_back
        wanted = [
            leaf for leaf in tree_leaves([held[source] for source in node.all_input_nodes]) if isinstance(leaf, Value)
        ]
        while any(self._outputs[value] not in self._live.values for value in wanted):
            next(self._running)
        return {source: self._in_torch(held[source], self._lowered.values[source]) for source in node.all_input_nodes}

    def _in_torch(self, held: Any, golden: Any) -> Any:
        if isinstance(held, list):
            return [self._in_torch(*pair) for pair in zip(held, golden, strict=True)]
        if isinstance(held, Source):
            return self._from_host.get(held.variable, held.value).to(golden.dtype)
        if isinstance(held, Value):
            # Later views may rely on the strides that PyTorch gave it.
            return torch.empty_like(golden).copy_(torch.from_numpy(np.array(self._live.values[self._outputs[held]])))
        return held

    def _run(self) -> Iterator[None]:
        """The program's order is that of the aten graph, so no op comes before a result of the host that it needs."""
        graph, live, interpreter = self._graph, self._live, Interpreter(self._graph)
        sources = dict(zip(graph.arguments, self._lowered.sources, strict=True))
        for node in live:
            for value in (value for value in node.inputs if value in sources and value not in live.values):
                source, type = sources[value], graph.types[value]
                array = as_array(self._from_host.get(source.variable, source.arranged()))
                live.values[value] = stored(as_held(array, type), type.dtype)
            live.values.update(
                zip(node.outputs, interpreter.evaluate(node, live.inputs(node) or [], True), strict=True)
            )
            yield
