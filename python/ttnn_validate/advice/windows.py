"""The dimensions of a convolution or a pool, which are in its attributes and not in its operand's shape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from ..dialect import attributes as spell
from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..handlers.case import tensors_among
from ..ir.type_builder import interleaved_like
from ..model.program import Op, Value
from ..model.types import TILE, Buffer, DType
from .resizing import Dimension, Shape, resized_op

_UNITS = MappingProxyType(
    {
        "batch_size": "images",
        "input_height": "rows",
        "input_width": "columns",
        "channels": "channels",
        "in_channels": "input channels",
        "out_channels": "output channels",
    }
)
_SIDES = ("input_height", "input_width")
_LARGEST_FIXED_KERNEL = 7
_TRANSPOSED = "ttnn.conv_transpose2d"


def window_dimensions(op: Op) -> Iterator[Dimension]:
    for name, unit in _UNITS.items():
        size = op.attributes.get(name)
        counts_channels = name.endswith("channels")
        if not isinstance(size, int) or (counts_channels and op.attributes.get("groups", 1) != 1):
            continue
        step = TILE if counts_channels and size > TILE else 1
        place = f"its {name}, with its kernel" if _kernel_follows(op, name) else f"its {name}"
        yield Dimension(unit, place, size, step, partial(_resize, op, name))


def _kernel_follows(op: Op, name: str) -> bool:
    """Whether the kernel is as large as it is because the image is: in a global pool, or a gradient of weights."""
    if name not in _SIDES or op.name == _TRANSPOSED:
        return False
    axis = _SIDES.index(name)
    kernel = op.attributes["kernel_size"][axis]
    return bool(kernel > _LARGEST_FIXED_KERNEL and 2 * kernel * op.attributes["dilation"][axis] > op.attributes[name])


def _resize(op: Op, name: str, size: int) -> Op:
    sizes = {each: op.attributes[each] for each in _UNITS if each in op.attributes} | {name: size}
    _, _, integer_type = op.attributes.texts[name].rpartition(" ")
    texts = {name: spell.integer(size, integer_type)}
    kernel = list(op.attributes["kernel_size"])
    is_pool = traits_of(op.name).family is Family.POOL
    if _kernel_follows(op, name):
        axis = _SIDES.index(name)
        kernel[axis] = max(kernel[axis] * size // op.attributes[name], 1)
        texts["kernel_size"] = spell.array(kernel)
    batch = sizes["batch_size"]
    height, width = (sizes[side] for side in _SIDES)
    new_height, new_width = (_result_side(op, axis, sizes[_SIDES[axis]], kernel[axis]) for axis in (0, 1))
    fan_in = sizes["channels" if is_pool else "in_channels"]
    fan_out = sizes["channels" if is_pool else "out_channels"]
    image = _image(op.operands[0], batch, height, width, fan_in)
    results = {n: _image(value, batch, new_height, new_width, fan_out) for n, value in enumerate(op.results)}
    resized = resized_op(op, {0: image}, results, texts)
    return resized if is_pool else _with_unprepared_weights(resized, sizes)


def _image(value: Value, batch: int, height: int, width: int, channels: int) -> Shape:
    """NHWC, flattened if the value is."""
    if value.tensor.shape[:2] == (1, 1):
        return 1, 1, batch * height * width, channels
    return batch, height, width, channels


def _result_side(op: Op, axis: int, size: int, kernel: int) -> int:
    padding = op.attributes["padding"]
    both_sides = 2 * padding[axis] if len(padding) == 2 else padding[2 * axis] + padding[2 * axis + 1]
    reach = op.attributes["dilation"][axis] * (kernel - 1) + 1
    stride = op.attributes["stride"][axis]
    if op.name == _TRANSPOSED:
        return int((size - 1) * stride - both_sides + reach + op.attributes["output_padding"][axis])
    if size + both_sides < reach:
        # TT-NN crashes on that.
        raise ValueError("the kernel is larger than the image")
    return int((size + both_sides - reach) // stride + 1)


def _with_unprepared_weights(op: Op, sizes: Mapping[str, int]) -> Op:
    """Prepared weights fit one geometry only, so the convolution gets plain ones, and prepares them itself."""
    fan_in = sizes["in_channels"]
    fan_out = sizes["out_channels"]
    groups = op.attributes.get("groups", 1)
    channels = (fan_in, fan_out // groups) if op.name == _TRANSPOSED else (fan_out, fan_in // groups)
    shapes = {1: (*channels, *op.attributes["kernel_size"]), 2: (1, 1, 1, fan_out)}
    operands = list(op.operands)
    for position, type in tensors_among(op.operands).items():
        if position in shapes:
            dtype = DType.BF16 if type.dtype.is_block_float else type.dtype
            plain = interleaved_like(type, shapes[position], dtype, tiled=False, buffer=Buffer.HOST)
            operands[position] = Value(operands[position].id, plain)
    return replace(op, operands=tuple(operands))
