"""Pooling and upsampling, with the channels last."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..exact import EXACT, Array, Exact, Ints
from ..semantics import computes, in_both
from .convolution import margins, per_axis


class PoolWindow(NamedTuple):
    """How a pool's window slides over the height and the width."""

    kernel: Ints
    stride: Ints
    padding: Ints
    """Top, bottom, left, right."""
    dilation: Ints
    ceil_mode: bool


def window_count(window: PoolWindow, axis: int, size: int) -> tuple[int, int]:
    """How many windows fit along an axis of this size, and how far the last one reaches beyond the padding."""
    stride = window.stride[axis]
    before, after = window.padding[2 * axis : 2 * axis + 2]
    span = (window.kernel[axis] - 1) * window.dilation[axis] + 1
    room = size + before + after - span
    if not window.ceil_mode:
        return room // stride + 1, 0
    count = (room + stride - 1) // stride + 1
    # No window may start after the image.
    if (count - 1) * stride >= size + before:
        count -= 1
    return count, max((count - 1) * stride - room, 0)


def taps(x: Array, window: PoolWindow, *, in_padding: Any, beyond_padding: Any) -> Any:
    """For each place in the window, what every window has there. The keywords are the values outside the image."""
    rows, below = window_count(window, axis=0, size=x.shape[1])
    columns, right = window_count(window, axis=1, size=x.shape[2])
    x = np.pad(x, ((0, 0), window.padding[:2], window.padding[2:], (0, 0)), constant_values=in_padding)
    x = np.pad(x, ((0, 0), (0, below), (0, right), (0, 0)), constant_values=beyond_padding)
    result = []
    for row, column in np.ndindex(*window.kernel):
        top = row * window.dilation[0]
        left = column * window.dilation[1]
        strided = x[:, top :: window.stride[0], left :: window.stride[1]]
        result.append(strided[:, :rows, :columns])
    return result


def pool_geometry(
    x: Array,
    *,
    stride: Ints | int,
    padding: Ints | int,
    kernel: Ints | int = 1,
    kernel_size: Ints | None = None,
    dilation: Ints | int = 1,
    ceil_mode: bool = False,
    batch_size: int = 0,
    input_height: int = 0,
    input_width: int = 0,
) -> Any:
    """The images as [batch, height, width, channels], and the window, from either dialect's attributes."""
    images = x.reshape(batch_size, input_height, input_width, -1) if batch_size else x
    window = PoolWindow(
        kernel=per_axis(kernel_size or kernel, 2),
        stride=per_axis(stride, 2),
        padding=margins(padding, 2),
        dilation=per_axis(dilation, 2),
        ceil_mode=ceil_mode,
    )
    return images, window


def max_pool(x: Array, **geometry: Any) -> Any:
    images, window = pool_geometry(x, **geometry)
    lowest = -np.inf if x.dtype.kind == "f" else images.min()
    result, *others = taps(images, window, in_padding=lowest, beyond_padding=lowest)
    for other in others:
        result = np.maximum(result, other)
    return result


def max_pool_with_indices(x: Array, **geometry: Any) -> Any:
    """The maxima, and where each is. An index counts the positions of one image, row by row."""
    images, window = pool_geometry(x, **geometry)
    numbers = np.arange(images.shape[1] * images.shape[2]).reshape(1, *images.shape[1:3], 1)
    values = np.stack(taps(images, window, in_padding=-np.inf, beyond_padding=-np.inf))
    positions = np.stack(taps(numbers, window, in_padding=0, beyond_padding=0))
    winners = values.argmax(0)[None]
    indices = np.take_along_axis(np.broadcast_to(positions, values.shape), winners, 0)[0]
    return values.max(0), indices


def avg_pool(
    x: Array, *, count_include_pad: bool = True, divisor_override: int = 0, math: Exact = EXACT, **geometry: Any
) -> Any:
    images, window = pool_geometry(x, **geometry)
    if window.kernel == images.shape[1:3] and not any(window.padding) and not divisor_override:
        return global_avg_pool(images, math=math)
    present = np.ones((1, *images.shape[1:3], 1), np.float32)
    counts = divisor_override or sum(taps(present, window, in_padding=count_include_pad, beyond_padding=0))
    return math.average(taps(images, window, in_padding=0, beyond_padding=0), np.asarray(counts, np.float32))


def global_avg_pool(x: Array, *, math: Exact = EXACT) -> Any:
    """TT-NN has it as a sum, and not as a pool."""
    pixels = x.reshape(*x.shape[:-3], -1, x.shape[-1])
    return math.sum(pixels, (pixels.ndim - 2,), scale=1 / pixels.shape[-2])


def upsample(x: Array, *, shape: Ints, mode: str = "nearest") -> Any:
    for axis in (1, 2):
        if mode == "nearest":
            sources = np.arange(shape[axis]) * x.shape[axis] // shape[axis]
            x = np.take(x, sources, axis)
        else:
            resize = {"bilinear": resized_linearly}[mode]
            x = resize(x, axis, shape[axis])
    return x


def resized_linearly(x: Array, axis: int, new_size: int) -> Any:
    """Interpolates along one axis. A pixel lies at its centre, as in PyTorch without `align_corners`."""
    size = x.shape[axis]
    centres = np.clip((np.arange(new_size) + 0.5) * size / new_size - 0.5, 0, size - 1)
    below = centres.astype(np.int64)
    above = np.minimum(below + 1, size - 1)
    later_axes = [1] * (3 - axis)
    share = (centres - below).astype(np.float32).reshape(-1, *later_axes)
    return np.take(x, below, axis) * (1 - share) + np.take(x, above, axis) * share


_PLACEMENT = ("applied_shard_scheme", "channel_last", "channels", "config_tensors_in_dram", "reallocate_halo_output")

SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "avg_pool2d": computes(avg_pool, *_PLACEMENT, "in_place_halo"),
                "global_avg_pool2d": computes(global_avg_pool),
                "max_pool2d": computes(max_pool, *_PLACEMENT, "in_place_halo"),
                "max_pool2d_with_indices": computes(max_pool_with_indices, *_PLACEMENT, "in_place_halo"),
            }
        ),
        "ttir.upsample2d": computes(upsample, "scale_factor", "channel_last"),
        "ttnn.upsample": computes(upsample, "scale_factor"),
    }
)
