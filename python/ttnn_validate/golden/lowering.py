"""Finds where a lowered graph stops computing what its reference does.

Values are paired by content. Going back from an output that differs, the values without a counterpart end at the
mistake. Locations then say which of the reference's values an op should have had, and where that can be put in its
place, the output shows whether it was the one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from ..host.dataflow import Dataflow, Node
from ..host.exact import Array, Unknowable
from ..host.interpreter import PerChip, as_held, run
from ..host.semantics import Role
from ..model.accuracy import Score, Tolerance
from .fingerprint import Catalogue, same_order
from .inputs import Inputs
from .measure import Measurement, lowering_tolerance
from .metrics import compare
from .reference import Trace

_EXPERIMENTS = 8


@dataclass(frozen=True, slots=True)
class Divergence:
    node: Node
    counterpart: Node | None
    proven: Score | None = None
    """If the counterpart's values in its place mend the output: how far its own are from them."""


class Pairing:
    def __init__(self, measurement: Measurement, trace: Trace, inputs: Inputs, tolerance: Tolerance) -> None:
        self._graph, self._twin, self._trace = measurement.graph, trace.graph, trace
        self._ours, self._theirs = Catalogue(measurement.prints), Catalogue(trace.prints)
        self._inputs, self._tolerance = inputs, lowering_tolerance(tolerance)

    def counterpart(self, value: int) -> Node | None:
        """The reference's op with the same content, at the same location if there is one."""
        name = self._graph.producers[value].op.location.name
        nodes = [self._twin.producers[found] for found in self._theirs.in_any_order(self._ours.prints[value])]
        return min(nodes, key=lambda node: (node.op.location.name != name, node.role is not Role.COMPUTE), default=None)

    def divergence(self, position: int) -> Divergence:
        """Why this output differs."""
        ours = _unpaired(self._graph, self._graph.outputs[position], self._ours, self._theirs)
        theirs = _unpaired(self._twin, self._twin.outputs[position], self._theirs, self._ours)
        computed = [value for value in ours if value in self._variable] or ours
        expected = ((value, other) for value in computed for other in theirs if self._alike(value, other))
        first, other = next(expected, (computed[0], next((v for v in theirs if self._computes(v)), theirs[0])))
        suspects = sorted(
            set(self._suspects(first, other, ours, theirs)),
            key=lambda pair: (self._graph.producers[pair[0]].step, pair),
        )
        found = self._experiment(suspects, position)
        return found or Divergence(self._graph.producers[first], self._twin.producers[other])

    @cached_property
    def _variable(self) -> set[int]:
        """The values that depend on an argument. Constants are folded so freely that few have counterparts."""
        found = set(self._graph.arguments)
        for node in self._graph.nodes:
            if found.intersection(node.inputs):
                found.update(node.outputs)
        return found

    def _computes(self, value: int) -> bool:
        return self._twin.producers[value].role is Role.COMPUTE

    def _alike(self, ours: int, theirs: int) -> bool:
        a, b = self._graph.producers[ours], self._twin.producers[theirs]
        sizes = self._graph.types[ours].volume == self._twin.types[theirs].volume
        return sizes and a.op.location.name == b.op.location.name and Role.STORE not in (a.role, b.role)

    def _suspects(self, first: int, other: int, ours: list[int], theirs: list[int]) -> Iterator[tuple[int, int]]:
        """Values that differ from what may be their counterpart."""
        name = self._graph.producers[first].op.location.name
        # A wrong permutation keeps the content, and a wrong slice may have another's, so look before `first` too.
        earlier = [value for node in reversed(self._graph.ancestors([first])) for value in node.outputs]
        later = [v for v in ours if v not in earlier and self._graph.producers[v].op.location.name == name]
        for values in (earlier, later):
            pairs = ((value, self._missed(value, other)) for value in values)
            yield from islice(((value, twin) for value, twin in pairs if twin is not None), _EXPERIMENTS)
        # Ops that were fused and taken apart again all have the location of the last.
        moved = ((a, b) for a in ours if a in earlier for b in theirs[:_EXPERIMENTS] if self._same_kind(a, b))
        yield from islice(moved, _EXPERIMENTS)

    def _missed(self, value: int, near: int) -> int | None:
        """The likeliest of the reference's values at this one's location, unless this one has any of them."""
        prints, name = self._trace.prints, self._graph.producers[value].op.location.name
        alike = [twin for twin in self._by_location.get(name, ()) if self._alike(value, twin)]
        if any(same_order(self._ours.prints[value], prints[twin]) for twin in alike):
            return None
        step = self._twin.producers[near].step
        return min(
            alike,
            key=lambda twin: (bool(self._ours.in_order(prints[twin])), abs(self._twin.producers[twin].step - step)),
            default=None,
        )

    @cached_property
    def _by_location(self) -> dict[str, list[int]]:
        values: dict[str, list[int]] = {}
        for value in self._trace.prints:
            values.setdefault(self._twin.producers[value].op.location.name, []).append(value)
        return values

    def _same_kind(self, ours: int, theirs: int) -> bool:
        a, b = (node.op.name.partition(".")[2] for node in (self._graph.producers[ours], self._twin.producers[theirs]))
        return a == b and self._computes(theirs) and self._graph.types[ours].shape == self._twin.types[theirs].shape

    def _experiment(self, suspects: list[tuple[int, int]], position: int) -> Divergence | None:
        output, golden = self._graph.outputs[position], self._trace.outputs[position]
        arrays = run(self._twin, self._inputs.for_reference, [theirs for _, theirs in suspects])
        for (ours, theirs), array in zip(suspects, arrays, strict=True):
            if isinstance(array, PerChip) or isinstance(golden, PerChip):
                continue
            replaced: list[Array] = []
            patch = as_held(array, self._graph.types[ours]).reshape(self._graph.types[ours].shape)
            try:
                (result,) = run(self._graph, self._inputs.exact, [output], adjust=_patching(ours, patch, replaced))
            except Unknowable:
                continue
            comparable = result.size == golden.size and replaced[0].shape == patch.shape
            if comparable and compare(np.reshape(result, golden.shape), golden, self._tolerance).passed:
                own = compare(replaced[0], patch, self._tolerance)
                return Divergence(self._graph.producers[ours], self._twin.producers[theirs], own)
        return None


def _patching(value: int, patch: Array, replaced: list[Array]) -> Any:
    def adjust(node: Node, inputs: list[Any], results: list[Array]) -> list[Array]:
        if value in node.outputs:
            replaced.append(results[node.outputs.index(value)])
            results[node.outputs.index(value)] = patch
        return results

    return adjust


def _unpaired(graph: Dataflow, output: int, own: Catalogue, other: Catalogue) -> list[int]:
    """The output, and the values before it back to those with a counterpart, in execution order."""
    while graph.producers[output].role is Role.STORE and graph.operands(graph.producers[output]):
        output = graph.operands(graph.producers[output])[0]
    found, stack = {output}, [output]
    while stack:
        for value in graph.operands(graph.producers[stack.pop()]):
            if value not in found and not other.in_any_order(own.prints[value]):
                found.add(value)
                stack.append(value)
    return sorted(found, key=lambda value: (graph.producers[value].step, value))
