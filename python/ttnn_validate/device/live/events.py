"""Captures all that an op does to memory, and reads that as a list of events.

*Scratch* is the circular and dataflow buffers of a program. They grow up from the base of L1, outside the allocator.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import ttnn

from ...model.types import Buffer, CoreRange
from .capture import Node, graph_capture, is_aborted, parameters_of

# As tt-metal numbers them.
_BUFFER_TYPES = (Buffer.DRAM, Buffer.L1, Buffer.HOST, Buffer.L1_SMALL, Buffer.TRACE)
_CORE_RANGE = re.compile(r"\[\D*(\d+)\D+(\d+)\D+(\d+)\D+(\d+)\D*?\]")

CIRCULAR_BUFFER_NODE = "circular_buffer_allocate"
SCRATCH_NODES = (CIRCULAR_BUFFER_NODE, "dataflow_buffer_allocate", "scratchpad_allocate")
LAUNCH_NODE = "circular_buffer_deallocate_all"
"""A capture notes, before each program, that the last one's buffers are gone."""


@dataclass(frozen=True, slots=True)
class Allocate:
    """The allocator gave out a block. Its size is per bank."""

    buffer: Buffer
    address: int
    size: int
    pages: tuple[int, int] = (0, 0)
    """How many pages the buffer has, and the bytes in each."""


@dataclass(frozen=True, slots=True)
class Free:
    """The allocator took a block back."""

    buffer: Buffer
    address: int


class ScratchBuffer(NamedTuple):
    """One circular or dataflow buffer, which has this size on each of its cores."""

    cores: str
    """As TT-NN prints a set of core ranges."""
    size: int

    @property
    def ranges(self) -> tuple[CoreRange, ...]:
        return _ranges(self.cores)


@dataclass(slots=True)
class Launch:
    """One program that is run, with its scratch buffers."""

    device_op: str
    buffers: list[ScratchBuffer] = field(default_factory=list)
    listed: bool = False
    """The capture listed its buffers, though all of them may lie inside tensors."""

    def offsets(self, alignment: int) -> list[int]:
        """Where tt-metal puts each buffer, above the base of L1: after all that share a core with it."""
        return _offsets(self.buffers, alignment)

    def scratch(self, alignment: int) -> int:
        """The bytes that its buffers take on their fullest core."""
        return _scratch(tuple(self.buffers), alignment)


@dataclass(frozen=True, slots=True)
class Abort:
    """An exception left a function."""


Event = Allocate | Free | Launch | Abort


@contextmanager
def memory_capture(nodes: list[Node]) -> Iterator[None]:
    """A capture in which ops really run, and the circular buffers of their programs are listed, cached or not.

    A capture without dispatch lists them, but the outermost capture decides whether anything is dispatched. The probe
    alone would not do: with nothing allocated, a convolution skips its moves, and pooling refuses to run.
    """
    with graph_capture([]), graph_capture(nodes, dispatch=False):
        yield


def allocator_alignment() -> int:
    """L1 is allocated in DRAM's steps too, so that the two can be copied to each other."""
    return int(ttnn.get_dram_alignment())


def aligned(size: int, alignment: int) -> int:
    return (size + alignment - 1) // alignment * alignment


def read_events(nodes: Sequence[Node]) -> list[Event]:
    events: list[Event] = []
    functions: list[str] = []
    launch = Launch("")
    for node in nodes:
        kind = node["node_type"]
        parameters = parameters_of(node)
        if kind == "function_start":
            functions.append(parameters["name"])
        elif kind == "function_end":
            if functions:
                functions.pop()
            if is_aborted(node):
                events.append(Abort())
        elif kind == "buffer_allocate":
            events.append(_allocation(parameters))
        elif kind == "buffer_deallocate":
            events.append(Free(_buffer_of(parameters), int(parameters["address"])))
        elif kind == LAUNCH_NODE:
            launch = Launch(functions[-1] if functions else "a program")
            events.append(launch)
        elif kind in SCRATCH_NODES:
            _add_scratch(launch, parameters)
    return events


def _allocation(parameters: dict[str, Any]) -> Allocate:
    page_size = int(parameters["page_size"])
    pages = (int(parameters["size"]) // max(page_size, 1), page_size)
    return Allocate(_buffer_of(parameters), int(parameters["address"]), int(parameters["max_size_per_bank"]), pages)


def _buffer_of(parameters: dict[str, Any]) -> Buffer:
    return _BUFFER_TYPES[int(parameters["buffer_type"])]


def _add_scratch(launch: Launch, parameters: dict[str, Any]) -> None:
    if int(parameters["address"]):
        # A program's list has no addresses. If the program is new, its circular buffers are noted again with theirs.
        return
    launch.listed = True
    lies_in_a_tensor = parameters.get("globally_allocated") == "1" or parameters.get("borrows_memory") == "1"
    if not lies_in_a_tensor:
        launch.buffers.append(ScratchBuffer(parameters["core_range_set"], int(parameters["size"])))


def _offsets(buffers: Sequence[ScratchBuffer], alignment: int) -> list[int]:
    ends = {cores: 0 for buffer in buffers for cores in buffer.ranges}
    offsets = []
    for buffer in buffers:
        ranges = buffer.ranges
        highest_end = max((ends[cores] for cores in ranges), default=0)
        offset = aligned(highest_end, alignment)
        offsets.append(offset)
        for other, end in ends.items():
            if any(_overlap(cores, other) for cores in ranges):
                ends[other] = max(end, offset + buffer.size)
    return offsets


@lru_cache(maxsize=1024)
def _scratch(buffers: tuple[ScratchBuffer, ...], alignment: int) -> int:
    placed = zip(_offsets(buffers, alignment), buffers, strict=True)
    return max((offset + buffer.size for offset, buffer in placed), default=0)


@lru_cache(maxsize=1024)
def _ranges(cores: str) -> tuple[CoreRange, ...]:
    return tuple(CoreRange(*map(int, corners)) for corners in _CORE_RANGE.findall(cores))


def _overlap(a: CoreRange, b: CoreRange) -> bool:
    return a.x0 <= b.x1 and b.x0 <= a.x1 and a.y0 <= b.y1 and b.y0 <= a.y1
