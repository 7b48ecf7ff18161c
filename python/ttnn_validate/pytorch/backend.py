"""The `torch.compile` backend."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

from ..device.environment import DeviceKind
from ..model.report import Report, Verdict
from ..model.wording import counted, dimensions, listed
from ..validation.validator import Validator
from .blanks import real_tensors
from .choices import Choices
from .fallbacks import judge_with_fallbacks
from .files import ModelFiles, for_graph
from .lower_graph import AtenGraph, Lowered, lower_graph
from .lower_op import tensors_in
from .options import ModelOptions, changed
from .origins import plain_path
from .summary import CheckError, describe
from .values import ModelValues

_NO_STORAGE = 0
_SHAPES_LISTED = 4


class Backend:
    """Checks each graph that `torch.compile` makes, forward or backward, when it first runs with some shapes.

    The compiled model gives emulated values, or a real device's; or PyTorch's, if values are not checked. With
    `raises`, a graph that fails raises `CheckError`, and one that is incomplete warns. Other keywords set fields of
    `ModelOptions`.
    """

    def __init__(self, options: ModelOptions | None = None, *, raises: bool = True, **changes: Any) -> None:
        self.reports: list[Report] = []
        """One for each graph that has run."""
        self._options = changed(options, changes)
        self._raises = raises
        self._graphs_by_name: Counter[str] = Counter()

    def __call__(self, module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
        return self._compile(module, example_inputs, changed(self._options, options or {}))

    def _compile(self, module: Any, example_inputs: Sequence[Any], options: ModelOptions, suffix: str = "") -> Any:
        weights = _weights(module, example_inputs)

        def compiler(name: str) -> Callable[[Any, Any], Any]:
            return lambda graph, _: make_boxed_func(
                self._runner(name + suffix, graph, weights=weights, options=options)
            )

        return aot_autograd(fw_compiler=compiler("forward"), bw_compiler=compiler("backward"))(module, example_inputs)

    def _runner(
        self, name: str, module: Any, *, weights: Mapping[int, str], options: ModelOptions
    ) -> Callable[..., Any]:
        """The function that stands in for one aten graph."""
        reports_by_shapes: dict[object, Report] = {}
        choices_by_shapes: dict[object, Choices] = {}
        outputs = module.graph.output_node().args[0]
        declared = [node.meta.get("val") if node else node for node in outputs]

        def run(*arguments: Any) -> list[Any]:
            storages = enumerate(map(_storage, arguments))
            names = {position: weights[storage] for position, storage in storages if storage in weights}
            graph = AtenGraph(name, module, arguments, names=names, weights=frozenset(names))
            shapes = tuple(x.shape if isinstance(x, torch.Tensor) else x for x in arguments)
            with real_tensors():
                lowered = lower_graph(graph, options, choices=choices_by_shapes.get(shapes, Choices()).again())
                if shapes not in reports_by_shapes:
                    lowered, reports_by_shapes[shapes] = self._judge(lowered, options)
                    choices_by_shapes[shapes] = lowered.choices
            report = reports_by_shapes[shapes]
            if report.error or (self._raises and report.verdict is Verdict.FAIL):
                raise CheckError(report)
            if not lowered.has_values:
                return list(module(*arguments))
            model = ModelValues(lowered)
            values = model.emulated() if options.device == DeviceKind.MOCK else model.on_device(options)
            return [_as_declared(value, like) for value, like in zip(values, declared, strict=True)]

        return run

    def _judge(self, lowered: Lowered, options: ModelOptions) -> tuple[Lowered, Report]:
        files = ModelFiles(for_graph(options, len(self.reports) + 1))
        lowered = replace(lowered, graph=replace(lowered.graph, name=self._unique(lowered.graph.name)))
        with Validator() as validator:
            lowered, report = judge_with_fallbacks(lowered, options, validator)
        report = replace(report, notes=(*report.notes, _whereabouts(lowered)))
        files.write_program(lowered)
        files.write_report(report)
        self.reports.append(report)
        if self._raises and report.verdict is Verdict.INCOMPLETE:
            warnings.warn(describe(report), stacklevel=1)
        return lowered, report

    def _unique(self, name: str) -> str:
        self._graphs_by_name[name] += 1
        count = self._graphs_by_name[name]
        return name if count == 1 else f"{name}_{count}"


def backend(module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
    """What `torch.compile(model, backend="ttnn_validate")` calls.

    It keeps nothing from one graph to the next, so graphs after the first go by the ids in PyTorch's own logs.
    """
    compile_id = str(torch._guards.CompileContext.current_compile_id())
    suffix = "" if compile_id in ("0/0", "None") else f" [{compile_id}]"
    return Backend()._compile(module, example_inputs, changed(None, options or {}), suffix)


def _whereabouts(lowered: Lowered) -> str:
    """Which part of the model a graph is, and for which call."""
    graph = lowered.graph
    inputs = tensors_in([value for position, value in enumerate(graph.arguments) if position not in graph.weights])
    shapes = [dimensions(tensor.shape) or "a scalar" for tensor in inputs]
    if len(shapes) > _SHAPES_LISTED:
        shapes[_SHAPES_LISTED:] = [counted(len(shapes) - _SHAPES_LISTED, "other")]
    lines = [step.location.source for step in lowered.steps if step.location.source]
    extent = f", and goes from {lines[0]} to {lines[-1]}" if lines else ""
    return f"this graph has inputs of {listed(shapes)}{extent}"


def _as_declared(value: Any, like: Any) -> Any:
    return value.to(like.device, like.dtype) if tensors_in(like) else value


def _weights(module: Any, example_inputs: Sequence[Any]) -> dict[int, str]:
    """The names of the weights, by storage: the backward graph gets views of them under other names."""
    weights = {_storage(tensor): name for name, tensor in (*module.named_parameters(), *module.named_buffers())}
    for node, example in zip(module.graph.find_nodes(op="placeholder"), example_inputs, strict=True):
        path = _dynamo_path(node)
        if isinstance(example, torch.nn.Parameter) or "_buffers" in path:
            weights[_storage(example)] = plain_path(path)
    weights.pop(_NO_STORAGE, None)
    return weights


def _dynamo_path(node: Any) -> str:
    """Where Dynamo found an input. Some releases of PyTorch have a method for that, and others a property."""
    source = getattr(node, "_dynamo_source", None)
    path = getattr(source, "name", node.name)
    return str(path() if callable(path) else path)


def _storage(value: Any) -> int:
    """It tells storages apart even on the meta device, where they have no address."""
    return int(value.untyped_storage()._cdata) if isinstance(value, torch.Tensor) else _NO_STORAGE
