"""Works on a large array patch by patch, so that the copies on the way stay small, and in the processor's cache."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..exact import Array

PATCH_SIZE = 1 << 16
"""In elements."""
_PATCH_WIDTH = 512
"""A whole number of blocks. Patches are nearly square, since the array may lie in memory either way round."""


def each_element(function: Callable[..., Array], *arrays: Array) -> Array:
    """The float32 result of a function that takes each element by itself, and broadcasts its operands."""
    if all(np.size(array) <= PATCH_SIZE for array in arrays):
        return function(*arrays)
    operands_and_result: list[Any] = [*arrays, None]
    uses: list[Any] = [["readonly"]] * len(arrays) + [["writeonly", "allocate", "no_subtype"]]
    with np.nditer(
        operands_and_result,
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=uses,
        op_dtypes=[np.dtype(np.float32)] * len(uses),
        casting="unsafe",
        buffersize=PATCH_SIZE,
    ) as runs:
        for *operands, result in runs:
            result[...] = function(*operands)
        return runs.operands[-1]


def each_patch(function: Callable[[Array], Array], x: Array) -> Array:
    """The float32 result of a function of a matrix that takes each block of a row by itself."""
    rows = np.reshape(x, (-1, x.shape[-1] if x.ndim else 1))
    height, width = rows.shape
    patch_height = PATCH_SIZE // min(width, _PATCH_WIDTH)
    result = np.empty(rows.shape, np.float32)
    for top in range(0, height, patch_height):
        for left in range(0, width, _PATCH_WIDTH):
            patch = (slice(top, top + patch_height), slice(left, left + _PATCH_WIDTH))
            result[patch] = function(rows[patch])
    return result.reshape(x.shape)
