"""The arithmetic in which the chip differs from the textbook, as the textbook has it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = tuple[int, ...]


class NotComputable(Exception):
    """The host cannot say what an op computes. The op is `unchecked`, never accused."""


class Exact:
    """Float32 or better."""

    def add(self, a: Array, b: Array) -> Array:
        return np.asarray(a + b)

    def scale(self, x: Array, factors: Array) -> Array:
        """The product inside a softmax or a norm."""
        return np.asarray(x * factors)

    def matmul(self, a: Array, b: Array) -> Array:
        if b.ndim == 2 and a.ndim > 2:
            return self.matmul(a.reshape(-1, a.shape[-1]), b).reshape(*a.shape[:-1], b.shape[-1])
        return np.asarray(np.matmul(a, b))

    def filter(self, patches: Array, weights: Array, rows: int) -> Array:
        """The product inside a convolution whose filter has this many rows."""
        return np.asarray(np.matmul(np.ascontiguousarray(patches), np.ascontiguousarray(weights)))

    def sum(self, x: Array, axes: Ints, scale: float = 1.0) -> Array:
        """Keeps the axes."""
        total = np.sum(x, axes, np.float64 if x.dtype.kind == "f" else np.int64, keepdims=True)
        return np.asarray(total if scale == 1 else total * scale)

    def softmax(self, x: Array, stable: bool = True) -> Array:
        """Over the last axis."""
        powers = np.exp(x - x.max(-1, keepdims=True))
        return np.asarray(powers / powers.sum(-1, keepdims=True))

    def normalize(self, x: Array, epsilon: float, center: bool) -> Array:
        """Over the last axis."""
        if center:
            x = x - x.mean(-1, np.float64, keepdims=True).astype(x.dtype)
        return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon))


EXACT = Exact()
