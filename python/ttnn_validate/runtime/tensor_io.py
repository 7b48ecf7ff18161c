"""Real elements on their way to and from the worker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Elements:
    """An array as bytes, in row-major order."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @staticmethod
    def of(array: Any) -> Elements:
        return Elements(array.dtype.name, array.shape, array.tobytes())

    def array(self) -> Any:
        # Not above: the worker is started before NumPy is imported.
        import numpy as np

        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


@dataclass(frozen=True, slots=True)
class TensorIO:
    """Real tensor data for one run: what to feed in, and what to read back. Both are by step."""

    results: dict[int, tuple[Elements, ...]]
    """What arguments, and calls of functions on the CPU, are to give."""
    wanted: dict[int, tuple[int, ...]]
    """The slots to read after a step."""
