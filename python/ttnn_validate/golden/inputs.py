"""The array for each argument of a function: the user's, the binary's, or a made-up one."""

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
from ..model.types import TensorType
from .arrays import Arrays, Stored, fits
from .integer_range import integer_limit
from .needs import Need, Want, need_of
from .random_inputs import random_values


@dataclass(frozen=True, slots=True)
class Inputs:
    """One function, its reference, and the arguments that both run on. No array is kept: each is made when asked."""

    graph: Dataflow
    given: Mapping[int, Stored]
    """By the argument's position. The others are made up."""
    reference: Dataflow | None = None
    seed: int = 0
    init: str = "randn"
    rounded: bool = True
    """Whether to round each argument to its type first. Goldens that were made elsewhere start from unrounded ones."""

    def exact(self, value: int) -> Array:
        """The array for an argument of the lowered graph."""
        return self.at(self.graph.arguments.index(value))

    def for_reference(self, value: int) -> Array:
        """The array for an argument of the reference."""
        assert self.reference
        position = self.reference.arguments.index(value)
        return self.at(position).reshape(self.reference.types[value].shape)

    def at(self, position: int) -> Array:
        """The array for the argument at this position, in the lowered graph's shape."""
        # Before lowering, a mask is still boolean and a weight not yet narrowed.
        original = self.reference if self.reference else self.graph
        type = original.types[original.arguments[position]]
        values = self.given[position].load() if position in self.given else self._made_up(position, type)
        values = as_held(values, type).reshape(self.shape(position))
        if not self.rounded and not self.reference:
            return values
        with np.errstate(all="ignore"):
            return stored(values, type.dtype)

    def shape(self, position: int) -> tuple[int, ...]:
        return self.graph.types[self.graph.arguments[position]].shape

    @property
    def random_count(self) -> int:
        return len(self.graph.arguments) - len(self.given)

    def _made_up(self, position: int, type: TensorType) -> Array:
        need = need_of(self.graph, self.graph.arguments[position])
        if self.reference:
            need = min(need, need_of(self.reference, self.reference.arguments[position]))
        if need.want is Want.ANY and not type.dtype.is_float:
            # What the lowering makes of the integers is the very thing to be tested.
            original = self.reference if self.reference else self.graph
            need = Need(Want.INTEGER, (integer_limit(original, original.arguments[position]),))
        random = np.random.default_rng([self.seed, position])
        return random_values(type, need, init=self.init, random=random)


def positional_keys(function: str, position: int, prefixes: Sequence[str]) -> list[str]:
    """The keys that name an argument or a result by its position, the most specific first.

    With several functions, `name/arg0` is for one of them and `arg0` for all. `arr_0` is what `numpy.savez` writes.
    """
    keys = [f"{prefix}{position}" for prefix in (*prefixes, "arr_", "")]
    return [f"{function}/{key}" for key in keys] + keys


def assign_inputs(graphs: Sequence[Dataflow], arrays: Arrays) -> tuple[list[dict[int, Stored]], list[str]]:
    """For each function, its arrays by position; and the keys that name no argument.

    Raises `InputError` for an array that names an argument, and fits none.
    """
    items = {item.key: item for item in arrays.items}
    assigned = []
    named: set[str] = set()
    used: set[str] = set()
    misfits: dict[str, str] = {}
    for graph in graphs:
        given = {}
        for position, value in enumerate(graph.arguments):
            keys = [key for key in _keys_of_argument(graph, position) if key in items]
            if not keys:
                continue
            named.update(keys)
            item = items[keys[0]]
            shape = graph.types[value].shape
            if fits(item.shape, shape):
                given[position] = item
                used.add(item.key)
            else:
                misfits[item.key] = f"argument {position} of @{graph.entry.function.name} has {list(shape)}"
        assigned.append(given)

    fit_nowhere = misfits.keys() - used
    if fit_nowhere:
        key = min(fit_nowhere)
        raise InputError(f"{arrays.origin}: '{key}' has the shape {list(items[key].shape)}, but {misfits[key]}")
    return assigned, [key for key in items if key not in named]


def _keys_of_argument(graph: Dataflow, position: int) -> Iterator[str]:
    function = graph.entry.function.name
    op = graph.producers[graph.arguments[position]].op
    yield from positional_keys(function, position, prefixes=("arg", "input_"))
    for name in (op.attributes.get("ttir.name"), op.location.name):
        if isinstance(name, str) and name != UNKNOWN_LOCATION.name:
            yield f"{function}/{name}"
            yield name
