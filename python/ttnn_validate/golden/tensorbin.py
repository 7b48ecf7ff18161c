"""TT-NN's `.tensorbin`, which `ttnn.dump_tensor` and tt-xla's `export_tensors` write.

It is the length of a header, that header as a flatbuffer, and the data as the device stores it. TT-NN's own reader
would need a worker, and every tensor would have to cross its pipe.
"""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..binary.tables import CheckedBytes, Table
from ..host.exact import Array, Ints
from ..ir.dense import numpy_dtype
from ..model.errors import BinaryError
from ..model.types import TILE, DType

SUFFIX = ".tensorbin"

_LENGTH_BYTES = 8
_LONGEST_HEADER = 1 << 20
_DATA_TYPES = (DType.BF16, DType.F32, DType.U32, DType.BFP8, DType.BFP4, DType.U8, DType.U16, DType.I32)
"""In the order of TT-NN's enumeration."""
_FACE = 16
"""A tile is stored as four faces of so many rows and columns. In a block float, a face's row shares an exponent."""
_EXPONENT_BIAS = 127
_PAGES_ARE_TILES = 2

# The slots of TT-NN's tables that are read, each named by its table and its field.
_TENSOR_SPEC = 0
_TENSOR_SHARDS = 2
_SHARD_STORAGE = 1
_SPEC_SHAPE = 0
_SPEC_LAYOUT = 1
_LAYOUT_DATA_TYPE = 0
_LAYOUT_PAGE_KIND = 1
_LAYOUT_PAGE = 2
_PAGE_TILE = 0
_TILE_HEIGHT = 0
_TILE_WIDTH = 1
_TILE_IS_TRANSPOSED = 2


@dataclass(frozen=True, slots=True)
class TensorFile:
    """One file, of which only the header has been read."""

    path: Path
    shape: Ints
    dtype: DType
    tiled: bool
    pieces: tuple[tuple[int, int], ...]
    """Where in the file the data of each chip starts, and its length. Chips that share their data count once."""

    @property
    def stored_shape(self) -> Ints:
        if not self.tiled:
            return self.shape
        *batch, rows, columns = (1,) * (2 - len(self.shape)) + self.shape
        return (*batch, math.ceil(rows / TILE) * TILE, math.ceil(columns / TILE) * TILE)

    def elements(self) -> Array:
        data = self._read(self.pieces[0])
        if any(not np.array_equal(self._read(piece), data) for piece in self.pieces[1:]):
            raise ValueError("it is spread over a mesh; give the whole tensor in another format")
        values = (
            _block_floats(data, self.dtype.bits) if self.dtype.is_block_float else data.view(numpy_dtype(self.dtype))
        )
        if not self.tiled:
            return values.reshape(self.shape)
        *_, rows, columns = (1, 1, *self.shape)
        return _untiled(values, self.stored_shape)[..., :rows, :columns].reshape(self.shape)

    def _read(self, piece: tuple[int, int]) -> Array:
        start, length = piece
        return np.fromfile(self.path, np.uint8, count=length, offset=start)


def open_tensor_file(path: Path) -> TensorFile:
    """Raises `ValueError` for a file that is damaged, or stores its tensor in a way that is not known here."""
    with open(path, "rb") as stream:
        length = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
        if not 0 < length <= _LONGEST_HEADER:
            raise ValueError("it does not begin as a .tensorbin does")
        header = stream.read(length)
    try:
        file = _described(path, CheckedBytes(header).root(), data_start=_LENGTH_BYTES + length)
    except BinaryError as error:
        raise ValueError(str(error)) from None
    expected = math.ceil(math.prod(file.stored_shape) * file.dtype.bytes_per_element)
    for start, size in file.pieces:
        if size != expected:
            raise ValueError(f"it has {size:,} bytes of data, and its shape needs {expected:,}; is it sharded?")
        if start + size > os.path.getsize(path):
            raise ValueError("it is truncated")
    return file


def _described(path: Path, tensor: Table, data_start: int) -> TensorFile:
    spec = _required(tensor.table(_TENSOR_SPEC))
    layout = _required(spec.table(_SPEC_LAYOUT))
    data_type = layout.number(_LAYOUT_DATA_TYPE, "B")
    if data_type >= len(_DATA_TYPES):
        raise ValueError(f"its data type, number {data_type}, is not known")
    tiled = layout.number(_LAYOUT_PAGE_KIND, "B") == _PAGES_ARE_TILES
    if tiled:
        tile = _required(_required(layout.table(_LAYOUT_PAGE)).table(_PAGE_TILE))
        if (tile.number(_TILE_HEIGHT), tile.number(_TILE_WIDTH)) != (TILE, TILE) or tile.flag(_TILE_IS_TRANSPOSED):
            raise ValueError(f"its tiles are not the usual ones of {TILE}x{TILE}")
    pieces = []
    for shard in tensor.tables(_TENSOR_SHARDS):
        offset, size = shard.union_struct(_SHARD_STORAGE, "<QQ")
        pieces.append((data_start + offset, size))
    if not pieces:
        raise ValueError("it holds no data")
    return TensorFile(path, spec.numbers(_SPEC_SHAPE), _DATA_TYPES[data_type], tiled, tuple(dict.fromkeys(pieces)))


def _required(table: Table | None) -> Table:
    if table is None:
        raise ValueError("its header lacks a part")
    return table


def _untiled(values: Array, shape: Ints) -> Array:
    faces = TILE // _FACE
    tile_rows = math.prod(shape[:-1]) // TILE
    tiles = values.reshape(tile_rows, shape[-1] // TILE, faces, faces, _FACE, _FACE)
    return tiles.transpose(0, 2, 4, 1, 3, 5).reshape(shape)


def _block_floats(data: Array, bits: int) -> Array:
    """Each tile has its exponents first, and then a sign and a mantissa for each element."""
    blocks = TILE * TILE // _FACE
    tiles = data.reshape(-1, blocks + TILE * TILE * bits // 8)
    exponents = tiles[:, :blocks, np.newaxis].astype(np.int32)
    codes = tiles[:, blocks:]
    if bits == 4:
        codes = np.stack([codes & 0xF, codes >> 4], axis=-1)
    codes = codes.reshape(len(tiles), blocks, _FACE)
    sign_bit = 1 << (bits - 1)
    magnitudes = np.ldexp((codes % sign_bit).astype(np.float32), exponents - _EXPONENT_BIAS - (bits - 2))
    return np.where(codes >= sign_bit, -magnitudes, magnitudes)
