"""Runs an aten graph in PyTorch and lowers each op as it goes, so that every op has its golden."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.fx.node import map_arg

from ..ir.locations import named_location
from ..model.errors import InputError
from ..model.location import Location
from ..model.program import Program, Value
from .aten import call_node, is_random, named_parts, widened
from .blanks import Blanks, UnknownSize, is_blank
from .choices import Choices
from .emit import Emitter
from .float_types import FloatTypes
from .lower_op import Setting, lower_op, tensors_in, used_results
from .options import ModelOptions
from .origins import Origins
from .outputs import Output, numbered, program_outputs
from .tensors import NoLowering, Tensor, TorchData, from_torch
from .weight_formats import Ties, formats_by_name

# What a lowering raises when it meets arguments of a form that it does not know.
_LOWERING_ERRORS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_SHAPE_QUERIES = ("aten.sym_", "aten._assert_", "aten._functional_assert", "aten.is_")


@dataclass(frozen=True)
class AtenGraph:
    """A model's aten ops, with the values to run them on."""

    name: str
    module: Any
    """A `torch.fx.GraphModule` of aten ops that change no tensor in place."""
    arguments: Sequence[Any]
    names: Mapping[int, str] = field(default_factory=dict)
    """What the model calls an argument, by position."""
    weights: frozenset[int] = frozenset()
    """The positions of the arguments that are the same in every call."""
    output_names: Sequence[str] = ()
    """What the model calls each of the graph's outputs, or an empty string."""
    first_result: int = 0
    """The position of the first output that the model returns. Before it come the buffers and inputs that change."""
    closed_results: Sequence[str] = ()
    """What the model returns that could not be searched for tensors."""

    @property
    def has_values(self) -> bool:
        """Whether every argument that is used has elements."""
        placeholders = self.module.graph.find_nodes(op="placeholder")
        return not any(is_blank(value) for node, value in zip(placeholders, self.arguments, strict=True) if node.users)

    @property
    def ties(self) -> Ties:
        by_tensor: dict[int, list[str]] = {}
        for position in sorted(self.weights & self.names.keys()):
            by_tensor.setdefault(id(self.arguments[position]), []).append(self.names[position])
        return {name: names for names in by_tensor.values() for name in names}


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
    """What became of one aten op: TTNN ops, a constant, or work for the host."""

    node: Any
    location: Location
    results: tuple[Result, ...] = ()
    on_host: str = ""
    """Why it has no lowering."""
    folded: bool = False
    """It depends on no input."""


@dataclass(frozen=True)
class Lowered:
    """An aten graph as a TTNN program, with what ties the two together."""

    graph: AtenGraph
    program: Program
    steps: Sequence[LoweredNode]
    sources: Sequence[TorchData]
    """For each argument of the program."""
    values: Mapping[Any, Any]
    """PyTorch's, by node."""
    handed_back: Mapping[Any, Any]
    """The value of each node that the host reads, with a `Value` or a `TorchData` for each tensor that varies."""
    outputs: Sequence[Output]
    """For each result of the program."""
    has_values: bool
    """If not, `values`, the goldens and the sources are blanks."""
    choices: Choices


def lower_graph(
    graph: AtenGraph,
    options: ModelOptions,
    *,
    choices: Choices | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Lowered:
    """Lowers every op that can be. Raises `InputError` if PyTorch cannot run the graph.

    `progress` is told how many nodes of how many are done.
    """
    options = replace(options, weight_format=formats_by_name(options.weight_format, graph.ties))
    with torch.no_grad():
        return _Lowerer(graph, options, choices or Choices()).run(progress)


class _Lowerer:
    """Walks one aten graph, and keeps each node's value both in PyTorch and as a TTNN expression."""

    def __init__(self, graph: AtenGraph, options: ModelOptions, choices: Choices) -> None:
        self._graph = graph
        self._options = options
        self._choices = choices
        self._float_types = FloatTypes(graph.module.graph)
        self._emitter = Emitter()
        self._origins = Origins()
        self._values: dict[Any, Any] = {}
        self._lowered: dict[Any, Any] = {}
        self._handed_back: dict[Any, Any] = {}
        self._constants: set[Any] = set()
        self._steps: list[LoweredNode] = []
        has_values = graph.has_values and options.check_values
        self._blanks = None if has_values else Blanks()
        self._of_unknown_size: set[Any] = set()
        inputs = [value for position, value in enumerate(graph.arguments) if position not in graph.weights]
        # A graph without inputs is nothing but its constants, and they are what is to be checked.
        self._folds_constants = bool(tensors_in(inputs))

    def run(self, progress: Callable[[int, int], None] | None) -> Lowered:
        graph = self._graph
        widened_by_id: dict[int, Any] = {}
        for position, node in enumerate(graph.module.graph.nodes):
            if progress:
                progress(position, len(graph.module.graph.nodes))
            if node.op == "placeholder":
                given = graph.arguments[position]
                # Tied weights stay one tensor.
                if id(given) not in widened_by_id:
                    widened_by_id[id(given)] = self._given(given)
                self._values[node] = widened_by_id[id(given)]
                self._take_from_torch(node, graph.names.get(position, node.name), constant=position in graph.weights)
            elif node.op == "get_attr":
                self._values[node] = self._given(operator.attrgetter(node.target)(graph.module))
                self._take_from_torch(node, node.name, constant=True)
            elif node.op == "output":
                self._hand_back_operands(node)
            elif self._blanks:
                self._lower_without_values(node, self._blanks)
            else:
                self._values[node] = self._in_pytorch(node, call_node)
                self._lower(node)
        outputs = self._outputs()
        program = self._emitter.program({value: output.name for value, output in outputs.items()})
        return Lowered(
            graph=graph,
            program=numbered(program, list(outputs.values())),
            steps=self._steps,
            sources=self._emitter.sources,
            values=self._values,
            handed_back=self._handed_back,
            outputs=list(outputs.values()),
            has_values=self._blanks is None,
            choices=self._choices,
        )

    def _given(self, value: Any) -> Any:
        return widened(self._blanks.like(value) if self._blanks else value)

    def _outputs(self) -> dict[Value, Output]:
        graph = self._graph
        on_host = {step.node: step.location.name for step in self._steps if step.on_host}
        return program_outputs(
            graph.module,
            names=graph.output_names,
            first_result=graph.first_result,
            on_host=on_host,
            handed_back=self._handed_back,
        )

    def _lower_without_values(self, node: Any, blanks: Blanks) -> None:
        """An op stays on the host if it takes or gives a size that depends on values."""
        takes_unknown_size = not self._of_unknown_size.isdisjoint(node.all_input_nodes)
        try:
            self._values[node] = blanks.as_traced(node) if takes_unknown_size else self._in_pytorch(node, blanks.result)
        except UnknownSize:
            self._values[node] = None
            self._of_unknown_size.add(node)
        if not takes_unknown_size and node not in self._of_unknown_size:
            self._lower(node)
        elif isinstance(node.target, torch._ops.OperatorBase) and not str(node.target).startswith(_SHAPE_QUERIES):
            self._leave_on_host(node, self._origins.locate(node), "a size or a number in it depends on values")
        else:
            self._take_from_torch(node, node.name, constant=False)

    def _in_pytorch(self, node: Any, call: Callable[[Any, Mapping[Any, Any]], Any]) -> Any:
        try:
            return call(node, self._values)
        except (AssertionError, IndexError, RuntimeError, ValueError) as error:
            place = self._origins.locate(node).name
            raise InputError(f'PyTorch fails on these inputs, at "{place}": {error}') from error

    def _take_from_torch(self, node: Any, name: str, *, constant: bool) -> None:
        """Makes the node's value an argument, should a TTNN op need it."""
        value = self._values[node]
        parts = []
        for variable, part in named_parts(node.name, value).items():
            if isinstance(part, torch.Tensor):
                source = TorchData(name, part, constant=constant, variable=variable)
                parts.append(from_torch(source, self._float_types.declared(node)))
            else:
                parts.append(part)
        self._lowered[node] = parts if isinstance(value, list | tuple) else parts[0]
        if constant:
            self._constants.add(node)

    def _is_constant(self, node: Any) -> bool:
        if not self._folds_constants or is_random(node.target):
            return False
        return self._constants.issuperset(node.all_input_nodes)

    def _lower(self, node: Any) -> None:
        constant = self._is_constant(node)
        if node.target is operator.getitem and isinstance(self._lowered[node.args[0]], list):
            results, index = node.args
            self._lowered[node] = self._lowered[results][index]
            if constant:
                self._constants.add(node)
            return
        examples = map_arg((node.args, node.kwargs), self._values.__getitem__)
        if not tensors_in(self._values[node]):
            if not tensors_in(examples):
                # Arithmetic on Python's numbers.
                self._take_from_torch(node, node.name, constant=constant or not node.all_input_nodes)
                return
            if str(node.target).startswith(_SHAPE_QUERIES):
                self._take_from_torch(node, node.name, constant=True)
                return
        location = self._origins.locate(node)
        if constant:
            self._fold(node, location)
            return
        try:
            arguments = map_arg((node.args, node.kwargs), self._lowered.__getitem__)
            float_type = self._float_types.computed(node, self._lowered)
            setting = Setting(self._options, float_type, self._choices, place=location.name)
            self._lowered[node] = lower_op(
                node, examples=examples, arguments=arguments, result=self._values[node], setting=setting
            )
        except NoLowering as error:
            self._leave_on_host(node, location, str(error))
        except _LOWERING_ERRORS as error:
            self._leave_on_host(node, location, f"its lowering does not fit this call ({error!r})")
        else:
            self._steps.append(LoweredNode(node, location, tuple(self._emit(node, location))))

    def _leave_on_host(self, node: Any, location: Location, reason: str) -> None:
        self._hand_back_operands(node)
        self._take_from_torch(node, f"result of {location.name}", constant=False)
        self._steps.append(LoweredNode(node, location, on_host=reason))

    def _fold(self, node: Any, location: Location) -> None:
        operands = [self._lowered[source] for source in node.all_input_nodes]
        names = {x.constant.name for x in operands if isinstance(x, Tensor) and x.constant}
        # What is made of a single weight goes by that weight's name.
        name = names.pop() if len(names) == 1 else f"result of {location.name}"
        self._take_from_torch(node, name, constant=True)
        self._steps.append(LoweredNode(node, location, folded=True))

    def _emit(self, node: Any, location: Location) -> list[Result]:
        """Emits the TTNN ops of the node's results that are used."""
        lowered = self._lowered[node]
        golden = self._values[node]
        if isinstance(lowered, list):
            parts = [(f"[{index}]", lowered[index], golden[index]) for index in used_results(node, len(lowered))]
        else:
            parts = [("", lowered, golden)]
        results = []
        for subscript, tensor, expected in parts:
            if isinstance(tensor, Tensor) and self._emitter.is_new(tensor):
                # The first result goes by the op's own name.
                name = location.name if subscript == "[0]" else location.name + subscript
                place = named_location(name, location.source)
                value = self._emitter.emit(tensor, place)
                results.append(Result(variable=node.name + subscript, location=place, value=value, golden=expected))
        return results

    def _hand_back_operands(self, node: Any) -> None:
        """Makes the node's operands outputs of the program, for the host to read."""
        for source in node.all_input_nodes:
            self._handed_back[source] = self._for_the_host(self._lowered[source], self._values[source])

    def _for_the_host(self, lowered: Any, golden: Any) -> Any:
        if isinstance(lowered, list):
            return [self._for_the_host(part, expected) for part, expected in zip(lowered, golden, strict=True)]
        if not isinstance(lowered, Tensor) or not lowered.volume or lowered.constant:
            return golden
        if isinstance(lowered.origin, TorchData):
            return lowered.origin
        return self._emitter.emit(lowered, named_location("output"))
