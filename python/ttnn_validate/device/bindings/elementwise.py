"""Unary, binary and ternary element-wise ops."""

from __future__ import annotations

from itertools import cycle
from types import MappingProxyType

from ...dialect.traits import ops_in
from ...dialect.vocabulary import Family
from ..calls import Call, Expression, Item, Name, call
from . import configs
from .view import Binding, OpView

_FUSED_ACTIVATIONS = ("activations", "input_tensor_a_activations", "input_tensor_b_activations")
_GELU_VARIANTS = MappingProxyType({"none": "Accurate", "tanh": "Tanh"})
_PLAUSIBLE_SCALE_AND_ZERO_POINT = (1.0, 0)
"""The two alternate among the operands of a quantization."""


def plain(function: str, *attributes: str) -> Binding:
    """For a function that takes the operands, and then the values of `attributes`."""

    def make(op: OpView) -> Call:
        values = [op[name] for name in attributes]
        return call(function, *op.operands, *values, memory_config=op.memory_config)

    return Binding(make)


def _fused(op: OpView) -> dict[str, Expression]:
    return {name: op.convert(name, configs.activations) for name in _FUSED_ACTIVATIONS}


def binary(function: str) -> Binding:
    def make(op: OpView) -> Call:
        return call(function, *op.operands, dtype=op.dtype, memory_config=op.memory_config, **_fused(op))

    return Binding(make)


def composite(function: str) -> Binding:
    def make(op: OpView) -> Call:
        return call(function, *op.operands, memory_config=op.memory_config, **_fused(op))

    return Binding(make)


def gelu_bw(op: OpView) -> Item:
    variant = Name(f"GeluVariant.{_GELU_VARIANTS[op.get('approximate')]}")
    return Item(call("gelu_bw", *op.operands, variant=variant, memory_config=op.memory_config), 0)


def dropout(op: OpView) -> Call:
    numbers = [op.get(name) for name in ("prob", "scale", "seed")]
    return call("experimental.dropout", op.input, *numbers, **op.take("use_per_device_seed"))


def quantization(function: str) -> Binding:
    def make(op: OpView) -> Call:
        input, *parameters = op.operands
        given = []
        for operand, plausible in zip(parameters, cycle(_PLAUSIBLE_SCALE_AND_ZERO_POINT)):
            # The runtime passes a tensor that holds a single element as a number.
            is_number = op.type_of(operand).volume == 1
            given.append(op.scalar(operand, plausible) if is_number else operand)
        dtype = op.convert("output_dtype", configs.data_type)
        return call(function, input, *given, **op.take("axis"), dtype=dtype, memory_config=op.memory_config)

    return Binding(make, host_operands=range(1, 5))


def _short_names(family: Family) -> list[str]:
    return sorted(name.removeprefix("ttnn.") for name in ops_in(family))


BINDINGS = MappingProxyType(
    {
        **{name: plain(name) for name in _short_names(Family.UNARY)},
        **{name: binary(name) for name in _short_names(Family.BINARY)},
        **{name: composite(name) for name in _short_names(Family.COMPOSITE)},
        **{name: quantization(name) for name in ("dequantize", "quantize", "requantize")},
        "clamp_scalar": plain("clamp", "min", "max"),
        "clamp_tensor": plain("clamp"),
        "dropout": Binding(dropout),
        "gelu_bw": Binding(gelu_bw),
        "leaky_relu": plain("leaky_relu", "parameter"),
        "pow_scalar": plain("pow", "rhs"),
        "pow_tensor": composite("pow"),
        "where": plain("where"),
    }
)
