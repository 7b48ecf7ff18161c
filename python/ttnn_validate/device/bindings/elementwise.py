"""Unary, binary and ternary element-wise ops."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, call
from . import configs
from .view import Binding, OpView

_UNARY = ("abs", "cos", "exp", "gelu", "logical_not", "neg", "relu", "rsqrt", "sigmoid", "silu", "sin", "tanh")
_BINARY = ("add", "divide", "eq", "ge", "gt", "multiply", "ne", "subtract")
_FUSED_ACTIVATIONS = ("activations", "input_tensor_a_activations", "input_tensor_b_activations")


def plain(function: str) -> Binding:
    return Binding(lambda op: call(function, *op.operands, memory_config=op.memory_config))


def binary(function: str) -> Binding:
    def make(op: OpView) -> Call:
        fused = {name: op.convert(name, configs.activations) for name in _FUSED_ACTIVATIONS}
        return call(function, *op.operands, dtype=op.dtype, memory_config=op.memory_config, **fused)

    return Binding(make)


def clamp_scalar(op: OpView) -> Call:
    return call("clamp", *op.operands, op["min"], op["max"], memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        **{name: plain(name) for name in (*_UNARY, "maximum", "where")},
        **{name: binary(name) for name in _BINARY},
        "clamp_scalar": Binding(clamp_scalar),
    }
)
