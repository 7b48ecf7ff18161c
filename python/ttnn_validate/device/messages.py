"""What TT-NN's error messages say. No other module knows its wording.

`Complaint` tells what a message is about. The functions read its figures into a record, and give None unless they can
read all of them. Both are tested on messages recorded from the oldest and the newest supported wheel.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum

from ..model.types import Buffer


class _Wording(Enum):
    """Each member is a regular expression."""

    @property
    def pattern(self) -> str:
        """The regular expression, as `Handler.pattern` takes it."""
        return str(self.value)

    def is_in(self, message: str) -> bool:
        return re.search(self.pattern, message) is not None


class Complaint(_Wording):
    """What a message may be about. One message may fit several; the order of the handlers then decides."""

    # Device memory.
    ANY_MEMORY_FULL = r"Out of Memory"
    L1_FULL = r"Out of Memory.* B L1 buffer across"
    L1_SMALL_FULL = r"B L1_SMALL buffer across"
    DRAM_FULL = r"B DRAM buffer across"
    SCRATCH_CLASHES = r"clash with L1 buffers|streaming (circular|dataflow) buffers require"
    SCRATCH_TOO_LARGE = (
        r"beyond max L1 size|exceeds per-core L1 capacity|does not fit in the per-core L1 budget"
        r"|exceeds per-core L1 budget|(could not|Unable to) find (a )?valid slice configuration"
    )
    NO_BLOCK_SIZE = r"single_block_size"

    # An op's tensors and configuration.
    BROADCAST = r"Invalid subtile broadcast type|Broadcasting rule violation"
    RANK = (
        r"Broadcast is supported up to rank \d|ShapeBase\[\] index out of range|Can't convert shape rank"
        r"|rank is greater than"
    )
    DATA_TYPE = (
        r"(?i)must (be|have)( of)?( type)? (BFLOAT|FLOAT32|U?INT\d)|unsupported data|does not support integer input"
        r"|only (supports? )?bfloat16|dtype|data ?types?\b(?!::)|got:? DataType::"
    )
    LAYOUT = (
        r"(?i)must be tili[sz]ed|not support ROW_MAJOR|front padding|Layout::(TILE|ROW_MAJOR)|layout must be (tile|row)"
        r"|\b(tiled?|row[_ -]major)[_ ](layout|format)|(must|should) be( in)? (tiled|row[_ -]major)\b"
        r"|(requires?|only supports?|expects?) (a )?(tiled?|row[_ -]major) (input|tensor)"
    )
    SHARDS = r"must be tile \{\d+, \d+\} sized|Number of shards along|[Ss]hard (shape|height|width|spec)\b"
    GRID = (
        r"has no (L1|DRAM) bank|must fit within (the )?device grid|which is out of bounds|total number of L1 banks"
        r"|exceeds? (the )?device (compute )?grid"
    )
    PROGRAM_CONFIG = r"Matmul\w*ProgramConfig:|\b(in0_block_w|per_core_[MN]|out_(sub)?block_[hw])\b"
    NOT_ALLOCATED = r"is not allocated|must be allocated"
    NOT_ON_DEVICE = r"(?i)expects? device tensors|(must|need to|needs to) be on (the )?device|StorageType::DEVICE"
    NOT_ON_HOST = r"(?i)only supports host tensors|(must|should) be (placed )?on (the )?host|expected (a )?host tensor"
    NO_FABRIC = r"un-?initialized fabric|(?i:fabric (config )?(is not|must be) (initialized|enabled|set))"

    # The machine that TT-NN runs on.
    HOST_MEMORY_FULL = r"bad_alloc|MemoryError|Cannot allocate memory"
    HOST_RESOURCE = r"No space left|Disk quota|File too large|Too many open|Read-only file system|Resource temporarily"

    # Real kernels.
    KERNEL_BUILD = r"build failed"
    TOOLCHAIN = (
        r"internal compiler error|Killed signal|cannot execute|Permission denied|unrecognized (command-line )?option"
        r"|cannot find (-l|\S*crt)|error while loading shared libraries|g\+\+: not found"
        r"|(sfpi|lltt)\S*: No such file|error:[^\n]*(__builtin_rvtt|not a member of .sfpi)|sfpi/include/\S+ error:"
    )
    """Within a failed build: the compiler is broken, or is not of the release that the kernels were written for."""


class Topic(_Wording):
    """What a message that fits no `Complaint` speaks of. Parentheses do not count: they hold exceptions and specs."""

    SHARDS = r"(?i)(shard|interleaved|memory[ _]layout(?! in row))(?![^(]*\))"
    LAYOUT = r"(?i)(layout|row[ _-]major|tilized|\btiled\b)(?![^(]*\))"
    MEMORY = r"(?i)(\b(be|in|a) (DRAM|L1)\b|buffer[ _]type)(?![^(]*\))"


@dataclass(frozen=True, slots=True)
class Shortage:
    """The allocator's refusal of a buffer. Sizes are in bytes per bank; an L1 bank is a core."""

    buffer: Buffer
    banks: int
    needed: int
    capacity: int
    allocated: int
    free: int
    largest_free: int


@dataclass(frozen=True, slots=True)
class Clash:
    """Scratch buffers, which grow up from the bottom of L1, reach a tensor. Both figures are addresses."""

    lowest_tensor: int
    scratch_end: int


@dataclass(frozen=True, slots=True)
class Overflow:
    """Scratch buffers run past the end of L1. Both figures are addresses."""

    scratch_end: int
    l1_end: int


@dataclass(frozen=True, slots=True)
class OverBudget:
    """An op has worked out by itself that its scratch would not fit. Sizes are in bytes per core."""

    needed: int
    budget: int
    for_one_row: bool = False
    """The message says that one row needs this much, and that the budget is all of an empty core."""


@dataclass(frozen=True, slots=True)
class NoSlicing:
    """Not even the thinnest slice of a convolution or a pool fits in the bytes that a core has free."""

    available: int


@dataclass(frozen=True, slots=True)
class BroadcastLimit:
    """Only this many of the last dimensions can be broadcast."""

    rank: int


@dataclass(frozen=True, slots=True)
class UnevenBlocks:
    """A matmul's `in0_block_w` does not divide its inner dimension, which is this many tiles."""

    inner_tiles: int


_SHORTAGE = re.compile(
    r"B (?P<buffer>DRAM|L1|L1_SMALL) buffer across (?P<banks>\d+) banks.*needs to store (?P<needed>\d+) B"
    r".*bank size is (?P<capacity>\d+) B.*allocated: (?P<allocated>\d+) B.*free: (?P<free>\d+) B"
    r".*largest free block: (?P<largest_free>\d+) B",
    re.DOTALL,
)
_CLASH = re.compile(r"L1 buffer allocated at (?P<lowest_tensor>\d+).*region ends at (?P<scratch_end>\d+)", re.DOTALL)
_OVERFLOW = re.compile(r"grow to (?P<scratch_end>\d+) B which is beyond max L1 size of (?P<l1_end>\d+) B")
_ROW_OVER_CAPACITY = re.compile(r"size \((?P<needed>\d+) B\) exceeds per-core L1 capacity \((?P<budget>\d+) B\)")
_OVER_BUDGET = re.compile(
    r"(?P<needed>\d+) B\)? (?:exceeds|does not fit in the) per-core L1 (?:capacity|budget) \(?(?P<budget>\d+) B"
)
_OVER_FREE_SPAN = re.compile(r"buffers require (?P<needed>\d+) bytes, but only (?P<budget>\d+) bytes")
_NO_SLICING = re.compile(r"valid slice configuration.*Available L1: (?P<available>\d+) bytes", re.DOTALL)
_BROADCAST_LIMIT = re.compile(r"up to rank (?P<rank>\d+)")
_UNEVEN_BLOCKS = re.compile(r"Kt \((?P<inner_tiles>\d+)\) must be divisible")

_SIMULATOR_REFUSAL = re.compile(r"\[\d+\] ERROR: (?P<reason>[A-Za-z]+: .*)")
_COMPILER_ERROR = re.compile(r"(?P<file>[^/\s]+:\d+):\d+: (?:fatal )?error: (?P<error>.*)")

_BACKTRACE = "\nbacktrace:"
_PROGRAM_NUMBER = re.compile(r" in program \d+")
_INNER_ASSERTION = re.compile(r"TT_THROW @ \S+?:\d+: tt::exception\s+info:\s+")
_ASSERTION = re.compile(r"TT_\w+ @ \S+?:\d+: (?P<condition>.*?)(?:\ninfo:\n(?P<info>.*))?\Z", re.DOTALL)


def out_of_memory(message: str) -> Shortage | None:
    found = _SHORTAGE.search(message)
    if found is None:
        return None
    figures = {name: int(digits) for name, digits in found.groupdict().items() if name != "buffer"}
    return Shortage(Buffer[found["buffer"]], **figures)


def clash(message: str) -> Clash | None:
    found = _CLASH.search(message)
    return Clash(int(found["lowest_tensor"]), int(found["scratch_end"])) if found else None


def overflow(message: str) -> Overflow | None:
    found = _OVERFLOW.search(message)
    return Overflow(int(found["scratch_end"]), int(found["l1_end"])) if found else None


def over_budget(message: str) -> OverBudget | None:
    if found := _ROW_OVER_CAPACITY.search(message):
        return OverBudget(int(found["needed"]), int(found["budget"]), for_one_row=True)
    if found := _OVER_BUDGET.search(message) or _OVER_FREE_SPAN.search(message):
        return OverBudget(int(found["needed"]), int(found["budget"]))
    return None


def no_slicing(message: str) -> NoSlicing | None:
    found = _NO_SLICING.search(message)
    return NoSlicing(int(found["available"])) if found else None


def broadcast_limit(message: str) -> BroadcastLimit | None:
    found = _BROADCAST_LIMIT.search(message)
    return BroadcastLimit(int(found["rank"])) if found else None


def uneven_blocks(message: str) -> UnevenBlocks | None:
    found = _UNEVEN_BLOCKS.search(message)
    return UnevenBlocks(int(found["inner_tiles"])) if found else None


def simulator_refusal(output: str) -> str | None:
    """The reason that ttsim printed before it ended its process."""
    found = _SIMULATOR_REFUSAL.search(output)
    return found["reason"].strip() if found else None


def compiler_error(message: str) -> str | None:
    """The first error of a failed build, with its file and line."""
    found = _COMPILER_ERROR.search(message)
    return f"{found['file']}: {found['error'].strip()}" if found else None


def exception_text(error: BaseException) -> str:
    """The message of one of TT-NN's exceptions, without the path on its build machine and the backtrace."""
    text = str(error).partition(_BACKTRACE)[0].strip()
    # Programs are numbered over the life of a process, so the number would make equal runs differ.
    text = _PROGRAM_NUMBER.sub("", text)
    assertion = _ASSERTION.search(text)
    if assertion is None:
        return text or type(error).__name__
    if assertion["info"] and assertion["info"].strip():
        return _INNER_ASSERTION.sub("", assertion["info"]).strip()
    return f"assertion failed: {assertion['condition'].strip()}"


def without_figures(message: str) -> str:
    """What stays the same when one error recurs with other sizes and addresses."""
    return re.sub(r"\d+", "", message)
