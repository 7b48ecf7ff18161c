"""Ops that older releases of tt-mlir had, as today's TT-NN runs them."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import DEVICE, Call, Expression, call
from . import elementwise, movement, normalization, reduction
from .view import ANYWHERE, Binding, OpView


def mesh_shard(op: OpView) -> Expression:
    """It works on the host, or only changes the type from the whole tensor's to one chip's part, or back."""
    op.take("shard_direction", "shard_type", "shard_shape", "shard_dims")
    if not op.mock:
        raise tensors.Unbound("TT-NN no longer has this way of sharding a tensor over a mesh")
    if tensors.is_large_on_host(op.result):
        return None
    return op.input if op.type_of(op.input) == op.result else tensors.blank_tensor(op.result)


def collective_permute(op: OpView) -> Call:
    """The runtime exchanged the parts on the host."""
    if op.mock:
        op.get("source_target_pairs")
    return call("to_device", call("from_device", op.input), DEVICE, memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        "batch_norm": Binding(lambda op: normalization.batch_norm(op, op.get("training", False))),
        "collective_permute": Binding(collective_permute),
        "mesh_shard": Binding(mesh_shard, (0,)),
        "moreh_cumsum": reduction.BINDINGS["cumsum"],
        "pow": elementwise.BINDINGS["pow_tensor"],
        "slice": movement.BINDINGS["slice_static"],
        "to_dtype": Binding(lambda op: call("to_dtype", op.input, op.dtype), ANYWHERE),
    }
)
