"""Recipes for the ops that split or join attention heads, and for rotary embeddings."""

from __future__ import annotations

from collections.abc import Sequence

from ...dialect.attributes import integer
from ...model.program import Op, Value
from ...model.types import TILE
from ..rewriter import Inapplicable
from .sketch import Sketch

_SWAP_HEADS_AND_POSITIONS = (0, 2, 1, 3)
_TRANSPOSE = (0, 1, 3, 2)
_TRANSPOSED_KEY = (0, 2, 3, 1)


def join_heads(sketch: Sketch) -> Sequence[Value]:
    """From [batch, heads, positions, width] to [batch, positions, heads x width], or that with a 1 after the batch."""
    x = sketch.operand(0, rank=4)
    batch, heads, positions, width = x.tensor.shape
    ones = (1,) if sketch.op.name == "ttnn.nlp_concat_heads" else ()
    shape = (batch, *ones, positions, heads * width)
    if not x.tensor.tiled or width % TILE:
        return [sketch.reshape(sketch.permute(x, _SWAP_HEADS_AND_POSITIONS), shape)]
    # Transposed heads lie one below the other in whole tiles. The reshape is then a view, and needs no map of tiles.
    stacked = sketch.reshape(sketch.permute(x, _TRANSPOSE), (batch, 1, heads * width, positions))
    return [sketch.reshape(sketch.permute(stacked, _TRANSPOSE), shape)]


def join_decode_heads(sketch: Sketch) -> Sequence[Value]:
    """From [1, batch, heads, width] to [1, 1, batch, heads x width]. The heads and the result's batch may be padded."""
    x = sketch.operand(0, rank=4)
    _, batch, _, width = x.tensor.shape
    heads, _ = _head_counts(sketch.op)
    joined = sketch.reshape(sketch.slice(x, 2, 0, heads), (1, 1, batch, heads * width))
    return [sketch.pad(joined, 2, sketch.declared_shape(rank=4)[2])]


def split_heads(sketch: Sketch) -> Sequence[Value]:
    """From [batch, positions, all heads x width] to three of [batch, heads, positions, width]."""
    sources = [sketch.operand(position, rank=3) for position in range(len(sketch.op.operands))]
    query, key, value = _query_key_and_value(sketch, sources, leading=sources[0].tensor.shape[:2])
    key_order = _TRANSPOSED_KEY if sketch.op.attributes.get("transpose_key", True) else _SWAP_HEADS_AND_POSITIONS
    return [
        sketch.permute(query, _SWAP_HEADS_AND_POSITIONS),
        sketch.permute(key, key_order),
        sketch.permute(value, _SWAP_HEADS_AND_POSITIONS),
    ]


def split_decode_heads(sketch: Sketch) -> Sequence[Value]:
    """From [1, 1, batch, all heads x width] to three of [1, batch, heads, width]."""
    x = sketch.operand(0, rank=4)
    if len(sketch.op.operands) > 1:
        raise Inapplicable("a tensor says which users it takes")
    return _query_key_and_value(sketch, [x], leading=(1, x.tensor.shape[2]))


def _query_key_and_value(sketch: Sketch, sources: Sequence[Value], leading: Sequence[int]) -> list[Value]:
    """Each as [*leading, heads, width]. They lie side by side in one source, or the query has one to itself."""
    query_heads, kv_heads = _head_counts(sketch.op)
    columns = sum(source.tensor.shape[-1] for source in sources)
    width, rest = divmod(columns, query_heads + 2 * kv_heads)
    if rest:
        raise Inapplicable("its heads do not divide its rows")
    first_key = query_heads if len(sources) == 1 else 0
    spans = (
        (sources[0], 0, query_heads),
        (sources[-1], first_key, kv_heads),
        (sources[-1], first_key + kv_heads, kv_heads),
    )
    parts = []
    for source, first, heads in spans:
        part = sketch.slice(source, -1, first * width, (first + heads) * width)
        parts.append(sketch.reshape(part, (*leading, heads, width)))
    return parts


def _head_counts(op: Op) -> tuple[int, int]:
    """Those of the query, and those of the key and of the value."""
    heads = op.attributes.get("num_heads")
    kv_heads = op.attributes.get("num_kv_heads") or heads
    if not (isinstance(heads, int) and isinstance(kv_heads, int) and heads > 0 and kv_heads > 0):
        raise Inapplicable("it has no heads")
    return heads, kv_heads


def rotate_by_halves(sketch: Sketch) -> Sequence[Value]:
    """`x * cos + (-second half, first half) * sin`. The result's positions may be padded."""
    x, cos, sin = (sketch.in_dram(sketch.operand(position, rank=4), tiled=True) for position in range(3))
    *_, positions, width = x.tensor.shape
    token = sketch.op.attributes.get("token_index")
    rows = (token, token + 1) if isinstance(token, int) else (0, positions)
    cos = sketch.slice(cos, -2, *rows)
    sin = sketch.slice(sin, -2, *rows)
    first = sketch.slice(x, -1, 0, width // 2)
    second = sketch.slice(x, -1, width // 2, width)
    negated = sketch.add("neg", [second], second.tensor.shape)
    turned = sketch.add("concat", [negated, first], x.tensor.shape, dim=integer(3))
    rotated = sketch.binary("add", sketch.binary("multiply", x, cos), sketch.binary("multiply", turned, sin))
    return [sketch.pad(rotated, 2, sketch.declared_shape(rank=4)[2])]
