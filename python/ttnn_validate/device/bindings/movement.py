"""Ops that move, repeat or select elements."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, call
from . import configs
from .view import ANYWHERE, Binding, OpView


def reshape(op: OpView) -> Call:
    return call("reshape", *op.operands, list(op["shape"]), memory_config=op.memory_config)


def permute(op: OpView) -> Call:
    return call(
        "permute", *op.operands, list(op["permutation"]), memory_config=op.memory_config, **op.take("pad_value")
    )


def transpose(op: OpView) -> Call:
    return call("transpose", *op.operands, op["dim0"], op["dim1"], memory_config=op.memory_config)


def concat(op: OpView) -> Call:
    return call("concat", op.operands, op["dim"], memory_config=op.memory_config)


def slice_static(op: OpView) -> Call:
    bounds = [list(op[name]) for name in ("begins", "ends", "step")]
    return call("slice", *op.operands, *bounds, memory_config=op.memory_config)


def pad(op: OpView) -> Call:
    pairs = list(zip(op["padding"][::2], op["padding"][1::2], strict=True))
    return call("pad", *op.operands, pairs, op["value"], memory_config=op.memory_config, **op.take("use_multicore"))


def repeat(op: OpView) -> Call:
    return call("repeat", *op.operands, configs.sizes(op["repeat_dims"]), memory_config=op.memory_config)


def repeat_interleave(op: OpView) -> Call:
    return call("repeat_interleave", *op.operands, op["repeats"], op["dim"], memory_config=op.memory_config)


def embedding(op: OpView) -> Call:
    return call("embedding", *op.operands, layout=op.layout, dtype=op.dtype, memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        "concat": Binding(concat),
        "embedding": Binding(embedding),
        "pad": Binding(pad),
        "permute": Binding(permute),
        "repeat": Binding(repeat),
        "repeat_interleave": Binding(repeat_interleave),
        "reshape": Binding(reshape, ANYWHERE),
        "slice_static": Binding(slice_static),
        "transpose": Binding(transpose),
    }
)
