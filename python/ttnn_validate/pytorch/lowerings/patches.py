"""A convolution as a matrix product of its windows. That takes more DRAM than TT-NN's own op, and far less L1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..tensors import Shape, Tensor, constant, full
from .call import AtenCall
from .elementwise import elementwise
from .indexing import rows_at
from .matmul import product
from .movement import joined


def convolution_as_product(call: AtenCall, x: Tensor, weight: Tensor, bias: Tensor | None, *window: Any) -> Tensor:
    *geometry, transposed, _output_padding, groups = window
    batch, channels = x.shape[:2]
    pixels = x.swap(0, 1).reshape((channels, -1)).swap(0, 1)
    with_padding = joined([pixels, full((1, channels), 0, x.dtype)], 0)
    places = _places(x.shape, call.shape, weight.shape[2:], geometry=geometry, transposed=transposed)
    taps = rows_at(with_padding, constant(places))
    windows = taps.swap(0, 1).reshape((groups, -1, places.shape[1])).swap(1, 2)

    filters = weight.reshape((groups, -1, weight.shape[1], math.prod(weight.shape[2:])))
    if not transposed:
        filters = filters.permute((0, 2, 1, 3))
    filters = filters.swap(2, 3).reshape((groups, windows.shape[2], -1))

    result = product(call, windows, filters).swap(1, 2).reshape((call.shape[1], -1))
    if bias:
        result = elementwise("add", result, bias.reshape((-1, 1)))
    return result.reshape((call.shape[1], batch, -1)).swap(0, 1).reshape(call.shape)


def _places(source: Shape, target: Shape, kernel: Shape, *, geometry: Sequence[Sequence[int]], transposed: bool) -> Any:
    """The pixel that each tap reads in each window, by tap. The one after the last stands for padding."""
    batch, _, *sizes = source
    places = torch.arange(batch).reshape(1, batch)
    inside = torch.ones_like(places, dtype=torch.bool)
    for axis, (size, count, length) in enumerate(zip(sizes, target[2:], kernel, strict=True)):
        stride, padding, dilation = (values[axis % len(values)] for values in geometry)
        offsets = torch.arange(length).reshape(-1, 1) * dilation - padding
        if transposed:
            distances = torch.arange(count) - offsets
            along = torch.where(distances % stride == 0, distances // stride, -1)
        else:
            along = torch.arange(count) * stride + offsets
        along = along[None, :, None, :]
        shape = places.size(0) * length, places.size(1) * count
        places = (places[:, None, :, None] * size + along).reshape(shape)
        inside = (inside[:, None, :, None] & (along >= 0) & (along < size)).reshape(shape)
    return torch.where(inside, places, batch * math.prod(sizes))
