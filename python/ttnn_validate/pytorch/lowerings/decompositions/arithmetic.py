"""Functions of numbers that TT-NN lacks, and norms."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import torch

from ..call import Lowering


def round_to_even(x: Any, decimals: int = 0) -> Any:
    if not x.is_floating_point():
        return x.clone()
    if decimals:
        return round_to_even(x * 10.0**decimals) / 10.0**decimals
    below = x.floor()
    fraction = x - below
    rounds_up = (fraction > 0.5) | ((fraction == 0.5) & (below % 2 == 1))
    return below + rounds_up


def vector_norm(x: Any, order: float, dim: Any, keepdim: bool, **_: Any) -> Any:
    dim = dim or list(range(x.dim()))
    if math.isinf(order):
        extreme = torch.amax if order > 0 else torch.amin
        return extreme(x.abs(), dim, keepdim)
    if order == 0:
        return (x != 0).to(x.dtype).sum(dim, keepdim)
    if order == 2:
        return (x * x).sum(dim, keepdim).sqrt()
    return (x.abs() ** order).sum(dim, keepdim) ** (1 / order)


def distances(a: Any, b: Any, order: float, *_: Any) -> Any:
    return vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), order, dim=[-1], keepdim=False)


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        "_cdist_forward": distances,
        "acosh": lambda x: (x + (x * x - 1).sqrt()).log(),
        "atanh": lambda x: (x.log1p() - (-x).log1p()) / 2,
        "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
        "exp2": lambda x: 2.0**x,
        "linalg_vector_norm": vector_norm,
        "round": round_to_even,
        "sinh": lambda x: (x.expm1() - (-x).expm1()) / 2,
    }
)
