"""What a mixture of experts needs: products whose rows are grouped by expert.

The device's shapes cannot depend on how tokens are routed. So every expert multiplies every row, and a mask leaves
zeros of the rows that are not its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import torch
from torch.nn import functional

from ..call import Lowering

_MOST_ELEMENTS = 1 << 25
"""Experts share one product as long as its operand and its result are no larger."""


def _membership(ends: Any, count: int, dtype: Any) -> Any:
    """For each group, a row that holds 1 for those of `count` places that are its own."""
    before_end = (torch.arange(count) < ends[:, None]).to(dtype)
    return before_end - functional.pad(before_end, (0, 0, 1, -1))


def _by_rows(rows: Any, weights: Any, ends: Any) -> Any:
    members = _membership(ends, rows.size(0), rows.dtype)
    at_once = max(_MOST_ELEMENTS // (rows.size(0) * max(weights.shape[1:])), 1)
    total = None
    for own, some_weights in zip(members.split(at_once), weights.split(at_once), strict=True):
        part = torch.bmm(rows * own[:, :, None], some_weights).sum(0)
        total = part if total is None else total + part
    return total


def grouped_product(a: Any, b: Any, ends: Any, bias: Any = None, *_: Any) -> Any:
    """`ends` cuts up the operand that is a single matrix, or else the dimension that two of them share."""
    if bias is not None:
        return NotImplemented
    if ends is None:
        return torch.bmm(a, b)
    if a.dim() < b.dim():
        return _by_rows(a, b, ends)
    if a.dim() > b.dim():
        return _by_rows(b.mT, a.mT, ends).mT
    return (a * _membership(ends, a.size(1), a.dtype)[:, None]) @ b


def grouped_product_backward(rows: Any, weights: Any, ends: Any, gradient: Any) -> Any:
    return grouped_product(gradient, weights.mT, ends), grouped_product(rows.mT, gradient, ends)


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        "_grouped_mm": grouped_product,
        # What transformers calls for weights that are not bfloat16.
        "grouped_mm_fallback": grouped_product,
        "grouped_mm_fallback_backward": grouped_product_backward,
    }
)
