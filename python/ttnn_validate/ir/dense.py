"""The elements of `dense<...>` attributes and embedded goldens, as NumPy arrays."""

from __future__ import annotations

import re
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ..model.attributes import Dense, HexLiteral
from ..model.types import DType

_ELEMENT = re.compile(r"[^\s,\[\]]+")
_HEX_PREFIX = '"0x'


def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    """How elements are laid out in bytes. Block floats have no such layout, and travel as float32."""
    if dtype is DType.BF16:
        return np.dtype(ml_dtypes.bfloat16)
    if dtype is DType.BOOL:
        return np.dtype(np.bool_)
    if dtype.is_block_float:
        return np.dtype(np.float32)
    if dtype.is_float:
        kind = "f"
    elif dtype.value.startswith("u"):
        kind = "u"
    else:
        kind = "i"
    return np.dtype(f"<{kind}{dtype.bits // 8}")


def dense_array(dense: Dense) -> NDArray[Any] | None:
    """The constant's elements, read-only; None if they were elided. Raises ValueError if they do not fit the type."""
    if dense.literal is None:
        return None
    dtype = numpy_dtype(dense.type.dtype)
    if isinstance(dense.literal, HexLiteral):
        flat = _from_bytes(_decoded(dense.literal), dtype, dense.type.volume)
    elif dense.literal.startswith(_HEX_PREFIX):
        raw = bytes.fromhex(dense.literal[len(_HEX_PREFIX) : -1])
        flat = _from_bytes(raw, dtype, dense.type.volume)
    else:
        elements = [_element(text, dtype) for text in _ELEMENT.findall(dense.literal)]
        flat = np.array(elements).astype(dtype)
    # One element stands for all.
    shape = () if flat.size == 1 else dense.type.shape
    return np.broadcast_to(flat.reshape(shape), dense.type.shape)


def _decoded(literal: HexLiteral) -> bytearray:
    raw = bytearray(literal.digit_count // 2)
    position = 0
    for piece in map(bytes.fromhex, literal.pieces()):
        raw[position : position + len(piece)] = piece
        position += len(piece)
    return raw


def _from_bytes(raw: bytes | bytearray, dtype: np.dtype[Any], volume: int) -> NDArray[Any]:
    is_packed_in_bits = dtype == np.bool_ and len(raw) != volume
    if not is_packed_in_bits:
        return np.frombuffer(raw, dtype)
    bits = np.unpackbits(np.frombuffer(raw, np.uint8), bitorder="little").astype(np.bool_)
    return bits[:volume] if len(bits) >= volume else bits[:1]


def _element(text: str, dtype: np.dtype[Any]) -> int | float:
    if text in ("true", "false"):
        return text == "true"
    if dtype.kind in "iub":
        return int(text, 0)
    if text.startswith("0x"):
        return float(np.frombuffer(int(text, 16).to_bytes(8, "little"), dtype)[0])
    return float(text)
