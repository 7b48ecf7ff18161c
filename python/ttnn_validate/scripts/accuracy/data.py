"""Prints expressions for a script that has a data file beside it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

from ...device.calls import Array as Elements
from ...device.calls import Expression
from ...host.exact import Array
from ..python_source import SourcePrinter

_LARGEST_LITERAL = 16
"""An array of more elements than this goes to the data file."""


class DataPrinter(SourcePrinter):
    """A printer that collects large arrays for the data file, each content once, so that tied weights share one."""

    def __init__(self) -> None:
        super().__init__()
        self.arrays: dict[str, Array] = {}
        self._keys: dict[tuple[object, ...], str] = {}

    def stored(self, array: Array, key: str = "constant") -> str:
        """Source that reads the array from the data file. A new content goes there under `key`, or one like it."""
        array = np.array(array, order="C")
        digest = hashlib.sha256(array.reshape(-1).view(np.uint8).data).digest()
        content = array.dtype, array.shape, digest
        if content not in self._keys:
            if key in self.arrays:
                key = f"{key}_{len(self.arrays)}"
            self._keys[content] = key
            self.arrays[key] = array
        return f"data[{self._keys[content]!a}]"

    def __call__(self, expression: Expression, operands: Sequence[str] = ()) -> str:
        if isinstance(expression, np.ndarray):
            return self(Elements(expression))
        if isinstance(expression, Elements) and expression.elements.size > _LARGEST_LITERAL:
            return self.stored(expression.elements)
        return super().__call__(expression, operands)
