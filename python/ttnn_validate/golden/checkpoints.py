"""The places at which a lowered graph can be compared with its reference, element by element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..host.dataflow import Dataflow
from ..host.semantics import OpRole
from ..model.accuracy import Blame
from .fingerprint import Catalogue
from .inputs import Inputs
from .reference import trace


@dataclass(frozen=True, slots=True)
class Checkpoints:
    pairs: dict[int, int]
    """The reference's value for each of the lowered graph's that is worth a look."""
    computable: frozenset[int]
    """The reference's values that the host can compute."""


def checkpoints(inputs: Inputs, blames: Sequence[Blame]) -> Checkpoints:
    """Without a reference, the graph is its own."""
    graph, twin = inputs.graph, inputs.reference
    ours = trace(graph, inputs.exact).fingerprints
    if twin is None:
        worthwhile = (value for value in ours if _computes(graph, value) or value in graph.outputs)
        return Checkpoints({value: value for value in worthwhile}, frozenset(ours))
    theirs, pairs = Catalogue(trace(twin, inputs.for_reference).fingerprints), dict[int, int]()
    for value in sorted(ours.keys() - graph.prepared, key=lambda value: graph.producers[value].step):
        # A value in another layout is compared once it has been moved back.
        found = [other for other in theirs.in_order(ours[value]) if _computes(graph, value) or _computes(twin, other)]
        name = graph.producers[value].op.location.name
        if found and (_computes(graph, value) or not set(found) & set(pairs.values())):
            pairs[value] = min(found, key=lambda other: twin.producers[other].op.location.name != name)
    blamed = {(blame.step, blame.counterpart) for blame in blames if blame.counterpart}
    for step, place in blamed:
        wrong = [value for value in ours if graph.producers[value].step == step]
        right = [value for value in theirs.fingerprints if twin.producers[value].op.place == place]
        pairs.update({a: b for a in wrong for b in right if graph.types[a].volume == twin.types[b].volume})
    pairs.update({a: b for a, b in zip(graph.outputs, twin.outputs, strict=False) if b in theirs.fingerprints})
    return Checkpoints(pairs, frozenset(theirs.fingerprints))


def _computes(graph: Dataflow, value: int) -> bool:
    node = graph.producers[value]
    narrows = node.role is OpRole.STORE and graph.types[value].dtype.is_block_float and not graph.is_lossless(node)
    return node.role is OpRole.COMPUTE or (narrows and value not in graph.prepared)
