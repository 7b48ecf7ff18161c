"""Convolutions. TTNN flattens its images to [1, 1, batch x height x width, channels]; TTIR names each axis."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints, NotComputable
from ..semantics import computes
from .movement import pad

PATCH_ELEMENTS = 1 << 24
"""How many elements of a convolution's windows to copy out at a time."""


def per_axis(value: Ints | int, rank: int) -> Ints:
    return (value,) * rank if isinstance(value, int) else tuple(value)


def margins(padding: Ints | int, rank: int, paired: bool = False) -> Ints:
    """The padding before and after each axis in turn. Unless `paired`, it is given as all starts, then all ends."""
    sizes = per_axis(padding, rank)
    if len(sizes) == 2 * rank and paired:
        return sizes
    return tuple(size for pair in zip(sizes[:rank], sizes[-rank:], strict=True) for size in pair)


def windows_of(x: Array, kernel: Ints, *, stride: Ints, padding: Ints, dilation: Ints) -> Any:
    """Every window of an image whose channels are last, as [batch, position..., channel, offset...]."""
    spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
    padded = pad(x, padding=(0, 0, *padding, 0, 0), value=0)
    spatial_axes: Any = tuple(range(1, x.ndim - 1))
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, spatial_axes)
    steps = (1, *stride, 1, *dilation)
    return windows[tuple(slice(None, None, step) for step in steps)]


def convolve(
    x: Array,
    weight: Array,
    bias: Array | None,
    *,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    groups: int,
    math: Exact,
) -> Any:
    """A convolution as products of windows and filters. `x` has its channels last, and `weight` is [out, in, ...]."""
    rank = x.ndim - 2
    if weight.ndim != x.ndim or weight.shape[1] * groups != x.shape[-1]:
        raise NotComputable("its weights were prepared for the chip outside the graph")
    out_channels = len(weight)
    windows = windows_of(x, weight.shape[2:], stride=stride, padding=padding, dilation=dilation)
    positions = windows.shape[: rank + 1]
    # To [group, batch, position..., offset..., channel].
    windows = windows.reshape(*positions, groups, *weight.shape[1:])
    windows = np.moveaxis(windows, (rank + 1, rank + 2), (0, -1))
    # To [group, offset and channel, out].
    filters = np.moveaxis(weight, 1, -1).reshape(groups, out_channels // groups, -1).swapaxes(1, 2)
    result = np.empty((*positions, out_channels), np.float32)
    rows = positions[1]
    rows_at_a_time = max(1, PATCH_ELEMENTS * rows // max(windows.size, 1))
    for row in range(0, rows, rows_at_a_time):
        band = slice(row, row + rows_at_a_time)
        patches = windows[:, :, band].reshape(groups, -1, filters.shape[1])
        products = math.filter(patches, filters, rows=weight.shape[2])
        result[:, band] = products.swapaxes(0, 1).reshape(result[:, band].shape)
    return result if bias is None else math.add(result, bias.reshape(-1)[:out_channels])


def convolve_transposed(
    x: Array,
    weight: Array,
    bias: Array | None,
    *,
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
    around: list[int] = []
    for axis, (size, gap) in enumerate(zip(weight.shape[2:], dilation, strict=True)):
        reach = (size - 1) * gap
        around.append(reach - padding[2 * axis])
        around.append(reach - padding[2 * axis + 1] + output_padding[axis])
    return convolve(
        spread, mirrored, bias, stride=(1, 1), padding=tuple(around), dilation=dilation, groups=groups, math=math
    )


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
    """A TTNN convolution in one to three dimensions. With an `output_padding` it is transposed."""
    sizes = [size for size in (input_depth, input_height, input_width, input_length) if size is not None]
    rank = len(sizes)
    x = x.reshape(batch_size, *sizes, -1)
    stride = per_axis(stride, rank)
    dilation = per_axis(dilation, rank)
    if output_padding is not None:
        return convolve_transposed(
            x,
            weight,
            bias,
            stride=stride,
            padding=margins(padding, rank),
            output_padding=output_padding,
            dilation=dilation,
            groups=groups,
            math=math,
        )
    if rank == 3 and weight.ndim == x.ndim:
        # The channels are padded to an alignment, and the prepared weights with zeros to match.
        x = x[..., : weight.shape[1] * groups]
    padding = margins(padding, rank, paired=True)
    if padding_mode != "zeros":
        mode: Any = {"replicate": "edge"}[padding_mode]
        x = np.pad(x, np.reshape((0, 0, *padding, 0, 0), (-1, 2)), mode)
        padding = (0, 0) * rank
    weight = weight.reshape(weight.shape[: x.ndim])
    return convolve(x, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups, math=math)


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
    """A TTIR convolution, whose attributes say which axis is which."""
    rank = x.ndim - 2
    spatial_axes_by_rank = ([length_dim], [height_dim, width_dim], [depth_dim, height_dim, width_dim])
    axes = (batch_dim, *spatial_axes_by_rank[rank - 1], channel_dim)
    x = x.transpose(axes)
    innermost_first = reversed(x.shape[1:-1])
    sizes: Any = dict(zip(("input_width", "input_height", "input_depth"), innermost_first, strict=False))
    if output_padding is None:
        padding = margins(padding, rank)
    else:
        # A transposed convolution orders its padding alike in both dialects.
        padding = per_axis(padding, rank)
        output_padding = per_axis(output_padding, rank)
    result = conv(
        x,
        weight,
        bias,
        batch_size=len(x),
        stride=stride,
        padding=padding,
        dilation=dilation,
        groups=groups,
        output_padding=output_padding,
        padding_mode=padding_mode,
        **sizes,
    )
    return np.moveaxis(result, range(x.ndim), axes)


def conv_transposed(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    output_padding: Ints = (0, 0),
    mirrors: bool = True,
    math: Exact = EXACT,
    **geometry: Any,
) -> Any:
    if not mirrors:
        # Mirroring it twice leaves it as it was.
        weight = weight[..., ::-1, ::-1]
    return conv(x, weight, bias, output_padding=output_padding, math=math, **geometry)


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
