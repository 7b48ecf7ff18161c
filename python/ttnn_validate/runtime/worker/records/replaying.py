"""Does to TT-NN's real allocator what a recorded call did to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....device.live.blanks import Blanks
from ....device.live.events import Allocate, Event, Free, Launch
from ....model.types import Buffer
from .record import Change, Record, Result


class ReplayFailed(Exception):
    """There was no room, or a block of L1 landed elsewhere. Only the real call can say what that means."""


@dataclass(frozen=True, slots=True)
class Replay:
    """What a replay made."""

    results: list[Any]
    kept: list[Any]
    """The blocks that the call's programs would hold."""
    addresses: list[int]
    """Of each change."""


def replay(record: Record, operands: Sequence[Any], blanks: Blanks) -> Replay:
    returned = {result.block: result for result in record.results}
    own: dict[int, Any] = {}
    addresses = []
    for change in record.changes:
        if not change.size:
            tensor = own.pop(change.block) if change.block in own else operands[change.block]
            addresses.append(tensor.buffer_address())
            tensor.deallocate(True)
            continue
        own[change.block] = _allocate(change, returned.get(change.block), blanks)
        addresses.append(own[change.block].buffer_address())
        if change.buffer is Buffer.L1 and addresses[-1] != change.address:
            raise ReplayFailed
    results = [own.pop(result.block) for result in record.results]
    return Replay(results, kept=list(own.values()), addresses=addresses)


def _allocate(change: Change, result: Result | None, blanks: Blanks) -> Any:
    try:
        return blanks.tensor(result.spec, result.topology) if result else blanks.block(change.buffer, change.size)
    except RuntimeError:
        raise ReplayFailed from None


def events_of(record: Record, addresses: Sequence[int]) -> list[Event]:
    """What a capture of the real call would have shown. The record must have its programs."""
    assert record.programs is not None
    events: list[Event] = []
    for change, address in zip(record.changes, addresses, strict=True):
        events.append(Allocate(change.buffer, address, change.size) if change.size else Free(change.buffer, address))
    for program in reversed(record.programs):
        events.insert(program.changes_before, Launch(program.device_op, list(program.buffers), program.listed))
    return events
