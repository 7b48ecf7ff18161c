"""L1 at the moments of one op, and which of them is the tightest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....model.failure import Failure
from ....model.memory import Region
from ....model.types import Buffer

_CLASH = re.compile(r"L1 buffer allocated at (\d+).*region ends at (\d+)", re.DOTALL)
_OVERFLOW = re.compile(r"grow to (\d+) B which is beyond max L1 size of (\d+) B")
_NO_ROOM = re.compile(r"(?s)B L1 buffer .*needs to store (\d+) B.*allocated: (\d+) B.*largest free block: (\d+) B")
_OVER_BUDGET = re.compile(
    r"(\d+) B\)? (?:exceeds|does not fit in the) per-core L1 (?:capacity|budget) \(?(\d+) B"
    r"|buffers require (\d+) bytes, but only (\d+) bytes"
)
_NO_SLICING = re.compile(r"valid slice configuration.*Available L1: (\d+) b", re.DOTALL)
_REFUSED = re.compile(r"(?s)B (DRAM|L1_SMALL) buffer .*needs to store (\d+) B.*allocated: (\d+) B")


@dataclass(frozen=True, slots=True)
class L1Pressure:
    blocks: tuple[int, ...]
    """The allocations in L1 and L1_SMALL."""
    allocated: int
    room: int
    """Between the base of L1 and its lowest tensor."""
    headroom: int
    scratch: int = 0
    refused: int = 0
    device_op: str | None = None
    at_least: bool = False
    """TT-NN did not say how much scratch it wanted, only that it was more than there is."""

    @property
    def demand(self) -> int:
        return self.allocated + self.scratch + self.refused

    def running(self, device_op: str | None, scratch: int) -> L1Pressure:
        return replace(self, headroom=self.room - scratch, scratch=scratch, device_op=device_op)


def tightest(moments: Sequence[L1Pressure]) -> L1Pressure:
    """Of equals, one in which a program runs, and then the one that shows the most."""
    return min(moments, key=lambda moment: (moment.headroom, moment.device_op is None, -len(moment.blocks)))


def moment_of_failure(failure: Failure, earlier: Sequence[L1Pressure], l1: Region) -> L1Pressure | None:
    """If the op failed for want of L1. A capture lists nothing of a program that is refused, but the message does."""
    # The last moments are those of the op cleaning up, so the message's figures pick the right one.
    latest = earlier[::-1]
    if clash := _CLASH.search(failure.message):
        room, scratch = (int(address) - l1.base for address in clash.groups())
        moment = next((moment for moment in latest if moment.room == room), replace(latest[0], room=room))
        return moment.running(failure.device_op, scratch)
    if overflow := _OVERFLOW.search(failure.message):
        end, limit = map(int, overflow.groups())
        moment = max(latest, key=lambda moment: moment.allocated).running(failure.device_op, end - l1.base)
        # While L1 holds no tensor, TT-NN lets scratch run on through L1_SMALL.
        return moment if moment.allocated else replace(moment, headroom=limit - end)
    if no_room := _NO_ROOM.search(failure.message):
        needed, allocated, largest_free = map(int, no_room.groups())
        moment = next((moment for moment in latest if moment.allocated == allocated), latest[0])
        return replace(moment.running(failure.device_op, 0), headroom=largest_free - needed, refused=needed)
    fullest = max(latest, key=lambda moment: moment.allocated)
    if over_budget := _OVER_BUDGET.search(failure.message):
        needed, budget = (int(figure) for figure in over_budget.groups() if figure)
        # The op's own budget may be less than the room that there is.
        moment = fullest.running(failure.device_op, needed)
        return replace(moment, headroom=min(budget - needed, moment.headroom) if moment.allocated else budget - needed)
    if no_slicing := _NO_SLICING.search(failure.message):
        # It never got as far as a tensor of its own in L1.
        moment = earlier[0].running(failure.device_op, int(no_slicing[1]) + 1)
        return replace(moment, headroom=-1, at_least=True)
    return None


def refused_demand(failure: Failure) -> dict[Buffer, int]:
    """If the op failed for want of DRAM or L1_SMALL: what a bank would have held with the request that was refused."""
    refused = _REFUSED.search(failure.message)
    return {Buffer[refused[1]]: int(refused[2]) + int(refused[3])} if refused else {}
