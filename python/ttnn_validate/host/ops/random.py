"""Random ops. The host draws numbers of its own, the same for an op and for its counterpart in the reference."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ...model.types import TILE
from ..exact import EXACT, Array, Ints, NotComputable
from ..semantics import OpRole, Semantics, collective, computes, in_both
from .reduction import sort


def uniform(shape: Ints, *, seed: int, draw: int | None, stream: int = 0) -> Any:
    """Numbers from 0 to 1. Ops with one seed get the same, and with the seed 0, which stands for none, their own."""
    if draw is None:
        raise NotComputable("its values are random, and a golden from elsewhere or a device has other ones")
    return np.random.default_rng([seed, 0 if seed else draw, stream]).random(shape, np.float32)


def rand(*, shape: Ints, draw: int | None, low: float = 0.0, high: float = 1.0, seed: int = 0) -> Any:
    return low + (high - low) * uniform(shape, seed=seed, draw=draw)


def dropout(
    x: Array,
    *,
    draw: int | None,
    prob: float = 0.0,
    scale: float = 1.0,
    seed: int = 0,
    use_per_device_seed: bool = True,
) -> Any:
    """`x` holds the parts of all chips, along its first two axes."""
    if not prob:
        return x * scale
    shape = x.shape if use_per_device_seed else x.shape[2:]
    return np.where(uniform(shape, seed=seed, draw=draw, stream=1) < prob, 0, x * scale)


def sampling(
    logits: Array, tokens: Array, k: Array, p: Array, factor: Array, *, draw: int | None, seed: int = 0
) -> Any:
    """Draws a token for each row: from its `k` likeliest, and of those from the fewest whose probability exceeds `p`.

    The logits are multiplied by `factor`, which is one over the temperature.
    """
    k, p, factor = (column.reshape(-1, 1) for column in (k, p, factor))
    if (k < 1).any() or (k > TILE).any() or (factor <= 0).any():
        raise NotComputable(f"with these inputs a k is not from 1 to {TILE}, or a temperature is not positive")
    ranked, order = sort(logits.reshape(-1, logits.shape[-1]), descending=True)
    is_candidate = np.arange(ranked.shape[1]) < k
    probabilities = EXACT.softmax(np.where(is_candidate, ranked * factor, -np.inf))
    totals = probabilities.cumsum(-1, np.float64)
    last = np.minimum((totals <= p).sum(-1, keepdims=True), is_candidate.sum(-1, keepdims=True) - 1)
    threshold = uniform(last.shape, seed=seed, draw=draw, stream=2) * np.take_along_axis(totals, last, -1)
    rank = np.minimum((totals <= threshold).sum(-1, keepdims=True), last)
    return np.take_along_axis(tokens.reshape(order.shape), np.take_along_axis(order, rank, -1), -1)


SEMANTICS = MappingProxyType(
    in_both(
        {
            "dropout": collective(dropout),
            "rand": Semantics(rand, OpRole.CREATE, ignores=("size",)),
            "sampling": computes(sampling),
        }
    )
)
