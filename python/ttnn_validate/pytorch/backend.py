"""The `torch.compile` backend."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

from ..device.environment import DeviceKind
from ..model.report import Report, Verdict
from ..validation.options import PathLike
from ..validation.validator import Validator
from .judge import judge
from .lower_graph import AtenGraph, Lowered, lower_graph
from .lower_op import tensors_in
from .options import ModelOptions
from .origins import plain_path
from .summary import CheckError, describe
from .values import ModelValues


class Backend:
    """Checks each graph that `torch.compile` makes, forward or backward, when it first runs with some shapes.

    The compiled model gives emulated values, or a real device's. With `raises`, a graph that fails raises
    `CheckError`, and one that is incomplete warns. Other keywords set fields of `ModelOptions`.
    """

    def __init__(self, options: ModelOptions | None = None, *, raises: bool = True, **changes: Any) -> None:
        self.reports: list[Report] = []
        """One for each graph that has run."""
        self._options, self._raises = replace(options or ModelOptions(), **changes), raises

    def __call__(self, module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
        settings, weights = replace(self._options, **options or {}), _weights(module, example_inputs)

        def compiler(name: str) -> Callable[[Any, Any], Any]:
            return lambda graph, _: make_boxed_func(self._runner(name, graph, weights, settings))

        return aot_autograd(fw_compiler=compiler("forward"), bw_compiler=compiler("backward"))(module, example_inputs)

    def _runner(self, name: str, module: Any, weights: Mapping[int, str], options: ModelOptions) -> Callable[..., Any]:
        reports: dict[object, Report] = {}
        declared = [node and node.meta.get("val") for node in module.graph.output_node().args[0]]

        def run(*arguments: Any) -> list[Any]:
            names = {i: weights[_storage(x)] for i, x in enumerate(arguments) if _storage(x) in weights}
            lowered = lower_graph(AtenGraph(name, module, arguments, names, frozenset(names)), options)
            shapes = tuple(x.shape if isinstance(x, torch.Tensor) else x for x in arguments)
            if shapes not in reports:
                reports[shapes] = self._judge(lowered, options)
            if reports[shapes].error or (self._raises and reports[shapes].verdict is Verdict.FAIL):
                raise CheckError(reports[shapes])
            evaluation = ModelValues(lowered)
            values = evaluation.emulated() if options.device == DeviceKind.MOCK else evaluation.on_device(options)
            pairs = zip(values, declared, strict=True)
            return [value.to(like.device, like.dtype) if tensors_in(like) else value for value, like in pairs]

        return run

    def _judge(self, lowered: Lowered, options: ModelOptions) -> Report:
        number = len(self.reports) + 1
        files = {name: _numbered(getattr(options, name), number) for name in ("mlir", "accuracy_script")}
        with Validator() as validator:
            report = judge(lowered, replace(options, **files), validator)  # type: ignore[arg-type]
        self.reports.append(report)
        if self._raises and report.verdict is Verdict.INCOMPLETE:
            warnings.warn(describe(report), stacklevel=1)
        return report


def backend(module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
    """What `torch.compile(model, backend="ttnn_validate")` calls."""
    return Backend()(module, example_inputs, options)


def _weights(module: Any, example_inputs: Sequence[Any]) -> dict[int, str]:
    """Their names, by storage: the backward graph gets views of them under other names."""
    weights = {_storage(tensor): name for name, tensor in (*module.named_parameters(), *module.named_buffers())}
    for node, example in zip(module.graph.find_nodes(op="placeholder"), example_inputs, strict=True):
        path = getattr(getattr(node, "_dynamo_source", None), "name", node.name)
        path = path() if callable(path) else path
        if isinstance(example, torch.nn.Parameter) or "_buffers" in path:
            weights[_storage(example)] = plain_path(path)
    weights.pop(0, None)
    return weights


def _storage(value: Any) -> int:
    return int(value.untyped_storage().data_ptr()) if isinstance(value, torch.Tensor) else 0


def _numbered(path: PathLike | None, number: int) -> PathLike | None:
    return path if path is None or number == 1 else Path(path).with_stem(f"{Path(path).stem}_{number}")
