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


def _resampled(call: AtenCall, x: Tensor, resample: Resampler, *, axes: int, backward: bool = False) -> Tensor:
    """`x`, resampled over its last `axes` dimensions. For a gradient, the matrices are the op's own, transposed."""
    if not x.dtype.is_float:
        raise NoLowering("it resamples integers")
    for dim in range(-axes, 0):
        source = call.shape[dim] if backward else x.shape[dim]
        target = x.shape[dim] if backward else call.shape[dim]
        identity = torch.eye(source)
        matrix = resample(identity.reshape(1, source, 1, source), target, axes + dim).reshape(source, target)
        if torch.equal(matrix, identity):
            continue
        lines = x.swap(dim, -1)
        rows = product(call, lines.reshape((-1, x.shape[dim])), constant(matrix.T if backward else matrix))
        x = rows.reshape((*lines.shape[:-1], -1)).swap(dim, -1)
    return x


def _adaptive(rows: Any, length: int, axis: int) -> Any:
    return torch.nn.functional.adaptive_avg_pool2d(rows, (1, length))


def adaptive_avg_pool(call: AtenCall, x: Tensor, size: list[int]) -> Tensor:
    if set(size) == {1}:
        return reduced("mean", x, range(-len(size), 0))
    return _resampled(call, x, _adaptive, axes=len(size))


def adaptive_avg_pool_backward(call: AtenCall, gradient: Tensor, x: Tensor) -> Tensor:
    return _resampled(call, gradient, _adaptive, axes=2, backward=True)


def _averaging(window: Sequence[Any], rows: Any, length: int, axis: int) -> Any:
    kernel, stride, padding, ceil_mode, count_pad, divisor = window

    def along_axis(values: Sequence[int]) -> int:
        return values[axis % len(values)]

    if divisor and axis > 0:
        # The first axis has divided by all of it.
        divisor = 1
    return torch.nn.functional.avg_pool2d(
        rows,
        kernel_size=(1, along_axis(kernel)),
        stride=(1, along_axis(stride or kernel)),
        padding=(0, along_axis(padding)),
        ceil_mode=ceil_mode,
        count_include_pad=count_pad,
        divisor_override=divisor,
    )


def average(axes: int, call: AtenCall, x: Tensor, *window: Any) -> Tensor:
    *geometry, divisor = window
    # tt-mlir's pool is planar, and takes no divisor.
    if axes == 2 and divisor is None:
        return avg_pool(call, x, *geometry)
    return average_as_products(axes, call, x, *window)


def average_as_products(axes: int, call: AtenCall, x: Tensor, *window: Any) -> Tensor:
    return _resampled(call, x, partial(_averaging, window), axes=axes)


def average_backward(axes: int, call: AtenCall, gradient: Tensor, x: Tensor, *window: Any) -> Tensor:
    return _resampled(call, gradient, partial(_averaging, window), axes=axes, backward=True)


def upsample(name: str, call: AtenCall, x: Tensor, size: Sequence[int], *rest: Any, backward: bool = False) -> Tensor:
    """`name` is the planar op that interpolates in the same way.

    After the sizes come `align_corners`, if the op has that, and a scale for each axis.
    """
    if backward:
        _input_size, *settings = rest
    else:
        settings = list(rest)
    align_corners = settings[: -len(size)]
    scales = settings[-len(size) :]

    def interpolate(rows: Any, length: int, axis: int) -> Any:
        return getattr(torch.ops.aten, name).default(rows, [1, length], *align_corners, None, scales[axis])

    return _resampled(call, x, interpolate, axes=len(size), backward=backward)


_AS_IN_TWO_DIMENSIONS = {
    **{f"upsample_nearest{rank}d": "upsample_nearest2d" for rank in (1, 2, 3)},
    **{f"_upsample_nearest_exact{rank}d": "_upsample_nearest_exact2d" for rank in (1, 2, 3)},
    **dict.fromkeys(("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"), "upsample_bilinear2d"),
    **{name: name for name in ("upsample_bicubic2d", "_upsample_bicubic2d_aa", "_upsample_bilinear2d_aa")},
}.items()

LOWERINGS = MappingProxyType(
    {
        **{f"{name}.default": partial(upsample, planar) for name, planar in _AS_IN_TWO_DIMENSIONS},
        **{
            f"{name}_backward.default": partial(upsample, planar, backward=True)
            for name, planar in _AS_IN_TWO_DIMENSIONS
        },
        **{f"avg_pool{axes}d": partial(average, axes) for axes in (2, 3)},
        **{f"avg_pool{axes}d_backward": partial(average_backward, axes) for axes in (2, 3)},
        "_adaptive_avg_pool2d": adaptive_avg_pool,
        "_adaptive_avg_pool2d_backward": adaptive_avg_pool_backward,
        "_adaptive_avg_pool3d": adaptive_avg_pool,
    }
)
