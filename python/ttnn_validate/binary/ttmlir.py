"""tt-mlir's `.ttnn` binary, read for the MLIR and the goldens that it embeds.

Its op tables change with every release and are not read. This envelope has been stable since August 2025.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..model.errors import BinaryError
from ..model.program import GoldenTensor
from ..model.types import DType
from .tables import CheckedBytes, Table

_SIZE_PREFIX = 4
_FLOATS = ("f32", "f16", "bf16", "bfp_f8", "bfp_bf8", "bfp_f4", "bfp_bf4", "bfp_f2", "bfp_bf2")
_DATA_TYPES = tuple(map(DType, (*_FLOATS, "u32", "u16", "u8", "si32", "f64", "si64", "u64", "si16", "si8", "i1")))
_ROOT_VERSION, _ROOT_GIT_HASH, _ROOT_MLIR, _ROOT_PROGRAMS = 0, 2, 4, 5
_MLIR_SOURCE = 1
_PROGRAM_NAME, _PROGRAM_DEBUG_INFO, _PROGRAM_PRIVATE = 0, 5, 6
_DEBUG_GOLDEN_INFO = 2
_GOLDEN_ENTRIES = 0
_ENTRY_KEY, _ENTRY_DEVICES = 0, 1
_DEVICE_ID, _DEVICE_TENSOR = 0, 1
_TENSOR_SHAPE, _TENSOR_DATA_TYPE, _TENSOR_DATA = 1, 3, 4


@dataclass(frozen=True, slots=True)
class TtmlirBinary:
    version: str
    git_hash: str
    mlir: str
    programs: tuple[tuple[str, bool], ...]
    """The name of each, and whether it is private, in the order that `--program-index` counts."""
    goldens: tuple[GoldenTensor, ...]


def is_ttnn(data: bytes) -> bool:
    return data[8:12] == b"TTNN" and b"\0" in data[:8]


def read_ttnn(data: bytes) -> TtmlirBinary:
    if not is_ttnn(data):
        raise BinaryError("this is not a .ttnn binary")
    declared = int.from_bytes(data[:_SIZE_PREFIX], "little") + _SIZE_PREFIX
    if declared > len(data):
        raise BinaryError(f"the binary is truncated: it should have {declared:,} bytes, and has {len(data):,}")
    root = CheckedBytes(data).root(_SIZE_PREFIX)
    mlir = root.table(_ROOT_MLIR)
    source = mlir.string(_MLIR_SOURCE) if mlir else ""
    if not source:
        raise BinaryError("the binary embeds no MLIR; those from before August 2025 cannot be read")
    programs = root.tables(_ROOT_PROGRAMS)
    return TtmlirBinary(
        ".".join(map(str, root.struct(_ROOT_VERSION, "<HHI"))),
        root.string(_ROOT_GIT_HASH),
        source,
        tuple((program.string(_PROGRAM_NAME), bool(program.number(_PROGRAM_PRIVATE, "B"))) for program in programs),
        _goldens(programs),
    )


def _goldens(programs: list[Table]) -> tuple[GoldenTensor, ...]:
    """Every program points at the module's one table of goldens."""
    debug_infos = (program.table(_PROGRAM_DEBUG_INFO) for program in programs)
    golden_infos = (debug_info.table(_DEBUG_GOLDEN_INFO) for debug_info in debug_infos if debug_info)
    entries = next(filter(None, (info.tables(_GOLDEN_ENTRIES) for info in golden_infos if info)), [])
    return tuple(golden for entry in entries for golden in _entry_goldens(entry))


def _entry_goldens(entry: Table) -> Iterator[GoldenTensor]:
    key = entry.string(_ENTRY_KEY)
    for device in entry.tables(_ENTRY_DEVICES):
        tensor = device.table(_DEVICE_TENSOR)
        shape = tensor.numbers(_TENSOR_SHAPE, "q") if tensor else ()
        data_type = tensor.number(_TENSOR_DATA_TYPE, "H") if tensor else len(_DATA_TYPES)
        if not tensor or data_type >= len(_DATA_TYPES) or not all(0 <= size < 1 << 32 for size in shape):
            raise BinaryError(f"the binary is corrupt: the golden {key[:100]!r} has no valid shape and type")
        yield GoldenTensor(key, shape, _DATA_TYPES[data_type], tensor.data(_TENSOR_DATA), device.number(_DEVICE_ID))
