"""The ops that turn one tensor type into another, each changing only what tt-mlir's verifier lets it change."""

from __future__ import annotations

from collections.abc import Iterable

from ..dialect.attributes import data_type, ints, memory_config, page_layout
from ..dialect.traits import traits_of
from ..model.program import Op
from ..model.types import Buffer, TensorType
from .type_builder import interleaved_like

Conversion = tuple[str, TensorType, dict[str, str]]
"""An op's name, its result, and the text of its attributes."""


def conversion_steps(source: TensorType, target: TensorType) -> list[Conversion]:
    """The ops that turn `source` into `target`. Raises ValueError where there is no way.

    Formats change in interleaved DRAM, where any tensor fits best.
    """
    if (source.shape, source.dtype, source.layout) == (target.shape, target.dtype, target.layout):
        return []
    if source.quantization or target.quantization or source.volume != target.volume:
        raise ValueError(f"{source} cannot become {target}")
    if any(type.dtype.is_block_float and not type.tiled for type in (source, target)):
        raise ValueError("block floats exist in tiles only")

    steps: list[Conversion] = []
    reached = source
    if (source.shape, source.dtype, source.tiled) != (target.shape, target.dtype, target.tiled):
        stays_on_host = source.on_host and target.on_host
        if not stays_on_host and not _is_interleaved_dram(source):
            steps.append(_move(source, interleaved_like(source)))
        steps += _reformat(source, target, Buffer.HOST if stays_on_host else Buffer.DRAM)
        _, reached, _ = steps[-1]
    if reached.layout != target.layout:
        steps.append(_move(reached, target))
    # The last result is spelled as the target is, so that its users need no change.
    name, _, attributes = steps[-1]
    return [*steps[:-1], (name, target, attributes)]


def _is_interleaved_dram(type: TensorType) -> bool:
    return type.buffer is Buffer.DRAM and type.shard is None


def _move(source: TensorType, target: TensorType) -> Conversion:
    if source.on_host:
        return "ttnn.to_device", target, {}
    if target.on_host:
        return "ttnn.from_device", target, {}
    return "ttnn.to_memory_config", target, {}


def _reformat(source: TensorType, target: TensorType, buffer: Buffer) -> list[Conversion]:
    """Changes of data type, shape and page layout, all within `buffer`."""
    steps: list[Conversion] = []
    shape = source.shape
    dtype = source.dtype
    tiled = source.tiled

    def add(name: str, **attributes: str) -> None:
        result = interleaved_like(source, shape=shape, dtype=dtype, tiled=tiled, buffer=buffer)
        steps.append((name, result, attributes))

    if dtype is not target.dtype:
        if not tiled:
            tiled = True
            add("ttnn.to_layout")
        dtype = target.dtype
        add("ttnn.typecast")
    if tiled and not target.tiled:
        tiled = False
        add("ttnn.to_layout")
    if shape != target.shape:
        shape = target.shape
        add("ttnn.reshape", shape=ints(shape))
    if tiled != target.tiled:
        tiled = True
        add("ttnn.to_layout")
    return steps


def restates_types(ops: Iterable[Op]) -> bool:
    """Whether these conversions repeat their result types in attributes. Older releases want that; newer forbid it."""
    for op in ops:
        attribute = traits_of(op.name).restates_result_in
        if attribute is not None and attribute in op.attributes:
            return True
    return False


def restated_attributes(op_name: str | None, type: TensorType) -> dict[str, str]:
    """The attributes that repeat this conversion's result type in such a release. With no op, all that any op has."""
    texts = {"dtype": data_type(type.dtype), "layout": page_layout(type.tiled), "memory_config": memory_config(type)}
    if op_name is None:
        return texts
    attribute = traits_of(op_name).restates_result_in
    return {} if attribute is None else {attribute: texts[attribute]}
