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
from .op_rejected import Rejected, WindowTooLarge
from .program_config import BadProgramConfig
from .rank_limit import RankLimit
from .result_mismatch import ResultMismatch
from .shard_invalid import InvalidShard
from .unchecked import Unchecked
from .use_after_free import UseAfterFree
from .zero_volume import ZeroVolume

# The first that fits is taken, so those that see through a misleading message stand before the others.
BUILT_IN: tuple[Handler, ...] = (
    ZeroVolume(),
    WindowTooLarge(),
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
    Crash(),
    Hang(),
    Unchecked(),
    Rejected(),
)


def find_handler(case: Case, extra: Sequence[Handler] = ()) -> Handler:
    """The user's handlers come first: to recognise a message, or to take a kind over from a built-in one."""
    handlers = [handler for handler in (*extra, *BUILT_IN) if not handler.ops or case.op.name in handler.ops]
    kind = case.failure.kind or next(handler.kind for handler in handlers if handler.recognises(case))
    return next(handler for handler in handlers if handler.kind == kind)
