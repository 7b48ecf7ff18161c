"""Ops that change where and how a tensor is stored, and nothing else."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import DEVICE, Call, call
from .view import ANYWHERE, Binding, OpView


def assign(op: OpView) -> Call:
    return call("assign", op.input, memory_config=op.memory_config, dtype=op.dtype)


def copy(op: OpView) -> Call:
    return call("copy", *op.operands)


def from_device(op: OpView) -> Call:
    return call("from_device", *op.operands)


def to_memory_config(op: OpView) -> Call:
    return call("to_memory_config", *op.operands, op.memory_config)


def to_layout(op: OpView) -> Call:
    (source,) = op.operands
    dtype = op.dtype if op.type_of(source).dtype is not op.result.dtype else None
    return call("to_layout", source, op.layout, dtype=dtype, memory_config=op.memory_config)


def to_device(op: OpView) -> Call:
    return call("to_device", *op.operands, DEVICE, memory_config=op.memory_config)


def typecast(op: OpView) -> Call:
    return call("typecast", *op.operands, op.dtype, memory_config=op.memory_config)


def bitcast_convert(op: OpView) -> Call:
    return call("bitcast", op.input, op.dtype, memory_config=op.memory_config)


def write_tensor(op: OpView) -> Call:
    op.ignore("blocking")  # The runtime ignores it too.
    return call("copy_host_to_device_tensor", *op.operands, **op.take("cq_id"))


BINDINGS = MappingProxyType(
    {
        "assign": Binding(assign),
        "bitcast_convert": Binding(bitcast_convert),
        "copy": Binding(copy),
        "from_device": Binding(from_device, host_operands=ANYWHERE),
        "to_device": Binding(to_device, host_operands=ANYWHERE),
        "to_layout": Binding(to_layout, host_operands=ANYWHERE),
        "to_memory_config": Binding(to_memory_config),
        "typecast": Binding(typecast, host_operands=ANYWHERE),
        "write_tensor": Binding(write_tensor, host_operands=(0,)),
    }
)
