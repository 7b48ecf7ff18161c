"""Convolutions, and the preparation of their weights."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import DEVICE, Call, Expression, call
from . import configs
from .view import Binding, OpView

_GEOMETRY = ("in_channels", "out_channels", "batch_size", "input_height", "input_width", "input_length", "groups")
_WINDOW = ("kernel_size", "stride", "padding", "dilation")


def _common(op: OpView) -> dict[str, Expression]:
    return {
        "device": DEVICE,
        **op.take(*_GEOMETRY, *_WINDOW),
        "conv_config": op.convert("conv2d_config", configs.conv2d_config),
        "compute_config": op.compute_config,
    }


def _convolution(op: OpView) -> dict[str, Expression]:
    input, weight, bias = op.padded_operands(3)
    common = _common(op)
    if common["conv_config"] is None:
        common["conv_config"] = call("Conv2dConfig")
    return {
        "input_tensor": input,
        "weight_tensor": weight,
        "bias_tensor": bias,
        **common,
        "dtype": op.dtype,
        "memory_config": op.memory_config,
    }


def _preparation(op: OpView) -> dict[str, Expression]:
    return {
        **_common(op),
        "input_memory_config": configs.memory_config(op["input_memory_config"]),
        "input_layout": configs.page_layout(op["input_tensor_layout"]),
        "input_dtype": _input_dtype(op),
        "output_dtype": op.convert("output_dtype", configs.data_type),
    }


def _input_dtype(op: OpView) -> Expression:
    dtype = op.convert("input_dtype", configs.data_type)
    if dtype is not None:
        return dtype
    # The oldest releases keep it in the config.
    config = op.get("conv2d_config")
    return configs.data_type(config.fields.get("dtype", "bf16") if config else "bf16")


def _slicing(op: OpView) -> Expression:
    return op.convert("conv2d_slice_config", configs.conv2d_slice_config)


def _transposed(op: OpView) -> dict[str, Expression]:
    return {"padding": configs.sides(op["padding"]), "dram_slice_config": _slicing(op)}


def conv1d(op: OpView) -> Call:
    return call("conv1d", **_convolution(op), slice_config=_slicing(op))


def conv2d(op: OpView) -> Call:
    return call("conv2d", **_convolution(op), slice_config=_slicing(op))


def conv_transpose2d(op: OpView) -> Call:
    options = _convolution(op) | _transposed(op) | op.take("output_padding")
    return call("conv_transpose2d", **options)


def conv3d(op: OpView) -> Call:
    input, weight, bias = op.padded_operands(3)
    # TT-NN reads these off the input, as the runtime leaves it to.
    op.ignore("in_channels", "batch_size", "input_depth", "input_height", "input_width")
    return call(
        "experimental.conv3d",
        input_tensor=input,
        weight_tensor=weight,
        bias_tensor=bias,
        device=DEVICE,
        config=op.convert("conv3d_config", configs.conv3d_config),
        dtype=op.dtype,
        **op.take(*_WINDOW, "padding_mode", "groups", output_channels="out_channels"),
        memory_config=op.memory_config,
        compute_kernel_config=op.compute_config,
    )


def prepare_conv2d_weights(op: OpView) -> Call:
    options = op.take("weights_format", "has_bias")
    return call(
        "prepare_conv_weights", weight_tensor=op.input, **_preparation(op), **options, slice_config=_slicing(op)
    )


def prepare_conv2d_bias(op: OpView) -> Call:
    return call("prepare_conv_bias", bias_tensor=op.input, **_preparation(op), slice_config=_slicing(op))


def prepare_conv_transpose2d_weights(op: OpView) -> Call:
    options = _preparation(op) | op.take("weights_format", "has_bias", "output_padding", "mirror_kernel")
    options |= _transposed(op)
    return call("prepare_conv_transpose2d_weights", weight_tensor=op.input, **options)


def prepare_conv_transpose2d_bias(op: OpView) -> Call:
    options = _preparation(op) | _transposed(op)
    return call("prepare_conv_transpose2d_bias", bias_tensor=op.input, **options)


def prepare_conv3d_weights(op: OpView) -> Call:
    options = op.take("groups", "alignment", C_in_block="c_in_block")
    return call("experimental.prepare_conv3d_weights", weight_tensor=op.input, **options, device=DEVICE)


BINDINGS = MappingProxyType(
    {
        "conv1d": Binding(conv1d, host_operands=(0, 1, 2)),
        "conv2d": Binding(conv2d, host_operands=(0, 1, 2)),
        "conv3d": Binding(conv3d, host_operands=(1, 2)),
        "conv_transpose2d": Binding(conv_transpose2d, host_operands=(0, 1, 2)),
        "prepare_conv2d_bias": Binding(prepare_conv2d_bias, host_operands=(0,)),
        "prepare_conv2d_weights": Binding(prepare_conv2d_weights, host_operands=(0,)),
        "prepare_conv3d_weights": Binding(prepare_conv3d_weights, host_operands=(0,)),
        "prepare_conv_transpose2d_bias": Binding(prepare_conv_transpose2d_bias, host_operands=(0,)),
        "prepare_conv_transpose2d_weights": Binding(prepare_conv_transpose2d_weights, host_operands=(0,)),
    }
)
