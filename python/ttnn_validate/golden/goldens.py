"""Finds the value of the graph that each golden is for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..host.dataflow import Dataflow
from ..host.node import Node
from ..model.accuracy import GoldenOrigin
from .arrays import Arrays, Stored, fits
from .inputs import positional_keys

_NUMBERED_RESULT = re.compile(r"(?P<location>.*)#(?P<number>\d{1,4})", re.DOTALL)
"""The key for one result of an op that has several, such as `sort_3#1`."""


@dataclass(frozen=True, slots=True)
class Golden:
    """An array that a value should equal."""

    source: GoldenOrigin
    origin: str
    """Where it is from, in words."""
    stored: Stored
    only_locates: bool = False
    """Unless its value is an output, a miss by rounding alone is no error."""

    @property
    def is_from_reference(self) -> bool:
        return self.source is GoldenOrigin.REFERENCE


GoldensByValue = dict[int, list[Golden]]
"""The goldens of one function. A value's most trusted golden comes first."""


@dataclass(frozen=True, slots=True)
class UnusableGolden:
    """A golden that fits no value of any function."""

    golden: Golden
    step: int
    """Where to report it."""
    message: str
    misshapen: bool
    """Its key names a value, but of another shape. Otherwise its key names nothing."""


def updated_key(position: int) -> str:
    """The key for what an argument holds when its function returns."""
    return f"updated_arg{position}"


def output_key(graph: Dataflow, index: int, prefix: str = "result") -> str:
    """The key of a golden for this output."""
    argument = graph.output_argument(index)
    return f"{prefix}{index}" if argument is None else updated_key(argument)


def assign_goldens(
    graphs: Sequence[Dataflow], arrays: Arrays, *, source: GoldenOrigin, into: Sequence[GoldensByValue]
) -> list[UnusableGolden]:
    """Adds each array to the goldens of every function in which it names a value. Returns those that fit none."""
    indexes = [_KeyIndex(graph) for graph in graphs]
    unusable = []
    for item in arrays.items:
        golden = Golden(source, arrays.origin, item, only_locates=arrays.outputs_decide)
        is_used = False
        for index, goldens in zip(indexes, into, strict=True):
            value = index.value_for(item)
            if value is not None:
                goldens.setdefault(value, []).append(golden)
                is_used = True
        if not is_used:
            unusable.append(_why_unusable(golden, indexes))
    return unusable


def _why_unusable(golden: Golden, indexes: Sequence[_KeyIndex]) -> UnusableGolden:
    item = golden.stored
    what = f"the golden '{item.key}' in {golden.origin}"
    for index in reversed(indexes):
        candidates = index.values_named(item.key)
        if candidates:
            value = candidates[-1]
            shape = index.graph.types[value].shape
            message = f"{what} has the shape {list(item.shape)}, and this op's result has {list(shape)}"
            return UnusableGolden(golden, step=index.graph.producers[value].step, message=message, misshapen=True)
    last_step = indexes[-1].graph.entry.steps[-1]
    message = f"{what} names no output, and no op's location"
    return UnusableGolden(golden, step=last_step, message=message, misshapen=False)


class _KeyIndex:
    """The values of one function, by the keys that a golden may have: an output's position, or an op's location."""

    def __init__(self, graph: Dataflow) -> None:
        self.graph = graph
        function = graph.entry.function.name

        self._outputs: dict[str, int] = {}
        for position, value in enumerate(graph.results):
            for key in positional_keys(function, position, prefixes=("result", "output_")):
                self._outputs[key] = value
        for position, value in enumerate(graph.final_arguments):
            self._outputs[updated_key(position)] = value
            self._outputs[f"{function}/{updated_key(position)}"] = value

        self._nodes: dict[str, list[Node]] = defaultdict(list)
        for node in graph.nodes:
            # Prepared weights have their convolution's location, and a shape that says nothing.
            if graph.prepared.isdisjoint(node.outputs):
                for key in {node.op.location.name, node.op.location.text}:
                    self._nodes[key].append(node)

    def values_named(self, key: str) -> list[int]:
        """The values that the key may mean, the likeliest last."""
        if key in self._outputs:
            return [self._outputs[key]]
        if key in self._nodes:
            return [value for node in self._nodes[key] for value in reversed(node.outputs)]
        numbered = _NUMBERED_RESULT.fullmatch(key)
        if numbered is None:
            return []
        number = int(numbered["number"])
        with_several = [node for node in self._nodes.get(numbered["location"], ()) if len(node.outputs) > 1]
        return [node.outputs[number] for node in with_several if number < len(node.outputs)]

    def value_for(self, item: Stored) -> int | None:
        """The likeliest of the values that the array's key names and its shape fits."""
        types = self.graph.types
        candidates = self.values_named(item.key)
        fitting = [value for value in candidates if types[value].shape == item.shape]
        if not fitting:
            fitting = [value for value in candidates if fits(item.shape, types[value].shape)]
        has_floats_and_integers = len({types[value].dtype.is_float for value in fitting}) > 1
        if has_floats_and_integers:
            # The values of a sort, say, and not its indices. A mask is a float on the chip.
            wants_float = item.load().dtype.kind in "fb"
            fitting = [value for value in fitting if types[value].dtype.is_float == wants_float]
        return fitting[-1] if fitting else None
