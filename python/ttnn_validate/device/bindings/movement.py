"""Ops that move, repeat or select elements."""

from __future__ import annotations

from types import MappingProxyType

from ...dialect.transfers import keeps_bounds_on_device
from ..calls import Call, call
from ..tensors import Unbound
from . import configs
from .view import ANYWHERE, Binding, OpView

_SCATTER_REDUCTIONS = MappingProxyType(
    {"invalid": None, "sum": "add", "prod": "multiply", "min": "amin", "max": "amax"}
)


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


def slice_dynamic(op: OpView) -> Call:
    input, begins, ends = op.operands
    steps = list(op.get("step") or [1] * len(op.result.shape))
    if not op.mock or keeps_bounds_on_device(op.op):
        return call("slice", input, begins, ends, steps, memory_config=op.memory_config)
    # TT-NN would read zeros for both bounds. Any window of the declared size is as good as the true one.
    zeros = [0] * len(steps)
    reach = [max(0, (size - 1) * step + 1) for size, step in zip(op.result.shape, steps, strict=True)]
    return call("slice", input, zeros, reach, steps, memory_config=op.memory_config)


def gather(op: OpView) -> Call:
    input, index = op.operands
    return call("gather", input, op["dim"], index, memory_config=op.memory_config)


def scatter(op: OpView) -> Call:
    if len(op.operands) == 2:
        raise Unbound("it is the scatter of older releases, without an index, which TT-NN no longer has")
    input, index, source = op.operands
    reduction = _SCATTER_REDUCTIONS[op.get("scatter_reduce_type")]
    return call("scatter", input, op["dim"], index, source, memory_config=op.memory_config, reduce=reduction)


def pad(op: OpView) -> Call:
    before = op["padding"][::2]
    after = op["padding"][1::2]
    pairs = list(zip(before, after, strict=True))
    return call("pad", *op.operands, pairs, op["value"], memory_config=op.memory_config, **op.take("use_multicore"))


def repeat(op: OpView) -> Call:
    return call("repeat", *op.operands, configs.sizes(op["repeat_dims"]), memory_config=op.memory_config)


def repeat_interleave(op: OpView) -> Call:
    return call("repeat_interleave", *op.operands, op["repeats"], op["dim"], memory_config=op.memory_config)


def embedding(op: OpView) -> Call:
    return call("embedding", *op.operands, layout=op.layout, dtype=op.dtype, memory_config=op.memory_config)


def embedding_bw(op: OpView) -> Call:
    return call("embedding_bw", *op.operands, dtype=op.dtype, memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        "concat": Binding(concat),
        "embedding": Binding(embedding),
        "embedding_bw": Binding(embedding_bw, host_operands=(1,)),
        "gather": Binding(gather),
        "pad": Binding(pad, host_operands=(0,)),
        "permute": Binding(permute),
        "repeat": Binding(repeat),
        "repeat_interleave": Binding(repeat_interleave),
        "reshape": Binding(reshape, host_operands=ANYWHERE),
        "scatter": Binding(scatter),
        "slice_dynamic": Binding(
            slice_dynamic, host_operands=(1, 2), caveat="on a mock, the window is taken to start at zero"
        ),
        "slice_static": Binding(slice_static),
        "transpose": Binding(transpose),
    }
)
