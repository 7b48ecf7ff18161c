"""Pooling and upsampling, with the channels last."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints
from ..semantics import computes, in_both
from .convolution import margins, per_axis


def taps(x: Array, window: Any, fills: Any) -> Any:
    """For each place in the window, what every window has there. `fills` are for the padding and for beyond it."""
    kernel, stride, padding, dilation, ceil_mode = window
    counts, beyond = [], []
    for axis in range(2):
        size, (before, after) = x.shape[axis + 1], padding[2 * axis : 2 * axis + 2]
        room = size + before + after - (kernel[axis] - 1) * dilation[axis] - 1
        count = (room + (stride[axis] - 1) * ceil_mode) // stride[axis] + 1
        counts.append(count - (ceil_mode and (count - 1) * stride[axis] >= size + before))
        beyond.append((0, max((counts[-1] - 1) * stride[axis] - room, 0)))
    x = np.pad(x, ((0, 0), padding[:2], padding[2:], (0, 0)), constant_values=fills[0])
    x = np.pad(x, ((0, 0), *beyond, (0, 0)), constant_values=fills[1])
    return [
        x[:, row * dilation[0] :: stride[0], column * dilation[1] :: stride[1]][:, : counts[0], : counts[1]]
        for row, column in np.ndindex(*kernel)
    ]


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
    """The images, and the window as `taps` takes it."""
    images = x.reshape(batch_size, input_height, input_width, -1) if batch_size else x
    window = per_axis(kernel_size or kernel, 2), per_axis(stride, 2), margins(padding, 2), per_axis(dilation, 2)
    return images, (*window, ceil_mode)


def max_pool(x: Array, **geometry: Any) -> Any:
    images, window = pool_geometry(x, **geometry)
    lowest = -np.inf if x.dtype.kind == "f" else images.min()
    result, *others = taps(images, window, (lowest, lowest))
    for other in others:
        result = np.maximum(result, other)
    return result


def max_pool_with_indices(x: Array, **geometry: Any) -> Any:
    """An index counts the positions of one image, row by row."""
    images, window = pool_geometry(x, **geometry)
    numbers = np.arange(images.shape[1] * images.shape[2]).reshape(1, *images.shape[1:3], 1)
    values = np.stack(taps(images, window, (-np.inf, -np.inf)))
    positions = np.broadcast_to(np.stack(taps(numbers, window, (0, 0))), values.shape)
    return values.max(0), np.take_along_axis(positions, values.argmax(0)[None], 0)[0]


def avg_pool(x: Array, *, count_include_pad: bool = True, divisor_override: int = 0, **geometry: Any) -> Any:
    images, window = pool_geometry(x, **geometry)
    present = np.ones((1, *images.shape[1:3], 1), np.float32)
    counts = sum(taps(present, window, (count_include_pad, 0)))
    return sum(taps(images, window, (0, 0))) / (divisor_override or counts)


def global_avg_pool(x: Array) -> Any:
    return x.mean((-3, -2), np.float64)


def upsample(x: Array, *, shape: Ints, mode: str = "nearest") -> Any:
    """Bilinear takes a pixel's centre for its position, as PyTorch does without `align_corners`."""
    for axis in (1, 2):
        size, positions = x.shape[axis], np.arange(shape[axis])
        if mode == "nearest":
            x = np.take(x, positions * size // shape[axis], axis)
            continue
        centres = {"bilinear": np.clip((positions + 0.5) * size / shape[axis] - 0.5, 0, size - 1)}[mode]
        below = centres.astype(np.int64)
        share = (centres - below).astype(np.float32).reshape(-1, *[1] * (3 - axis))
        x = np.take(x, below, axis) * (1 - share) + np.take(x, np.minimum(below + 1, size - 1), axis) * share
    return x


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
