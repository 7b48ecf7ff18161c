"""The types of values: tensors, and where and how they are stored."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

TILE = 32
"""The rows and the columns of a tile."""
_BLOCK_SIZE = 16
"""So many block-float elements share one exponent byte."""


class Spelled(str, Enum):
    """An enumeration whose members print as the IR spells them."""

    def __str__(self) -> str:
        return str(self._value_)

    # An enumeration's own hash is written in Python, and these are the keys of hot dictionaries.
    __hash__ = str.__hash__


class DType(Spelled):
    """The type of a tensor's elements. In a block float (`bfp`), neighbouring elements share an exponent."""

    F64 = "f64"
    F32 = "f32"
    F16 = "f16"
    BF16 = "bf16"
    BFP8 = "bfp_bf8"
    BFP4 = "bfp_bf4"
    BFP2 = "bfp_bf2"
    BFP_F8 = "bfp_f8"
    BFP_F4 = "bfp_f4"
    BFP_F2 = "bfp_f2"
    I64 = "si64"
    I32 = "si32"
    I16 = "si16"
    I8 = "si8"
    U64 = "u64"
    U32 = "u32"
    U16 = "u16"
    U8 = "u8"
    BOOL = "i1"

    @property
    def is_block_float(self) -> bool:
        return self.value.startswith("bfp")

    @property
    def is_float(self) -> bool:
        return self.value.startswith(("f", "bf"))

    @property
    def bits(self) -> int:
        """The number that its name ends in. For a block float, that leaves out the shared exponent."""
        return int(self.value.lstrip("bfp_siu"))

    @property
    def bytes_per_element(self) -> float:
        if self.is_block_float:
            return self.bits / 8 + 1 / _BLOCK_SIZE
        return math.ceil(self.bits / 8)


class Buffer(Spelled):
    """The memory that a tensor is in."""

    DRAM = "dram"
    L1 = "l1"
    L1_SMALL = "l1_small"
    TRACE = "trace"
    HOST = "system_memory"


class MemoryLayout(Spelled):
    """How a tensor is spread over the banks or cores of its memory."""

    INTERLEAVED = "interleaved"
    HEIGHT_SHARDED = "height_sharded"
    WIDTH_SHARDED = "width_sharded"
    BLOCK_SHARDED = "block_sharded"
    ND_SHARDED = "nd_sharded"


class CoreRange(NamedTuple):
    """A rectangle of cores, both corners included."""

    x0: int
    y0: int
    x1: int
    y1: int

    @property
    def size(self) -> int:
        return (self.x1 - self.x0 + 1) * (self.y1 - self.y0 + 1)


@dataclass(frozen=True, slots=True)
class Shard:
    """The cores that hold a sharded tensor, and the piece that each holds."""

    cores: tuple[CoreRange, ...]
    shape: tuple[int, ...]
    """In elements, not tiles."""
    orientation: str = "row_major"
    distribution: str | None = None
    """Set for N-dimensional sharding only."""


@dataclass(frozen=True, slots=True)
class Layout:
    """How a tensor is stored: what a `#ttnn.ttnn_layout` says."""

    tiled: bool
    buffer: Buffer
    memory_layout: MemoryLayout = MemoryLayout.INTERLEAVED
    shard: Shard | None = None
    tile: tuple[int, int] = (TILE, TILE)


@dataclass(frozen=True, slots=True)
class Quantization:
    """How stored integers map to real numbers: by one scale and zero point, or by one of each along `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None


@dataclass(frozen=True, slots=True)
class TensorType:
    """A tensor's shape, element type and storage."""

    text: str
    """The type as MLIR, aliases expanded. It decides equality."""
    shape: tuple[int, ...] = field(compare=False)
    dtype: DType = field(compare=False)
    """What is stored, which for a quantized tensor is an integer type."""
    layout: Layout | None = field(compare=False)
    """None before lowering to TTNN."""
    quantization: Quantization | None = field(compare=False, default=None)

    @property
    def volume(self) -> int:
        return math.prod(self.shape)

    @property
    def tiled(self) -> bool:
        return self.layout is not None and self.layout.tiled

    @property
    def buffer(self) -> Buffer:
        return self.layout.buffer if self.layout else Buffer.HOST

    @property
    def on_host(self) -> bool:
        return self.buffer is Buffer.HOST

    @property
    def shard(self) -> Shard | None:
        return self.layout.shard if self.layout else None

    @property
    def padded_shape(self) -> tuple[int, ...]:
        """The shape, with its last two axes rounded up to whole tiles if it is tiled."""
        if not self.tiled:
            return self.shape
        missing_axes = (1,) * (2 - len(self.shape))
        *batch, rows, columns = missing_axes + self.shape
        return (*batch, whole_tiles(rows), whole_tiles(columns))

    @property
    def size_in_bytes(self) -> int:
        """With tile padding, without the allocator's alignment."""
        return math.ceil(math.prod(self.padded_shape) * self.dtype.bytes_per_element)

    def __str__(self) -> str:
        return "x".join([*map(str, self.shape), self.dtype.value])


@dataclass(frozen=True, slots=True)
class TupleType:
    """Several values that are passed as one."""

    text: str
    elements: tuple[Type, ...] = field(compare=False)


@dataclass(frozen=True, slots=True)
class OpaqueType:
    """A device, a semaphore, a trace id, or anything else that holds no elements."""

    text: str


Type = TensorType | TupleType | OpaqueType


@dataclass(frozen=True, slots=True)
class Resident:
    """A tensor that another graph of the same model keeps on the device."""

    name: str
    type: TensorType


def whole_tiles(size: int) -> int:
    """The size, rounded up to a multiple of a tile's."""
    return (size + TILE - 1) // TILE * TILE


DEVICE_TYPE_TEXT = "!ttnn.device"
