"""Ops across the chips of a mesh. A tensor here is [mesh rows, mesh columns, ...]: each chip's part in its place."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints, NotComputable
from ..semantics import OpRole, collective, in_both
from .creation import uninitialized
from .movement import as_indices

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


def mesh_partition(x: Array, *, dim: int, cluster_axis: int | None = None) -> Any:
    """Each chip keeps the share of its own tensor that its place on the axis, or else in the mesh, gives it."""
    if cluster_axis is None:
        shares = mesh_partition(x.reshape(1, -1, *x.shape[2:]), dim=dim, cluster_axis=1)
        return shares.reshape(*x.shape[:2], *shares.shape[2:])
    count = x.shape[cluster_axis]
    kept = []
    for place, own in enumerate(np.split(x, count, cluster_axis)):
        kept.append(np.split(own, count, own_axis(x, dim))[place])
    return np.concatenate(kept, cluster_axis)


def reduce_scatter(x: Array, *, scatter_dim: int, cluster_axis: int, reduce_type: str = "sum") -> Any:
    total = all_reduce(x, cluster_axis=cluster_axis, reduce_type=reduce_type)
    return mesh_partition(total, dim=scatter_dim, cluster_axis=cluster_axis)


def collective_permute(x: Array, *, source_target_pairs: Array) -> Any:
    """Sends each source's part to its target. A chip that is no target gets zeros."""
    chips = x.reshape(-1, *x.shape[2:])
    sources, targets = as_indices(source_target_pairs, len(chips)).reshape(-1, 2).T
    result = np.zeros_like(chips)
    result[targets] = chips[sources]
    return result.reshape(x.shape)


def collective_broadcast(x: Array, *, replica_groups: Array) -> Any:
    """Each chip of a group gets the part of the group's first chip."""
    chips = x.reshape(-1, *x.shape[2:])
    result = chips.copy()
    for group in as_indices(replica_groups, len(chips)):
        result[group] = chips[group[0]]
    return result.reshape(x.shape)


def all_to_all(x: Array, *, split_dim: int, concat_dim: int, split_count: int, replica_groups: Array) -> Any:
    """Each chip cuts its part into a piece for each chip of its group, and joins the pieces that it gets."""
    chips = x.reshape(-1, *x.shape[2:])
    joined = {}
    for group in as_indices(replica_groups, len(chips)):
        sent = [np.split(chips[sender], split_count, split_dim) for sender in group]
        for receiver, pieces in zip(group, zip(*sent, strict=True), strict=True):
            joined[receiver] = np.concatenate(pieces, concat_dim)
    result = np.stack([joined[chip] for chip in range(len(chips))])
    return result.reshape(*x.shape[:2], *result.shape[1:])


def point_to_point(x: Array, output: Array | None = None, *, sender_coord: Ints, receiver_coord: Ints) -> Any:
    """Only the receiver's part is written. Without an `output`, those of the other chips are uninitialized."""
    result = np.array(uninitialized(shape=x.shape, dtype=x.dtype.name) if output is None else output, x.dtype)
    sender_row, sender_column = sender_coord
    receiver_row, receiver_column = receiver_coord
    result[receiver_row, receiver_column] = x[sender_row, sender_column]
    return result


def arranged(x: Array, sizes: Ints) -> Any:
    """The chips as a mesh of these sizes: a corner of the real one where that fits, or else the first ones by rows."""
    if not sizes:
        return x
    rows, columns = (1, *sizes)[-2:]
    if len(sizes) == 2 and rows <= x.shape[0] and columns <= x.shape[1]:
        return x[:rows, :columns]
    chips = x.reshape(-1, *x.shape[2:])
    if rows * columns > len(chips):
        raise NotComputable(f"it needs {rows * columns} chips, and the mesh has {len(chips)}")
    return chips[: rows * columns].reshape(rows, columns, *x.shape[2:])


def distribute(x: Array, *, mapper_config: tuple[Any, Ints]) -> Any:
    """Splits a tensor over the mesh. The config has the dimension that each axis splits, and the sizes of the axes."""
    dims, sizes = mapper_config
    parts = arranged(x, sizes)
    if parts.shape[0] * parts.shape[1] != x.shape[0] * x.shape[1]:
        raise NotComputable("it leaves some chips without a part")
    for axis, dim in enumerate((None, *dims)[-2:]):
        if dim is not None:
            parts = mesh_partition(parts, dim=dim, cluster_axis=axis)
    return parts.reshape(*x.shape[:2], *parts.shape[2:])


def aggregate(x: Array, *, composer_config: tuple[Any, Ints]) -> Any:
    """Joins the chips' parts. Along an axis that joins no dimension, the first chip's part stands for all."""
    dims, sizes = composer_config
    x = arranged(x, sizes)
    for axis, dim in reversed(list(enumerate((None, *dims)[-2:]))):
        joins = dim is not None and x.shape[axis] > 1
        x = all_gather(x, all_gather_dim=dim, cluster_axis=axis) if joins else np.take(x, [0], axis)
    return x


def mesh_shard(x: Array, *, shard_direction: str, shard_type: str, shard_dims: Ints) -> Any:
    if shard_type == "identity":
        return x
    if shard_type not in ("devices", "replicate"):
        raise NotComputable(f"its host semantics do not take the shard type '{shard_type}'")
    # For each axis of the mesh, the dimension that it splits. A negative one stands for none.
    dims: list[int | None] = [None, None]
    for axis, dim in enumerate(shard_dims[:2]):
        if dim >= 0 and shard_type == "devices":
            dims[axis] = dim
    if shard_direction == "full_to_shard":
        return distribute(x, mapper_config=(dims, ()))
    return aggregate(x, composer_config=(dims, ()))


SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "all_gather": collective(all_gather, role=OpRole.MOVE),
                "all_reduce": collective(all_reduce),
                "all_reduce_async": collective(all_reduce),
                "collective_permute": collective(collective_permute, role=OpRole.MOVE),
                "mesh_partition": collective(mesh_partition, role=OpRole.MOVE),
                "mesh_shard": collective(mesh_shard, "shard_shape", role=OpRole.MOVE),
                "reduce_scatter": collective(reduce_scatter),
            }
        ),
        "ttir.all_to_all": collective(all_to_all, role=OpRole.MOVE),
        "ttir.collective_broadcast": collective(collective_broadcast, role=OpRole.MOVE),
        "ttnn.aggregate_tensor": collective(aggregate, role=OpRole.MOVE),
        "ttnn.distribute_tensor": collective(distribute, "cq_id", role=OpRole.MOVE),
        "ttnn.point_to_point": collective(point_to_point, role=OpRole.MOVE),
    }
)
