"""What went wrong at one step, as the runtime or a comparison saw it, before a handler explains it."""

from __future__ import annotations

from dataclasses import dataclass

from .types import Buffer, DType, Layout, Spelled


class Kind(Spelled):
    """The kinds of failure. Each has a handler."""

    L1_OOM = "l1_oom"
    L1_FRAGMENTATION = "l1_fragmentation"
    L1_SMALL_OOM = "l1_small_oom"
    DRAM_OOM = "dram_oom"
    CB_OVERFLOW = "cb_overflow"
    CB_CLASH = "cb_clash"
    DTYPE_UNSUPPORTED = "dtype_unsupported"
    LAYOUT_UNSUPPORTED = "layout_unsupported"
    SHARD_INVALID = "shard_invalid"
    GRID_TOO_LARGE = "grid_too_large"
    PROGRAM_CONFIG = "program_config"
    RANK_LIMIT = "rank_limit"
    BROADCAST = "broadcast"
    ZERO_VOLUME = "zero_volume"
    USE_AFTER_FREE = "use_after_free"
    HOST_OPERAND = "host_operand"
    RESULT_MISMATCH = "result_mismatch"
    GOLDEN_MISMATCH = "golden_mismatch"
    MEMORY_LEAK = "memory_leak"
    TRACE_UNSAFE = "trace_unsafe"
    KERNEL_BUILD = "kernel_build"
    CRASH = "crash"
    HANG = "hang"
    SCRIPT_FAILED = "script_failed"
    OP_REJECTED = "op_rejected"
    UNCHECKED = "unchecked"


class Severity(Spelled):
    """Whether a finding fails its graph."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class Block:
    """One allocation. Every bank holds `size` bytes of it at `address`."""

    address: int
    size: int
    slots: tuple[int, ...] = ()
    """The values that share it. None do if TT-NN's program cache owns it."""


@dataclass(frozen=True, slots=True)
class Pool:
    """One kind of device memory at one moment, from the real allocator. Sizes are per bank; an L1 bank is a core."""

    buffer: Buffer
    banks: int
    capacity: int
    allocated: int
    largest_free: int
    base: int
    """The lowest address that can be allocated."""
    blocks: tuple[Block, ...]

    @property
    def free(self) -> int:
        return self.capacity - self.allocated


@dataclass(frozen=True, slots=True)
class TensorSpec:
    """What a real tensor turned out to be."""

    shape: tuple[int, ...]
    dtype: DType
    layout: Layout


@dataclass(frozen=True)
class Failure:
    """One thing that went wrong at one step."""

    step: int
    message: str
    kind: Kind | None = None
    """None for an exception of TT-NN's, which the handlers recognise by its message."""
    severity: Severity = Severity.ERROR
    position: int | None = None
    """The operand at fault, or for a mismatch the result."""
    culprit: int | None = None
    """The step to blame, where that is known without looking for it."""
    follows: int | None = None
    """An earlier failed step whose stand-in result this one was given."""
    device_op: str | None = None
    """The device operation inside the op that failed, from the graph capture."""
    pools: tuple[Pool, ...] = ()
    actual: TensorSpec | None = None

    @staticmethod
    def unchecked(step: int, message: str) -> Failure:
        """For a step of which nothing is known, good or bad."""
        return Failure(step, message, kind=Kind.UNCHECKED, severity=Severity.WARNING)

    @property
    def spoils_results(self) -> bool:
        """The step's results are stand-ins, or may not be what the real call gives."""
        return self.severity is Severity.ERROR or self.kind is Kind.UNCHECKED

    def pool(self, buffer: Buffer) -> Pool | None:
        return next((pool for pool in self.pools if pool.buffer is buffer), None)
