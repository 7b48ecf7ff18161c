"""A few numbers that recognise a tensor's content in another graph, so that no tensor need be kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..host.exact import Array

_SAMPLES = 64
_TIGHT = 2e-4
"""Float32 sums in another order differ by less."""
_LOOSE = 0.02
"""A constant that the compiler folded and rounded moves every value after it by less."""


@dataclass(frozen=True, slots=True)
class Fingerprint:
    size: int
    moments: Array
    """Unchanged by reordering or repeating the elements."""
    sample: Array
    """Elements at fixed positions in row-major order."""
    finite: bool = True
    """If not, the other figures count a NaN or an infinity as zero."""


def fingerprint(values: Array) -> Fingerprint:
    values = np.asarray(values)
    if not values.size:
        return Fingerprint(0, np.zeros(5), np.zeros(_SAMPLES))
    # Multiples of the golden ratio fall in step with no dimension.
    positions = (np.arange(1, _SAMPLES + 1) * (5**0.5 - 1) / 2 % 1 * values.size).astype(np.int64)
    distinct = values[tuple(slice(None if stride else 1) for stride in values.strides)]
    x, sample = (np.asarray(part, np.float32).ravel("K") for part in (distinct, values.flat[positions]))
    finite = bool(np.isfinite([x.min(), x.max()]).all())
    if not finite:
        x, sample = (np.nan_to_num(part, posinf=0, neginf=0) for part in (x, sample))
    power = np.einsum("i,i->", x, x, dtype=np.float64) / x.size
    moments = [power**0.5, x.mean(dtype=np.float64), np.abs(x).mean(dtype=np.float64), x.min(), x.max()]
    return Fingerprint(values.size, np.array(moments), sample.astype(np.float64), finite)


class Catalogue:
    """The fingerprints of one graph, by value."""

    def __init__(self, fingerprints: Mapping[int, Fingerprint]) -> None:
        self.fingerprints = fingerprints
        self._values = np.array(list(fingerprints), np.int64)
        self._moments = np.array([entry.moments for entry in fingerprints.values()]).reshape(-1, 5)

    def in_order(self, wanted: Fingerprint) -> list[int]:
        """The values with the same elements in the same order."""
        return [value for value in self._near(wanted, _LOOSE) if same_order(wanted, self.fingerprints[value])]

    def in_any_order(self, wanted: Fingerprint) -> list[int]:
        """Those in the same order first."""
        return list(dict.fromkeys(self.in_order(wanted) + self._near(wanted, _TIGHT)))

    def _near(self, wanted: Fingerprint, tolerance: float) -> list[int]:
        scale = np.maximum(np.abs(wanted.moments), wanted.moments[0])
        close = self._values[(np.abs(self._moments - wanted.moments) <= tolerance * scale).all(1)]
        return [value for value in map(int, close) if self.fingerprints[value].finite == wanted.finite]


def same_order(a: Fingerprint, b: Fingerprint) -> bool:
    # Against the spread, so that a large offset does not make all tensors alike.
    spread = max(float(b.sample.std()), _TIGHT / _LOOSE * b.moments[0])
    return a.size == b.size and bool(np.sqrt(np.mean((a.sample - b.sample) ** 2)) <= _LOOSE * spread)
