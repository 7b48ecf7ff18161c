"""The norms of rows that are split between chips, and the halves that they are lowered to."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ...model.types import TILE
from ..exact import EXACT, Array, Exact
from ..semantics import collective, computes
from .collectives import all_gather, mesh_partition
from .normalization import affine


def norm_across_chips(
    x: Array, weight: Array | None, bias: Array | None, *, cluster_axis: int, epsilon: float, center: bool
) -> Any:
    """Normalizes the rows that the chips of one axis hold together. Each chip has its own part of the weight."""
    rows = EXACT.normalize(all_gather(x, all_gather_dim=-1, cluster_axis=cluster_axis), epsilon, center=center)
    result = mesh_partition(np.repeat(rows, x.shape[cluster_axis], cluster_axis), dim=-1, cluster_axis=cluster_axis)
    one_row_on_each_chip = (*x.shape[:2], *[1] * (x.ndim - 3), -1)
    if weight is not None:
        result = result * weight.reshape(one_row_on_each_chip)
    if bias is not None:
        result = result + bias.reshape(one_row_on_each_chip)
    return result


def distributed_rms_norm(
    x: Array,
    weight: Array | None = None,
    residual: Array | None = None,
    scratch: Array | None = None,
    *,
    cluster_axis: int,
    epsilon: float = 1e-12,
) -> Any:
    x = with_residual(x, residual)
    return norm_across_chips(x, weight, None, cluster_axis=cluster_axis, epsilon=epsilon, center=False)


def ttir_distributed_rms_norm(*operands: Any, cluster_axis: int, epsilon: float = 1e-5) -> Any:
    return distributed_rms_norm(*operands, cluster_axis=cluster_axis, epsilon=epsilon)


def distributed_layer_norm(
    x: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    *,
    cluster_axis: int,
    epsilon: float = 1e-5,
) -> Any:
    x = with_residual(x, residual)
    return norm_across_chips(x, weight, bias, cluster_axis=cluster_axis, epsilon=epsilon, center=True)


def with_residual(x: Array, residual: Array | None, math: Exact = EXACT) -> Any:
    return x if residual is None else math.add(x, residual)


def row_statistic(x: Array, *, is_a_mean: bool, math: Exact) -> Any:
    return math.sum(x, (x.ndim - 1,), scale=1 / x.shape[-1] if is_a_mean else 1.0)[..., 0]


def in_tiles(*statistics: Array) -> Any:
    """Gives each statistic of the rows a tile's width: it stands in the first column, and the rest are zeros."""
    tiles = np.zeros((*statistics[0].shape, len(statistics) * TILE), np.float32)
    tiles[..., ::TILE] = np.stack(statistics, -1)
    return tiles


def rms_norm_pre_all_gather(x: Array, residual: Array | None = None, *, sharded: bool, math: Exact = EXACT) -> Any:
    """The sum of each row's squares. TT-NN's kernel for a sharded tensor gives their mean."""
    x = with_residual(x, residual, math)
    return in_tiles(row_statistic(math.square(x), is_a_mean=sharded, math=math))


def layer_norm_pre_all_gather(
    x: Array, residual: Array | None = None, reciprocals: Array | None = None, *, sharded: bool, math: Exact = EXACT
) -> Any:
    """The sums of each row's squares and of its elements. For a sharded tensor, their means, in the other order.

    Only Welford's method reads `reciprocals`, and the dialect cannot ask for that.
    """
    x = with_residual(x, residual, math)
    of_elements = row_statistic(x, is_a_mean=sharded, math=math)
    of_squares = row_statistic(math.square(x), is_a_mean=sharded, math=math)
    return in_tiles(of_elements, of_squares) if sharded else in_tiles(of_squares, of_elements)


def layer_norm_post_all_gather(
    x: Array,
    statistics: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    sharded: bool,
    epsilon: float = 1e-12,
    math: Exact = EXACT,
) -> Any:
    """`statistics` has, side by side, what `layer_norm_pre_all_gather` gave on each chip."""
    first = statistics[..., :: 2 * TILE].mean(-1, np.float64, keepdims=True)
    second = statistics[..., TILE :: 2 * TILE].mean(-1, np.float64, keepdims=True)
    if sharded:
        mean, mean_square = first, second
    else:
        mean, mean_square = second / x.shape[-1], first / x.shape[-1]
    variance = math.add(mean_square, -math.scale(mean, mean))
    return affine(math.standardize(x, mean, variance, epsilon), weight, bias, axis=-1, math=math)


SEMANTICS = MappingProxyType(
    {
        "ttir.distributed_layer_norm": collective(distributed_layer_norm),
        "ttir.distributed_rms_norm": collective(ttir_distributed_rms_norm),
        "ttnn.distributed_layer_norm": collective(distributed_layer_norm),
        "ttnn.distributed_rms_norm": collective(distributed_rms_norm),
        "ttnn.layer_norm_post_all_gather": computes(layer_norm_post_all_gather),
        "ttnn.layer_norm_pre_all_gather": computes(layer_norm_pre_all_gather),
        "ttnn.rms_norm_pre_all_gather": computes(rms_norm_pre_all_gather, "use_2d_core_grid"),
    }
)
