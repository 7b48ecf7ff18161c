"""Runs an aten graph in PyTorch and lowers each op as it goes, so that every op has its golden."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves, tree_map

from ..ir.locations import named_location
from ..model.errors import InputError
from ..model.location import Location
from ..model.program import Program, Value
from .emit import Emitter
from .lower_op import lower_op, tensors_in, used_results
from .lowerings.movement import UNINITIALIZED
from .options import ModelOptions
from .origins import Origins
from .tensors import NoLowering, Tensor, TorchData, from_torch

_HALVES = (torch.bfloat16, torch.float16)
# A lowering that meets arguments of a form that it does not know stumbles in one of these ways.
_MISFITS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_SHAPE_QUERIES = ("aten.sym_", "aten._assert_", "aten._functional_assert", "aten.is_")


@dataclass(frozen=True)
class AtenGraph:
    name: str
    module: Any
    """A `torch.fx.GraphModule` of aten ops that change no tensor in place."""
    arguments: Sequence[Any]
    names: Mapping[int, str] = field(default_factory=dict)
    """What the model calls an argument, by position."""
    weights: frozenset[int] = frozenset()
    """The positions of the arguments that are the same in every call."""


@dataclass(frozen=True)
class Result:
    """One result of an aten op that TTNN ops compute."""

    variable: str
    """In the aten graph: `relu`, or `split[1]`."""
    location: Location
    value: Value
    golden: Any


@dataclass(frozen=True)
class LoweredNode:
    node: Any
    location: Location
    results: tuple[Result, ...] = ()
    on_host: str = ""
    """Why it has no lowering."""
    folded: bool = False
    """It depends on no input."""


@dataclass(frozen=True)
class Lowered:
    graph: AtenGraph
    program: Program
    steps: Sequence[LoweredNode]
    sources: Sequence[TorchData]
    """For each argument of the program."""
    values: Mapping[Any, Any]
    """PyTorch's, by node."""
    handed_back: Mapping[Any, Any]
    """The value of each node that the host reads, with a `Value` or a `TorchData` for each tensor that varies."""


def lower_graph(graph: AtenGraph, options: ModelOptions) -> Lowered:
    """Raises `InputError` if PyTorch cannot run it."""
    with torch.no_grad():
        return _Lowerer(graph, options).run()


def widened(value: Any) -> Any:
    """Goldens are float32, or their own rounding would be blamed on the lowering."""
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", widened(value.dtype))
    return torch.float32 if isinstance(value, torch.dtype) and value in _HALVES else value


def named_parts(variable: str, value: Any) -> dict[str | None, Any]:
    """By the expression that gives each."""
    if isinstance(value, list | tuple):
        return {f"{variable}[{index}]": part for index, part in enumerate(value)}
    return {variable: value}


def call_node(node: Any, values: Mapping[Any, Any]) -> Any:
    if str(node.target).startswith("aten._assert_tensor_metadata"):
        return None
    args, kwargs = map_arg((node.args, node.kwargs), values.__getitem__)
    if node.target is torch.ops.aten.view.dtype:
        # It means the bits of the model's own type.
        return widened(args[0].to(node.args[0].meta["val"].dtype).view(args[1]))
    result = node.target(*tree_map(plain_argument, args), **tree_map(plain_argument, kwargs))
    return result.zero_() if is_uninitialized(node) else result


def is_uninitialized(node: Any) -> bool:
    return str(node.target).removeprefix("aten.").partition(".")[0] in UNINITIALIZED


def plain_argument(value: Any) -> Any:
    return torch.device("cpu") if isinstance(value, torch.device) else widened(value)


class _Lowerer:
    def __init__(self, graph: AtenGraph, options: ModelOptions) -> None:
        self._graph, self._options = graph, options
        self._emitter, self._origins = Emitter(), Origins()
        self._values: dict[Any, Any] = {}
        self._lowered: dict[Any, Any] = {}
        self._handed_back: dict[Any, Any] = {}
        self._constants: set[Any] = set()
        self._steps: list[LoweredNode] = []
        # A graph without inputs is nothing but its constants, and they are what is to be checked.
        self._folds = any(tensors_in(x) for i, x in enumerate(graph.arguments) if i not in graph.weights)

    def run(self) -> Lowered:
        module, shared = self._graph.module, dict[int, Any]()
        for position, node in enumerate(module.graph.nodes):
            if node.op == "placeholder":
                given = self._graph.arguments[position]
                # Tied weights stay one tensor.
                self._values[node] = shared.setdefault(id(given), widened(given))
                self._take(node, self._graph.names.get(position, node.name), position in self._graph.weights)
            elif node.op == "get_attr":
                self._values[node] = widened(operator.attrgetter(node.target)(module))
                self._take(node, node.name, constant=True)
            elif node.op == "output":
                self._hand_back(node)
            else:
                self._values[node] = self._golden(node)
                self._lower(node)
        held = (leaf for leaf in tree_leaves(list(self._handed_back.values())) if isinstance(leaf, Value))
        program = self._emitter.program(list(dict.fromkeys(held)))
        return Lowered(self._graph, program, self._steps, self._emitter.sources, self._values, self._handed_back)

    def _golden(self, node: Any) -> Any:
        try:
            return call_node(node, self._values)
        except (AssertionError, IndexError, RuntimeError, ValueError) as error:
            raise InputError(
                f'PyTorch fails on these inputs, at "{self._origins.locate(node).name}": {error}'
            ) from error

    def _take(self, node: Any, name: str, constant: bool) -> None:
        """Makes the node's value an argument, should a TTNN op need it."""
        parts = [
            from_torch(TorchData(name, part, constant, variable)) if isinstance(part, torch.Tensor) else part
            for variable, part in named_parts(node.name, self._values[node]).items()
        ]
        self._lowered[node] = parts if isinstance(self._values[node], list | tuple) else parts[0]
        self._constants.update([node] * constant)

    def _lower(self, node: Any) -> None:
        constant = self._folds and self._constants.issuperset(node.all_input_nodes) and not _is_random(node)
        if node.target is operator.getitem and isinstance(self._lowered[node.args[0]], list):
            self._lowered[node] = self._lowered[node.args[0]][node.args[1]]
            self._constants.update([node] * constant)
            return
        examples = map_arg((node.args, node.kwargs), self._values.__getitem__)
        if not tensors_in(self._values[node]) and (
            not tensors_in(examples) or str(node.target).startswith(_SHAPE_QUERIES)
        ):
            self._take(node, node.name, constant=not node.all_input_nodes or constant or bool(tensors_in(examples)))
            return
        location = self._origins.locate(node)
        if constant:
            self._fold(node, location)
            return
        try:
            arguments = map_arg((node.args, node.kwargs), self._lowered.__getitem__)
            self._lowered[node] = lower_op(node, examples, arguments, self._values[node], self._options)
        except (NoLowering, *_MISFITS) as error:
            reason = str(error) if isinstance(error, NoLowering) else f"its lowering does not fit this call ({error!r})"
            self._hand_back(node)
            self._take(node, f"result of {location.name}", constant=False)
            self._steps.append(LoweredNode(node, location, on_host=reason))
        else:
            self._steps.append(LoweredNode(node, location, tuple(self._emit(node, location))))

    def _fold(self, node: Any, location: Location) -> None:
        # What is made of a single weight goes by that weight's name.
        operands = [self._lowered[source] for source in node.all_input_nodes]
        names = {x.constant.name for x in operands if isinstance(x, Tensor) and x.constant}
        self._take(node, names.pop() if len(names) == 1 else f"result of {location.name}", constant=True)
        self._steps.append(LoweredNode(node, location, folded=True))

    def _emit(self, node: Any, location: Location) -> list[Result]:
        lowered, golden = self._lowered[node], self._values[node]
        parts = [("", lowered, golden)]
        if isinstance(lowered, list):
            parts = [(f"[{i}]", lowered[i], golden[i]) for i in used_results(node, len(lowered))]
        results = []
        for suffix, tensor, expected in parts:
            if isinstance(tensor, Tensor) and self._emitter.is_new(tensor):
                place = named_location(location.name + suffix.replace("[0]", ""), location.source)
                results.append(Result(node.name + suffix, place, self._emitter.emit(tensor, place), expected))
        return results

    def _hand_back(self, node: Any) -> None:
        """The node's operands become outputs."""

        def held(tensor: Any, value: Any) -> Any:
            if isinstance(tensor, list):
                return [held(*pair) for pair in zip(tensor, value, strict=True)]
            if not isinstance(tensor, Tensor) or not tensor.volume or tensor.constant:
                return value
            if isinstance(tensor.origin, TorchData):
                return tensor.origin
            return self._emitter.emit(tensor, named_location("output"))

        for source in node.all_input_nodes:
            self._handed_back[source] = held(self._lowered[source], self._values[source])


def _is_random(node: Any) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
