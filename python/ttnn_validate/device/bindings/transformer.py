"""Attention heads, rotary embeddings and key-value caches."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import Call, call
from .elementwise import plain
from .view import Binding, OpView


def split_heads(op: OpView) -> Call:
    options = {**op.take("num_heads", "num_kv_heads", "transpose_key"), "memory_config": op.memory_config}
    return call("transformer.split_query_key_value_and_split_heads", *op.operands, **options)


def nlp_create_qkv_heads_decode(op: OpView) -> Call:
    input, offset = op.padded_operands(2)
    options = {**op.take("num_heads", "num_kv_heads", "overlap_qk_coregrid", "slice_size"), "batch_offset": offset}
    # The runtime passes no memory config: TT-NN would take the query's cores to be all that it may use.
    return call("experimental.nlp_create_qkv_heads_decode", input, **options)


def nlp_concat_heads_decode(op: OpView) -> Call:
    shard = op.type_of(op.input).shard
    cores = None
    # TT-NN must be told of cores that are not one rectangle at the origin.
    if shard and (len(shard.cores) > 1 or shard.cores[0][:2] != (0, 0)):
        cores = tensors.core_range_set(shard.cores)
    options = {**op.take("num_heads"), "memory_config": op.memory_config, "sub_core_grids": cores}
    return call("experimental.nlp_concat_heads_decode", op.input, **options)


def rotary(function: str, attribute: str) -> Binding:
    def make(op: OpView) -> Call:
        options = {**op.take(attribute), "memory_config": op.memory_config, "compute_kernel_config": op.compute_config}
        return call(function, *op.operands, **options)

    return Binding(make)


def fill_cache(op: OpView) -> Call:
    return call("fill_cache", *op.operands, op["batch_offset"])


def update_cache(op: OpView) -> Call:
    cache, input, index = op.operands
    return call("update_cache", cache, input, op.scalar(index, plausible=0), **op.take("batch_offset"))


def paged_update_cache(op: OpView) -> Call:
    cache, input, index, page_table = op.padded_operands(4)
    options = {"update_idxs_tensor": index, "page_table": page_table, **op.take("share_cache")}
    return call("experimental.paged_update_cache", cache, input, **options)


def paged_fill_cache(op: OpView) -> Call:
    *operands, batches = op.padded_operands(4)
    return call("experimental.paged_fill_cache", *operands, batch_idx_tensor=batches)


BINDINGS = MappingProxyType(
    {
        "concatenate_heads": plain("transformer.concatenate_heads"),
        "fill_cache": Binding(fill_cache),
        "nlp_concat_heads": plain("experimental.nlp_concat_heads"),
        "nlp_concat_heads_decode": Binding(nlp_concat_heads_decode),
        "nlp_create_qkv_heads_decode": Binding(nlp_create_qkv_heads_decode),
        "paged_fill_cache": Binding(paged_fill_cache),
        "paged_update_cache": Binding(paged_update_cache),
        "rotary_embedding": rotary("experimental.rotary_embedding", "token_index"),
        "rotary_embedding_llama": rotary("experimental.rotary_embedding_llama", "is_decode_mode"),
        "split_query_key_value_and_split_heads": Binding(split_heads),
        "update_cache": Binding(update_cache, caveat="on a mock, the position is taken to be zero"),
    }
)
