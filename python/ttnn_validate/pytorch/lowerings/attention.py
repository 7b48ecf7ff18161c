"""Attention as TT-NN's fused op, which never holds the scores of all queries and keys at once."""

from __future__ import annotations

import math
from types import MappingProxyType
from typing import Any

import torch

from ...dialect import attributes
from ...model.types import TILE
from ..tensors import FLOAT, Tensor, op
from .call import AtenCall
from .elementwise import elementwise
from .movement import padded, sliced
from .reduction import reduced

_RANK = 4
"""The op's tensors are [batch, heads, positions, width]."""
_HEADS, _POSITIONS, _WIDTH = 1, 2, 3

# TT-NN divides the mask by the scale, which would turn the lowest float into minus infinity. These two leave room for
# that, and still swallow any score.
_LOWEST_BIAS = -(2.0**60)
_HIDDEN_BIAS = -(2.0**80)
"""Stands for minus infinity."""


def attention(
    call: AtenCall,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout: float,
    causal: bool,
    scale: float | None,
    **_: Any,
) -> Any:
    if scale is None:
        scale = query.shape[-1] ** -0.5
    # The kernel finds each row's largest score before it scales them.
    if dropout or scale <= 0 or call.dtype is not FLOAT or not call.options.fused_attention:
        return NotImplemented
    if causal and (mask or query.shape[-2] > key.shape[-2]):
        return NotImplemented
    shape = (1, 1, *call.shape)[-max(len(call.shape), _RANK) :]
    *batch, heads, queries, _width = shape
    query, key, value = (_with_one_batch(x, batch) for x in (query, key, value))
    if query.shape[_HEADS] != heads or key.shape[:_WIDTH] != value.shape[:_WIDTH]:
        return NotImplemented
    if causal:
        # No query sees the keys after the last one.
        key, value = (sliced(x, _POSITIONS, end=queries) for x in (key, value))
    if not mask:
        return _fused(query, key, value, causal=causal, scale=scale).reshape(call.shape)

    mask = mask.with_rank(_RANK)
    if mask.rank > _RANK:
        mask = _with_one_batch(mask, batch)
    visible, bias = _visibility_and_bias(mask, is_boolean=call.argument("attn_mask").dtype is torch.bool)
    result = _fused(query, key, value, bias=bias, scale=scale)
    # PyTorch gives zeros for a query that sees no key.
    return elementwise("multiply", result, reduced("max", visible, -1)).reshape(call.shape)


def _with_one_batch(x: Tensor, batch: list[int]) -> Tensor:
    """`x`, broadcast to these leading dimensions, which then become one."""
    others = x.with_rank(_RANK).shape[-3:]
    return x.expand((*batch, *others)).reshape((-1, *others))


def _visibility_and_bias(mask: Tensor, is_boolean: bool) -> tuple[Tensor, Tensor]:
    """Which keys each query may see, and the finite number to add to each score."""
    if is_boolean:
        return mask, elementwise("where", mask, 0.0, _HIDDEN_BIAS)
    visible = elementwise("ne", mask, -math.inf)
    return visible, elementwise("where", visible, elementwise("maximum", mask, _LOWEST_BIAS), _HIDDEN_BIAS)


def _fused(
    query: Tensor, key: Tensor, value: Tensor, *, scale: float, causal: bool = False, bias: Tensor | None = None
) -> Tensor:
    """The op itself. Its heads are whole tiles wide, and zeros that are added to them change no score."""
    width = _whole_tiles(max(query.shape[_WIDTH], value.shape[_WIDTH]))
    keys = key.shape[_POSITIONS]
    biases = []
    if bias:
        bias = bias.expand((*bias.shape[:_POSITIONS], query.shape[_POSITIONS], keys))
        # With a mask, the kernel attends to the padding of the keys' last tile too.
        keys = _whole_tiles(keys)
        biases.append(padded(bias, (bias.shape[_POSITIONS], keys), _HIDDEN_BIAS))
    result = op(
        "scaled_dot_product_attention",
        padded(query, (query.shape[_POSITIONS], width)),
        padded(key, (keys, width)),
        padded(value, (keys, width)),
        *biases,
        is_causal=attributes.boolean(causal),
        scale=attributes.number(float(scale)),
        operandSegmentSizes=attributes.array([1, 1, 1, len(biases), 0]),
    )
    return sliced(result, _WIDTH, end=value.shape[_WIDTH])


def _whole_tiles(size: int) -> int:
    return math.ceil(size / TILE) * TILE


def flash_attention(
    call: AtenCall, query: Tensor, key: Tensor, value: Tensor, dropout: float, causal: bool, attn_mask: Any, scale: Any
) -> Any:
    """What `torch.compile` makes of attention. TT-NN's op does not give the second result, which gradients need."""
    if 1 in call.used_results:
        return NotImplemented
    result = attention(call, query, key, value, mask=attn_mask, dropout=dropout, causal=causal, scale=scale)
    return result if result is NotImplemented else [result, None]


LOWERINGS = MappingProxyType(
    {"_scaled_dot_product_flash_attention_for_cpu": flash_attention, "scaled_dot_product_attention": attention}
)
