"""An op at another size."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..dialect.attributes import memory_config
from ..ir.attributes import make_attributes
from ..ir.type_builder import interleaved_like, sharded_type
from ..model.program import Op, Value
from ..model.types import TensorType

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Dimension:
    """One way in which an op can be made smaller."""

    unit: str
    place: str
    """As in a `SizeLimit`, like `unit`."""
    size: int
    step: int
    """Only multiples of it are worth a trial."""
    resize: Callable[[int], Op]
    """Gives the op at another size. Raises ValueError if there is no such op."""


def with_size(shape: Sequence[int], axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


def resized_op(
    op: Op, operands: Mapping[int, Shape], results: Mapping[int, Shape], texts: Mapping[str, str] | None = None
) -> Op:
    """The op with these shapes, by position, and with these attributes."""
    merged = {**op.attributes.texts, **(texts or {})}
    new_results = _reshaped(op.results, results)
    if "memory_config" in merged and new_results and new_results[0].tensor.shard:
        merged["memory_config"] = memory_config(new_results[0].tensor)
    return replace(
        op, operands=_reshaped(op.operands, operands), results=new_results, attributes=make_attributes(merged)
    )


def _reshaped(values: Sequence[Value], shapes: Mapping[int, Shape]) -> tuple[Value, ...]:
    return tuple(
        Value(value.id, _with_shape(value.tensor, shapes[position])) if position in shapes else value
        for position, value in enumerate(values)
    )


def _with_shape(type: TensorType, shape: Shape) -> TensorType:
    """It stays in its memory, and on its cores."""
    if shape == type.shape:
        return type
    if type.quantization or min(shape, default=1) < 1:
        raise ValueError(f"{type} cannot have the shape {shape}")
    if type.layout is None or type.shard is None:
        return interleaved_like(type, shape, buffer=type.buffer)
    sharding = type.layout.memory_layout
    return sharded_type(shape, type.dtype, sharding, cores=type.shard.cores, tiled=type.tiled, buffer=type.buffer)
