"""The value of each argument of a function: the user's, the binary's, or a made-up one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import as_held
from ..model.errors import InputError
from ..model.location import UNKNOWN_LOCATION
from .arrays import Arrays, Stored, fits
from .needs import need_of
from .random_inputs import random_values


@dataclass(frozen=True, slots=True)
class Inputs:
    graph: Dataflow
    given: Mapping[int, Stored]
    """By the argument's position."""
    reference: Dataflow | None = None
    seed: int = 0
    init: str = "randn"
    rounded: bool = True
    """Whether exact arithmetic starts from what the device holds. Someone else's goldens do not."""

    def exact(self, value: int) -> Array:
        """What both graphs start from in exact arithmetic, by the TTNN graph's value."""
        return self.at(self.graph.arguments.index(value))

    def for_reference(self, value: int) -> Array:
        assert self.reference
        return self.at(self.reference.arguments.index(value)).reshape(self.reference.types[value].shape)

    def at(self, position: int) -> Array:
        graphs = [graph for graph in (self.reference, self.graph) if graph]
        # Before lowering, a mask is still boolean and a weight not yet narrowed.
        first, shape = graphs[0].types[graphs[0].arguments[position]], self.shape(position)
        if position in self.given:
            values = self.given[position].load()
        else:
            need = min(need_of(graph, graph.arguments[position]) for graph in graphs)
            values = random_values(first, need, self.init, np.random.default_rng([self.seed, position]))
        values = as_held(values, first).reshape(shape)
        with np.errstate(all="ignore"):
            return stored(values, first.dtype) if self.rounded or self.reference else values

    def shape(self, position: int) -> tuple[int, ...]:
        return self.graph.types[self.graph.arguments[position]].shape

    @property
    def random_count(self) -> int:
        return len(self.graph.arguments) - len(self.given)


def positional_keys(function: str, position: int, *prefixes: str) -> list[str]:
    """With several functions, `name/arg0` is for one of them and `arg0` for all."""
    keys = [f"{prefix}{position}" for prefix in (*prefixes, "arr_", "")]
    return [f"{function}/{key}" for key in keys] + keys


def assign_inputs(graphs: Sequence[Dataflow], arrays: Arrays) -> tuple[list[dict[int, Stored]], list[str]]:
    """For each graph, its arrays by position. Also the keys that name no argument. Raises `InputError`."""
    items = {item.key: item for item in arrays.items}
    assigned: list[dict[int, Stored]] = [{} for _ in graphs]
    misfits, named = {}, set()
    for graph, given in zip(graphs, assigned, strict=True):
        for position, value in enumerate(graph.arguments):
            shape, keys = graph.types[value].shape, [key for key in _keys(graph, position) if key in items]
            named.update(keys)
            if keys and fits(items[keys[0]].shape, shape):
                given[position] = items[keys[0]]
            elif keys:
                misfits[keys[0]] = f"argument {position} of @{graph.entry.function.name} has {list(shape)}"
    used = {item.key for given in assigned for item in given.values()}
    for key in sorted(misfits.keys() - used):
        raise InputError(f"{arrays.origin}: '{key}' has the shape {list(items[key].shape)}, but {misfits[key]}")
    return assigned, [key for key in items if key not in named]


def _keys(graph: Dataflow, position: int) -> Iterator[str]:
    function, op = graph.entry.function.name, graph.producers[graph.arguments[position]].op
    yield from positional_keys(function, position, "arg", "input_")
    for name in (op.attributes.get("ttir.name"), op.location.name):
        if isinstance(name, str) and name != UNKNOWN_LOCATION.name:
            yield from (f"{function}/{name}", name)
