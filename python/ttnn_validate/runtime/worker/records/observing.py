"""Makes a record of a call that has just succeeded, if a replay could do exactly the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....device.live.blanks import Blanks, topology_of
from ....device.live.capture import Node, transfer_in
from ....device.live.events import Allocate, Event, Free, Launch, read_events
from ....device.live.inspect import POOLS, is_tensor, tensor_spec
from ....model.schedule import Step
from ....model.types import Buffer, TensorType
from ..declared import same_shape
from .record import Change, FamilyUse, MeasuredProgram, Record, Result

Address = tuple[Buffer, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """A call that was made, and all that was seen of it."""

    step: Step
    operands: Sequence[Any]
    addresses: Sequence[Address | None]
    """Where each operand was before the call."""
    holders: tuple[int, ...]
    results: Sequence[Any]
    nodes: list[Node]
    families: tuple[FamilyUse, ...]


class _NotReplayable(Exception):
    pass


def record_of(seen: Observation, blanks: Blanks) -> Record | None:
    """None for a view, a write in place, a result on the host, and whatever else is not fully understood."""
    blocks = _Blocks(seen.addresses)
    try:
        for event in read_events(seen.nodes):
            blocks.follow(event)
        results = _results(seen, blocks, blanks)
    except _NotReplayable:
        return None
    if not _is_explained(seen, blocks, results):
        return None
    # An op may free an operand only if nothing else holds it.
    holders_may_matter = blocks.freed_operands() or any(count > 1 for count in seen.holders)
    return Record(
        changes=tuple(blocks.changes),
        results=results,
        families=seen.families,
        holders=seen.holders if holders_may_matter else None,
        transfer=transfer_in(seen.nodes),
    )


def measured_programs(events: Sequence[Event]) -> tuple[MeasuredProgram, ...]:
    """`events` are those of a call that has a record."""
    programs = []
    changes = 0
    for event in events:
        if isinstance(event, Launch):
            programs.append(MeasuredProgram(changes, event.device_op, tuple(event.buffers), event.listed))
        elif isinstance(event, Free) or (isinstance(event, Allocate) and event.size):
            changes += 1
    return tuple(programs)


class _Blocks:
    """Numbers the blocks that a call allocates and frees."""

    def __init__(self, operands: Sequence[Address | None]) -> None:
        self.changes: list[Change] = []
        self.live: dict[Address, int] = {}
        self.allocations: dict[int, Allocate] = {}
        """The call's own."""
        self._operand_count = len(operands)
        for position, address in enumerate(operands):
            if address:
                self.live.setdefault(address, position)

    def follow(self, event: Event) -> None:
        match event:
            case Launch() | Allocate(size=0):
                # A view is announced as an allocation of no size.
                return
            case Allocate(buffer, address, size) if buffer in POOLS and (buffer, address) not in self.live:
                block = self._operand_count + len(self.allocations)
                self.live[buffer, address] = block
                self.allocations[block] = event
                self.changes.append(Change(block, buffer, size=size, address=address))
            case Free(buffer, address) if (buffer, address) in self.live:
                self.changes.append(Change(self.live.pop((buffer, address)), buffer, size=0, address=address))
            case _:
                raise _NotReplayable

    def freed_operands(self) -> set[int]:
        return {change.block for change in self.changes if change.block < self._operand_count}


def _results(seen: Observation, blocks: _Blocks, blanks: Blanks) -> tuple[Result, ...]:
    if not seen.results or len(seen.results) != len(seen.step.op.results):
        raise _NotReplayable
    results = []
    for tensor, declared in zip(seen.results, seen.step.op.results, strict=True):
        if not is_tensor(tensor) or not isinstance(declared.type, TensorType):
            raise _NotReplayable
        spec = tensor_spec(tensor)
        if spec.layout.buffer is Buffer.HOST or not same_shape(spec, declared.type) or not tensor.is_allocated():
            raise _NotReplayable
        block = blocks.live.get((spec.layout.buffer, tensor.buffer_address()))
        if block not in blocks.allocations or not blanks.can_stand_for(tensor, spec):
            raise _NotReplayable
        # A view of an intermediate may be cut into other pages, and so take another amount.
        if blocks.allocations[block].pages != (tensor.buffer_num_pages(), tensor.buffer_page_size()):
            raise _NotReplayable
        results.append(Result(block, spec, topology_of(tensor)))
    return tuple(results)


def _is_explained(seen: Observation, blocks: _Blocks, results: Sequence[Result]) -> bool:
    """Whether the capture accounts for all that the call left behind."""
    returned = {result.block for result in results}
    if len(returned) < len(results):
        return False
    keeps_blocks = any(block in blocks.allocations and block not in returned for block in blocks.live.values())
    if keeps_blocks and not any(use.built for use in seen.families):
        return False
    if any(use.reused and not use.built and not use.cached_before for use in seen.families):
        return False
    freed = {seen.addresses[position] for position in blocks.freed_operands()}
    for operand, address in zip(seen.operands, seen.addresses, strict=True):
        if address and operand.is_allocated() == (address in freed):
            return False
    return True
