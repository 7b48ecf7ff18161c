"""Finds the handler for a failure, by its kind and its op type."""

from __future__ import annotations

from collections.abc import Sequence

from .base import Handler
from .case import Case
from .kinds.broadcast import BadBroadcast
from .kinds.cb_clash import BufferClash
from .kinds.cb_overflow import BufferOverflow
from .kinds.crash import Crash, Hang
from .kinds.dram_oom import DramOutOfMemory
from .kinds.dtype_unsupported import UnsupportedDataType
from .kinds.golden_mismatch import GoldenMismatch
from .kinds.grid_too_large import GridTooLarge
from .kinds.host_operand import HostOperand
from .kinds.kernel_build import KernelBuild
from .kinds.l1_fragmentation import L1Fragmentation
from .kinds.l1_oom import L1OutOfMemory
from .kinds.l1_small_oom import L1SmallOutOfMemory
from .kinds.layout_unsupported import UnsupportedLayout, WantsOtherLayout, WantsOtherMemory
from .kinds.memory_leak import MemoryLeak
from .kinds.op_rejected import NoMesh, Rejected, StarvedOfL1, WantsHostTensor, WindowTooLarge
from .kinds.program_config import BadProgramConfig
from .kinds.rank_limit import RankLimit
from .kinds.result_mismatch import ResultMismatch
from .kinds.script_failed import ScriptFailed
from .kinds.shard_invalid import InvalidShard, WantsOtherSharding
from .kinds.trace_unsafe import TraceUnsafe
from .kinds.unchecked import Unchecked
from .kinds.use_after_free import UseAfterFree
from .kinds.zero_volume import ZeroVolume

# The first that fits is taken, so those that see through a misleading message stand before the others.
BUILT_IN: tuple[Handler, ...] = (
    KernelBuild(),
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
    ScriptFailed(),
    Unchecked(),
    StarvedOfL1(),
    WantsOtherSharding(),
    WantsOtherLayout(),
    WantsOtherMemory(),
    Rejected(),
)


def find_handler(case: Case, extra: Sequence[Handler] = ()) -> Handler:
    """The handler for a failure. The user's come first: to recognise a message, or to take over a kind."""
    own = _for_op(extra, case.op.name)
    built_in = _for_op(BUILT_IN, case.op.name)
    if case.failure.kind:
        return next(handler for handler in own + built_in if handler.kind == case.failure.kind)
    for handler in own:
        if handler.recognises(case):
            return handler
    recognising = next(handler for handler in built_in if handler.recognises(case))
    for handler in own:
        if handler.kind == recognising.kind and handler.pattern is None:
            return handler
    return recognising


def _for_op(handlers: Sequence[Handler], op_name: str) -> list[Handler]:
    return [handler for handler in handlers if not handler.ops or op_name in handler.ops]
