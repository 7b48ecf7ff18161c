"""Finds the handler for a failure, by its kind and its op type."""

from __future__ import annotations

from collections.abc import Sequence

from .base import Handler
from .broadcast import BadBroadcast
from .case import Case
from .cb_clash import BufferClash
from .cb_overflow import BufferOverflow, ConcatOverflow
from .crash import Crash, Hang
from .dram_oom import DramOutOfMemory
from .dtype_unsupported import UnsupportedDataType
from .golden_mismatch import GoldenMismatch
from .grid_too_large import GridTooLarge
from .host_operand import HostOperand
from .l1_fragmentation import L1Fragmentation
from .l1_oom import L1OutOfMemory
from .l1_small_oom import L1SmallOutOfMemory
from .layout_unsupported import UnsupportedLayout
from .memory_leak import MemoryLeak
from .op_rejected import NoMesh, Rejected, StarvedOfL1, WantsHostTensor, WindowTooLarge
from .program_config import BadProgramConfig
from .rank_limit import RankLimit
from .result_mismatch import ResultMismatch
from .shard_invalid import InvalidShard
from .trace_unsafe import TraceUnsafe
from .unchecked import Unchecked
from .use_after_free import UseAfterFree
from .zero_volume import ZeroVolume

# The first that fits is taken, so those that see through a misleading message stand before the others.
BUILT_IN: tuple[Handler, ...] = (
    ZeroVolume(),
    WindowTooLarge(),
    WantsHostTensor(),
    NoMesh(),
    RankLimit(),
    L1SmallOutOfMemory(),
    L1Fragmentation(),
    L1OutOfMemory(),
    DramOutOfMemory(),
    BufferClash(),
    ConcatOverflow(),
    BufferOverflow(),
    GridTooLarge(),
    BadProgramConfig(),
    InvalidShard(),
    UnsupportedDataType(),
    UnsupportedLayout(),
    BadBroadcast(),
    UseAfterFree(),
    HostOperand(),
    ResultMismatch(),
    GoldenMismatch(),
    MemoryLeak(),
    TraceUnsafe(),
    Crash(),
    Hang(),
    Unchecked(),
    StarvedOfL1(),
    Rejected(),
)


def find_handler(case: Case, extra: Sequence[Handler] = ()) -> Handler:
    """The user's handlers come first: to recognise a message, or to take a kind over from a built-in one."""
    own, built_in = ([h for h in handlers if not h.ops or case.op.name in h.ops] for handlers in (extra, BUILT_IN))
    if case.failure.kind:
        return next(handler for handler in own + built_in if handler.kind == case.failure.kind)
    if found := next((handler for handler in own if handler.recognises(case)), None):
        return found
    found = next(handler for handler in built_in if handler.recognises(case))
    return next((handler for handler in own if handler.kind == found.kind and handler.pattern is None), found)
