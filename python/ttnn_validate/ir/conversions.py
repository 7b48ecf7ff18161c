"""The ops that turn one tensor type into another, each changing only what tt-mlir's verifier lets it change."""

from __future__ import annotations

from collections.abc import Iterable
from types import MappingProxyType

from ..model.program import Op
from ..model.types import Buffer, MemoryLayout, TensorType
from .type_builder import interleaved_like

Conversion = tuple[str, TensorType, dict[str, str]]
"""An op's name, its result, and the text of its attributes."""

_RESTATED = MappingProxyType(
    {
        "ttnn.to_device": "memory_config",
        "ttnn.to_layout": "layout",
        "ttnn.to_memory_config": "memory_config",
        "ttnn.typecast": "dtype",
    }
)


def conversion_steps(source: TensorType, target: TensorType) -> list[Conversion]:
    """Raises ValueError where there is no way. Formats change in interleaved DRAM, where any tensor fits best."""
    if (source.shape, source.dtype, source.layout) == (target.shape, target.dtype, target.layout):
        return []
    if source.quantization or target.quantization or source.volume != target.volume:
        raise ValueError(f"{source} cannot become {target}")
    if any(type.dtype.is_block_float and not type.tiled for type in (source, target)):
        raise ValueError("block floats exist in tiles only")
    steps: list[Conversion] = []
    reformatted = (source.shape, source.dtype, source.tiled) != (target.shape, target.dtype, target.tiled)
    stays_on_host = source.on_host and target.on_host
    buffer = Buffer.HOST if stays_on_host else Buffer.DRAM
    now = source
    if reformatted:
        if not stays_on_host and not _is_interleaved_dram(source):
            steps.append(_move(source, interleaved_like(source)))
        steps += _reformat(source, target, buffer)
        now = steps[-1][1]
    if now.layout != target.layout:
        steps.append(_move(now, target))
    name, _, attributes = steps[-1]
    return [*steps[:-1], (name, target, attributes)]


def _is_interleaved_dram(type: TensorType) -> bool:
    return type.buffer is Buffer.DRAM and type.shard is None


def _move(source: TensorType, target: TensorType) -> Conversion:
    name = "to_device" if source.on_host else "from_device" if target.on_host else "to_memory_config"
    return f"ttnn.{name}", target, {}


def _reformat(source: TensorType, target: TensorType, buffer: Buffer) -> list[Conversion]:
    steps: list[Conversion] = []
    shape, dtype, tiled = source.shape, source.dtype, source.tiled

    def add(name: str, **attributes: str) -> None:
        steps.append((name, interleaved_like(source, shape, dtype, tiled, buffer), attributes))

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
        add("ttnn.reshape", shape=f"[{', '.join(f'{size} : i32' for size in shape)}]")
    if tiled != target.tiled:
        tiled = True
        add("ttnn.to_layout")
    return steps


def restates_types(ops: Iterable[Op]) -> bool:
    """Older releases want a conversion to repeat in an attribute what its result type says. Newer ones forbid it."""
    return any(op.name in _RESTATED and _RESTATED[op.name] in op.attributes for op in ops)


def restated_attributes(op_name: str | None, type: TensorType) -> dict[str, str]:
    """Those that this conversion carries in such a release; with no op, all that any op may."""
    texts = {
        "dtype": f"#ttcore.supportedDataTypes<{type.dtype}>",
        "layout": f"#ttnn.layout<{'tile' if type.tiled else 'row_major'}>",
        "memory_config": memory_config_text(type),
    }
    return {name: text for name, text in texts.items() if op_name is None or name == _RESTATED.get(op_name)}


def memory_config_text(type: TensorType) -> str:
    parts = [f"#ttnn.buffer_type<{type.buffer}>"]
    if not type.on_host:
        parts.append(f"<{type.layout.memory_layout if type.layout else MemoryLayout.INTERLEAVED}>")
    if shard := type.shard:
        cores = ", ".join(f"#ttnn.core_range<({x0},{y0}), ({x1},{y1})>" for x0, y0, x1, y1 in shard.cores)
        parts.append(f"#ttnn.shard_spec<<[{cores}]>, <{'x'.join(map(str, shard.shape))}>, <{shard.orientation}>>")
    return f"#ttnn.memory_config<{', '.join(parts)}>"
