"""Convolutions and pools. TT-NN wants images row-major, with the channels last and all else in one dimension."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from ...dialect import attributes
from ...model.types import DType
from ..tensors import FLOAT, INTEGER, Form, NoLowering, Operation, Shape, Tensor, index_dtype, op
from .call import AtenCall
from .patches import convolution_as_product

_SIGNAL_RANK = 3
_IMAGE_RANK = 4
_VOLUME_RANK = 5
# For each setting of a window, the value that leaves an axis of one element as it is.
_NEUTRAL = MappingProxyType({"stride": 1, "padding": 0, "dilation": 1, "output_padding": 0})


def flattened(images: Tensor) -> Tensor:
    """PyTorch's images as TT-NN takes them."""
    channels_last = images.permute((0, 2, 3, 1))
    return channels_last.reshape((1, 1, -1, images.shape[1])).to(tiled=False)


def flat_shape(shape: Shape) -> Shape:
    batch, channels, height, width = shape
    return 1, 1, batch * height * width, channels


def unflattened(flat: Tensor, shape: Shape) -> Tensor:
    batch, channels, height, width = shape
    return flat.to().reshape((batch, height, width, channels)).permute((0, 3, 1, 2))


def pair(values: Sequence[int]) -> Sequence[int]:
    """One number stands for both directions."""
    return [*values, *values][:2]


def convolution(
    call: AtenCall,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
    **fields: int,
) -> Any:
    """Other keywords are fields of the op's config."""
    if x.rank == _VOLUME_RANK and transposed:
        return convolution_as_product(call, x, weight, bias, stride, padding, dilation, True, output_padding, groups)
    if x.rank == _VOLUME_RANK:
        return NotImplemented
    window: dict[str, Sequence[int]] = {"stride": stride, "padding": padding, "dilation": dilation}
    if transposed:
        window["output_padding"] = output_padding
    shape = call.shape
    if x.rank == _SIGNAL_RANK:
        # A signal is an image of one row.
        x = x.reshape((*x.shape[:2], 1, -1))
        weight = weight.reshape((*weight.shape[:2], 1, -1))
        window = {name: [_NEUTRAL[name], *values] for name, values in window.items()}
        shape = (*shape[:2], 1, shape[2])
    window["kernel_size"] = weight.shape[2:]
    sizes = dict(zip(("batch_size", "in_channels", "input_height", "input_width"), x.shape, strict=True))
    sizes |= {"out_channels": shape[1], "groups": groups}
    config = attributes.conv2d_config(weights_dtype=call.weight_format(weight), config_tensors_in_dram=True, **fields)
    texts: Any = {
        **{name: attributes.integer(size, "i32") for name, size in sizes.items()},
        **{name: attributes.array(pair(values)) for name, values in window.items()},
        "conv2d_config": config,
        "compute_config": call.product_config,
    }
    # The op prepares its weights itself, on the host.
    operands = [flattened(x), weight.to(tiled=False, on_host=True)]
    if bias:
        operands.append(bias.reshape((1, 1, 1, -1)).to(tiled=False, on_host=True))
    name = "conv_transpose2d" if transposed else "conv2d"
    flat = op(name, *operands, shape=flat_shape(shape), tiled=True, takes_device=True, **texts)
    return unflattened(flat, shape).reshape(call.shape)


def _pool(
    name: str, call: AtenCall, x: Tensor, *, window: Sequence[Any], dtypes: Sequence[DType], **more: str
) -> list[Tensor]:
    """The results of a pool, one for each of `dtypes`. Other keywords are attributes."""
    kernel, stride, padding, dilation, ceil_mode = window
    if not x.dtype.is_float:
        raise NoLowering("TT-NN pools floats only")
    images = x.with_rank(_IMAGE_RANK)
    shape = (1, *call.shape)[-_IMAGE_RANK:]
    sizes = zip(("batch_size", "channels", "input_height", "input_width"), images.shape, strict=True)
    pairs = {"kernel_size": kernel, "stride": stride or kernel, "padding": padding, "dilation": dilation}
    texts = {
        **{key: attributes.integer(size) for key, size in sizes},
        **{key: attributes.array(pair(values)) for key, values in pairs.items()},
        "ceil_mode": attributes.boolean(ceil_mode),
        "config_tensors_in_dram": "true",
        "reallocate_halo_output": "true",
        **more,
    }
    forms = tuple(Form(flat_shape(shape), dtype, tiled=False) for dtype in dtypes)
    pool = Operation(name, (flattened(images.to(FLOAT)),), forms, attributes=texts)
    results = []
    for position, dtype in enumerate(dtypes):
        flat = pool.result(position).to(FLOAT if dtype is FLOAT else INTEGER)
        results.append(unflattened(flat, shape).reshape(call.shape))
    return results


def max_pool(call: AtenCall, x: Tensor, *window: Any) -> list[Tensor]:
    """The values and their indices. Finding the indices costs much L1, so that op runs only if they are used."""
    (values,) = _pool("max_pool2d", call, x, window=window, dtypes=[FLOAT])
    pixels = x.shape[-2] * x.shape[-1]
    _, indices = _pool("max_pool2d_with_indices", call, x, window=window, dtypes=[FLOAT, index_dtype(pixels)])
    return [values, indices]


def avg_pool(
    call: AtenCall, x: Tensor, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, count_pad: bool
) -> Tensor:
    no_dilation = [1]
    window = kernel, stride, padding, no_dilation, ceil_mode
    counts_padding = attributes.boolean(count_pad)
    (values,) = _pool("avg_pool2d", call, x, window=window, dtypes=[FLOAT], count_include_pad=counts_padding)
    return values


LOWERINGS = MappingProxyType({"convolution": convolution, "max_pool2d_with_indices": max_pool})
