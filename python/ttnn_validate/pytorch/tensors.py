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

FLOAT, INTEGER = DType.BF16, DType.I32
LARGEST_FLOAT = float(torch.finfo(torch.bfloat16).max)
LARGEST_INTEGER = (1 << 31) - 1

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
    steps: tuple[tuple[str, Shape], ...] = ()
    """Methods of `value` that arrange it, each with its argument."""

    def arranged(self) -> Any:
        value = self.value
        for method, argument in self.steps:
            value = getattr(value, method)(argument)
        return value


@dataclass(frozen=True, eq=False)
class Form:
    shape: Shape
    dtype: DType
    tiled: bool = True
    on_host: bool = False

    @property
    def type(self) -> TensorType:
        return tensor_type(self.shape, self.dtype, self.tiled, Buffer.HOST if self.on_host else Buffer.DRAM)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def volume(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    operands: tuple[Tensor, ...]
    results: tuple[Form, ...]
    attributes: Mapping[str, str] = field(default_factory=dict)
    takes_device: bool = False

    def result(self, index: int = 0) -> Tensor:
        form = self.results[index]
        return Tensor(form.shape, form.dtype, form.tiled, form.on_host, self, index)


@dataclass(frozen=True, eq=False)
class Tensor(Form):
    origin: Operation | TorchData | None = None
    index: int = 0

    @property
    def constant(self) -> TorchData | None:
        return self.origin if isinstance(self.origin, TorchData) and self.origin.constant else None

    def to(self, dtype: DType | None = None, tiled: bool = True, on_host: bool = False) -> Tensor:
        """By default, back to the usual form: tiled, in DRAM."""
        dtype = dtype or self.dtype
        if self.constant:
            return replace(self, dtype=dtype, tiled=tiled, on_host=on_host)
        x = self
        if x.dtype is not dtype:
            x = op("typecast", x.to(), dtype=dtype)
        if x.tiled != tiled:
            x = op("to_layout", x, tiled=tiled)
        return Operation("from_device", (x,), (Form(x.shape, dtype, tiled, True),)).result() if on_host else x

    def reshape(self, sizes: Sequence[int]) -> Tensor:
        known = math.prod(size for size in sizes if size != -1)
        shape = tuple(self.volume // known if size == -1 else size for size in sizes)
        if shape == self.shape:
            return self
        return self._arranged("reshape", shape, shape) or op(
            "reshape", self, shape=shape, _shape=attributes.ints(shape)
        )

    def permute(self, dims: Sequence[int]) -> Tensor:
        order = tuple(dim % self.rank for dim in dims)
        shape = tuple(self.shape[dim] for dim in order)
        moved = [dim for dim in order if self.shape[dim] != 1]
        if moved == sorted(moved):
            return self.reshape(shape)
        permutation = attributes.array(order, "i64")
        return self._arranged("permute", order, shape) or op("permute", self, shape=shape, permutation=permutation)

    def swap(self, first: int, second: int) -> Tensor:
        order = list(range(self.rank))
        order[first], order[second] = order[second], order[first]
        return self.permute(order)

    def with_rank(self, rank: int) -> Tensor:
        """With leading sizes of 1, if it has fewer dimensions."""
        return self.reshape((1,) * (rank - self.rank) + self.shape)

    def expand(self, shape: Sequence[int]) -> Tensor:
        x, shape = self.with_rank(len(shape)), tuple(shape)
        if x.shape == shape:
            return x
        counts = attributes.shape([wanted // size for wanted, size in zip(shape, x.shape, strict=True)])
        return x._arranged("expand", shape, shape) or op("repeat", x, shape=shape, repeat_dims=counts)

    def _arranged(self, method: str, argument: Shape, shape: Shape) -> Tensor | None:
        if (source := self.constant) is None:
            return None
        return replace(self, shape=shape, origin=replace(source, steps=(*source.steps, (method, argument))))


def op(
    name: str,
    *operands: Tensor,
    shape: Sequence[int] | None = None,
    dtype: DType | None = None,
    tiled: bool | None = None,
    takes_device: bool = False,
    **texts: str,
) -> Tensor:
    """The result is like the first operand, but for what is given. Other keywords are attributes, less a leading _."""
    like = operands[0] if operands else Form((), FLOAT)
    result = Form(
        like.shape if shape is None else tuple(shape), dtype or like.dtype, like.tiled if tiled is None else tiled
    )
    named = {key.removeprefix("_"): text for key, text in texts.items()}
    return Operation(name, operands, (result,), named, takes_device).result()


def full(shape: Sequence[int], value: Number, dtype: DType) -> Tensor:
    texts = {"_shape": attributes.shape(shape), "fill_value": attributes.number(saturated(value, dtype))}
    return op("full", shape=shape, dtype=dtype, tiled=True, takes_device=True, **texts)


def saturated(value: Number, dtype: DType) -> int | float:
    """Masks use the lowest number of their type, which must not round to an infinity."""
    if not dtype.is_float:
        return int(max(-LARGEST_INTEGER - 1, min(value, LARGEST_INTEGER)))
    return max(-LARGEST_FLOAT, min(float(value), LARGEST_FLOAT)) if math.isfinite(value) else float(value)


def device_dtype(dtype: Any) -> DType:
    """As in tt-mlir, a mask is a float that holds 0 or 1."""
    return FLOAT if dtype.is_floating_point or dtype is torch.bool else INTEGER


def from_torch(source: TorchData) -> Tensor:
    return Tensor(tuple(source.value.shape), device_dtype(source.value.dtype), origin=source)


def constant(value: Any) -> Tensor:
    return from_torch(TorchData("constant", value, constant=True))
