"""What one call did to the device, as plain data."""

from __future__ import annotations

from dataclasses import dataclass

from ....device.live.blanks import Topology
from ....device.live.events import ScratchBuffer
from ....dialect.transfers import Transfer
from ....model.failure import TensorSpec
from ....model.types import Buffer


@dataclass(frozen=True, slots=True)
class Change:
    """A block of device memory is allocated or freed. Blocks are numbered: first the operands, then the call's own."""

    block: int
    buffer: Buffer
    size: int
    """In each bank. 0 if it is freed."""
    address: int
    """As it was when the record was made. In L1, a replay must get the same."""


@dataclass(frozen=True, slots=True)
class Result:
    """A tensor that the call returned."""

    block: int
    spec: TensorSpec
    topology: Topology


@dataclass(frozen=True, slots=True)
class FamilyUse:
    """What the call did with one family of programs."""

    family: str
    cached_before: tuple[str, ...]
    """The programs of that family that were cached when the call began."""
    built: str | None
    """A name for those that it added, if it added any."""
    reused: bool


@dataclass(frozen=True, slots=True)
class MeasuredProgram:
    """A program that the call ran, with its scratch."""

    changes_before: int
    device_op: str
    buffers: tuple[ScratchBuffer, ...]
    listed: bool


@dataclass(frozen=True, slots=True)
class Record:
    """A call that succeeded. Its blocks that are neither freed nor returned belong to the programs that it built."""

    changes: tuple[Change, ...]
    results: tuple[Result, ...]
    families: tuple[FamilyUse, ...]
    holders: tuple[int, ...] | None
    """How many values shared each operand's buffer, if that may have mattered."""
    transfer: Transfer | None
    programs: tuple[MeasuredProgram, ...] | None = None
    """Known only if memory was measured."""
