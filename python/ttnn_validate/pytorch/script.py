"""A script in which each aten op is followed by its TT-NN calls and a check, and the data that it needs."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from torch.utils._pytree import tree_leaves

from ..device.calls import DEVICE, Operand, call
from ..device.plan import Planner
from ..device.tensors import data_type, memory_config, page_layout
from ..dialect.traits import traits_of
from ..ir.builder import GET_DEVICE
from ..model.program import Function, Op, Value
from ..model.schedule import DEALLOCATE, RETURN, Schedule, Step
from ..model.scheduler import make_schedule
from ..scripts.accuracy import frame
from ..scripts.accuracy.data import DataPrinter
from ..scripts.accuracy.library import Library
from ..scripts.deallocation import scripted_deallocation
from ..scripts.frame import opening_lines
from ..scripts.python_source import assignment, comment, deletion, indented, tensor_name
from ..validation.analyses.accuracy.analysis import tolerance_of
from ..validation.options import target_for
from .arrays import as_array, as_held_tensor
from .aten import is_random, is_uninitialized, plain_argument
from .lower_graph import Lowered, LoweredNode
from .lower_op import tensors_in
from .options import ModelOptions
from .origins import WRAPPED
from .tensors import TorchData


def accuracy_script(lowered: Lowered, options: ModelOptions, data: Path) -> tuple[str, bytes]:
    """The script, and the content of the file `data` beside it."""
    library = Library()
    frame.add_metrics(library)
    for function in (as_array, as_held_tensor):
        library.name(function)
    printer = DataPrinter()
    body = indented(_AtenWriter(lowered, printer, options.retain_inputs).lines())
    target = target_for(lowered.program, options)
    lines = [
        *opening_lines(needs="ttnn, torch, NumPy and safetensors"),
        comment(f"Each aten op of {lowered.graph.name} (a_...), then its TT-NN calls (t...), then their comparison."),
        "",
        "from __future__ import annotations",
        "",
        *sorted(frame.imports(library), key=lambda line: (line.startswith("from"), line)),
        "\naten = torch.ops.aten\n\n",
        "def run(device, data, check):",
        *body,
        "",
        frame.after_functions(
            ["run"], library=library, data_file=data.name, tolerance=tolerance_of(options), setup=target.setup
        ),
    ]
    return "\n".join(lines), safetensors.numpy.save(printer.arrays)


class _AtenWriter:
    """Writes the body of the script's `run`: the aten graph, with the TT-NN calls of each op after it."""

    def __init__(self, lowered: Lowered, printer: DataPrinter, retain_inputs: bool) -> None:
        self._lowered = lowered
        self._print = printer
        self._ttnn = _TtnnWriter(lowered, printer, retain_inputs)

    def lines(self) -> Iterator[str]:
        graph = self._lowered.graph
        steps = {step.node: step for step in self._lowered.steps}
        for position, node in enumerate(graph.module.graph.nodes):
            value = self._lowered.values.get(node)
            if node.op == "output":
                yield self._return(node)
            elif not tensors_in(value):
                continue
            elif node.op == "call_function":
                step = steps.get(node)
                yield from self._aten(node, step)
                if step:
                    yield from self._ttnn.lines(step)
            elif node.users:
                key = graph.names.get(position, node.name)
                yield f"{_aten_name(node.name)} = {self._stored(value, key)}"

    def _return(self, node: Any) -> str:
        values = self._lowered.values
        outputs = [source for source in tree_leaves(node.args) if isinstance(values.get(source), torch.Tensor)]
        entries = [f'"result{index}": as_array({self._literal(source)})' for index, source in enumerate(outputs)]
        return f"return {{{', '.join(entries)}}}"

    def _aten(self, node: Any, step: LoweredNode | None) -> Iterator[str]:
        if step and not step.folded:
            yield ""
            yield comment(_heading(step))
        if node.target is operator.getitem:
            expression = f"{self._literal(node.args[0])}[{node.args[1]}]"
        elif _is_repeatable(node, step):
            arguments = [self._literal(value) for value in node.args]
            arguments += [f"{name}={self._literal(value)}" for name, value in node.kwargs.items()]
            expression = f"{node.target}({', '.join(arguments)})"
            if is_uninitialized(node):
                expression += ".zero_()"
        else:
            expression = self._stored(self._lowered.values[node], node.name)
        yield f"{_aten_name(node.name)} = {expression}"

    def _literal(self, value: Any) -> str:
        if isinstance(value, torch.fx.Node):
            held = self._lowered.values[value]
            return _aten_name(value.name) if tensors_in(held) else self._literal(held)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._literal, value))}]"
        value = plain_argument(value)
        return self._print(value.type if isinstance(value, torch.device) else value)

    def _stored(self, value: Any, key: str) -> str:
        """Source that gives `value`, with its tensors from the data file."""
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._stored(part, key) for part in value)}]"
        if isinstance(value, torch.Tensor):
            return _stored_tensor(self._print, value, key)
        return self._literal(value)


class _TtnnWriter:
    """Writes the TT-NN calls and the checks of one aten op at a time. An argument is uploaded at its first use."""

    def __init__(self, lowered: Lowered, printer: DataPrinter, retain_inputs: bool) -> None:
        (function,) = lowered.program.functions
        self._program = lowered.program
        self._print = printer
        self._retain_inputs = retain_inputs
        self._plan = Planner(skips_host_data=False)
        self._ops = _ops_by_location(function)
        arguments = [argument.value for argument in function.arguments]
        self._not_uploaded = dict(zip(arguments, lowered.sources, strict=True))
        self._ranked_indices: set[Value] = set()
        """Integers that come from a ranking. Where elements tie, more than one answer is right."""

    def lines(self, step: LoweredNode) -> Iterator[str]:
        for result in step.results:
            for op in self._ops[result.location.name]:
                if op.name == DEALLOCATE:
                    yield from self._deallocation(op)
                    continue
                yield from self._call(op)
                if result.value in op.results:
                    actual = tensor_name(result.value.id)
                    golden = f"as_array({_aten_name(result.variable)})"
                    may_tie = result.value in self._ranked_indices
                    yield frame.check_statement(result.location.name, actual, golden, may_tie=may_tie)

    @cached_property
    def _schedule(self) -> Schedule:
        return make_schedule(self._program)

    @cached_property
    def _steps(self) -> dict[int, Step]:
        """By the id of their op."""
        return {step.op.id: step for step in self._schedule.steps}

    def _deallocation(self, op: Op) -> Iterator[str]:
        (value,) = op.operands
        step = self._steps[op.id]
        scripted = scripted_deallocation(self._schedule, step, tensor_name(value.id), retain_inputs=self._retain_inputs)
        if scripted.call:
            yield scripted.call
        if scripted.deletes_variable:
            yield deletion([value.id])

    def _call(self, op: Op) -> Iterator[str]:
        for value in op.operands:
            source = self._not_uploaded.pop(value, None)
            if source:
                yield from self._assignment([value], self._upload(value, source))
        is_ranking = traits_of(op.name).ranked_result is not None
        if is_ranking or self._ranked_indices.intersection(op.operands):
            self._ranked_indices.update(value for value in op.results if not value.tensor.dtype.is_float)
        operands = [tensor_name(value.id) for value in op.operands]
        yield from self._assignment(op.results, self._print(self._plan(op).expression, operands))

    def _assignment(self, results: Sequence[Value], source: str) -> Iterator[str]:
        yield from self._print.take_definitions()
        yield assignment([value.id for value in results], source)

    def _upload(self, value: Value, source: TorchData) -> str:
        if source.variable:
            elements = _aten_name(source.variable)
        else:
            elements = _stored_tensor(self._print, source.value, "constant")
        for method, arguments in source.steps:
            elements += f".{method}({', '.join(map(repr, arguments))})"
        type = value.tensor
        keywords = {"dtype": data_type(type.dtype), "layout": page_layout(type.tiled)}
        placement = {} if type.on_host else {"device": DEVICE, "memory_config": memory_config(type.layout)}
        upload = call("from_torch", Operand(0), **keywords, **placement)
        return self._print(upload, [f"as_held_tensor({elements})"])


def _ops_by_location(function: Function) -> dict[str, list[Op]]:
    """A deallocation has no location, and goes with the op before it."""
    ops = defaultdict(list)
    name = ""
    for op in function.ops:
        if op.name in (GET_DEVICE, RETURN):
            continue
        if op.name != DEALLOCATE:
            name = op.location.name
        ops[name].append(op)
    return ops


def _heading(step: LoweredNode) -> str:
    heading = step.location.name
    if step.location.source:
        heading += f" ({step.location.source})"
    if step.on_host:
        heading += f": on the host, since {step.on_host}"
    return heading


def _is_repeatable(node: Any, step: LoweredNode | None) -> bool:
    """Whether the script gets the same value by calling the op itself."""
    if getattr(node.target, "namespace", "") != "aten":
        return False
    if step and step.on_host and is_random(node.target):
        return False
    return node.target is not torch.ops.aten.view.dtype


def _stored_tensor(printer: DataPrinter, tensor: Any, key: str) -> str:
    loaded = f"torch.from_numpy({printer.stored(tensor.numpy(), key)})"
    if tensor.is_contiguous() or 0 in tensor.stride():
        return loaded
    # Views further on rely on its strides.
    return f"torch.empty_strided({list(tensor.shape)}, {list(tensor.stride())}, dtype={tensor.dtype}).copy_({loaded})"


def _aten_name(variable: str) -> str:
    """The script's variable for a node of the aten graph."""
    return "a_" + variable.replace(f"_{WRAPPED}_", "_", 1)
