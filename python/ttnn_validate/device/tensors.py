"""Tensor types as TT-NN's data types, layouts and memory configs, and the calls that make a tensor of a type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import MappingProxyType
from typing import Any

from ..model.types import Buffer, CoreRange, DType, Layout, MemoryLayout, TensorType, Type
from .calls import DEVICE, Array, Call, Expression, Name, call

DATA_TYPES = MappingProxyType(
    {
        DType.F32: "FLOAT32",
        DType.BF16: "BFLOAT16",
        DType.BFP8: "BFLOAT8_B",
        DType.BFP4: "BFLOAT4_B",
        DType.I32: "INT32",
        DType.I8: "INT8",
        DType.U32: "UINT32",
        DType.U16: "UINT16",
        DType.U8: "UINT8",
    }
)
_LARGEST_REAL_HOST_TENSOR = 1 << 16
_STORED_AS = MappingProxyType(
    {
        DType.F64: DType.F32,
        DType.F16: DType.BF16,
        DType.BOOL: DType.BF16,
        DType.I64: DType.I32,
        DType.U64: DType.U32,
        DType.I16: DType.U16,
    }
)
_ARRAY_TYPES = MappingProxyType(
    {DType.I32: "int32", DType.I8: "int8", DType.U32: "uint32", DType.U16: "uint16", DType.U8: "uint8"}
)


class Unbound(Exception):
    """We cannot say which call tt-mlir's runtime would make. The op is `unchecked`, never accused."""


def stored_dtype(dtype: DType) -> DType:
    """The type in which tt-mlir's runtime keeps such elements. It narrows those that the chip lacks."""
    return _STORED_AS.get(dtype, dtype)


def data_type(dtype: DType) -> Name:
    if stored_dtype(dtype) not in DATA_TYPES:
        raise Unbound(f"TT-NN has no data type for {dtype}")
    return Name(f"DataType.{DATA_TYPES[stored_dtype(dtype)]}")


def page_layout(tiled: bool) -> Name:
    return Name("TILE_LAYOUT" if tiled else "ROW_MAJOR_LAYOUT")


def shape(sizes: Sequence[int]) -> Call:
    return call("Shape", list(sizes))


def core_range_set(cores: Iterable[CoreRange]) -> Call:
    ranges = []
    for x0, y0, x1, y1 in cores:
        ranges.append(call("CoreRange", call("CoreCoord", x0, y0), call("CoreCoord", x1, y1)))
    return call("CoreRangeSet", ranges)


def memory_config(layout: Layout | None) -> Call | Name | None:
    """The memory config of a tensor with this layout. None for a tensor on the host."""
    if layout is None or layout.buffer is Buffer.HOST:
        return None
    buffer = Name(f"BufferType.{layout.buffer.name}")
    memory_layout = Name(f"TensorMemoryLayout.{layout.memory_layout.name}")
    shard = layout.shard
    if shard is None:
        if layout.buffer in (Buffer.DRAM, Buffer.L1) and layout.memory_layout is MemoryLayout.INTERLEAVED:
            return Name(f"{layout.buffer.name}_MEMORY_CONFIG")
        return call("MemoryConfig", memory_layout, buffer)
    cores = core_range_set(shard.cores)
    orientation = Name(f"ShardOrientation.{shard.orientation.upper()}")
    if shard.distribution:
        strategy = Name(f"ShardDistributionStrategy.{shard.distribution.upper()}")
        return call("MemoryConfig", buffer, call("NdShardSpec", shape(shard.shape), cores, orientation, strategy))
    return call("MemoryConfig", memory_layout, buffer, call("ShardSpec", cores, list(shard.shape), orientation))


def is_large_on_host(type: Type) -> bool:
    """Whether it is a host tensor so large that, on a mock device, it exists as its type alone."""
    return isinstance(type, TensorType) and type.on_host and type.volume > _LARGEST_REAL_HOST_TENSOR


def blank_tensor(type: TensorType) -> Call:
    """A tensor whose elements do not matter."""
    if type.on_host:
        return call("zeros", list(type.shape), data_type(type.dtype), page_layout(type.tiled))
    described = shape(type.shape), data_type(type.dtype), page_layout(type.tiled)
    return call("allocate_tensor_on_device", *described, DEVICE, memory_config(type.layout))


def is_blank_tensor(expression: Expression) -> bool:
    """Whether it is a call such as `blank_tensor` gives."""
    if not isinstance(expression, Call):
        return False
    if expression.function == "zeros":
        return not expression.kwargs and DEVICE not in expression.args
    return expression.function == "allocate_tensor_on_device"


def tensor_of(elements: Any, type: TensorType) -> Call:
    """A tensor that holds the elements of a NumPy array."""
    numpy_type = _ARRAY_TYPES.get(stored_dtype(type.dtype), "float32")
    array = Array(elements.reshape(type.shape).astype(numpy_type))
    on_host = call("Tensor", tensor=array, data_type=data_type(type.dtype), layout=page_layout(type.tiled))
    if type.on_host:
        return on_host
    return call("to_device", on_host, DEVICE, memory_config=memory_config(type.layout))
