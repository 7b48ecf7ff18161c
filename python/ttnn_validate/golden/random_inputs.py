"""Makes up the elements of an argument, in a range that suits the ops that read it."""

from __future__ import annotations

import math

import numpy as np

from ..host.chip.formats import BF16_BITS
from ..host.exact import Array
from ..model.types import DType, TensorType
from .integer_range import SMALL_INTEGERS
from .needs import Need, Want

INITS = ("randn", "arange", "ones", "zeros")
"""The ways to make up an argument, as in ttrt's `--init`."""
_UNIT_BOUND = 0.9
_LEAST_POSITIVE = 0.5
_SMALL_DEVIATION = 0.1
_DEVIATION_OF_A_PRODUCT = 10
"""Bounds the logarithm of the product of all elements, so that it neither vanishes nor overflows."""


def random_values(type: TensorType, need: Need, *, init: str, random: np.random.Generator) -> Array:
    shape = type.shape
    if init == "arange":
        return np.arange(type.volume).reshape(shape)
    if init != "randn":
        return np.full(shape, init == "ones")

    if need.want is Want.ONE_HOT and len(shape) > 1:
        experts, chips = shape[-2:]
        return np.broadcast_to(np.eye(chips, dtype=np.int8)[np.arange(experts) * chips // experts], shape)
    if need.want is Want.HOMES and len(shape) > 1:
        chips, experts = shape[-2:]
        return np.broadcast_to(np.arange(experts) * chips // experts, shape)
    if need.want is Want.MASK or type.dtype is DType.BOOL:
        return np.asarray(random.random(shape, np.float32) < 0.5)
    if need.want is Want.INDEX:
        return _indices(type, need.sizes[0], random)
    if need.want in (Want.START, Want.EMPTY):
        return np.zeros(shape, np.int8)
    if need.want is Want.END and len(need.sizes) == type.volume:
        return np.reshape(need.sizes, shape)
    if type.dtype.is_float:
        return np.asarray(_floats(type, need, random))
    if need.want is Want.INTEGER:
        return _integers(type, need.sizes[0], random)
    return random.integers(1, SMALL_INTEGERS, shape)


def _integers(type: TensorType, limit: int, random: np.random.Generator) -> Array:
    """Half are small, so that some are equal or zero. The others, the first among them, go up to `limit`."""
    small = np.asarray(random.integers(0, SMALL_INTEGERS, type.shape))
    if limit <= SMALL_INTEGERS or not type.volume:
        return small
    is_large = np.asarray(random.random(type.shape) < 0.5)
    is_large.flat[0] = True
    return np.where(is_large, random.integers(SMALL_INTEGERS, limit, type.shape), small)


def _floats(type: TensorType, need: Need, random: np.random.Generator) -> Array:
    if need.want is Want.UNIT:
        return random.random(type.shape, np.float32) * (2 * _UNIT_BOUND) - _UNIT_BOUND
    if need.want is Want.POSITIVE:
        return random.random(type.shape, np.float32) + _LEAST_POSITIVE

    values = random.standard_normal(type.shape, np.float32)
    if need.want is Want.WEIGHT:
        fan_in = max(*need.sizes, 1)
        values *= 1 / math.sqrt(fan_in)
    elif need.want is Want.SMALL:
        values *= _SMALL_DEVIATION
    elif need.want is Want.NEAR_ONE:
        deviation = min(_SMALL_DEVIATION, _DEVIATION_OF_A_PRODUCT / math.sqrt(max(type.volume, 1)))
        values = np.exp(values * deviation)
    return values


def _indices(type: TensorType, choices: int, random: np.random.Generator) -> Array:
    """Indices below `choices` that the type can hold.

    They are distinct where there are enough, since what two writes to one place leave there is not defined.
    """
    representable = 2**BF16_BITS if type.dtype.is_float else 2 ** (type.dtype.bits - 1)
    choices = min(choices, representable)
    return random.choice(max(choices, 1), type.volume, replace=type.volume > choices).reshape(type.shape)
