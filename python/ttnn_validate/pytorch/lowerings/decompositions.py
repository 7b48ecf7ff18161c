"""Aten ops in terms of other aten ops, where PyTorch has no decomposition or its own is of no use on the device."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import torch
from torch.nn import functional

from ..tensors import NoLowering
from .call import Lowering

aten = torch.ops.aten
_LARGEST_OF_A_BAG = 2


def _logits(query: Any, key: Any, causal: bool, mask: Any, scale: float) -> Any:
    logits = query @ _for_each_head(key, query).transpose(-1, -2) * scale
    if causal:
        rows, columns = (torch.arange(size) for size in logits.shape[-2:])
        logits = logits.masked_fill(rows[:, None] < columns, -math.inf)
    if mask is not None:
        logits = logits.masked_fill(~mask, -math.inf) if mask.dtype is torch.bool else logits + mask
    return logits


def _for_each_head(shared: Any, query: Any) -> Any:
    """Several heads of queries may share one of keys and values."""
    if min(shared.dim(), query.dim()) < 3 or shared.size(-3) in (1, query.size(-3)):
        return shared
    return shared.repeat_interleave(query.size(-3) // shared.size(-3), -3)


def _weights(logits: Any, mask: Any) -> Any:
    return logits.softmax(-1) if mask is None else aten._safe_softmax(logits, -1)


def flash_attention(query: Any, key: Any, value: Any, dropout: float, causal: bool, attn_mask: Any, scale: Any) -> Any:
    if dropout:
        raise NoLowering("its values are random")
    logits = _logits(query, key, causal, attn_mask, query.size(-1) ** -0.5 if scale is None else scale)
    total = logits.logsumexp(-1)
    return _weights(logits, attn_mask) @ _for_each_head(value, query), total.masked_fill(total == -math.inf, 0)


def attention(query: Any, key: Any, value: Any, mask: Any, dropout: float, causal: bool, scale: Any, **_: Any) -> Any:
    return flash_attention(query, key, value, dropout, causal, mask, scale)[0]


def flash_attention_backward(
    gradient: Any, query: Any, key: Any, value: Any, *rest: Any, attn_mask: Any, scale: Any
) -> Any:
    scale = query.size(-1) ** -0.5 if scale is None else scale
    weights = _weights(_logits(query, key, rest[-1], attn_mask, scale), attn_mask)
    of_weights = gradient @ _for_each_head(value, query).transpose(-1, -2)
    of_logits = weights * (of_weights - (weights * of_weights).sum(-1, keepdim=True)) * scale

    def shared(of_heads: Any) -> Any:
        return of_heads.unflatten(1, (key.size(1), -1)).sum(2) if key.size(1) != query.size(1) else of_heads

    of_query = of_logits @ _for_each_head(key, query)
    return of_query, shared(of_logits.transpose(-1, -2) @ query), shared(weights.transpose(-1, -2) @ gradient)


def multi_head_attention(*arguments: Any) -> Any:
    *sequences, _, heads, weight, bias, out_weight, out_bias, mask, need_weights, average, mask_type = arguments
    query, key, value = (
        functional.linear(x, *parameters).unflatten(-1, (heads, -1)).transpose(1, 2)
        for x, *parameters in zip(sequences, weight.chunk(3), bias.chunk(3), strict=True)
    )
    if mask is not None:
        # Type 1 hides keys of each sequence.
        mask = ~(mask[:, None, None] if mask_type == 1 else mask).bool()
    weights = _logits(query, key, False, mask, query.size(-1) ** -0.5).softmax(-1)
    result = functional.linear((weights @ value).transpose(1, 2).flatten(2), out_weight, out_bias)
    return result, (weights.mean(1) if average else weights) if need_weights else None


def encoder_layer(x: Any, width: int, heads: int, *rest: Any) -> Any:
    """What `nn.TransformerEncoderLayer` calls in inference."""
    projections, (use_gelu, norm_first, epsilon), norms, dense = rest[:4], rest[4:7], rest[7:11], rest[11:15]

    def attend(x: Any) -> Any:
        return multi_head_attention(x, x, x, width, heads, *projections, rest[15], False, False, rest[16])[0]

    def feed_forward(x: Any) -> Any:
        activation = functional.gelu if use_gelu else functional.relu
        return functional.linear(activation(functional.linear(x, *dense[:2])), *dense[2:])

    for block, affine in ((attend, norms[:2]), (feed_forward, norms[2:])):
        if norm_first:
            x = x + block(functional.layer_norm(x, (width,), *affine, epsilon))
        else:
            x = functional.layer_norm(x + block(x), (width,), *affine, epsilon)
    return x


def _taps(x: Any, kernel: Any, counts: Any, stride: Any, padding: Any, dilation: Any) -> Any:
    """For each place in the window, what every window has there."""
    padded = functional.pad(x, [margin for margin in reversed(padding) for _ in range(2)])
    for place in itertools.product(*map(range, kernel)):
        reach = zip(place, counts, stride, dilation, strict=True)
        yield padded[
            (..., *(slice(at * gap, at * gap + (count - 1) * step + 1, step) for at, count, step, gap in reach))
        ]


def convolution_3d(x: Any, weight: Any, bias: Any, *window: Any) -> Any:
    """A sum of planar convolutions, one for each depth of the filter."""
    stride, padding, dilation = (list(values) * 3 if len(values) == 1 else values for values in window[:3])
    if window[3]:
        raise NoLowering("TT-NN has no transposed convolution in three dimensions")
    depth = (x.size(2) + 2 * padding[0] - (weight.size(2) - 1) * dilation[0] - 1) // stride[0] + 1
    slabs = _taps(x.movedim(2, -1), weight.shape[2:3], [depth], stride[:1], padding[:1], dilation[:1])
    planar = stride[1:], padding[1:], dilation[1:], window[5]
    first, *others = (
        functional.conv2d(slab.movedim(-1, 1).flatten(0, 1), weight[:, :, at], None if at else bias, *planar)
        for at, slab in enumerate(slabs)
    )
    return sum(others, first).unflatten(0, (-1, depth)).transpose(1, 2)


def convolution_backward(gradient: Any, x: Any, weight: Any, _: Any, *window: Any) -> Any:
    stride, padding, dilation = (list(values) * (x.dim() - 2) if len(values) == 1 else values for values in window[:3])
    transposed, _, groups, wanted = window[3:]
    kernel, wide, narrow = weight.shape[2:], *((gradient, x) if transposed else (x, gradient))
    geometry = zip(wide.shape[2:], narrow.shape[2:], kernel, stride, padding, dilation, strict=True)
    cut_off = [
        size + 2 * margin - (count - 1) * step - (k - 1) * gap - 1 for size, count, k, step, margin, gap in geometry
    ]
    extra = [0] * len(kernel) if transposed else cut_off
    of_x = aten.convolution(gradient, weight, None, stride, padding, dilation, not transposed, extra, groups)

    def by_group(images: Any) -> Any:
        return images.transpose(0, 1).reshape(groups, images.size(1) // groups, -1)

    rows, taps = by_group(narrow), _taps(wide, kernel, narrow.shape[2:], stride, padding, dilation)
    of_weight = torch.cat([rows @ by_group(tap).transpose(1, 2) for tap in taps], 1) if wanted[1] else None
    if of_weight is not None:
        of_weight = of_weight.reshape(groups, math.prod(kernel), -1).transpose(1, 2).reshape(weight.shape)
    return of_x, of_weight, gradient.transpose(0, 1).flatten(1).sum(1)


def max_pool_backward(gradient: Any, x: Any, *rest: Any) -> Any:
    places = rest[-1].flatten(-2)
    return torch.zeros_like(x).flatten(-2).scatter_add(-1, places, gradient.flatten(-2)).reshape(x.shape)


def round_to_even(x: Any, decimals: int = 0) -> Any:
    if decimals or not x.is_floating_point():
        return round_to_even(x * 10.0**decimals) / 10.0**decimals if x.is_floating_point() else x.clone()
    below = x.floor()
    share = x - below
    return below + ((share > 0.5) | ((share == 0.5) & (below % 2 == 1)))


def vector_norm(x: Any, order: float, dim: Any, keepdim: bool, **_: Any) -> Any:
    dim = dim or list(range(x.dim()))
    if math.isinf(order):
        return (torch.amax if order > 0 else torch.amin)(x.abs(), dim, keepdim)
    if order == 2:
        return (x * x).sum(dim, keepdim).sqrt()
    return (x.abs() ** order).sum(dim, keepdim) ** (1 / order) if order else (x != 0).to(x.dtype).sum(dim, keepdim)


def diagonal(x: Any, offset: int, first: int, second: int) -> Any:
    square = x.movedim((first, second), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    places = torch.arange(min(square.shape[-2:]))
    return square[..., places, places]


def unfold(x: Any, dim: int, size: int, step: int) -> Any:
    dim %= x.dim()
    starts = torch.arange(0, x.size(dim) - size + 1, step)
    return x[(*[slice(None)] * dim, starts[:, None] + torch.arange(size))].movedim(dim + 1, -1)


def distances(a: Any, b: Any, order: float, *_: Any) -> Any:
    return vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), order, [-1], False)


def masked_scatter(x: Any, mask: Any, source: Any) -> Any:
    x, mask = torch.broadcast_tensors(x, mask)
    places = (mask.flatten().cumsum(0) - 1).clamp_min(0)
    return torch.where(mask, source.flatten()[places].reshape(x.shape), x)


def embedding_bag(table: Any, indices: Any, offsets: Any, _: bool, mode: int, *rest: Any) -> Any:
    """A product with the matrix that says which bag each index is in."""
    _, weights, ends_with_size, padding = rest
    if mode == _LARGEST_OF_A_BAG:
        raise NoLowering("it takes the largest of each bag")
    begun = (torch.arange(len(indices)) >= offsets[:, None]).to(table.dtype)
    bags = begun - functional.pad(begun[1:], (0, 0, 0, 1))
    bags = (bags[:-1] if ends_with_size else bags) * (indices != padding)
    total = (bags if weights is None else bags * weights) @ functional.embedding(indices, table)
    return total / bags.sum(1, keepdim=True).clamp_min(1) if mode else total, None, None, None


DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        **dict.fromkeys(("_embedding_bag", "_embedding_bag_forward_only"), embedding_bag),
        "_cdist_forward": distances,
        "_native_multi_head_attention": multi_head_attention,
        "_scaled_dot_product_flash_attention_for_cpu": flash_attention,
        "_scaled_dot_product_flash_attention_for_cpu_backward": flash_attention_backward,
        "_transformer_encoder_layer_fwd": encoder_layer,
        "acosh": lambda x: (x + (x * x - 1).sqrt()).log(),
        "atanh": lambda x: (x.log1p() - (-x).log1p()) / 2,
        "convolution": convolution_3d,
        "convolution_backward": convolution_backward,
        "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
        "diagonal": diagonal,
        "exp2": lambda x: 2.0**x,
        "linalg_vector_norm": vector_norm,
        "masked_scatter": masked_scatter,
        "max_pool2d_with_indices_backward": max_pool_backward,
        "round": round_to_even,
        "scaled_dot_product_attention": attention,
        "sinh": lambda x: (x.expm1() - (-x).expm1()) / 2,
        "unfold": unfold,
    }
)
