"""The elements of `dense<...>` attributes and embedded goldens, as NumPy arrays."""

from __future__ import annotations

import re
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ..model.attributes import Dense
from ..model.types import DType

_ELEMENT = re.compile(r"[^\s,\[\]]+")


def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    """How elements are laid out in bytes. Block floats have no such layout, and travel as float32."""
    if dtype is DType.BF16:
        return np.dtype(ml_dtypes.bfloat16)
    if dtype is DType.BOOL:
        return np.dtype(np.bool_)
    if dtype.is_block_float:
        return np.dtype(np.float32)
    kind = "f" if dtype.is_float else "u" if dtype.value.startswith("u") else "i"
    return np.dtype(f"<{kind}{dtype.bits // 8}")


def dense_array(dense: Dense) -> NDArray[Any] | None:
    """The constant's elements, read-only; None if they were elided. Raises ValueError if they do not fit the type."""
    if dense.literal is None:
        return None
    dtype, shape = numpy_dtype(dense.type.dtype), dense.type.shape
    if dense.literal.startswith('"0x'):
        raw = bytes.fromhex(dense.literal[3:-1])
        if dtype == np.bool_ and len(raw) != dense.type.volume:
            flat = np.unpackbits(np.frombuffer(raw, np.uint8), bitorder="little").astype(np.bool_)
            flat = flat[: dense.type.volume] if len(flat) >= dense.type.volume else flat[:1]
        else:
            flat = np.frombuffer(raw, dtype)
    else:
        flat = np.array([_element(text, dtype) for text in _ELEMENT.findall(dense.literal)]).astype(dtype)
    return np.broadcast_to(flat.reshape(() if flat.size == 1 else shape), shape)


def _element(text: str, dtype: np.dtype[Any]) -> int | float:
    if text in ("true", "false"):
        return text == "true"
    if dtype.kind in "iub":
        return int(text, 0)
    if text.startswith("0x"):
        return float(np.frombuffer(int(text, 16).to_bytes(8, "little"), dtype)[0])
    return float(text)
