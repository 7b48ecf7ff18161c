"""Convolutions, and the preparation of their weights."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import DEVICE, Call, Expression, call
from . import configs
from .view import Binding, OpView

_GEOMETRY = ("in_channels", "out_channels", "batch_size", "input_height", "input_width", "groups")
_WINDOW = ("kernel_size", "stride", "padding", "dilation")


def _common(op: OpView) -> dict[str, Expression]:
    return {
        "device": DEVICE,
        **op.take(*_GEOMETRY, *_WINDOW),
        "conv_config": op.convert("conv2d_config", configs.conv2d_config),
        "compute_config": op.convert("compute_config", configs.compute_config),
    }


def _convolution(op: OpView) -> dict[str, Expression]:
    input, weight, bias = op.padded_operands(3)
    common = _common(op)
    return {
        "input_tensor": input,
        "weight_tensor": weight,
        "bias_tensor": bias,
        **common,
        "conv_config": common["conv_config"] or call("Conv2dConfig"),
        "dtype": op.dtype,
        "memory_config": op.memory_config,
    }


def _preparation(op: OpView) -> dict[str, Expression]:
    return {
        **_common(op),
        "input_memory_config": configs.memory_config(op["input_memory_config"]),
        "input_layout": configs.page_layout(op["input_tensor_layout"]),
        "input_dtype": configs.data_type(op["input_dtype"]),
        "output_dtype": op.convert("output_dtype", configs.data_type),
        "slice_config": _slicing(op),
    }


def _slicing(op: OpView) -> Expression:
    return op.convert("conv2d_slice_config", configs.conv2d_slice_config)


def conv2d(op: OpView) -> Call:
    return call("conv2d", **_convolution(op), slice_config=_slicing(op))


def conv_transpose2d(op: OpView) -> Call:
    return call("conv_transpose2d", **_convolution(op), **op.take("output_padding"), dram_slice_config=_slicing(op))


def prepare_conv2d_weights(op: OpView) -> Call:
    (weight,) = op.operands
    return call(
        "prepare_conv_weights", weight_tensor=weight, **_preparation(op), **op.take("weights_format", "has_bias")
    )


def prepare_conv2d_bias(op: OpView) -> Call:
    (bias,) = op.operands
    return call("prepare_conv_bias", bias_tensor=bias, **_preparation(op))


BINDINGS = MappingProxyType(
    {
        "conv2d": Binding(conv2d, (0, 1, 2)),
        "conv_transpose2d": Binding(conv_transpose2d, (0, 1, 2)),
        "prepare_conv2d_bias": Binding(prepare_conv2d_bias, (0,)),
        "prepare_conv2d_weights": Binding(prepare_conv2d_weights, (0,)),
    }
)
