"""TTNN tensors as expressions. A lowering builds them; only those that a result needs become IR."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ..dialect import attributes
from ..ir.type_builder import tensor_type
from ..model.types import Buffer, DType, TensorType

FLOAT = DType.BF16
INTEGER = DType.I32
LARGEST_FLOAT = float(torch.finfo(torch.bfloat16).max)
LARGEST_INTEGER = (1 << 31) - 1
_LARGEST_U16 = (1 << 16) - 1

Shape = tuple[int, ...]
Number = bool | int | float


class NoLowering(Exception):
    """The aten op stays on the host. The text says why."""


@dataclass(frozen=True, eq=False)
class TorchData:
    """Elements that come from PyTorch."""

    name: str
    value: Any
    constant: bool
    """It depends on no input, so the host can arrange it once, before the model runs."""
    variable: str | None = None
    """The aten graph's name for `value`. None for a constant of a lowering's own."""
    steps: tuple[tuple[str, tuple[Shape | int, ...]], ...] = ()
    """Methods of `value` that arrange it, each with its arguments."""

    def arranged(self) -> Any:
        value = self.value
        for method, arguments in self.steps:
            value = getattr(value, method)(*arguments)
        return value


@dataclass(frozen=True, eq=False)
class Form:
    """A tensor's type, as far as a lowering chooses it. It is interleaved in DRAM unless it is on the host."""

    shape: Shape
    dtype: DType
    tiled: bool = True
    on_host: bool = False

    @property
    def type(self) -> TensorType:
        buffer = Buffer.HOST if self.on_host else Buffer.DRAM
        return tensor_type(self.shape, self.dtype, tiled=self.tiled, buffer=buffer)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def volume(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Operation:
    """One TTNN op of an expression. Its name leaves the dialect out, and its attributes are MLIR text."""

    name: str
    operands: tuple[Tensor, ...]
    results: tuple[Form, ...]
    attributes: Mapping[str, str] = field(default_factory=dict)
    takes_device: bool = False

    def result(self, index: int = 0) -> Tensor:
        form = self.results[index]
        return Tensor(form.shape, form.dtype, tiled=form.tiled, on_host=form.on_host, origin=self, index=index)


@dataclass(frozen=True, eq=False)
class Tensor(Form):
    """A result of an `Operation`, or data from PyTorch. Rearranging a constant adds no op: the host does that."""

    origin: Operation | TorchData | None = None
    index: int = 0

    @property
    def constant(self) -> TorchData | None:
        return self.origin if isinstance(self.origin, TorchData) and self.origin.constant else None

    def to(self, dtype: DType | None = None, tiled: bool = True, on_host: bool = False) -> Tensor:
        """Converts it. By default, that is back to the usual form: tiled, in DRAM."""
        dtype = dtype or self.dtype
        if self.constant:
            return replace(self, dtype=dtype, tiled=tiled, on_host=on_host)
        x = self
        if x.dtype is not dtype:
            x = op("typecast", x.to(), dtype=dtype)
        if x.tiled != tiled:
            x = op("to_layout", x, tiled=tiled)
        if on_host:
            return Operation("from_device", (x,), (Form(x.shape, dtype, tiled=tiled, on_host=True),)).result()
        return x

    def reshape(self, sizes: Sequence[int]) -> Tensor:
        known = math.prod(size for size in sizes if size != -1)
        shape = tuple(self.volume // known if size == -1 else size for size in sizes)
        if shape == self.shape:
            return self
        if self.constant:
            return self.arranged("reshape", shape, shape=shape)
        return op("reshape", self, shape=shape, _shape=attributes.ints(shape))

    def permute(self, dims: Sequence[int]) -> Tensor:
        order = tuple(dim % self.rank for dim in dims)
        shape = tuple(self.shape[dim] for dim in order)
        moved = [dim for dim in order if self.shape[dim] != 1]
        if moved == sorted(moved):
            return self.reshape(shape)
        if self.constant:
            return self.arranged("permute", order, shape=shape)
        return op("permute", self, shape=shape, permutation=attributes.array(order, "i64"))

    def swap(self, first: int, second: int) -> Tensor:
        order = list(range(self.rank))
        order[first], order[second] = order[second], order[first]
        return self.permute(order)

    def with_rank(self, rank: int) -> Tensor:
        """With leading sizes of 1, if it has fewer dimensions."""
        return self.reshape((1,) * (rank - self.rank) + self.shape)

    def expand(self, shape: Sequence[int]) -> Tensor:
        x = self.with_rank(len(shape))
        shape = tuple(shape)
        if x.shape == shape:
            return x
        counts = [wanted // size for wanted, size in zip(shape, x.shape, strict=True)]
        if x.constant:
            return x.arranged("expand", shape, shape=shape)
        return op("repeat", x, shape=shape, repeat_dims=attributes.shape(counts))

    def arranged(self, method: str, *arguments: Shape | int, shape: Shape) -> Tensor:
        """This constant, once the host has called one more of PyTorch's methods on it."""
        source = self.constant
        assert source
        return replace(self, shape=shape, origin=replace(source, steps=(*source.steps, (method, arguments))))


def op(
    name: str,
    *operands: Tensor,
    shape: Sequence[int] | None = None,
    dtype: DType | None = None,
    tiled: bool | None = None,
    takes_device: bool = False,
    **texts: str,
) -> Tensor:
    """The one result of a new op. It is like the first operand, but for what is given.

    Other keywords are attributes. A leading underscore is dropped, so `_shape` is the attribute `shape`.
    """
    like = operands[0] if operands else Form((), FLOAT)
    result = Form(
        shape=like.shape if shape is None else tuple(shape),
        dtype=dtype or like.dtype,
        tiled=like.tiled if tiled is None else tiled,
    )
    named = {key.removeprefix("_"): text for key, text in texts.items()}
    return Operation(name, operands, (result,), attributes=named, takes_device=takes_device).result()


def full(shape: Sequence[int], value: Number, dtype: DType) -> Tensor:
    texts = {"_shape": attributes.shape(shape), "fill_value": attributes.number(saturated(value, dtype))}
    return op("full", shape=shape, dtype=dtype, tiled=True, takes_device=True, **texts)


def saturated(value: Number, dtype: DType) -> int | float:
    """The value, within what the device holds. Masks use the lowest number, which must not round to an infinity."""
    if not dtype.is_float:
        return int(max(-LARGEST_INTEGER - 1, min(value, LARGEST_INTEGER)))
    if not math.isfinite(value):
        return float(value)
    return max(-LARGEST_FLOAT, min(float(value), LARGEST_FLOAT))


def device_dtype(dtype: Any, float_type: DType = FLOAT) -> DType:
    """The type in which the device holds one of PyTorch's. As in tt-mlir, a mask is a float that holds 0 or 1."""
    if dtype.is_floating_point or dtype.is_complex:
        return float_type
    return FLOAT if dtype is torch.bool else INTEGER


def index_dtype(count: int) -> DType:
    """The type in which TT-NN gives positions among this many elements."""
    return DType.U16 if count <= _LARGEST_U16 else DType.U32


def from_torch(source: TorchData, float_type: DType = FLOAT) -> Tensor:
    return Tensor(tuple(source.value.shape), device_dtype(source.value.dtype, float_type), origin=source)


def constant(value: Any) -> Tensor:
    return from_torch(TorchData("constant", value, constant=True))


def as_input(x: Tensor) -> Tensor:
    """A tensor of the same form that needs no op, and has no elements. A constant stays what it is."""
    return x if x.constant else replace(x, origin=TorchData("operand", object(), constant=False), index=0)
