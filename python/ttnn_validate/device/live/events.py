"""A capture that sees all of an op's memory, and what it says, in order."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

import ttnn

from ...model.types import Buffer, CoreRange
from .capture import Node, graph_capture

# As tt-metal numbers them.
_BUFFER_TYPES = (Buffer.DRAM, Buffer.L1, Buffer.HOST, Buffer.L1_SMALL, Buffer.TRACE)
_CORE_RANGE = re.compile(r"\[\D*(\d+)\D+(\d+)\D+(\d+)\D+(\d+)\D*?\]")

SCRATCH_NODES = ("circular_buffer_allocate", "dataflow_buffer_allocate", "scratchpad_allocate")
LAUNCH_NODE = "circular_buffer_deallocate_all"
"""A capture notes, before each program, that the last one's buffers are gone."""


@dataclass(frozen=True, slots=True)
class Allocate:
    buffer: Buffer
    address: int
    size: int


@dataclass(frozen=True, slots=True)
class Free:
    buffer: Buffer
    address: int


@dataclass(frozen=True, slots=True)
class ScratchBuffer:
    cores: str
    """As TT-NN prints a set of core ranges."""
    size: int

    @property
    def ranges(self) -> tuple[CoreRange, ...]:
        return _ranges(self.cores)


@dataclass(slots=True)
class Launch:
    """One program."""

    device_op: str
    buffers: list[ScratchBuffer] = field(default_factory=list)
    listed: bool = False
    """The capture listed its buffers, though all of them may lie inside tensors."""

    def offsets(self, alignment: int) -> list[int]:
        """Where tt-metal puts each buffer, above the base of L1: after all that share a core with it."""
        ends = {cores: 0 for buffer in self.buffers for cores in buffer.ranges}
        offsets = []
        for buffer in self.buffers:
            ranges = buffer.ranges
            offsets.append(aligned(max((ends[cores] for cores in ranges), default=0), alignment))
            for other, end in ends.items():
                if any(_overlap(cores, other) for cores in ranges):
                    ends[other] = max(end, offsets[-1] + buffer.size)
        return offsets

    def scratch(self, alignment: int) -> int:
        placed = zip(self.offsets(alignment), self.buffers, strict=True)
        return max((offset + buffer.size for offset, buffer in placed), default=0)


@dataclass(frozen=True, slots=True)
class Abort:
    """An exception left a function."""


Event = Allocate | Free | Launch | Abort


@contextmanager
def memory_capture(nodes: list[Node]) -> Iterator[None]:
    """Ops really run, and the circular buffers of their programs are listed, cached or not.

    A capture without dispatch lists them, but the outermost capture decides whether anything is dispatched. The probe
    alone would not do: with nothing allocated, a convolution skips its moves, and pooling refuses to run.
    """
    with graph_capture([]), graph_capture(nodes, dispatch=False):
        yield


def allocator_alignment() -> int:
    """L1 is allocated in DRAM's steps too, so that the two can be copied to each other."""
    return int(ttnn.get_dram_alignment())


def aligned(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def read_events(nodes: Sequence[Node]) -> list[Event]:
    events: list[Event] = []
    functions: list[str] = []
    launch = Launch("")
    for node in nodes:
        kind, parameters = node["node_type"], node.get("params") or {}
        if kind == "function_start":
            functions.append(parameters["name"])
        elif kind == "function_end":
            del functions[-1:]
            if parameters.get("aborted") == "true":
                events.append(Abort())
        elif kind == "buffer_allocate":
            buffer = _BUFFER_TYPES[int(parameters["buffer_type"])]
            events.append(Allocate(buffer, int(parameters["address"]), int(parameters["max_size_per_bank"])))
        elif kind == "buffer_deallocate":
            events.append(Free(_BUFFER_TYPES[int(parameters["buffer_type"])], int(parameters["address"])))
        elif kind == LAUNCH_NODE:
            launch = Launch(functions[-1] if functions else "a program")
            events.append(launch)
        # The list has no addresses. A new program's circular buffers are noted again with theirs.
        elif kind in SCRATCH_NODES and not int(parameters["address"]):
            launch.listed = True
            if "1" not in map(parameters.get, ("globally_allocated", "borrows_memory")):
                launch.buffers.append(ScratchBuffer(parameters["core_range_set"], int(parameters["size"])))
    return events


@lru_cache(maxsize=1024)
def _ranges(cores: str) -> tuple[CoreRange, ...]:
    return tuple(CoreRange(*map(int, corners)) for corners in _CORE_RANGE.findall(cores))


def _overlap(a: CoreRange, b: CoreRange) -> bool:
    return a.x0 <= b.x1 and b.x0 <= a.x1 and a.y0 <= b.y1 and b.y0 <= a.y1
