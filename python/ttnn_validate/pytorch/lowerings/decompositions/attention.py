"""PyTorch's attention ops as matrix products and a softmax, for where TT-NN's fused op does not apply."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import torch
from torch.nn import functional

from ...tensors import NoLowering
from ..call import Lowering

_HEADS = -3
"""The dimension that counts heads."""
_KEY_PADDING_MASK = 1
"""The `mask_type` of a mask that hides keys of each sequence."""


def _scale(query: Any, given: float | None) -> Any:
    return query.size(-1) ** -0.5 if given is None else given


def _logits(query: Any, key: Any, *, causal: bool, mask: Any, scale: float | None) -> Any:
    logits = query @ _for_each_head(key, query).transpose(-1, -2) * _scale(query, scale)
    if causal:
        rows = torch.arange(logits.size(-2))
        columns = torch.arange(logits.size(-1))
        logits = logits.masked_fill(rows[:, None] < columns, -math.inf)
    if mask is None:
        return logits
    if mask.dtype is torch.bool:
        return logits.masked_fill(~mask, -math.inf)
    return logits + mask


def _for_each_head(shared: Any, query: Any) -> Any:
    """Keys or values with one head for each head of queries, several of which may share one."""
    if min(shared.dim(), query.dim()) < 3 or shared.size(_HEADS) in (1, query.size(_HEADS)):
        return shared
    return shared.repeat_interleave(query.size(_HEADS) // shared.size(_HEADS), _HEADS)


def _weights(logits: Any, mask: Any) -> Any:
    return logits.softmax(-1) if mask is None else torch.ops.aten._safe_softmax(logits, -1)


def flash_attention(query: Any, key: Any, value: Any, dropout: float, causal: bool, attn_mask: Any, scale: Any) -> Any:
    if dropout:
        raise NoLowering("its values are random")
    logits = _logits(query, key, causal=causal, mask=attn_mask, scale=scale)
    total = logits.logsumexp(-1)
    result = _weights(logits, attn_mask) @ _for_each_head(value, query)
    return result, total.masked_fill(total == -math.inf, 0)


def attention(query: Any, key: Any, value: Any, mask: Any, dropout: float, causal: bool, scale: Any, **_: Any) -> Any:
    result, _total = flash_attention(query, key, value, dropout=dropout, causal=causal, attn_mask=mask, scale=scale)
    return result


def flash_attention_backward(
    gradient: Any, query: Any, key: Any, value: Any, *rest: Any, attn_mask: Any, scale: Any
) -> Any:
    *_, causal = rest
    weights = _weights(_logits(query, key, causal=causal, mask=attn_mask, scale=scale), attn_mask)
    of_weights = gradient @ _for_each_head(value, query).transpose(-1, -2)
    of_logits = weights * (of_weights - (weights * of_weights).sum(-1, keepdim=True)) * _scale(query, scale)

    def summed_over_shared_heads(of_heads: Any) -> Any:
        if key.size(1) == query.size(1):
            return of_heads
        return of_heads.unflatten(1, (key.size(1), -1)).sum(2)

    of_query = of_logits @ _for_each_head(key, query)
    of_key = summed_over_shared_heads(of_logits.transpose(-1, -2) @ query)
    of_value = summed_over_shared_heads(weights.transpose(-1, -2) @ gradient)
    return of_query, of_key, of_value


def _attend(
    sequences: Any, *, heads: int, projections: Any, mask: Any, mask_type: int | None, need_weights: bool = False
) -> tuple[Any, Any]:
    """Multi-head attention's result and weights. `sequences` are the queries, the keys and the values."""
    in_weight, in_bias, out_weight, out_bias = projections
    projected = []
    for x, weight, bias in zip(sequences, in_weight.chunk(3), in_bias.chunk(3), strict=True):
        projected.append(functional.linear(x, weight, bias).unflatten(-1, (heads, -1)).transpose(1, 2))
    query, key, value = projected
    if mask is not None:
        if mask_type == _KEY_PADDING_MASK:
            mask = mask[:, None, None]
        mask = ~mask.bool()
    if need_weights:
        weights = _logits(query, key, causal=False, mask=mask, scale=None).softmax(-1)
        attended = weights @ value
    else:
        weights = None
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
    joined_heads = attended.transpose(1, 2).flatten(2)
    return functional.linear(joined_heads, out_weight, out_bias), weights


def multi_head_attention(query: Any, key: Any, value: Any, width: int, heads: int, *rest: Any) -> Any:
    *projections, mask, need_weights, average, mask_type = rest
    result, weights = _attend(
        (query, key, value),
        heads=heads,
        projections=projections,
        mask=mask,
        mask_type=mask_type,
        need_weights=need_weights,
    )
    if not need_weights:
        return result, None
    return result, weights.mean(1) if average else weights


def encoder_layer(x: Any, width: int, heads: int, *rest: Any) -> Any:
    """What `nn.TransformerEncoderLayer` calls in inference. Each norm and each linear layer has a weight and a bias."""
    projections = rest[:4]
    use_gelu, norm_first, epsilon = rest[4:7]
    first_norm = rest[7:9]
    second_norm = rest[9:11]
    first_linear = rest[11:13]
    second_linear = rest[13:15]
    mask, mask_type = rest[15:]

    def attend(x: Any) -> Any:
        result, _ = _attend((x, x, x), heads=heads, projections=projections, mask=mask, mask_type=mask_type)
        return result

    def feed_forward(x: Any) -> Any:
        activation = functional.gelu if use_gelu else functional.relu
        return functional.linear(activation(functional.linear(x, *first_linear)), *second_linear)

    for block, affine in ((attend, first_norm), (feed_forward, second_norm)):
        if norm_first:
            x = x + block(functional.layer_norm(x, (width,), *affine, eps=epsilon))
        else:
            x = functional.layer_norm(x + block(x), (width,), *affine, eps=epsilon)
    return x


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        "_native_multi_head_attention": multi_head_attention,
        "_scaled_dot_product_flash_attention_for_cpu": flash_attention,
        "_scaled_dot_product_flash_attention_for_cpu_backward": flash_attention_backward,
        "_transformer_encoder_layer_fwd": encoder_layer,
        "scaled_dot_product_attention": attention,
    }
)
