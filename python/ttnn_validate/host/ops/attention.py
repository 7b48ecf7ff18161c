"""Attention, heads and rotary embeddings."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ...model.types import TILE
from ..exact import EXACT, Array, Exact, Ints
from ..semantics import computes, in_both, moves
from .cache import unpaged


def attend(
    query: Array, key: Array, value: Array, *, bias: Any, sink: Array | None, scale: float | None, math: Exact
) -> Any:
    """Attention on tensors of [batch, heads, positions, width]. `bias` and `sink` are logits: they are not scaled."""
    heads = query.shape[1]
    key = np.repeat(key, heads // key.shape[1], 1)
    value = np.repeat(value, heads // value.shape[1], 1)
    logits = math.matmul(query, key.swapaxes(-1, -2)) * scale_of(query, scale) + bias
    if sink is not None:
        # The sink is one more key, which has no value.
        sink_column = np.broadcast_to(sink.reshape(-1, 1, 1), (*logits.shape[:-1], 1))
        logits = np.concatenate([logits, sink_column], -1)
    weights = math.softmax(logits.astype(np.float32))
    return math.matmul(weights[..., : value.shape[-2]], value)


def scale_of(query: Array, scale: float | None) -> float:
    return float(query.shape[-1] ** -0.5) if scale is None else scale


def visibility(positions: Array, keys: int, *, causal: bool, window: int | None) -> Any:
    """0 for each key that a query at one of `positions` may see, and minus infinity for the rest."""
    behind = positions[..., None] - np.arange(keys)
    visible = behind >= 0 if causal else np.ones(behind.shape, bool)
    if window and causal:
        visible &= behind < window
    elif window:
        visible &= np.abs(behind) <= window // 2
    return np.where(visible, np.float32(0), np.float32(-np.inf))


def attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    sink: Array | None = None,
    *,
    is_causal: bool = True,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    math: Exact = EXACT,
) -> Any:
    bias = visibility(np.arange(query.shape[-2]), key.shape[-2], causal=is_causal, window=sliding_window_size)
    if mask is not None:
        bias = bias + mask
    return attend(query, key, value, bias=bias, sink=sink, scale=scale, math=math)


def ttnn_attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    sink: Array | None = None,
    *,
    math: Exact = EXACT,
    **options: Any,
) -> Any:
    """Attention as TT-NN has it, which scales the sink along with the scores."""
    if sink is not None:
        sink = sink * scale_of(query, options.get("scale"))
    return attention(query, key, value, mask=mask, sink=sink, math=math, **options)


def decode_attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    position: Array | None = None,
    sink: Array | None = None,
    *,
    is_causal: bool = True,
    scale: float | None = None,
    sliding_window_size: int | None = None,
    math: Exact = EXACT,
) -> Any:
    """Attention for one new token, whose query is [1, batch, heads, width].

    The mask and the sink are scaled along with the scores.
    """
    heads = query.shape[2]
    keys = key.shape[2]
    factor = scale_of(query, scale)
    last = np.full(1, keys - 1) if position is None or not is_causal else position.astype(np.int64)
    bias = visibility(last.reshape(-1, 1, 1), keys, causal=True, window=sliding_window_size)
    if mask is not None:
        bias = bias + mask.swapaxes(1, 2)[:, :heads] * factor
    if sink is not None:
        if sink.size != heads:
            # It is padded, and has each head's logit in its first column.
            sink = sink.reshape(-1, sink.shape[-1])[:heads, 0]
        sink = sink * factor
    return attend(query[0][:, :, None], key, value, bias=bias, sink=sink, scale=scale, math=math)


def paged_decode_attention(
    query: Array, key: Array, value: Array, pages: Array, *rest: Array | None, math: Exact = EXACT, **options: Any
) -> Any:
    return decode_attention(query, unpaged(key, pages), unpaged(value, pages), *rest, math=math, **options)


def ttir_paged_decode_attention(
    query: Array, key: Array, value: Array, pages: Array, *output_and_rest: Array | None, **options: Any
) -> Any:
    return paged_decode_attention(query, key, value, pages, *output_and_rest[1:], **options)


def chunked_attention(
    query: Array, key: Array, value: Array, pages: Array, start: Array, *, scale: Any = None, math: Exact = EXACT
) -> Any:
    key = unpaged(key, pages)
    value = unpaged(value, pages)
    positions = int(start.flat[0]) + np.arange(query.shape[-2])
    bias = visibility(positions, key.shape[-2], causal=True, window=None)
    return attend(query, key, value, bias=bias, sink=None, scale=scale, math=math)


def ttir_chunked_attention(*operands_and_output: Array, scale: float | None = None) -> Any:
    query, key, value, pages, start, *_ = operands_and_output
    return chunked_attention(query, key, value, pages, start, scale=scale)


def concatenate_heads(x: Array) -> Any:
    return x.swapaxes(1, 2)


def concatenate_decode_heads(x: Array, *, shape: Ints, num_heads: int) -> Any:
    """Joins the heads of a [1, batch, heads, width]. The result's batch may be padded."""
    rows = x[0, :, :num_heads].reshape(x.shape[1], -1)
    return np.pad(rows, ((0, shape[-2] - len(rows)), (0, 0)))


def split_heads(
    x: Array,
    kv: Array | None = None,
    *,
    num_heads: int,
    num_kv_heads: int | None = None,
    transpose_key: bool = True,
    sharded: bool = False,
    math: Exact = EXACT,
) -> Any:
    """A row has all queries, then all keys, then all values. A sharded one has that for one key after another."""
    joined = x if kv is None else np.concatenate([x, kv], -1)
    kv_heads = num_kv_heads or num_heads
    heads = joined.reshape(len(joined), joined.shape[-2], num_heads + 2 * kv_heads, -1).swapaxes(1, 2)
    if sharded:
        groups = heads.reshape(len(heads), kv_heads, -1, *heads.shape[2:])
        query = groups[:, :, :-2].reshape(len(heads), num_heads, *heads.shape[2:])
        key, value = groups[:, :, -2], groups[:, :, -1]
    else:
        query, key, value = np.split(heads, [num_heads, num_heads + kv_heads], 1)
    if transpose_key:
        key = math.transpose(key)
    return query, key, value


def split_decode_heads(x: Array, *, num_heads: int, num_kv_heads: int | None = None) -> Any:
    """Splits a [1, 1, batch, all heads x width] into three of [1, batch, heads, width]."""
    parts = split_heads(x[0], num_heads=num_heads, num_kv_heads=num_kv_heads, transpose_key=False)
    return tuple(part.swapaxes(1, 2) for part in parts)


def rotated_by(x: Array, turned: Array, cos: Array, sin: Array, *, math: Exact) -> Any:
    """`turned` is `x` after a quarter turn."""
    return math.add(math.kept(math.scale(x, cos)), math.kept(math.scale(turned, sin)))


def rotary_embedding(
    x: Array, cos: Array, sin: Array, *, shape: Ints, token_index: int | None = None, math: Exact = EXACT
) -> Any:
    """Rotates each element with the one half a row away. The result's positions may be padded."""
    rows = slice(x.shape[-2]) if token_index is None else slice(token_index, token_index + 1)
    first, second = np.split(x, 2, -1)
    turned = np.concatenate([math.scale(second, np.asarray(-1, x.dtype)), first], -1)
    rotated = rotated_by(x, turned, cos[..., rows, :], sin[..., rows, :], math=math)
    padding = [(0, 0)] * x.ndim
    padding[-2] = (0, shape[-2] - x.shape[-2])
    return np.pad(rotated, padding)


def rotary_embedding_llama(
    x: Array, cos: Array, sin: Array, rotation: Array, *, is_decode_mode: bool = False, math: Exact = EXACT
) -> Any:
    """Rotates by a matrix. `rotation` is one tile, which applies to each tile of the width."""
    rows = slice(1 if is_decode_mode else x.shape[-2])
    tile = rotation.reshape(-1, TILE)[:TILE]
    turned = math.matmul(x.reshape(-1, TILE), tile).reshape(x.shape)
    return rotated_by(x, turned, cos[..., rows, :], sin[..., rows, :], math=math)


SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "concatenate_heads": moves(concatenate_heads),
                "scaled_dot_product_attention_decode": computes(decode_attention),
                "split_query_key_value_and_split_heads": moves(split_heads),
            }
        ),
        "ttir.chunked_scaled_dot_product_attention": computes(ttir_chunked_attention),
        "ttir.paged_scaled_dot_product_attention_decode": computes(ttir_paged_decode_attention),
        "ttir.scaled_dot_product_attention": computes(attention),
        "ttnn.chunked_scaled_dot_product_attention": computes(chunked_attention),
        "ttnn.nlp_concat_heads": moves(concatenate_heads),
        "ttnn.nlp_concat_heads_decode": moves(concatenate_decode_heads),
        "ttnn.nlp_create_qkv_heads_decode": moves(split_decode_heads, "overlap_qk_coregrid"),
        "ttnn.paged_scaled_dot_product_attention_decode": computes(paged_decode_attention),
        "ttnn.rotary_embedding": computes(rotary_embedding),
        "ttnn.rotary_embedding_llama": computes(rotary_embedding_llama),
        "ttnn.scaled_dot_product_attention": computes(ttnn_attention),
    }
)
