"""Convolutions. TTNN flattens its images to [1, 1, batch x height x width, channels]; TTIR names each axis."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints, NotComputable
from ..semantics import computes
from .movement import pad

PATCH_ELEMENTS = 1 << 24
"""How many to unfold at a time."""


def per_axis(value: Ints | int, rank: int) -> Ints:
    return (value,) * rank if isinstance(value, int) else tuple(value)


def margins(padding: Ints | int, rank: int, paired: bool = False) -> Ints:
    """Before and after each axis in turn. Unless `paired`, `padding` gives every axis's start before any end."""
    sizes = per_axis(padding, rank)
    if len(sizes) == 2 * rank and paired:
        return sizes
    return tuple(size for pair in zip(sizes[:rank], sizes[-rank:], strict=True) for size in pair)


def convolve(
    x: Array, weight: Array, bias: Array | None, stride: Ints, padding: Ints, dilation: Ints, groups: int, math: Exact
) -> Any:
    """`x` has its channels last, and `weight` is [out, in, ...]."""
    rank = x.ndim - 2
    if weight.ndim != x.ndim or weight.shape[1] * groups != x.shape[-1]:
        raise NotComputable("its weights were prepared for the chip outside the graph")
    spans = [(size - 1) * gap + 1 for size, gap in zip(weight.shape[2:], dilation, strict=True)]
    padded = pad(x, padding=(0, 0, *padding, 0, 0), value=0)
    spatial: Any = tuple(range(1, rank + 1))
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, spatial)
    windows = windows[tuple(slice(None, None, step) for step in (1, *stride, 1, *dilation))]
    positions = windows.shape[: rank + 1]
    # [group, batch, position..., offset..., channel]
    windows = windows.reshape(*positions, groups, weight.shape[1], *weight.shape[2:])
    windows = np.moveaxis(windows, (rank + 1, rank + 2), (0, -1))
    filters = np.moveaxis(weight, 1, -1).reshape(groups, len(weight) // groups, -1).swapaxes(1, 2)
    result = np.empty((*positions, len(weight)), np.float32)
    band = max(1, PATCH_ELEMENTS * positions[1] // max(windows.size, 1))
    for row in range(0, positions[1], band):
        patches = windows[:, :, row : row + band].reshape(groups, -1, filters.shape[1])
        part = result[:, row : row + band]
        part[...] = math.filter(patches, filters, weight.shape[2]).swapaxes(0, 1).reshape(part.shape)
    return result if bias is None else result + bias.reshape(-1)[: len(weight)]


def convolve_transposed(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    output_padding: Ints,
    dilation: Ints,
    groups: int,
    math: Exact,
) -> Any:
    """A convolution of the spread-out image with the mirrored filter. `weight` is [in, out, height, width]."""
    batch, height, width, channels = x.shape
    if weight.ndim != 4 or len(weight) != channels:
        raise NotComputable("its weights were prepared for the chip outside the graph")
    spread = np.zeros((batch, (height - 1) * stride[0] + 1, (width - 1) * stride[1] + 1, channels), x.dtype)
    spread[:, :: stride[0], :: stride[1]] = x
    grouped = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    mirrored = grouped.reshape(-1, *grouped.shape[2:])[..., ::-1, ::-1]
    reach = [(size - 1) * gap for size, gap in zip(weight.shape[2:], dilation, strict=True)]
    around = tuple(reach[side // 2] - padding[side] + side % 2 * output_padding[side // 2] for side in range(4))
    return convolve(spread, mirrored, bias, (1, 1), around, dilation, groups, math)


def conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    batch_size: int,
    stride: Ints | int,
    padding: Ints,
    dilation: Ints | int = 1,
    groups: int = 1,
    input_depth: int | None = None,
    input_height: int | None = None,
    input_width: int | None = None,
    input_length: int | None = None,
    output_padding: Ints | None = None,
    padding_mode: str = "zeros",
    math: Exact = EXACT,
) -> Any:
    """In one to three dimensions. With an `output_padding` it is transposed."""
    sizes = [size for size in (input_depth, input_height, input_width, input_length) if size is not None]
    x, rank = x.reshape(batch_size, *sizes, -1), len(sizes)
    steps, gaps = per_axis(stride, rank), per_axis(dilation, rank)
    if output_padding is not None:
        return convolve_transposed(x, weight, bias, steps, margins(padding, rank), output_padding, gaps, groups, math)
    if rank == 3 and weight.ndim == x.ndim:
        # The channels are padded to an alignment, and the prepared weights with zeros to match.
        x = x[..., : weight.shape[1] * groups]
    around = margins(padding, rank, paired=True)
    if padding_mode != "zeros":
        mode: Any = {"replicate": "edge"}[padding_mode]
        x, around = np.pad(x, np.reshape((0, 0, *around, 0, 0), (-1, 2)), mode), (0, 0) * rank
    return convolve(x, weight.reshape(weight.shape[: x.ndim]), bias, steps, around, gaps, groups, math)


def ttir_conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    stride: Ints | int,
    padding: Ints | int,
    dilation: Ints | int = 1,
    groups: int = 1,
    output_padding: Ints | int | None = None,
    padding_mode: str = "zeros",
    batch_dim: int = 0,
    depth_dim: int = 1,
    height_dim: int = -3,
    width_dim: int = -2,
    length_dim: int = 1,
    channel_dim: int = -1,
) -> Any:
    rank = x.ndim - 2
    axes = (batch_dim, *([length_dim], [height_dim, width_dim], [depth_dim, height_dim, width_dim])[rank - 1])
    x = x.transpose(*axes, channel_dim)
    sizes: Any = dict(zip(("input_width", "input_height", "input_depth"), x.shape[-2:0:-1], strict=False))
    result = conv(
        x,
        weight,
        bias,
        batch_size=len(x),
        stride=stride,
        padding=per_axis(padding, rank) if output_padding is not None else margins(padding, rank),
        dilation=dilation,
        groups=groups,
        output_padding=None if output_padding is None else per_axis(output_padding, rank),
        padding_mode=padding_mode,
        **sizes,
    )
    return np.moveaxis(result, range(x.ndim), (*axes, channel_dim))


def conv_transposed(*operands: Any, output_padding: Ints = (0, 0), math: Exact = EXACT, **geometry: Any) -> Any:
    return conv(*operands, output_padding=output_padding, math=math, **geometry)


def ttir_conv_transposed(*operands: Any, output_padding: Ints | int = 0, **geometry: Any) -> Any:
    return ttir_conv(*operands, output_padding=output_padding, **geometry)


_NAMES = ("conv1d", "conv2d", "conv3d")
_IN_THE_WEIGHTS = ("in_channels", "out_channels", "kernel_size")

SEMANTICS = MappingProxyType(
    {
        **{f"ttnn.{name}": computes(conv, *_IN_THE_WEIGHTS) for name in _NAMES},
        **{f"ttir.{name}": computes(ttir_conv, "channel_last") for name in _NAMES},
        "ttir.conv_transpose2d": computes(ttir_conv_transposed, "channel_last"),
        "ttnn.conv_transpose2d": computes(conv_transposed, *_IN_THE_WEIGHTS),
    }
)
