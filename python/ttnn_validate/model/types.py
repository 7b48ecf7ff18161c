"""The types of values: tensors, and where and how they are stored."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

TILE = 32


class Spelled(str, Enum):
    """An enumeration whose members print as the IR spells them."""

    def __str__(self) -> str:
        return str(self.value)


class DType(Spelled):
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
        return int(self.value.lstrip("bfp_siu"))

    @property
    def bytes_per_element(self) -> float:
        # Sixteen block-float elements share one exponent byte.
        return self.bits / 8 + 1 / 16 if self.is_block_float else math.ceil(self.bits / 8)


class Buffer(Spelled):
    DRAM = "dram"
    L1 = "l1"
    L1_SMALL = "l1_small"
    TRACE = "trace"
    HOST = "system_memory"


class MemoryLayout(Spelled):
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
    cores: tuple[CoreRange, ...]
    shape: tuple[int, ...]
    """In elements, not tiles."""
    orientation: str = "row_major"
    distribution: str | None = None
    """Set for N-dimensional sharding only."""


@dataclass(frozen=True, slots=True)
class Layout:
    tiled: bool
    buffer: Buffer
    memory_layout: MemoryLayout = MemoryLayout.INTERLEAVED
    shard: Shard | None = None
    tile: tuple[int, int] = (TILE, TILE)


@dataclass(frozen=True, slots=True)
class Quantization:
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None


@dataclass(frozen=True, slots=True)
class TensorType:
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
        if not self.tiled:
            return self.shape
        *batch, rows, columns = (1,) * (2 - len(self.shape)) + self.shape
        return (*batch, -(-rows // TILE) * TILE, -(-columns // TILE) * TILE)

    @property
    def size_in_bytes(self) -> int:
        """With tile padding, without the allocator's alignment."""
        return math.ceil(math.prod(self.padded_shape) * self.dtype.bytes_per_element)

    def __str__(self) -> str:
        return "x".join([*map(str, self.shape), self.dtype.value])


@dataclass(frozen=True, slots=True)
class TupleType:
    text: str
    elements: tuple[Type, ...] = field(compare=False)


@dataclass(frozen=True, slots=True)
class OpaqueType:
    """A device, a semaphore, a trace id, or anything else that holds no elements."""

    text: str


Type = TensorType | TupleType | OpaqueType
