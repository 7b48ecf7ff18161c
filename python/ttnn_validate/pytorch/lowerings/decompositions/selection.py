"""Ops that pick elements, in terms of plain indexing."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import torch
from torch.nn import functional

from ...tensors import NoLowering
from ..call import Lowering

# Two of the modes of `embedding_bag`. The other takes the mean.
_SUM_OF_A_BAG = 0
_LARGEST_OF_A_BAG = 2


def diagonal(x: Any, offset: int, first: int, second: int) -> Any:
    matrices = x.movedim((first, second), (-2, -1))
    shifted = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    places = torch.arange(min(shifted.shape[-2:]))
    return shifted[..., places, places]


def unfold(x: Any, dim: int, size: int, step: int) -> Any:
    dim %= x.dim()
    starts = torch.arange(0, x.size(dim) - size + 1, step)
    places = starts[:, None] + torch.arange(size)
    earlier_dimensions = [slice(None)] * dim
    return x[(*earlier_dimensions, places)].movedim(dim + 1, -1)


def masked_scatter(x: Any, mask: Any, source: Any) -> Any:
    x, mask = torch.broadcast_tensors(x, mask)
    places = (mask.flatten().cumsum(0) - 1).clamp_min(0)
    return torch.where(mask, source.flatten()[places].reshape(x.shape), x)


def embedding_bag(table: Any, indices: Any, offsets: Any, _: bool, mode: int, *rest: Any) -> Any:
    """A product with the matrix that says which bag each index is in."""
    _sparse, weights, ends_with_size, padding_index = rest
    if mode == _LARGEST_OF_A_BAG:
        raise NoLowering("it takes the largest of each bag")
    begun = (torch.arange(len(indices)) >= offsets[:, None]).to(table.dtype)
    bags = begun - functional.pad(begun[1:], (0, 0, 0, 1))
    if ends_with_size:
        bags = bags[:-1]
    bags = bags * (indices != padding_index)
    weighted = bags if weights is None else bags * weights
    result = weighted @ functional.embedding(indices, table)
    if mode != _SUM_OF_A_BAG:
        result = result / bags.sum(1, keepdim=True).clamp_min(1)
    return result, None, None, None


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        **dict.fromkeys(("_embedding_bag", "_embedding_bag_forward_only"), embedding_bag),
        "diagonal": diagonal,
        "masked_scatter": masked_scatter,
        "unfold": unfold,
    }
)
