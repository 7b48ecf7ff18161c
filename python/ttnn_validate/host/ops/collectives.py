"""Ops across the chips of a mesh. A tensor here is [mesh rows, mesh columns, ...]: each chip's part in its place."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints
from ..semantics import OpRole, Semantics, in_both

CHIP_REDUCTIONS = (("sum", np.sum), ("mean", np.mean), ("max", np.max), ("min", np.min), ("prod", np.prod))


def own_axis(x: Array, dim: int) -> int:
    """The axis of `x` that is the dimension `dim` of each chip's part."""
    return 2 + dim % (x.ndim - 2)


def all_gather(x: Array, *, all_gather_dim: int, cluster_axis: int) -> Any:
    chips = np.split(x, x.shape[cluster_axis], cluster_axis)
    return np.concatenate(chips, own_axis(x, all_gather_dim))


def all_reduce(x: Array, *, cluster_axis: int, reduce_type: str = "sum") -> Any:
    reduction: Any = dict(CHIP_REDUCTIONS)[reduce_type]
    return np.broadcast_to(reduction(x, cluster_axis, keepdims=True), x.shape)


def mesh_partition(x: Array, *, dim: int, cluster_axis: int) -> Any:
    """Each chip keeps the share of its own tensor that its place on the axis gives it."""
    count = x.shape[cluster_axis]
    kept = []
    for place, own in enumerate(np.split(x, count, cluster_axis)):
        shares = np.split(own, count, own_axis(x, dim))
        kept.append(shares[place])
    return np.concatenate(kept, cluster_axis)


def reduce_scatter(x: Array, *, scatter_dim: int, cluster_axis: int, reduce_type: str = "sum") -> Any:
    total = all_reduce(x, cluster_axis=cluster_axis, reduce_type=reduce_type)
    return mesh_partition(total, dim=scatter_dim, cluster_axis=cluster_axis)


def collective_permute(x: Array, *, source_target_pairs: Array) -> Any:
    """Sends each source's part to its target. A chip that is no target gets zeros."""
    chips = x.reshape(-1, *x.shape[2:])
    sources, targets = source_target_pairs.reshape(-1, 2).T
    result = np.zeros_like(chips)
    result[targets] = chips[sources]
    return result.reshape(x.shape)


def distribute(x: Array, *, mapper_config: tuple[int | None, ...]) -> Any:
    """Splits a tensor over the mesh. `mapper_config` has, for each axis of the mesh, the dimension that it splits."""
    for axis, dim in enumerate(mapper_config):
        if dim is not None:
            x = mesh_partition(x, dim=dim, cluster_axis=axis)
    return x


def aggregate(x: Array, *, composer_config: tuple[int | None, ...]) -> Any:
    """Joins the chips' parts. Along an axis that joins no dimension, the first chip's part stands for all."""
    for axis, dim in reversed(list(enumerate(composer_config))):
        x = np.take(x, [0], axis) if dim is None else all_gather(x, all_gather_dim=dim, cluster_axis=axis)
    return x


def mesh_shard(x: Array, *, shard_direction: str, shard_type: str, shard_dims: Ints) -> Any:
    if shard_type == "identity":
        return x
    # For each axis of the mesh, the dimension that it splits. A negative one stands for none.
    dims: list[int | None] = [None, None]
    for axis, dim in enumerate(shard_dims[:2]):
        if dim >= 0 and shard_type == "devices":
            dims[axis] = dim
    if shard_direction == "full_to_shard":
        return distribute(x, mapper_config=tuple(dims))
    return aggregate(x, composer_config=tuple(dims))


def _across(function: Any, role: OpRole = OpRole.MOVE) -> Semantics:
    return Semantics(function, role, ignores=("num_links", "shard_shape", "sub_device_id", "topology"), collective=True)


SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "all_gather": _across(all_gather),
                "all_reduce": _across(all_reduce, OpRole.COMPUTE),
                "all_reduce_async": _across(all_reduce, OpRole.COMPUTE),
                "collective_permute": _across(collective_permute),
                "mesh_partition": _across(mesh_partition),
                "mesh_shard": _across(mesh_shard),
                "reduce_scatter": _across(reduce_scatter, OpRole.COMPUTE),
            }
        ),
        "ttnn.aggregate_tensor": _across(aggregate),
        "ttnn.distribute_tensor": _across(distribute),
    }
)
