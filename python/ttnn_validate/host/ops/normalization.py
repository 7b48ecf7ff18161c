"""Softmax and the norms."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints, NotComputable
from ..semantics import computes, in_both
from .elementwise import along


def softmax(x: Array, *, dimension: int, numericStable: bool = False, math: Exact = EXACT) -> Any:
    rows = np.moveaxis(x, dimension, -1)
    return np.moveaxis(math.softmax(rows, stable=numericStable), -1, dimension)


def affine(x: Array, weight: Array | None, bias: Array | None, *, axis: int, math: Exact = EXACT) -> Any:
    if weight is not None:
        x = math.scale(x, along(weight, axis, x.ndim))
    if bias is not None:
        x = math.add(x, along(bias, axis, x.ndim))
    return x


def last_axes_merged(x: Array, normalized_shape: Ints) -> Any:
    count = max(len(normalized_shape), 1)
    return x.reshape(*x.shape[:-count], -1)


def layer_norm(
    x: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-12,
    normalized_shape: Ints = (),
    math: Exact = EXACT,
) -> Any:
    normal = math.normalize(last_axes_merged(x, normalized_shape), epsilon, center=True)
    return affine(normal, weight, bias, axis=-1, math=math)


def rms_norm(
    x: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    *,
    epsilon: float = 1e-12,
    normalized_shape: Ints = (),
    math: Exact = EXACT,
) -> Any:
    if residual is not None:
        x = math.add(x, residual)
    normal = math.normalize(last_axes_merged(x, normalized_shape), epsilon, center=False)
    return affine(normal, weight, bias, axis=-1, math=math)


def ttir_layer_norm(*operands: Any, epsilon: float = 1e-5, normalized_shape: Ints = ()) -> Any:
    return layer_norm(*operands, epsilon=epsilon, normalized_shape=normalized_shape)


def ttir_rms_norm(*operands: Any, epsilon: float = 1e-5, normalized_shape: Ints = ()) -> Any:
    return rms_norm(*operands, epsilon=epsilon, normalized_shape=normalized_shape)


def fused_rms_norm(*operands: Any, epsilon: float = 1e-5, math: Exact = EXACT) -> Any:
    return rms_norm(*operands, epsilon=epsilon, math=math)


def group_norm(
    x: Array,
    mask: Array | None = None,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    num_groups: int,
    epsilon: float = 1e-12,
    channel_dim: int = -1,
    math: Exact = EXACT,
) -> Any:
    """Normalizes each group of channels. The mask only tells the chip where in a tile each group lies."""
    channels_first = np.moveaxis(x, channel_dim, 1)
    if any(part is not None and part.size != channels_first.shape[1] for part in (weight, bias)):
        raise NotComputable("its weight or bias is laid out for the chip's cores")
    groups = channels_first.reshape(len(x), num_groups, -1)
    mean = groups.mean(-1, np.float64, keepdims=True).astype(np.float32)
    variance = groups.var(-1, np.float64, keepdims=True).astype(np.float32)
    normal = math.standardize(groups, mean, variance, epsilon)
    result = affine(normal.reshape(channels_first.shape), weight, bias, axis=1, math=math)
    return np.moveaxis(result, 1, channel_dim)


def ttir_group_norm(*operands: Any, num_groups: int, epsilon: float = 1e-12, channel_dim: int = 3) -> Any:
    return group_norm(*operands, num_groups=num_groups, epsilon=epsilon, channel_dim=channel_dim)


def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-5,
    dimension: int = 1,
    math: Exact = EXACT,
) -> Any:
    centered = x - math.kept(along(mean, dimension, x.ndim))
    factors = math.kept(1 / np.sqrt(math.kept(along(variance, dimension, x.ndim)) + epsilon))
    return affine(centered * factors, weight, bias, axis=dimension)


def batch_statistics(x: Array, dimension: int) -> tuple[Array, Array]:
    """The mean and the biased variance of each channel."""
    others = tuple(axis for axis in range(x.ndim) if axis != dimension % x.ndim)
    return x.mean(others, np.float64).astype(np.float32), x.var(others, np.float64).astype(np.float32)


def moved_toward(running: Array, current: Array, momentum: float) -> Any:
    return (1 - momentum) * running + momentum * current.reshape(running.shape)


def batch_norm_training(
    x: Array,
    running_mean: Array | None = None,
    running_variance: Array | None = None,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.1,
    math: Exact = EXACT,
) -> Any:
    """Normalizes by the batch's own statistics. The result is followed by each running one that is given, updated.

    As in PyTorch, the running variance is the unbiased one.
    """
    mean, variance = batch_statistics(x, dimension=1)
    results = [batch_norm(x, mean, variance, weight=weight, bias=bias, epsilon=epsilon, math=math)]
    if running_mean is not None:
        results.append(moved_toward(running_mean, mean, momentum))
    if running_variance is not None:
        count = x.size // mean.size
        results.append(moved_toward(running_variance, variance * count / max(count - 1, 1), momentum))
    return tuple(results) if len(results) > 1 else results[0]


def batch_norm_in_either_mode(
    *operands: Any, training: bool = False, epsilon: float = 1e-5, momentum: float = 0.1
) -> Any:
    if training:
        return batch_norm_training(*operands, epsilon=epsilon, momentum=momentum)
    return batch_norm(*operands, epsilon=epsilon)


def ttir_batch_norm(
    x: Array, scale: Array, offset: Array, mean: Array, variance: Array, *, epsilon: float, dimension: int
) -> Any:
    return batch_norm(x, mean, variance, weight=scale, bias=offset, epsilon=epsilon, dimension=dimension)


def ttir_batch_norm_training(
    x: Array, scale: Array, offset: Array, *running: Array, epsilon: float, dimension: int, momentum: float
) -> Any:
    """Its last two results are named for the batch's statistics. Its lowering and its golden give the running ones.

    Unlike TT-NN, it keeps the biased variance.
    """
    running_mean, running_variance = running
    mean, variance = batch_statistics(x, dimension)
    result = batch_norm(x, mean, variance, weight=scale, bias=offset, epsilon=epsilon, dimension=dimension)
    return result, moved_toward(running_mean, mean, momentum), moved_toward(running_variance, variance, momentum)


SEMANTICS = MappingProxyType(
    {
        **in_both({"softmax": computes(softmax)}),
        "ttir.batch_norm_inference": computes(ttir_batch_norm),
        "ttir.batch_norm_training": computes(ttir_batch_norm_training),
        "ttir.group_norm": computes(ttir_group_norm),
        "ttir.layer_norm": computes(ttir_layer_norm),
        "ttir.rms_norm": computes(ttir_rms_norm),
        "ttnn.batch_norm": computes(batch_norm_in_either_mode),
        "ttnn.batch_norm_inference": computes(batch_norm),
        "ttnn.batch_norm_training": computes(batch_norm_training),
        "ttnn.dit_rms_norm_unary_fused": computes(fused_rms_norm),
        "ttnn.group_norm": computes(group_norm),
        "ttnn.layer_norm": computes(layer_norm),
        "ttnn.rms_norm": computes(rms_norm),
    }
)
