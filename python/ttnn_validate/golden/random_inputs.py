"""Made-up values for an argument."""

from __future__ import annotations

import math

import numpy as np

from ..host.exact import Array, Ints
from ..model.types import DType, TensorType
from .needs import Need, Want

INITS = ("randn", "arange", "ones", "zeros")
"""As ttrt's `--init`."""
_SMALL_INTEGERS = 8
"""Few enough to serve as a shift or a count, and for some to be equal."""


def random_values(type: TensorType, need: Need, init: str, random: np.random.Generator) -> Array:
    shape = type.shape
    if init != "randn":
        return np.arange(type.volume).reshape(shape) if init == "arange" else np.full(shape, init == "ones")
    match Want.MASK if type.dtype is DType.BOOL else need.want:
        case Want.MASK:
            return np.asarray(random.random(shape, np.float32) < 0.5)
        case Want.INDEX:
            # Every one must survive the argument's own type.
            return _indices(
                shape, min(need.sizes[0], 256 if type.dtype.is_float else 2 ** (type.dtype.bits - 1)), random
            )
        case Want.START | Want.EMPTY:
            return np.zeros(shape, np.int8)
        case Want.END if len(need.sizes) == type.volume:
            return np.reshape(need.sizes, shape)
        case want if not type.dtype.is_float:
            return random.integers(int(want is not Want.ANY), _SMALL_INTEGERS, shape)
        case Want.UNIT:
            return np.asarray(random.random(shape, np.float32) * 1.8 - 0.9)
        case Want.POSITIVE:
            return np.asarray(random.random(shape, np.float32) + 0.5)
    values = random.standard_normal(shape, np.float32)
    match need.want:
        case Want.WEIGHT:
            values *= 1 / math.sqrt(max(*need.sizes, 1))
        case Want.SMALL:
            values *= 0.1
        case Want.NEAR_ONE:
            # A long product must neither vanish nor overflow.
            values = np.exp(values * min(0.1, 10 / math.sqrt(type.volume or 1)))
    return np.asarray(values)


def _indices(shape: Ints, count: int, random: np.random.Generator) -> Array:
    """Distinct where there are enough, since what two writes to one place leave there is not defined."""
    size = math.prod(shape)
    return random.choice(max(count, 1), size, replace=size > count).reshape(shape)
