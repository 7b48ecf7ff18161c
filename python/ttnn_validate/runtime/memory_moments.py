"""L1 at the moments of one op, and which of them is the tightest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.failure import Failure
from ..model.memory import Region

_CLASH = re.compile(r"L1 buffer allocated at (\d+).*region ends at (\d+)", re.DOTALL)
_OVERFLOW = re.compile(r"grow to (\d+) B which is beyond max L1 size of (\d+) B")
_NO_ROOM = re.compile(r"(?s)B L1 buffer .*needs to store (\d+) B.*allocated: (\d+) B.*largest free block: (\d+) B")


@dataclass(frozen=True, slots=True)
class Moment:
    blocks: tuple[int, ...]
    """The allocations in L1 and L1_SMALL."""
    allocated: int
    room: int
    """Between the base of L1 and its lowest tensor."""
    headroom: int
    scratch: int = 0
    refused: int = 0
    device_op: str | None = None

    @property
    def demand(self) -> int:
        return self.allocated + self.scratch + self.refused

    def running(self, device_op: str | None, scratch: int) -> Moment:
        return replace(self, headroom=self.room - scratch, scratch=scratch, device_op=device_op)


def tightest(moments: Sequence[Moment]) -> Moment:
    """Of equals, one in which a program runs, and then the one that shows the most."""
    return min(moments, key=lambda moment: (moment.headroom, moment.device_op is None, -len(moment.blocks)))


def moment_of_failure(failure: Failure, earlier: Sequence[Moment], l1: Region) -> Moment | None:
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
    return None
