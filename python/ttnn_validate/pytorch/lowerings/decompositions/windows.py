"""Convolutions of volumes, and the gradients of convolutions and pools."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from ..call import Lowering


class _Axis(NamedTuple):
    """How a window moves along one dimension."""

    kernel: int
    stride: int
    padding: int
    dilation: int

    def travel(self, size: int) -> int:
        """How far the window can move over this many elements."""
        return size + 2 * self.padding - (self.kernel - 1) * self.dilation - 1


def _per_axis(values: Sequence[int], count: int) -> Sequence[int]:
    """One number stands for all axes."""
    return list(values) * count if len(values) == 1 else values


def _taps(x: Any, axes: Sequence[_Axis], counts: Sequence[int]) -> Iterator[Any]:
    """For each place in the window, what every window has there. `counts` is the number of windows along each axis."""
    margins = []
    for axis in reversed(axes):
        margins += [axis.padding, axis.padding]
    padded = functional.pad(x, margins)
    for place in itertools.product(*(range(axis.kernel) for axis in axes)):
        slices = []
        for offset, axis, count in zip(place, axes, counts, strict=True):
            first = offset * axis.dilation
            last = first + (count - 1) * axis.stride
            slices.append(slice(first, last + 1, axis.stride))
        yield padded[(..., *slices)]


def convolution_3d(x: Any, weight: Any, bias: Any, *window: Any) -> Any:
    """A sum of planar convolutions, one for each depth of the filter."""
    stride, padding, dilation = (_per_axis(values, 3) for values in window[:3])
    *_, groups = window
    in_depth = _Axis(kernel=weight.size(2), stride=stride[0], padding=padding[0], dilation=dilation[0])
    depth = in_depth.travel(x.size(2)) // in_depth.stride + 1
    planes = []
    for offset, slab in enumerate(_taps(x.movedim(2, -1), [in_depth], [depth])):
        plane = functional.conv2d(
            slab.movedim(-1, 1).flatten(0, 1),
            weight[:, :, offset],
            bias=bias if offset == 0 else None,
            stride=stride[1:],
            padding=padding[1:],
            dilation=dilation[1:],
            groups=groups,
        )
        planes.append(plane)
    return sum(planes[1:], planes[0]).unflatten(0, (-1, depth)).transpose(1, 2)


def convolution_backward(gradient: Any, x: Any, weight: Any, _bias_sizes: Any, *window: Any) -> Any:
    """The gradients of the input, the weight and the bias."""
    stride, padding, dilation = (_per_axis(values, x.dim() - 2) for values in window[:3])
    transposed, _output_padding, groups, (_, needs_weight, _) = window[3:]
    axes = [_Axis(*settings) for settings in zip(weight.shape[2:], stride, padding, dilation, strict=True)]
    # The window moves over `wide`, and `narrow` has one element for each place where it stops.
    wide = gradient if transposed else x
    narrow = x if transposed else gradient
    counts = narrow.shape[2:]

    unreached = [0] * len(axes)
    if not transposed:
        sizes = zip(axes, wide.shape[2:], counts, strict=True)
        unreached = [axis.travel(size) - (count - 1) * axis.stride for axis, size, count in sizes]
    of_x = torch.ops.aten.convolution(
        gradient,
        weight,
        bias=None,
        stride=stride,
        padding=padding,
        dilation=dilation,
        transposed=not transposed,
        output_padding=unreached,
        groups=groups,
    )

    def by_group(images: Any) -> Any:
        return images.transpose(0, 1).reshape(groups, images.size(1) // groups, -1)

    of_weight = None
    if needs_weight:
        rows = by_group(narrow)
        products = [rows @ by_group(tap).transpose(1, 2) for tap in _taps(wide, axes, counts)]
        by_tap = torch.cat(products, 1).reshape(groups, math.prod(weight.shape[2:]), -1)
        of_weight = by_tap.transpose(1, 2).reshape(weight.shape)
    of_bias = gradient.transpose(0, 1).flatten(1).sum(1)
    return of_x, of_weight, of_bias


def max_pool_backward(gradient: Any, x: Any, *rest: Any) -> Any:
    *_window, indices = rest
    places = indices.flatten(-2)
    return torch.zeros_like(x).flatten(-2).scatter_add(-1, places, gradient.flatten(-2)).reshape(x.shape)


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        "convolution": convolution_3d,
        "convolution_backward": convolution_backward,
        "max_pool2d_with_indices_backward": max_pool_backward,
    }
)
