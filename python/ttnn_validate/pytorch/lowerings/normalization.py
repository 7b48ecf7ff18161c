"""Softmax and the norms."""

from __future__ import annotations

import math
from types import MappingProxyType
from typing import Any

from ...dialect import attributes
from ..tensors import LARGEST_FLOAT, Tensor, full, op
from .call import AtenCall
from .elementwise import elementwise
from .reduction import moments, reduced


def softmax(call: AtenCall, x: Tensor, dim: int, *_: Any) -> Tensor:
    rows = x.to(call.dtype).with_rank(1)
    texts: Any = {"dimension": attributes.integer(dim % rows.rank), "numericStable": "true"}
    return op("softmax", rows, **texts, compute_config=attributes.compute_config()).reshape(x.shape)


def safe_softmax(call: AtenCall, x: Tensor, dim: int, *_: Any) -> Tensor:
    """A row that is masked throughout gives zeros."""
    visible = elementwise("ne", reduced("max", x, dim), -math.inf)
    return elementwise("multiply", softmax(call, elementwise("maximum", x, -LARGEST_FLOAT), dim), visible)


def log_softmax(call: AtenCall, x: Tensor, dim: int, *_: Any) -> Tensor:
    shifted = elementwise("subtract", x, reduced("max", x, dim))
    return elementwise("subtract", shifted, op("log", reduced("sum", op("exp", shifted), dim)))


def _norm(
    name: str, x: Tensor, sizes: list[int], *, weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> Tensor:
    """A norm over the last dimensions, whose `sizes` become one row."""
    rows = x.reshape((*x.shape[: -len(sizes)], -1)).with_rank(2)
    operands = [rows, *(part.reshape((-1,)) for part in (weight, bias) if part)]
    texts: Any = {
        "epsilon": attributes.number(float(epsilon)),
        "operandSegmentSizes": attributes.array([1, int(weight is not None), int(bias is not None)]),
    }
    # tt-mlir's layer_norm takes no config. TT-NN's default for it is as precise as this.
    if name == "rms_norm":
        texts["compute_config"] = attributes.compute_config()
    return op(name, *operands, **texts).reshape(x.shape)


def _inverse_deviation(variance: Tensor, epsilon: float) -> Tensor:
    return op("rsqrt", elementwise("add", variance, epsilon))


def layer_norm(
    call: AtenCall, x: Tensor, sizes: list[int], weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> Any:
    mean, _, variance = moments(x, range(-len(sizes), 0))
    result = _norm("layer_norm", x, sizes, weight=weight, bias=bias, epsilon=epsilon)
    return result, mean, _inverse_deviation(variance, epsilon)


def rms_norm(call: AtenCall, x: Tensor, sizes: list[int], weight: Tensor | None, epsilon: float | None) -> Any:
    if epsilon is None:
        return NotImplemented
    return _norm("rms_norm", x, sizes, weight=weight, bias=None, epsilon=epsilon)


def batch_norm(
    call: AtenCall, x: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, _: float, epsilon: float
) -> Any:
    images = x if x.rank == 4 else x.reshape((*x.shape[:2], 1, -1))
    per_channel = (1, x.shape[1], 1, 1)
    # The dialect calls these two optional, but tt-mlir's verifier crashes without them.
    weight = weight or full(per_channel, 1, x.dtype)
    bias = bias or full(per_channel, 0, x.dtype)
    operands = [images, *(part.reshape(per_channel) for part in (mean, variance, weight, bias))]
    texts: Any = {
        "epsilon": attributes.number(float(epsilon)),
        "operandSegmentSizes": attributes.array([1] * len(operands)),
        "compute_config": attributes.compute_config(),
    }
    # Outside training, its other two results are empty.
    return op("batch_norm_inference", *operands, **texts).reshape(x.shape), None, None


def group_norm(
    call: AtenCall, x: Tensor, weight: Any, bias: Any, batch: int, channels: int, _: int, groups: int, epsilon: float
) -> Any:
    """Made of plain ops, since TT-NN's own wants sharded operands and masks that are laid out for the grid."""
    mean, centered, variance = moments(x.reshape((batch, groups, channels // groups, -1)), (2, 3))
    scale = _inverse_deviation(variance, epsilon)
    result = elementwise("multiply", centered, scale)
    if weight:
        result = elementwise("multiply", result, weight.reshape((groups, -1, 1)))
    if bias:
        result = elementwise("add", result, bias.reshape((groups, -1, 1)))
    return result.reshape(x.shape), mean.reshape((batch, groups)), scale.reshape((batch, groups))


LOWERINGS = MappingProxyType(
    {
        "_log_softmax": log_softmax,
        "_native_batch_norm_legit_no_training": batch_norm,
        "_safe_softmax": safe_softmax,
        "_softmax": softmax,
        "native_group_norm": group_norm,
        "native_layer_norm": layer_norm,
        "rms_norm": rms_norm,
    }
)
