"""Pooling and upsampling."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import Call, Expression, call
from . import configs
from .view import Binding, OpView


def _window(op: OpView) -> dict[str, Expression]:
    op.accept("in_place_halo", False)
    (input,) = op.padded_operands(1)
    return {
        "input_tensor": input,
        **op.take("batch_size", "channels", "kernel_size", "stride", input_h="input_height", input_w="input_width"),
        **op.take("ceil_mode", "reallocate_halo_output", config_tensor_in_dram="config_tensors_in_dram"),
        "padding": configs.sides(op["padding"]),
        "memory_config": op.memory_config,
        "applied_shard_scheme": op.convert("applied_shard_scheme", configs.memory_layout),
    }


def max_pool2d(op: OpView) -> Call:
    return call("max_pool2d", **_window(op), **op.take("dilation"))


def max_pool2d_with_indices(op: OpView) -> Call:
    return call("max_pool2d", **_window(op), **op.take("dilation"), return_indices=True)


def avg_pool2d(op: OpView) -> Call:
    op.accept("dilation", (1, 1))
    # Zero stands for none.
    divisor = op.get("divisor_override") or None
    return call("avg_pool2d", **_window(op), **op.take("count_include_pad"), divisor_override=divisor)


def global_avg_pool2d(op: OpView) -> Call:
    """An average pool over the whole image. The runtime does not call TT-NN's function of this name."""
    source = op.type_of(op.input)
    batch, height, width, channels = source.shape
    window = {"kernel_size": [height, width], "stride": [1, 1], "padding": [0, 0]}
    output = {"memory_config": op.memory_config, "dtype": tensors.data_type(source.dtype), "output_layout": op.layout}
    pooled = call("avg_pool2d", op.input, batch, height, width, channels, **window, **output)
    return call("reshape", pooled, [batch, 1, 1, channels], memory_config=op.memory_config)


def upsample(op: OpView) -> Call:
    return call("upsample", *op.operands, **op.take("scale_factor", "mode"), memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        "avg_pool2d": Binding(avg_pool2d),
        "global_avg_pool2d": Binding(global_avg_pool2d),
        "max_pool2d": Binding(max_pool2d),
        "max_pool2d_with_indices": Binding(max_pool2d_with_indices),
        "upsample": Binding(upsample),
    }
)
