"""What a `ttnn.deallocate` does in tt-mlir's runtime. The executor and every script writer ask here."""

from __future__ import annotations

from enum import Enum, auto

from .schedule import ARGUMENT, Schedule, Step


class Effect(Enum):
    """What becomes of the tensor that a `deallocate` names."""

    RETAINED = auto()
    """Nothing. It is a cached constant, the slot of a trace, or an input that the caller keeps."""
    HANDLE_DROPPED = auto()
    """Its handle goes. TT-NN frees a buffer with the last handle on it, so a view keeps the buffer alive."""
    BUFFER_FREED = auto()
    """Its buffer is freed by force, whatever other handles there are."""


def effect_of(schedule: Schedule, deallocation: Step, *, retain_inputs: bool) -> Effect:
    (slot,) = deallocation.operands
    if retain_inputs and schedule.producer(slot).op.name == ARGUMENT:
        return Effect.RETAINED
    if schedule.is_retained(slot, deallocation.index):
        return Effect.RETAINED
    return Effect.BUFFER_FREED if deallocation.op.attributes.get("force") else Effect.HANDLE_DROPPED
