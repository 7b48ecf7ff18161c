"""What real tensors and the real allocator say of themselves, as plain data."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import ttnn

from ...model.failure import Block, Pool, TensorSpec
from ...model.types import Buffer, CoreRange, Layout, MemoryLayout, Shard
from ..tensors import DATA_TYPES

POOLS = (Buffer.DRAM, Buffer.L1, Buffer.L1_SMALL)
_DTYPES = MappingProxyType({name: dtype for dtype, name in DATA_TYPES.items()})


def is_tensor(value: Any) -> bool:
    return isinstance(value, ttnn.Tensor)


def tensor_spec(tensor: Any) -> TensorSpec:
    tiled = tensor.layout == ttnn.TILE_LAYOUT
    layout = Layout(tiled, Buffer.HOST)
    if tensor.storage_type() == ttnn.StorageType.DEVICE:
        config = tensor.memory_config()
        memory_layout = MemoryLayout[config.memory_layout.name]
        layout = Layout(tiled, Buffer[config.buffer_type.name], memory_layout, _shard(config))
    return TensorSpec(tuple(tensor.shape), _DTYPES[tensor.dtype.name], layout)


def _shard(config: Any) -> Shard | None:
    if spec := config.shard_spec:
        return Shard(_cores(spec.grid), tuple(spec.shape), spec.orientation.name.lower())
    if spec := config.nd_shard_spec:
        distribution = spec.shard_distribution_strategy.name.lower()
        return Shard(_cores(spec.grid), tuple(spec.shard_shape), spec.orientation.name.lower(), distribution)
    return None


def _cores(grid: Any) -> tuple[CoreRange, ...]:
    return tuple(CoreRange(cores.start.x, cores.start.y, cores.end.x, cores.end.y) for cores in grid.ranges())


def allocated_bytes(device: Any, buffer: Buffer) -> int:
    """Per bank."""
    return int(ttnn.get_memory_view(device, getattr(ttnn.BufferType, buffer.name)).total_bytes_allocated_per_bank)


def read_pool(device: Any, buffer: Buffer) -> Pool:
    """Its blocks do not yet say which values they hold."""
    buffer_type = getattr(ttnn.BufferType, buffer.name)
    view = ttnn.get_memory_view(device, buffer_type)
    base = _base_address(device, buffer)
    rows = (row for row in view.block_table if row["allocated"] == "yes")
    blocks = sorted((Block(base + int(row["address"]), int(row["size"])) for row in rows), key=lambda b: b.address)
    sizes = view.total_bytes_per_bank, view.total_bytes_allocated_per_bank, view.largest_contiguous_bytes_free_per_bank
    return Pool(buffer, view.num_banks, *sizes, base, tuple(blocks))


def _base_address(device: Any, buffer: Buffer) -> int:
    if buffer is Buffer.L1_SMALL:
        # It lies directly above the rest of L1.
        above = ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_per_bank
        return _base_address(device, Buffer.L1) + int(above)
    return int(ttnn.get_allocator_base_address(device, getattr(ttnn.BufferType, buffer.name)))
