"""Estimates the host memory that measuring a function takes."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..host.dataflow import Dataflow
from ..host.interpreter import Live

_BYTES_FOR_A_VERSION = 8
"""For each element: a float32, and as much again for the copies that an op makes."""
_VERSIONS_OF_ONE_OP = 3
"""Exact, ideal and modelled."""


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
    live: Live[int] = Live(graph, graph.on_demand())
    peak_elements = 0
    for node in live:
        for value in node.outputs:
            live.values[value] = graph.types[value].volume
        peak_elements = max(peak_elements, sum(live.values.values()))
    one_version = peak_elements * _BYTES_FOR_A_VERSION
    largest = max((type.volume for type in graph.types.values()), default=0)
    one_op = largest * _VERSIONS_OF_ONE_OP * _BYTES_FOR_A_VERSION
    # The reference's run, and the search for a fault, hold one version in memory.
    return Footprint(least=2 * one_version, with_plain=3 * one_version, spilling=max(one_op, one_version))
