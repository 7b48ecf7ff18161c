"""Estimates the host memory that measuring a function takes."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..host.dataflow import Dataflow
from ..host.interpreter import Live
from ..host.semantics import OpRole

_BYTES_FOR_A_VERSION = 8
"""For each element: a float32, and as much again for the copies that an op makes."""
_VERSIONS_OF_ONE_OP = 3
"""Exact, ideal and modelled."""
_VERSIONS_OF_A_WEIGHT = 2
"""While one op converts it. Otherwise its versions are mostly one array, and take no more than one does."""


class Footprint(NamedTuple):
    """In bytes."""

    least: int
    """For the exact and the actual versions."""
    with_plain: int
    spilling: int
    """If the values that wait for a later op are on disk."""


def host_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def bytes_needed(graph: Dataflow) -> Footprint:
    weights = _weights(graph)
    live: Live[int] = Live(graph, graph.on_demand())
    least = with_plain = spilling = 0
    for node in live:
        for value in node.outputs:
            live.values[value] = graph.types[value].volume * _BYTES_FOR_A_VERSION
            versions = _VERSIONS_OF_A_WEIGHT if value in weights else _VERSIONS_OF_ONE_OP
            spilling = max(spilling, versions * live.values[value])
        one_version = sum(live.values.values())
        computed = sum(size for value, size in live.values.items() if value not in weights)
        least = max(least, one_version + computed)
        with_plain = max(with_plain, one_version + 2 * computed)
        # The reference's run, and the search for a fault, hold one version in memory.
        spilling = max(spilling, one_version)
    return Footprint(least=least, with_plain=with_plain, spilling=spilling)


def _weights(graph: Dataflow) -> set[int]:
    """The arguments, and what they become by a change of place, layout or type."""
    found = set(graph.arguments)
    for node in graph.nodes:
        if node.role is OpRole.STORE and found.issuperset(graph.operands(node)):
            found.update(node.outputs)
    return found
