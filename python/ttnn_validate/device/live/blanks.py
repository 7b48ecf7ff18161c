"""Blank tensors that neither an op nor the allocator can tell from those that a call really made."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import ttnn

from ...model.failure import TensorSpec
from ...model.types import Buffer
from ..tensors import data_type, memory_config, page_layout, shape
from .evaluate import compile_expression
from .inspect import is_tensor


@dataclass(frozen=True, slots=True)
class Topology:
    """How a tensor is spread over a mesh. Even on one chip, TT-NN has several ways to say that."""

    shape: tuple[int, ...]
    sharded_dimensions: tuple[int | None, ...]
    """For each axis of the mesh. None where the tensor is replicated."""
    chips: tuple[tuple[int, ...], ...]


def topology_of(tensor: Any) -> Topology:
    topology = tensor.tensor_topology()
    return Topology(
        shape=tuple(topology.distribution_shape()),
        sharded_dimensions=tuple(getattr(placement, "dim", None) for placement in topology.placements()),
        chips=tuple(tuple(chip) for chip in topology.mesh_coords()),
    )


class Blanks:
    """Makes blank tensors on one device, and describes real ones."""

    def __init__(self, device: Any) -> None:
        self._device = device
        # TT-NN's wrapper around it costs half as much again.
        self._allocate = ttnn.allocate_tensor_on_device.function
        self._specs: dict[Hashable, Any] = {}
        self._descriptions: dict[int, list[tuple[Any, str]]] = {}
        self._topologies: dict[Topology, Any] = {}

    def tensor(self, spec: TensorSpec, topology: Topology) -> Any:
        """Raises `RuntimeError` if there is no room for it."""
        tensor = self._allocate(self._ttnn_spec(spec), self._device)
        tensor.update_tensor_topology(self._ttnn_topology(topology))
        return tensor

    def block(self, buffer: Buffer, size: int) -> Any:
        """A tensor of one page, for which the allocator sets `size` bytes aside in every bank."""
        if (buffer, size) not in self._specs:
            kind = getattr(ttnn.BufferType, buffer.name)
            self._specs[buffer, size] = ttnn.TensorSpec(ttnn.Shape([1, size]), ttnn.uint8, ttnn.ROW_MAJOR_LAYOUT, kind)
        return self._allocate(self._specs[buffer, size], self._device)

    def can_stand_for(self, tensor: Any, spec: TensorSpec) -> bool:
        """Whether a blank of this spec is just like the tensor. One with padding of its own is not."""
        try:
            blank = self._ttnn_spec(spec)
        except RuntimeError:
            return False
        same_config = repr(blank.memory_config) == repr(tensor.memory_config())
        same_topology = self._ttnn_topology(topology_of(tensor)) == tensor.tensor_topology()
        is_on_every_chip = len(tensor.device_coords()) == self._device.get_num_devices()
        return bool(blank == tensor.spec and same_config and same_topology and is_on_every_chip)

    def describe(self, operand: Any) -> str | None:
        """All that an op can learn of an operand but its address and its elements. None if that is not known."""
        if operand is None or operand is self._device:
            return type(operand).__name__
        if not is_tensor(operand):
            return None
        spec = operand.spec
        traits = (spec, operand.storage_type(), operand.tensor_topology())
        # Comparing is many times quicker than printing.
        known = self._descriptions.setdefault(operand.logical_volume(), [])
        for other, description in known:
            if other == traits:
                return description
        parts = (spec.shape, operand.padded_shape, spec.dtype, spec.layout, spec.tile, spec.memory_config, *traits[1:])
        known.append((traits, repr(parts)))
        return known[-1][1]

    def _ttnn_spec(self, spec: TensorSpec) -> Any:
        known = self._specs.get(spec)
        if known is None:
            parts = [
                shape(spec.shape),
                data_type(spec.dtype),
                page_layout(spec.layout.tiled),
                memory_config(spec.layout),
            ]
            *described, config = compile_expression(parts, self._device)(())
            is_nd = spec.layout.shard and spec.layout.shard.distribution
            sharding = (config.nd_shard_spec,) if is_nd else (config.memory_layout, config.shard_spec)
            known = ttnn.TensorSpec(*described, *sharding, config.buffer_type)
            self._specs[spec] = known
        return known

    def _ttnn_topology(self, topology: Topology) -> Any:
        known = self._topologies.get(topology)
        if known is None:
            placements = []
            for dimension in topology.sharded_dimensions:
                placements.append(ttnn.PlacementReplicate() if dimension is None else ttnn.PlacementShard(dimension))
            chips = [ttnn.MeshCoordinate(list(chip)) for chip in topology.chips]
            known = ttnn.TensorTopology(ttnn.MeshShape(list(topology.shape)), placements, chips)
            self._topologies[topology] = known
        return known
