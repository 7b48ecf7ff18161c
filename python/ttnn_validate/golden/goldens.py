"""Finds the value of the graph that each golden is for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..host.dataflow import Dataflow, Node
from ..model.accuracy import GoldenOrigin
from .arrays import Arrays, Stored, fits
from .inputs import positional_keys

_RESULT = re.compile(r"(.*)#(\d{1,4})", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Golden:
    source: GoldenOrigin
    origin: str
    stored: Stored


@dataclass(frozen=True, slots=True)
class UnusableGolden:
    """A golden that cannot be compared."""

    golden: Golden
    step: int
    message: str
    misshapen: bool


def updated_key(position: int) -> str:
    """The key for what an argument holds when its function returns."""
    return f"updated_arg{position}"


def output_key(graph: Dataflow, index: int, prefix: str = "result") -> str:
    """The key of a golden for this output."""
    argument = graph.output_argument(index)
    return f"{prefix}{index}" if argument is None else updated_key(argument)


def assign_goldens(
    graphs: Sequence[Dataflow], arrays: Arrays, source: GoldenOrigin, into: Sequence[dict[int, list[Golden]]]
) -> list[UnusableGolden]:
    """Adds to each graph's goldens, which are by value."""
    indexes, unusable_goldens = [_Index(graph) for graph in graphs], []
    for item in arrays.items:
        golden, placed, misfit = Golden(source, arrays.origin, item), False, None
        for index, goldens in zip(indexes, into, strict=True):
            candidates = index.named(item.key)
            if (value := index.best(candidates, item)) is not None:
                goldens.setdefault(value, []).append(golden)
                placed = True
            elif candidates:
                misfit = index.graph.producers[candidates[-1]].step, index.graph.types[candidates[-1]].shape
        what = f"the golden '{item.key}' in {arrays.origin}"
        if not placed and misfit:
            message = f"{what} has the shape {list(item.shape)}, and this op's result has {list(misfit[1])}"
            unusable_goldens.append(UnusableGolden(golden, misfit[0], message, True))
        elif not placed:
            message = f"{what} names no output, and no op's location"
            unusable_goldens.append(UnusableGolden(golden, graphs[-1].entry.steps[-1], message, False))
    return unusable_goldens


class _Index:
    def __init__(self, graph: Dataflow) -> None:
        self.graph = graph
        self._outputs = {
            key: value
            for position, value in enumerate(graph.results)
            for key in positional_keys(graph.entry.function.name, position, "result", "output_")
        }
        for position, value in enumerate(graph.final_arguments):
            self._outputs[updated_key(position)] = value
            self._outputs[f"{graph.entry.function.name}/{updated_key(position)}"] = value
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        # Prepared weights have their convolution's location, and a shape that says nothing.
        for node in (node for node in graph.nodes if graph.prepared.isdisjoint(node.outputs)):
            for key in {node.op.location.name, node.op.location.text}:
                self._nodes[key].append(node)

    def named(self, key: str) -> list[int]:
        """The values that the key may mean, the likeliest last."""
        if key in self._outputs:
            return [self._outputs[key]]
        if key not in self._nodes and (result := _RESULT.fullmatch(key)):
            several = [node for node in self._nodes.get(result[1], ()) if len(node.outputs) > max(int(result[2]), 1)]
            return [node.outputs[int(result[2])] for node in several]
        return [value for node in self._nodes.get(key, ()) for value in reversed(node.outputs)]

    def best(self, candidates: Sequence[int], item: Stored) -> int | None:
        types = self.graph.types
        fitting = [value for value in candidates if types[value].shape == item.shape]
        fitting = fitting or [value for value in candidates if fits(item.shape, types[value].shape)]
        if len({types[value].dtype.is_float for value in fitting}) > 1:
            # The values of a sort, say, and not its indices. A mask is a float on the chip.
            wants_float = item.load().dtype.kind in "fb"
            fitting = [value for value in fitting if types[value].dtype.is_float == wants_float]
        return fitting[-1] if fitting else None
