"""Ops that older releases of tt-mlir had, as today's TT-NN runs them. Those that were only renamed need no entry."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import DEVICE, Call, Expression, call
from . import normalization
from .view import ANYWHERE, Binding, OpView


def batch_norm(op: OpView) -> Call:
    return normalization.batch_norm(op, training=op.get("training"))


def to_dtype(op: OpView) -> Call:
    return call("to_dtype", op.input, op.dtype)


def mesh_shard(op: OpView) -> Expression:
    """It works on the host, or only changes the type from the whole tensor's to one chip's part, or back."""
    op.ignore("shard_direction", "shard_type", "shard_shape", "shard_dims")
    if not op.mock:
        raise tensors.Unbound("TT-NN no longer has this way of sharding a tensor over a mesh")
    if tensors.is_large_on_host(op.result):
        return None
    return op.input if op.type_of(op.input) == op.result else tensors.blank_tensor(op.result)


def collective_permute(op: OpView) -> Call:
    """The runtime exchanged the parts on the host."""
    if op.mock:
        op.ignore("source_target_pairs")
    return call("to_device", call("from_device", op.input), DEVICE, memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        "batch_norm": Binding(batch_norm),
        "collective_permute": Binding(collective_permute),
        "mesh_shard": Binding(mesh_shard, host_operands=(0,)),
        "to_dtype": Binding(to_dtype, host_operands=ANYWHERE),
    }
)
