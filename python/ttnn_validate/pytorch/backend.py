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

_NO_STORAGE = 0


class Backend:
    """Checks each graph that `torch.compile` makes, forward or backward, when it first runs with some shapes.

    The compiled model gives emulated values, or a real device's. With `raises`, a graph that fails raises
    `CheckError`, and one that is incomplete warns. Other keywords set fields of `ModelOptions`.
    """

    def __init__(self, options: ModelOptions | None = None, *, raises: bool = True, **changes: Any) -> None:
        self.reports: list[Report] = []
        """One for each graph that has run."""
        self._options = replace(options or ModelOptions(), **changes)
        self._raises = raises

    def __call__(self, module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
        settings = replace(self._options, **(options or {}))
        weights = _weights(module, example_inputs)

        def compiler(name: str) -> Callable[[Any, Any], Any]:
            return lambda graph, _: make_boxed_func(self._runner(name, graph, weights=weights, options=settings))

        return aot_autograd(fw_compiler=compiler("forward"), bw_compiler=compiler("backward"))(module, example_inputs)

    def _runner(
        self, name: str, module: Any, *, weights: Mapping[int, str], options: ModelOptions
    ) -> Callable[..., Any]:
        """The function that stands in for one aten graph."""
        reports_by_shapes: dict[object, Report] = {}
        outputs = module.graph.output_node().args[0]
        declared = [node.meta.get("val") if node else node for node in outputs]

        def run(*arguments: Any) -> list[Any]:
            storages = enumerate(map(_storage, arguments))
            names = {position: weights[storage] for position, storage in storages if storage in weights}
            lowered = lower_graph(AtenGraph(name, module, arguments, names=names, weights=frozenset(names)), options)
            shapes = tuple(x.shape if isinstance(x, torch.Tensor) else x for x in arguments)
            if shapes not in reports_by_shapes:
                reports_by_shapes[shapes] = self._judge(lowered, options)
            report = reports_by_shapes[shapes]
            if report.error or (self._raises and report.verdict is Verdict.FAIL):
                raise CheckError(report)
            model = ModelValues(lowered)
            values = model.emulated() if options.device == DeviceKind.MOCK else model.on_device(options)
            return [_as_declared(value, like) for value, like in zip(values, declared, strict=True)]

        return run

    def _judge(self, lowered: Lowered, options: ModelOptions) -> Report:
        number = len(self.reports) + 1
        numbered = replace(
            options, mlir=_numbered(options.mlir, number), accuracy_script=_numbered(options.accuracy_script, number)
        )
        with Validator() as validator:
            report = judge(lowered, numbered, validator)
        self.reports.append(report)
        if self._raises and report.verdict is Verdict.INCOMPLETE:
            warnings.warn(describe(report), stacklevel=1)
        return report


def backend(module: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
    """What `torch.compile(model, backend="ttnn_validate")` calls."""
    return Backend()(module, example_inputs, options)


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
    return int(value.untyped_storage().data_ptr()) if isinstance(value, torch.Tensor) else _NO_STORAGE


def _numbered(path: PathLike | None, number: int) -> PathLike | None:
    """A file of its own for each graph after the first."""
    if path is None or number == 1:
        return path
    return Path(path).with_stem(f"{Path(path).stem}_{number}")
