"""Convolutions and pools. TT-NN wants images row-major, with the channels last and all else in one dimension."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from ...dialect import attributes
from ...model.types import DType
from ..tensors import FLOAT, INTEGER, Form, NoLowering, Operation, Shape, Tensor, op
from .call import AtenCall


def flattened(images: Tensor) -> Tensor:
    return images.permute((0, 2, 3, 1)).reshape((1, 1, -1, images.shape[1])).to(FLOAT, tiled=False)


def flat_shape(shape: Shape) -> Shape:
    return 1, 1, shape[0] * shape[2] * shape[3], shape[1]


def unflattened(flat: Tensor, shape: Shape) -> Tensor:
    return flat.to().reshape((shape[0], *shape[2:], shape[1])).permute((0, 3, 1, 2))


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
) -> Any:
    if x.rank == 5:
        return NotImplemented
    window = {"stride": stride, "padding": padding, "dilation": dilation}
    window |= {"output_padding": output_padding} if transposed else {}
    shape = call.shape
    if x.rank == 3:
        # A signal is an image of one row.
        x, weight = (part.reshape((*part.shape[:2], 1, -1)) for part in (x, weight))
        window = {name: [int("padding" not in name), *values] for name, values in window.items()}
        shape = (*shape[:2], 1, shape[2])
    sizes = dict(zip(("batch_size", "in_channels", "input_height", "input_width"), x.shape, strict=True))
    sizes |= {"out_channels": shape[1], "groups": groups}
    weights = call.weight_format(weight)
    texts: Any = {
        **{name: attributes.integer(size, "i32") for name, size in sizes.items()},
        **{
            name: attributes.array(pair(values)) for name, values in {**window, "kernel_size": weight.shape[2:]}.items()
        },
        "conv2d_config": attributes.conv2d_config(weights_dtype=weights, config_tensors_in_dram=True),
        "compute_config": call.product_config,
    }
    # The op prepares its weights itself, on the host.
    parameters = [weight, bias.reshape((1, 1, 1, -1))] if bias else [weight]
    operands = flattened(x), *(part.to(tiled=False, on_host=True) for part in parameters)
    name = "conv_transpose2d" if transposed else "conv2d"
    flat = op(name, *operands, shape=flat_shape(shape), tiled=True, takes_device=True, **texts)
    return unflattened(flat, shape).reshape(call.shape)


def _pool(
    name: str, call: AtenCall, x: Tensor, window: Sequence[Any], dtypes: Sequence[DType], **more: str
) -> list[Tensor]:
    kernel, stride, padding, dilation, ceil_mode = window
    if not x.dtype.is_float:
        raise NoLowering("TT-NN pools floats only")
    images, shape = x.with_rank(4), (1, *call.shape)[-4:]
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
    pool = Operation(name, (flattened(images),), forms, texts)
    results = (pool.result(i).to(FLOAT if dtype is FLOAT else INTEGER) for i, dtype in enumerate(dtypes))
    return [unflattened(result, shape).reshape(call.shape) for result in results]


def max_pool(call: AtenCall, x: Tensor, *window: Any) -> list[Tensor]:
    """Finding the indices costs much L1, so that op runs only if they are used."""
    (values,) = _pool("max_pool2d", call, x, window, [FLOAT])
    index = DType.U16 if x.shape[-2] * x.shape[-1] < 1 << 16 else DType.U32
    return [values, _pool("max_pool2d_with_indices", call, x, window, [FLOAT, index])[1]]


def avg_pool(
    call: AtenCall, x: Tensor, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, count_pad: bool
) -> Tensor:
    window = kernel, stride, padding, [1], ceil_mode
    return _pool("avg_pool2d", call, x, window, [FLOAT], count_include_pad=attributes.boolean(count_pad))[0]


LOWERINGS = MappingProxyType({"convolution": convolution, "max_pool2d_with_indices": max_pool})
