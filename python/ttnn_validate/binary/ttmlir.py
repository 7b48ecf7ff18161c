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
"""In the order of tt-mlir's enumeration."""
_SIZE_LIMIT = 1 << 32
_LONGEST_QUOTE = 100

# The slots of tt-mlir's tables that are read, each named by its table and its field.
_ROOT_VERSION = 0
_ROOT_GIT_HASH = 2
_ROOT_MLIR = 4
_ROOT_PROGRAMS = 5
_MLIR_SOURCE = 1
_PROGRAM_NAME = 0
_PROGRAM_DEBUG_INFO = 5
_PROGRAM_PRIVATE = 6
_DEBUG_GOLDEN_INFO = 2
_GOLDEN_ENTRIES = 0
_ENTRY_KEY = 0
_ENTRY_DEVICES = 1
_DEVICE_ID = 0
_DEVICE_TENSOR = 1
_TENSOR_SHAPE = 1
_TENSOR_DATA_TYPE = 3
_TENSOR_DATA = 4


@dataclass(frozen=True, slots=True)
class TtmlirBinary:
    """What is read of a `.ttnn`."""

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
        version=".".join(map(str, root.struct(_ROOT_VERSION, "<HHI"))),
        git_hash=root.string(_ROOT_GIT_HASH),
        mlir=source,
        programs=tuple((program.string(_PROGRAM_NAME), program.flag(_PROGRAM_PRIVATE)) for program in programs),
        goldens=tuple(_goldens(programs)),
    )


def _goldens(programs: list[Table]) -> Iterator[GoldenTensor]:
    for entry in _golden_entries(programs):
        key = entry.string(_ENTRY_KEY)
        for device in entry.tables(_ENTRY_DEVICES):
            yield _golden(key, device)


def _golden_entries(programs: list[Table]) -> list[Table]:
    """Every program points at the module's one table of goldens, so the first that has any has them all."""
    for program in programs:
        debug_info = program.table(_PROGRAM_DEBUG_INFO)
        golden_info = debug_info.table(_DEBUG_GOLDEN_INFO) if debug_info else None
        entries = golden_info.tables(_GOLDEN_ENTRIES) if golden_info else []
        if entries:
            return entries
    return []


def _golden(key: str, device: Table) -> GoldenTensor:
    tensor = device.table(_DEVICE_TENSOR)
    if tensor:
        shape = tensor.numbers(_TENSOR_SHAPE, "q")
        data_type = tensor.number(_TENSOR_DATA_TYPE, "H")
        if data_type < len(_DATA_TYPES) and all(0 <= size < _SIZE_LIMIT for size in shape):
            data = tensor.data(_TENSOR_DATA)
            return GoldenTensor(key, shape, _DATA_TYPES[data_type], data=data, device=device.number(_DEVICE_ID))
    raise BinaryError(f"the binary is corrupt: the golden {key[:_LONGEST_QUOTE]!r} has no valid shape and type")
