"""How full L1 is at each point of one op's run, and which point is the tightest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ....device import messages
from ....model.failure import Failure
from ....model.memory import Region
from ....model.types import Buffer


class L1Pressure(NamedTuple):
    """One core's L1 at one point of an op's run. Sizes are in bytes."""

    blocks: tuple[int, ...]
    """The allocations in L1 and L1_SMALL."""
    allocated: int
    room: int
    """Between the base of L1 and its lowest tensor."""
    headroom: int
    """What is left to spare. Negative if the op failed for want of it."""
    scratch: int = 0
    refused: int = 0
    """A request that the allocator turned down."""
    device_op: str | None = None
    at_least: bool = False
    """TT-NN did not say how much scratch it wanted, only that it was more than there is."""

    @property
    def demand(self) -> int:
        return self.allocated + self.scratch + self.refused

    def running(self, device_op: str | None, scratch: int) -> L1Pressure:
        """The same L1, while a program with this much scratch runs."""
        headroom = self.room - scratch
        return L1Pressure(self.blocks, self.allocated, self.room, headroom, scratch=scratch, device_op=device_op)


def tightest(states: Sequence[L1Pressure]) -> L1Pressure:
    """The state with the least headroom. Of equals, one in which a program runs, and then that with most blocks."""
    if len(states) == 1:
        return states[0]
    return min(states, key=lambda state: (state.headroom, state.device_op is None, -len(state.blocks)))


def pressure_at_failure(failure: Failure, earlier: Sequence[L1Pressure], l1: Region) -> L1Pressure | None:
    """L1 as it was when the op failed for want of it. None for any other failure.

    A capture lists nothing of a program that is refused, so the figures come from TT-NN's message.
    """
    # The last states are those of the op cleaning up, so the message's figures pick the right one.
    newest_first = earlier[::-1]
    fullest = max(newest_first, key=lambda state: state.allocated)
    if clash := messages.clash(failure.message):
        state = _with_room(newest_first, clash.lowest_tensor - l1.base)
        return state.running(failure.device_op, clash.scratch_end - l1.base)
    if overflow := messages.overflow(failure.message):
        state = fullest.running(failure.device_op, overflow.scratch_end - l1.base)
        if state.allocated:
            return state
        # While L1 holds no tensor, TT-NN lets scratch run on through L1_SMALL.
        return state._replace(headroom=overflow.l1_end - overflow.scratch_end)
    shortage = messages.out_of_memory(failure.message)
    if shortage and shortage.buffer is Buffer.L1:
        state = _with_allocated(newest_first, shortage.allocated).running(failure.device_op, scratch=0)
        return state._replace(headroom=shortage.largest_free - shortage.needed, refused=shortage.needed)
    if over := messages.over_budget(failure.message):
        state = fullest.running(failure.device_op, over.needed)
        # The op's own budget may be less than the room that there is.
        headroom = over.budget - over.needed
        if state.allocated:
            headroom = min(headroom, state.headroom)
        return state._replace(headroom=headroom)
    if slicing := messages.no_slicing(failure.message):
        # It never got as far as a tensor of its own in L1.
        state = earlier[0].running(failure.device_op, slicing.available + 1)
        return state._replace(headroom=-1, at_least=True)
    return None


def _with_room(states: Sequence[L1Pressure], room: int) -> L1Pressure:
    """The first state with this much room; failing that, the first of all, given this much."""
    for state in states:
        if state.room == room:
            return state
    return states[0]._replace(room=room)


def _with_allocated(states: Sequence[L1Pressure], allocated: int) -> L1Pressure:
    """The first state with this much allocated; failing that, the first of all."""
    return next((state for state in states if state.allocated == allocated), states[0])


def refused_demand(failure: Failure) -> dict[Buffer, int]:
    """What a bank would have held with the refused request, if the op failed for want of DRAM or L1_SMALL."""
    shortage = messages.out_of_memory(failure.message)
    if shortage is None or shortage.buffer is Buffer.L1:
        return {}
    return {shortage.buffer: shortage.needed + shortage.allocated}
