"""Pooling and upsampling."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, Expression, call
from . import configs
from .view import Binding, OpView


def _window(op: OpView) -> dict[str, Expression]:
    padding = op["padding"]
    return {
        "input_tensor": op.padded_operands(1)[0],
        **op.take("batch_size", "channels", "kernel_size", "stride", input_h="input_height", input_w="input_width"),
        **op.take("ceil_mode", "reallocate_halo_output", config_tensor_in_dram="config_tensors_in_dram"),
        # The IR has top, left, bottom, right; TT-NN has top, bottom, left, right.
        "padding": [padding[i] for i in (0, 2, 1, 3)] if len(padding) == 4 else list(padding),
        "memory_config": op.memory_config,
        "applied_shard_scheme": op.convert("applied_shard_scheme", configs.memory_layout),
    }


def max_pool2d(op: OpView) -> Call:
    return call("max_pool2d", **_window(op), **op.take("dilation"))


def upsample(op: OpView) -> Call:
    return call("upsample", *op.operands, **op.take("scale_factor", "mode"), memory_config=op.memory_config)


BINDINGS = MappingProxyType({"max_pool2d": Binding(max_pool2d), "upsample": Binding(upsample)})
