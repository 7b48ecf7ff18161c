"""Attention, heads and key-value caches."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, call
from .view import Binding, OpView


def scaled_dot_product_attention(op: OpView) -> Call:
    query, key, value, mask, sink = op.padded_operands(5)
    options = {"attn_mask": mask, "attention_sink": sink, "memory_config": op.memory_config}
    options |= op.take("is_causal", "scale", "sliding_window_size")
    return call("transformer.scaled_dot_product_attention", query, key, value, **options)


def concatenate_heads(op: OpView) -> Call:
    return call("transformer.concatenate_heads", *op.operands, memory_config=op.memory_config)


def split_heads(op: OpView) -> Call:
    options = {**op.take("num_heads", "num_kv_heads", "transpose_key"), "memory_config": op.memory_config}
    return call("transformer.split_query_key_value_and_split_heads", *op.operands, **options)


def paged_update_cache(op: OpView) -> Call:
    cache, input, index, page_table = op.padded_operands(4)
    options = {"update_idxs_tensor": index, "page_table": page_table, **op.take("share_cache")}
    return call("experimental.paged_update_cache", cache, input, **options)


BINDINGS = MappingProxyType(
    {
        "concatenate_heads": Binding(concatenate_heads),
        "fill_cache": Binding(lambda op: call("fill_cache", *op.operands, op["batch_offset"])),
        "paged_update_cache": Binding(paged_update_cache),
        "scaled_dot_product_attention": Binding(scaled_dot_product_attention),
        "split_query_key_value_and_split_heads": Binding(split_heads),
    }
)
