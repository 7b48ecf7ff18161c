"""A script in which each aten op is followed by its TT-NN calls and a check, and the data that it needs."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from torch.utils._pytree import tree_leaves

from ..device.calls import DEVICE, Operand, call
from ..device.environment import MOCK_DESCRIPTOR_VARIABLE, DeviceKind
from ..device.plan import Planner
from ..device.target import choose_target
from ..device.tensors import data_type, memory_config, page_layout
from ..golden.metrics import compare, describe
from ..golden.ties import RANKING_OPS
from ..model.program import Op, Value
from ..model.schedule import DEALLOCATE, RETURN
from ..model.text import printable
from ..scripts.accuracy import frame
from ..scripts.accuracy.function import DataPrinter
from ..scripts.accuracy.library import Library
from ..scripts.frame import FRAME_IMPORTS, device_prelude
from ..scripts.python_source import comment
from ..validation.analyses.accuracy.analysis import tolerance_of
from .arrays import as_array, as_held_tensor
from .lower_graph import Lowered, LoweredNode, is_uninitialized, plain_argument
from .lower_op import tensors_in
from .options import ModelOptions
from .origins import WRAPPED
from .tensors import TorchData


def accuracy_script(lowered: Lowered, options: ModelOptions, data: Path) -> tuple[str, bytes]:
    """The script, and the content of the file `data` beside it."""
    library, printer = Library(), DataPrinter()
    for function in (compare, describe, as_array, as_held_tensor):
        library.name(function)
    body = [f"    {line}".rstrip() for line in _Writer(lowered, printer).lines()]
    imports = {*(f"import {module}" for module in FRAME_IMPORTS), *frame.IMPORTS, *library.imports}
    target = choose_target(lowered.program, DeviceKind(options.device), options.device_options())
    lines = [
        "#!/usr/bin/env python3",
        # Python obeys "coding:" in a comment on the first two lines, so no text of the user's stands there.
        '"""Written by ttnn-validate. Needs only ttnn, torch, NumPy and safetensors."""',
        "",
        comment(f"Each aten op of {lowered.graph.name} (a_...), then its TT-NN calls (t...), then their comparison."),
        "",
        "from __future__ import annotations",
        "",
        *sorted(imports, key=lambda line: (line.startswith("from"), line)),
        "\naten = torch.ops.aten\n\n",
        "def run(device, data, check):",
        *body,
        "",
        frame.HARNESS.format(data=data.name, **asdict(tolerance_of(options))),
        "",
        "\n\n\n".join(library.definitions),
        "",
        frame.ARGUMENTS,
        device_prelude(target.setup),
    ]
    ending = frame.ENDING.format(functions="run", mock_variable=MOCK_DESCRIPTOR_VARIABLE)
    return "\n".join(lines) + ending, safetensors.numpy.save(printer.arrays)


class _Writer:
    def __init__(self, lowered: Lowered, printer: DataPrinter) -> None:
        self._lowered, self._print, self._plan = lowered, printer, Planner(skips_host_data=False)
        (function,) = lowered.program.functions
        pairs = zip(function.arguments, lowered.sources, strict=True)
        self._unloaded = {argument.value: source for argument, source in pairs}
        self._ranked: set[Value] = set()
        self._ops: dict[str, list[Op]] = defaultdict(list)
        """By location. A deallocation goes with the op before it."""
        name = ""
        for op in function.ops[1:]:
            name = name if op.name in (DEALLOCATE, RETURN) else op.location.name
            self._ops[name] += [op] * (op.name != RETURN)

    def lines(self) -> Iterator[str]:
        graph, steps = self._lowered.graph, {step.node: step for step in self._lowered.steps}
        for position, node in enumerate(graph.module.graph.nodes):
            value, step = self._lowered.values.get(node), steps.get(node)
            if node.op == "output":
                outputs = (source for source in tree_leaves(node.args) if self._is_tensor(source))
                named = (f'"result{index}": as_array({self._literal(source)})' for index, source in enumerate(outputs))
                yield f"return {{{', '.join(named)}}}"
            elif tensors_in(value) and node.op == "call_function":
                yield from self._aten(node, step)
                yield from self._ttnn(step) if step else ()
            elif tensors_in(value) and node.users:
                yield f"{_name(node.name)} = {self._stored(value, graph.names.get(position, node.name))}"

    def _is_tensor(self, node: Any) -> bool:
        return isinstance(self._lowered.values.get(node), torch.Tensor)

    def _aten(self, node: Any, step: LoweredNode | None) -> Iterator[str]:
        if step and not step.folded:
            source = f" ({step.location.source})" if step.location.source else ""
            remark = f": on the host, since {step.on_host}" if step.on_host else ""
            yield from ("", comment(step.location.name + source + remark))
        if node.target is operator.getitem:
            expression = f"{self._literal(node.args[0])}[{node.args[1]}]"
        elif getattr(node.target, "namespace", "") == "aten" and self._is_repeatable(node, step):
            arguments = [*map(self._literal, node.args), *(f"{k}={self._literal(v)}" for k, v in node.kwargs.items())]
            expression = f"{node.target}({', '.join(arguments)})" + ".zero_()" * is_uninitialized(node)
        else:
            expression = self._stored(self._lowered.values[node], node.name)
        yield f"{_name(node.name)} = {expression}"

    @staticmethod
    def _is_repeatable(node: Any, step: LoweredNode | None) -> bool:
        is_random = step and step.on_host and torch.Tag.nondeterministic_seeded in node.target.tags
        return not is_random and node.target is not torch.ops.aten.view.dtype

    def _literal(self, value: Any) -> str:
        if isinstance(value, torch.fx.Node):
            held = self._lowered.values[value]
            return _name(value.name) if tensors_in(held) else self._literal(held)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._literal, value))}]"
        value = plain_argument(value)
        return self._print(value.type if isinstance(value, torch.device) else value)

    def _stored(self, value: Any, key: str) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._stored(part, key) for part in value)}]"
        if not isinstance(value, torch.Tensor):
            return self._literal(value)
        loaded = f"torch.from_numpy({self._print.stored(value.numpy(), key)})"
        if value.is_contiguous() or 0 in value.stride():
            return loaded
        # Views further on rely on its strides.
        return f"torch.empty_strided({list(value.shape)}, {list(value.stride())}, dtype={value.dtype}).copy_({loaded})"

    def _ttnn(self, step: LoweredNode) -> Iterator[str]:
        for result in step.results:
            for op in self._ops[result.location.name]:
                yield from self._call(op)
                if result.value in op.results:
                    tie = ", may_tie=True" * (result.value in self._ranked)
                    place = printable(result.location.name)
                    yield f"check({place!a}, t{result.value.id}, as_array({_name(result.variable)}){tie})"

    def _call(self, op: Op) -> Iterator[str]:
        if op.name == DEALLOCATE:
            yield f"del t{op.operands[0].id}"
            return
        for value in op.operands:
            if source := self._unloaded.pop(value, None):
                yield from self._assignment([value], self._upload(value, source))
        if op.name.partition(".")[2] in RANKING_OPS or self._ranked.intersection(op.operands):
            self._ranked.update(value for value in op.results if not value.tensor.dtype.is_float)
        operands = [f"t{value.id}" for value in op.operands]
        yield from self._assignment(op.results, self._print(self._plan(op).expression, operands))

    def _assignment(self, results: Any, expression: str) -> Iterator[str]:
        yield from self._print.take_definitions()
        yield f"{', '.join(f't{value.id}' for value in results)}{', *_' * (len(results) > 1)} = {expression}"

    def _upload(self, value: Value, source: TorchData) -> str:
        type, elements = (
            value.tensor,
            _name(source.variable) if source.variable else self._stored(source.value, "constant"),
        )
        elements += "".join(f".{method}({list(argument)})" for method, argument in source.steps)
        placement = {} if type.on_host else {"device": DEVICE, "memory_config": memory_config(type.layout)}
        upload = call(
            "from_torch", Operand(0), dtype=data_type(type.dtype), layout=page_layout(type.tiled), **placement
        )
        return self._print(upload, [f"as_held_tensor({elements})"])


def _name(variable: str) -> str:
    return "a_" + variable.replace(f"_{WRAPPED}_", "_", 1)
