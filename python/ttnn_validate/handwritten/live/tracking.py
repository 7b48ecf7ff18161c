"""The script's tensors on the device: which are live, which share a buffer, and what each holds.

A `ttnn.Tensor` takes neither a weak reference nor an attribute. So each is held here, and let go of as soon as nothing
else holds it. That is looked for before every call, so TT-NN's allocator never sees the difference.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import ttnn

from ...device.live.inspect import POOLS, device_layout, read_pool, tensor_spec
from ...ir.type_builder import sharded_type, tensor_type
from ...model.failure import Pool, TensorSpec
from ...model.types import Buffer, DType, TensorType
from ..journal import Tensor
from .contents import Content

_OUR_OWN_REFERENCES = 2
"""That of `Tracked.handle`, and the argument of `sys.getrefcount`."""


@dataclass(eq=False, slots=True)
class Tracked:
    """One of the script's tensors. A host tensor has one for each use, and no handle."""

    value: int
    type: TensorType
    is_described: bool
    """Its type says all that there is to say, so a tensor like it can be made."""
    content: Content
    handle: Any = None
    address: int | None = None
    aliases: list[Tracked] = field(default_factory=list)
    """All that share its buffer, itself too. They share this list."""
    freed_by: int | None = None
    is_traced: bool = False
    """A trace may write it again, even once the script has let go of it."""
    is_one_chip_s: bool = False
    """It stands for one chip's part of a tensor on a mesh."""

    @property
    def entry(self) -> Tensor:
        return Tensor(self.value, self.type.text)


class Tracker:
    """Numbers tensors as they appear."""

    def __init__(self) -> None:
        self._live: dict[int, Tracked] = {}
        self._count = 0

    def __iter__(self) -> Iterator[Tracked]:
        return iter(self._live.values())

    def find(self, handle: Any) -> Tracked | None:
        return self._live.get(id(handle))

    def new(self, handle: Any, content: Content) -> Tracked:
        """A value that is not watched."""
        self._count += 1
        return Tracked(self._count, *type_of(handle), content)

    def asked_for(self, operand: Tracked, memory_config: Any) -> Tensor:
        """The operand as it would have been in another memory."""
        layout = device_layout(memory_config, tiled=operand.type.tiled)
        type, _ = _type_for(TensorSpec(operand.type.shape, operand.type.dtype, layout))
        self._count += 1
        return Tensor(self._count, type.text)

    def watch(self, handle: Any, content: Content, operands: Iterable[Tracked] = ()) -> Tracked:
        """For a tensor on the device. If it has the address of one of `operands`, it shares their buffer."""
        tracked = self.new(handle, content)
        tracked.handle = handle
        tracked.address = _address(handle)
        for other in operands:
            is_there = other.freed_by is None and other.address is not None and other.address == tracked.address
            if is_there and other.type.buffer is tracked.type.buffer:
                tracked.aliases = other.aliases
        tracked.aliases.append(tracked)
        self._live[id(handle)] = tracked
        return tracked

    def sweep(self) -> list[Tracked]:
        """Lets go of what the script has let go of, and returns that."""
        dropped = [each for each in self._live.values() if sys.getrefcount(each.handle) <= _OUR_OWN_REFERENCES]
        for tracked in dropped:
            del self._live[id(tracked.handle)]
            tracked.handle = None
            if not tracked.is_traced:
                tracked.aliases.remove(tracked)
        return dropped

    def note_freed(self, operands: Iterable[Tracked], call: int) -> None:
        """Marks the operands that the call has freed, and their views, which TT-NN still takes to be allocated."""
        for operand in operands:
            if operand.handle is None or operand.freed_by is not None or operand.handle.is_allocated():
                continue
            operand.freed_by = call
            views = [alias for alias in operand.aliases if alias.handle is not None and alias.freed_by is None]
            if views and not _is_still_allocated(views[0]):
                for view in views:
                    view.freed_by = call

    def pools(self, device: Any) -> tuple[Pool, ...]:
        """Each block names the values in it."""
        owners: dict[tuple[Buffer, int | None], list[int]] = {}
        for tracked in self:
            if tracked.freed_by is None:
                owners.setdefault((tracked.type.buffer, tracked.address), []).append(tracked.value)
        pools = []
        for pool in (read_pool(device, buffer) for buffer in POOLS):
            blocks = [replace(each, slots=tuple(owners.get((pool.buffer, each.address), ()))) for each in pool.blocks]
            pools.append(replace(pool, blocks=tuple(blocks)))
        return tuple(pools)


def is_on_device(handle: Any) -> bool:
    return bool(handle.storage_type() == ttnn.StorageType.DEVICE)


def type_of(handle: Any) -> tuple[TensorType, bool]:
    """Its type, or the nearest that the dialect has, and whether that is exact."""
    try:
        return _type_for(tensor_spec(handle))
    except KeyError:
        # A data type that the dialect lacks.
        buffer = Buffer[handle.memory_config().buffer_type.name] if is_on_device(handle) else Buffer.HOST
        return tensor_type(tuple(handle.shape), DType.U8, handle.layout == ttnn.TILE_LAYOUT, buffer), False


@cache
def _type_for(spec: TensorSpec) -> tuple[TensorType, bool]:
    layout = spec.layout
    interleaved = tensor_type(spec.shape, spec.dtype, layout.tiled, layout.buffer)
    if layout.shard is None:
        return interleaved, True
    try:
        rows, columns = layout.shard.shape
        placement = {"cores": layout.shard.cores, "tiled": layout.tiled, "buffer": layout.buffer}
        sharded = sharded_type(spec.shape, spec.dtype, layout.memory_layout, shard_shape=(rows, columns), **placement)  # type: ignore[arg-type]
    except ValueError:
        return interleaved, False
    return sharded, sharded.shard == layout.shard


def _address(handle: Any) -> int | None:
    """None if it has no buffer, or one for each core."""
    try:
        return int(handle.buffer_address()) if handle.is_allocated() and handle.volume() else None
    except RuntimeError:
        return None


def _is_still_allocated(view: Tracked) -> bool:
    if not view.handle.is_allocated():
        return False
    return any(block.address == view.address for block in read_pool(view.handle.device(), view.type.buffer).blocks)
