"""Softmax and the norms."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, Expression, call
from . import configs
from .view import Binding, OpView


def _options(op: OpView) -> dict[str, Expression]:
    compute = op.convert("compute_config", configs.compute_config)
    return {"memory_config": op.memory_config, "compute_kernel_config": compute}


def softmax(op: OpView) -> Call:
    return call("softmax", *op.operands, op["dimension"], numeric_stable=op.get("numericStable", False), **_options(op))


def norm(function: str) -> Binding:
    def make(op: OpView) -> Call:
        input, weight, bias = op.padded_operands(3)
        return call(function, input, weight=weight, bias=bias, **op.take("epsilon"), **_options(op))

    return Binding(make)


def batch_norm_inference(op: OpView) -> Call:
    input, mean, variance, weight, bias = op.padded_operands(5)
    statistics = {"running_mean": mean, "running_var": variance, "weight": weight, "bias": bias}
    return call("batch_norm", input, **statistics, training=False, **op.take(eps="epsilon"), **_options(op))


BINDINGS = MappingProxyType(
    {
        "batch_norm_inference": Binding(batch_norm_inference),
        "layer_norm": norm("layer_norm"),
        "rms_norm": norm("rms_norm"),
        "softmax": Binding(softmax),
    }
)
