"""Unary, binary and ternary element-wise ops."""

from __future__ import annotations

from types import MappingProxyType

from ...dialect.traits import ops_in
from ...dialect.vocabulary import Family
from ..calls import Call, Expression, Item, Name, call
from . import configs
from .view import Binding, OpView

_FUSED_ACTIVATIONS = ("activations", "input_tensor_a_activations", "input_tensor_b_activations")
_GELU_VARIANTS = MappingProxyType({"none": "Accurate", "tanh": "Tanh"})


def plain(function: str, *attributes: str) -> Binding:
    """`attributes` follow the operands."""
    return Binding(
        lambda op: call(function, *op.operands, *(op[name] for name in attributes), memory_config=op.memory_config)
    )


def _fused(op: OpView) -> dict[str, Expression]:
    return {name: op.convert(name, configs.activations) for name in _FUSED_ACTIVATIONS}


def binary(function: str) -> Binding:
    return Binding(
        lambda op: call(function, *op.operands, dtype=op.dtype, memory_config=op.memory_config, **_fused(op))
    )


def composite(function: str) -> Binding:
    return Binding(lambda op: call(function, *op.operands, memory_config=op.memory_config, **_fused(op)))


def gelu_bw(op: OpView) -> Item:
    variant = Name(f"GeluVariant.{_GELU_VARIANTS[op.get('approximate', 'none')]}")
    return Item(call("gelu_bw", *op.operands, variant=variant, memory_config=op.memory_config), 0)


def dropout(op: OpView) -> Call:
    numbers = op.get("prob", 0.0), op.get("scale", 1.0), op.get("seed", 0)
    return call("experimental.dropout", op.input, *numbers, **op.take("use_per_device_seed"))


def quantization(function: str) -> Binding:
    def make(op: OpView) -> Call:
        input, *parameters = op.operands
        # Scales and zero points alternate. The runtime passes one that holds a single element as a number.
        given = [
            op.scalar(operand, (1.0, 0)[index % 2]) if op.type_of(operand).volume == 1 else operand
            for index, operand in enumerate(parameters)
        ]
        dtype = op.convert("output_dtype", configs.data_type)
        return call(function, input, *given, **op.take("axis"), dtype=dtype, memory_config=op.memory_config)

    return Binding(make, range(1, 5))


def _short(family: Family) -> list[str]:
    return sorted(name.removeprefix("ttnn.") for name in ops_in(family))


BINDINGS = MappingProxyType(
    {
        **{name: plain(name) for name in (*_short(Family.UNARY), "where")},
        **{name: binary(name) for name in _short(Family.BINARY)},
        **{name: composite(name) for name in _short(Family.COMPOSITE)},
        **{name: quantization(name) for name in ("dequantize", "quantize", "requantize")},
        "clamp_scalar": plain("clamp", "min", "max"),
        "clamp_tensor": plain("clamp"),
        "dropout": Binding(dropout),
        "gelu_bw": Binding(gelu_bw),
        "leaky_relu": plain("leaky_relu", "parameter"),
        "pow_scalar": plain("pow", "rhs"),
        "pow_tensor": composite("pow"),
    }
)
