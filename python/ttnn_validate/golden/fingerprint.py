"""A few numbers that recognise a tensor's content in another graph, so that no tensor need be kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..host.exact import Array

_SAMPLES = 64
_STATISTICS = 5
_TIGHT = 2e-4
"""A relative tolerance that covers float32 sums in another order."""
_LOOSE = 0.02
"""A relative tolerance that covers the effect of a constant that the compiler folded and rounded."""


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """A summary of one tensor's elements."""

    size: int
    statistics: Array
    """RMS, mean, mean magnitude, minimum and maximum. Reordering or repeating the elements changes none of them."""
    sample: Array
    """Elements at fixed positions in row-major order."""
    finite: bool = True
    """If not, the other figures count a NaN or an infinity as zero."""

    @property
    def rms(self) -> float:
        return float(self.statistics[0])


def fingerprint(values: Array) -> Fingerprint:
    values = np.asarray(values)
    if not values.size:
        return Fingerprint(size=0, statistics=np.zeros(_STATISTICS), sample=np.zeros(_SAMPLES))
    elements = _flat_float32(_without_broadcast(values))
    sample = _flat_float32(values.flat[_sample_positions(values.size)])
    finite = bool(np.isfinite([elements.min(), elements.max()]).all())
    if not finite:
        elements = np.nan_to_num(elements, posinf=0, neginf=0)
        sample = np.nan_to_num(sample, posinf=0, neginf=0)

    mean_square = np.einsum("i,i->", elements, elements, dtype=np.float64) / elements.size
    statistics = [
        mean_square**0.5,
        elements.mean(dtype=np.float64),
        np.abs(elements).mean(dtype=np.float64),
        elements.min(),
        elements.max(),
    ]
    return Fingerprint(
        size=values.size, statistics=np.array(statistics), sample=sample.astype(np.float64), finite=finite
    )


def _sample_positions(size: int) -> Array:
    # Multiples of the golden ratio fall in step with no dimension.
    multiples = np.arange(1, _SAMPLES + 1) * (5**0.5 - 1) / 2
    return (multiples % 1 * size).astype(np.int64)


def _without_broadcast(values: Array) -> Array:
    """Keeps one element along each axis that only repeats it."""
    axes = [slice(None) if stride else slice(1) for stride in values.strides]
    return values[tuple(axes)]


def _flat_float32(values: Array) -> Array:
    return np.asarray(values, np.float32).ravel("K")


class Catalogue:
    """The fingerprints of one graph's values, in which to look up a content."""

    def __init__(self, fingerprints: Mapping[int, Fingerprint]) -> None:
        self.fingerprints = fingerprints
        self._values = np.array(list(fingerprints), np.int64)
        self._statistics = np.array([entry.statistics for entry in fingerprints.values()]).reshape(-1, _STATISTICS)

    def in_order(self, wanted: Fingerprint) -> list[int]:
        """The values with the same elements in the same order."""
        candidates = self._with_close_statistics(wanted, _LOOSE)
        return [value for value in candidates if same_order(wanted, self.fingerprints[value])]

    def in_any_order(self, wanted: Fingerprint) -> list[int]:
        """The values with the same elements. Those that also have the same order come first."""
        found = self.in_order(wanted) + self._with_close_statistics(wanted, _TIGHT)
        return list(dict.fromkeys(found))

    def _with_close_statistics(self, wanted: Fingerprint, tolerance: float) -> list[int]:
        scale = np.maximum(np.abs(wanted.statistics), wanted.rms)
        is_close = (np.abs(self._statistics - wanted.statistics) <= tolerance * scale).all(axis=1)
        close = self._values[is_close].tolist()
        return [value for value in close if self.fingerprints[value].finite == wanted.finite]


def same_order(first: Fingerprint, second: Fingerprint) -> bool:
    """Whether the two tensors seem equal element by element, going by their samples."""
    if first.size != second.size:
        return False
    # Measured against the spread, so that a large offset does not make all tensors alike.
    spread = max(float(second.sample.std()), _TIGHT / _LOOSE * second.rms)
    difference = np.sqrt(np.mean((first.sample - second.sample) ** 2))
    return bool(difference <= _LOOSE * spread)
