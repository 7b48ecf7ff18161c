"""Exact arithmetic: the few operations that the chip does its own way, done as the textbook has them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = tuple[int, ...]


class NotComputable(Exception):
    """The host cannot say what an op computes. The op is `unchecked`, never accused."""


def accumulator_for(x: Array) -> Any:
    """The widest NumPy type of the kind of `x`."""
    return np.float64 if x.dtype.kind == "f" else np.int64


class Exact:
    """Arithmetic in float32 or better. The chip's arithmetic overrides these methods."""

    def kept(self, x: Array) -> Array:
        """A value that a kernel puts away between two of its steps."""
        return x

    def add(self, a: Array, b: Array) -> Array:
        return np.asarray(a + b)

    def scale(self, x: Array, factors: Array) -> Array:
        """An element-wise product inside a larger op, such as a norm."""
        return np.asarray(x * factors)

    def square(self, x: Array) -> Array:
        """The squares whose sums a chip hands to the others, for a norm."""
        return np.asarray(x * x)

    def transpose(self, x: Array) -> Array:
        """Swaps the last two axes, inside a larger op."""
        return x.swapaxes(-1, -2)

    def matmul(self, a: Array, b: Array) -> Array:
        if b.ndim == 2 and a.ndim > 2:
            rows = a.reshape(-1, a.shape[-1])
            return self.matmul(rows, b).reshape(*a.shape[:-1], b.shape[-1])
        return np.asarray(np.matmul(a, b))

    def filter(self, patches: Array, weights: Array, rows: int) -> Array:
        """The product inside a convolution whose filter has this many rows."""
        return np.asarray(np.matmul(np.ascontiguousarray(patches), np.ascontiguousarray(weights)))

    def sum(self, x: Array, axes: Ints, scale: float = 1.0) -> Array:
        """The sum over these axes, times `scale`. The axes are kept, with size one."""
        total = np.sum(x, axes, accumulator_for(x), keepdims=True)
        return np.asarray(total if scale == 1 else total * scale)

    def sum_by_index(self, rows: Array, indices: Array, count: int) -> Array:
        """`count` rows, each the sum of those that have its index."""
        totals = np.zeros((count, rows.shape[1]), np.float32)
        np.add.at(totals, indices, rows)
        return totals

    def prod(self, rows: Array) -> Array:
        """The product over the last axis."""
        return np.asarray(rows.prod(-1, accumulator_for(rows)))

    def average(self, terms: Sequence[Array], counts: Array) -> Array:
        """The sum of the places in a pool's window, over `counts`."""
        return np.asarray(sum(terms) / counts)

    def softmax(self, x: Array, stable: bool = True) -> Array:
        """The softmax over the last axis. Here it is always stable."""
        powers = np.exp(x - x.max(-1, keepdims=True))
        return np.asarray(powers / powers.sum(-1, keepdims=True))

    def normalize(self, x: Array, epsilon: float, center: bool) -> Array:
        """Divides by the root mean square over the last axis. With `center`, the mean is subtracted first."""
        if center:
            x = x - x.mean(-1, np.float64, keepdims=True).astype(x.dtype)
        return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon))

    def standardize(self, x: Array, mean: Array, variance: Array, epsilon: float) -> Array:
        """The last steps of a norm whose statistics are known."""
        return np.asarray((x - mean) / np.sqrt(variance + epsilon), x.dtype)


EXACT = Exact()
