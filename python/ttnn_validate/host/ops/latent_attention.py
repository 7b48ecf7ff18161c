"""Multi-latent attention, whose values may be the first features of its keys, and the indexer that picks its keys."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact
from ..semantics import collective, computes, in_both
from .attention import attention, paged_decode_attention, scale_of, visibility


def latent_values(key: Array, value: Array | None, width: int) -> Any:
    return (key if value is None else value)[..., :width]


def latent_prefill(
    query: Array,
    key: Array,
    value: Array | None = None,
    mask: Array | None = None,
    *,
    head_dim_v: int,
    is_causal: bool = True,
    scale: float | None = None,
    math: Exact = EXACT,
) -> Any:
    """Unlike TT-NN's plain attention, it scales the mask along with the scores."""
    if mask is not None:
        mask = mask * scale_of(query, scale)
    value = latent_values(key, value, head_dim_v)
    return attention(query, key, value, mask=mask, is_causal=is_causal, scale=scale, math=math)


def paged_latent_decode(
    query: Array,
    key: Array,
    value: Array | None,
    *rest: Array | None,
    head_dim_v: int,
    is_causal: bool = True,
    scale: float | None = None,
    math: Exact = EXACT,
) -> Any:
    value = latent_values(key, value, head_dim_v)
    operands: Any = (query, key, value, *rest)
    return paged_decode_attention(*operands, is_causal=is_causal, scale=scale, math=math)


def indexer_score(
    query: Array,
    key: Array,
    weights: Array,
    *,
    chunk_start_idx: int = 0,
    cluster_axis: int | None = None,
    math: Exact = EXACT,
) -> Any:
    """How much each query wants each key that it may see. The chips hold consecutive runs of the queries.

    `weights` is [batch, 1, queries, heads] on a chip, or in older releases [batch, heads, queries, 1].
    """
    mesh = query.shape[:2]
    queries = query.shape[-2]
    if weights.shape[-1] != 1:
        weights = weights.swapaxes(-1, -3)
    by_head = math.scale(np.maximum(math.matmul(query, key.swapaxes(-1, -2)), 0), weights)
    scores = math.sum(by_head, (by_head.ndim - 3,)).astype(np.float32)
    places = np.arange(mesh[0] * mesh[1]) if cluster_axis is None else np.indices(mesh)[cluster_axis]
    positions = chunk_start_idx + queries * places.reshape(*mesh, 1, 1, 1) + np.arange(queries)
    return scores + visibility(positions, key.shape[-2], causal=True, window=None)


SEMANTICS = MappingProxyType(
    {
        **in_both({"paged_flash_multi_latent_attention_decode": computes(paged_latent_decode)}),
        "ttnn.flash_mla_prefill": computes(latent_prefill),
        "ttnn.indexer_score_dsa": collective(indexer_score),
    }
)
