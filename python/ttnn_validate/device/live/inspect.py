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
    if tensor.storage_type() == ttnn.StorageType.DEVICE:
        layout = device_layout(tensor.memory_config(), tiled=tiled)
    else:
        layout = Layout(tiled, Buffer.HOST)
    return TensorSpec(tuple(tensor.shape), _DTYPES[tensor.dtype.name], layout)


def device_layout(config: Any, *, tiled: bool) -> Layout:
    return Layout(
        tiled=tiled,
        buffer=Buffer[config.buffer_type.name],
        memory_layout=MemoryLayout[config.memory_layout.name],
        shard=_shard(config),
    )


def _shard(config: Any) -> Shard | None:
    if spec := config.shard_spec:
        return Shard(cores=core_ranges(spec.grid), shape=tuple(spec.shape), orientation=spec.orientation.name.lower())
    if spec := config.nd_shard_spec:
        return Shard(
            cores=core_ranges(spec.grid),
            shape=tuple(spec.shard_shape),
            orientation=spec.orientation.name.lower(),
            distribution=spec.shard_distribution_strategy.name.lower(),
        )
    return None


def core_ranges(grid: Any) -> tuple[CoreRange, ...]:
    return tuple(CoreRange(x0=box.start.x, y0=box.start.y, x1=box.end.x, y1=box.end.y) for box in grid.ranges())


def memory_view(device: Any, buffer: Buffer) -> Any:
    """The allocator's own account of one kind of memory. Making it walks every block."""
    return ttnn.get_memory_view(device, _buffer_type(buffer))


def allocated_bytes(device: Any, buffer: Buffer) -> int:
    """The bytes in use in each bank."""
    return int(memory_view(device, buffer).total_bytes_allocated_per_bank)


def l1_blocks(device: Any) -> tuple[tuple[str, str], ...]:
    """The address and the size of each block in L1, to tell one state of it from another."""
    rows = ttnn.get_memory_view(device, ttnn.BufferType.L1).block_table
    return tuple(sorted([(row["address"], row["size"]) for row in rows if row["allocated"] == "yes"]))


def read_pool(device: Any, buffer: Buffer) -> Pool:
    """One kind of memory as it is now. Its blocks do not yet say which values they hold."""
    view = memory_view(device, buffer)
    base = _base_address(device, buffer)
    rows = (row for row in view.block_table if row["allocated"] == "yes")
    blocks = [Block(address=base + int(row["address"]), size=int(row["size"])) for row in rows]
    return Pool(
        buffer=buffer,
        banks=view.num_banks,
        capacity=view.total_bytes_per_bank,
        allocated=view.total_bytes_allocated_per_bank,
        largest_free=view.largest_contiguous_bytes_free_per_bank,
        base=base,
        blocks=tuple(sorted(blocks, key=lambda block: block.address)),
    )


def _base_address(device: Any, buffer: Buffer) -> int:
    if buffer is Buffer.L1_SMALL:
        # It lies directly above the rest of L1.
        l1_size = int(memory_view(device, Buffer.L1).total_bytes_per_bank)
        return _base_address(device, Buffer.L1) + l1_size
    return int(ttnn.get_allocator_base_address(device, _buffer_type(buffer)))


def _buffer_type(buffer: Buffer) -> Any:
    return getattr(ttnn.BufferType, buffer.name)
