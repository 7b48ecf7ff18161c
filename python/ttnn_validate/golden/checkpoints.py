"""The places at which a generated script compares a lowered graph with its reference, element by element."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..host.dataflow import Dataflow
from ..host.semantics import OpRole
from ..model.accuracy import Blame
from .fingerprint import Catalogue
from .inputs import Inputs
from .reference import ExactRun, run_exactly


@dataclass(frozen=True, slots=True)
class Checkpoints:
    """The values of one function that are worth comparing."""

    pairs: dict[int, int]
    """For each such value of the lowered graph, the reference's value that it should equal."""
    computable: frozenset[int]
    """The reference's values that the host can compute."""


def checkpoints(inputs: Inputs, blames: Sequence[Blame]) -> Checkpoints:
    """Chooses the values to compare. Without a reference, the graph in exact arithmetic serves as its own."""
    graph = inputs.graph
    lowered = run_exactly(graph, inputs.exact)
    if inputs.reference is None:
        worthwhile = [value for value in lowered.fingerprints if _can_add_error(graph, value) or value in graph.outputs]
        return Checkpoints({value: value for value in worthwhile}, frozenset(lowered.fingerprints))

    reference = run_exactly(inputs.reference, inputs.for_reference)
    pairs = _equal_values(lowered, reference)
    pairs.update(_blamed_values(lowered, reference, blames))
    for value, expected in zip(graph.outputs, inputs.reference.outputs, strict=False):
        if expected in reference.fingerprints:
            pairs[value] = expected
    return Checkpoints(pairs, frozenset(reference.fingerprints))


def _equal_values(lowered: ExactRun, reference: ExactRun) -> dict[int, int]:
    """The values that the reference holds too, in the same order."""
    graph = lowered.graph
    catalogue = Catalogue(reference.fingerprints)
    pairs: dict[int, int] = {}
    values = lowered.fingerprints.keys() - graph.prepared
    for value in sorted(values, key=lambda value: graph.producers[value].step):
        matches = catalogue.in_order(lowered.fingerprints[value])
        if not _can_add_error(graph, value):
            # A result in another layout is compared once it has been moved back, and only the first time.
            matches = [match for match in matches if _can_add_error(reference.graph, match)]
            if any(match in pairs.values() for match in matches):
                continue
        if matches:
            location = graph.producers[value].op.location.name
            at_its_location = (m for m in matches if reference.graph.producers[m].op.location.name == location)
            pairs[value] = next(at_its_location, matches[0])
    return pairs


def _blamed_values(lowered: ExactRun, reference: ExactRun, blames: Iterable[Blame]) -> Iterator[tuple[int, int]]:
    """The results of blamed ops, which equal nothing, each with the value that it should have equalled."""
    blamed = {(blame.step, blame.counterpart) for blame in blames if blame.counterpart}
    for step, place in blamed:
        wrong = [value for value in lowered.fingerprints if lowered.graph.producers[value].step == step]
        right = [value for value in reference.fingerprints if reference.graph.producers[value].op.place == place]
        for value in wrong:
            for expected in right:
                if lowered.graph.types[value].volume == reference.graph.types[expected].volume:
                    yield value, expected


def _can_add_error(graph: Dataflow, value: int) -> bool:
    """Whether the value's op computes, or narrows to a block float."""
    node = graph.producers[value]
    if node.role is OpRole.COMPUTE:
        return True
    if node.role is not OpRole.STORE or value in graph.prepared:
        return False
    return graph.types[value].dtype.is_block_float and not graph.is_lossless(node)
