"""Ops that resample an image, and their gradients.

Each is linear and treats rows and columns apart, so it is two matrix products. PyTorch gives the matrices: they are
what the op makes of an identity matrix.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import torch

from ..tensors import NoLowering, Tensor, constant
from .call import AtenCall
from .convolution import avg_pool
from .matmul import product
from .reduction import reduced

Resampler = Callable[[Any, int, int], Any]
"""Given rows as images of height 1, the length to make of them, and which of the image's axes they stand for."""


def _resampled(call: AtenCall, x: Tensor, resample: Resampler, axes: int, backward: bool = False) -> Tensor:
    """Over the last `axes` dimensions."""
    if not x.dtype.is_float:
        raise NoLowering("it resamples integers")
    for dim in range(-axes, 0):
        source, target = (call.shape[dim], x.shape[dim]) if backward else (x.shape[dim], call.shape[dim])
        matrix = resample(torch.eye(source).reshape(1, source, 1, source), target, axes + dim).reshape(source, target)
        if not torch.equal(matrix, torch.eye(source)):
            lines = x.swap(dim, -1)
            rows = product(call, lines.reshape((-1, x.shape[dim])), constant(matrix.T if backward else matrix))
            x = rows.reshape((*lines.shape[:-1], -1)).swap(dim, -1)
    return x


def _adaptive(rows: Any, length: int, axis: int) -> Any:
    return torch.nn.functional.adaptive_avg_pool2d(rows, (1, length))


def adaptive_avg_pool(call: AtenCall, x: Tensor, size: list[int]) -> Tensor:
    if set(size) == {1}:
        return reduced("mean", x, range(-len(size), 0))
    return _resampled(call, x, _adaptive, len(size))


def _averaging(window: Sequence[Any], rows: Any, length: int, axis: int) -> Any:
    kernel, stride, padding, ceil_mode, count_pad, divisor = window
    size, step, margin = (values[axis % len(values)] for values in (kernel, stride or kernel, padding))
    share = divisor and (1 if axis else divisor)
    return torch.nn.functional.avg_pool2d(rows, (1, size), (1, step), (0, margin), ceil_mode, count_pad, share)


def average(axes: int, call: AtenCall, x: Tensor, *window: Any) -> Tensor:
    """tt-mlir's pool is planar, and takes no divisor."""
    if axes == 2 and window[-1] is None:
        return avg_pool(call, x, *window[:-1])
    return _resampled(call, x, partial(_averaging, window), axes)


def average_backward(axes: int, call: AtenCall, gradient: Tensor, x: Tensor, *window: Any) -> Tensor:
    return _resampled(call, gradient, partial(_averaging, window), axes, backward=True)


def upsample(name: str, backward: bool, call: AtenCall, x: Tensor, size: Sequence[int], *rest: Any) -> Tensor:
    """After the sizes come `align_corners`, if the op has that, and a scale for each axis."""
    *corners, _ = rest[backward : len(rest) - len(size) + 1]
    scales = rest[-len(size) :]

    def interpolate(rows: Any, length: int, axis: int) -> Any:
        return getattr(torch.ops.aten, name).default(rows, [1, length], *corners, None, scales[axis])

    return _resampled(call, x, interpolate, len(size), backward)


_AS_IN_TWO_DIMENSIONS = {
    **{f"upsample_nearest{rank}d": "upsample_nearest2d" for rank in (1, 2, 3)},
    **{f"_upsample_nearest_exact{rank}d": "_upsample_nearest_exact2d" for rank in (1, 2, 3)},
    **dict.fromkeys(("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"), "upsample_bilinear2d"),
    **{name: name for name in ("upsample_bicubic2d", "_upsample_bicubic2d_aa", "_upsample_bilinear2d_aa")},
}.items()

LOWERINGS = MappingProxyType(
    {
        **{f"{name}.default": partial(upsample, planar, False) for name, planar in _AS_IN_TWO_DIMENSIONS},
        **{f"{name}_backward.default": partial(upsample, planar, True) for name, planar in _AS_IN_TWO_DIMENSIONS},
        **{f"avg_pool{axes}d": partial(average, axes) for axes in (2, 3)},
        **{f"avg_pool{axes}d_backward": partial(average_backward, axes) for axes in (2, 3)},
        "_adaptive_avg_pool2d": adaptive_avg_pool,
        "_adaptive_avg_pool2d_backward": lambda call, gradient, x: _resampled(call, gradient, _adaptive, 2, True),
        "_adaptive_avg_pool3d": adaptive_avg_pool,
    }
)
