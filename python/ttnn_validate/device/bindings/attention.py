"""Scaled dot-product attention and its kin."""

from __future__ import annotations

import math
from types import MappingProxyType

from ..calls import Call, Expression, call
from . import configs
from .view import Binding, OpView

_LATENT_DECODE_K_CHUNK = 32


def _options(op: OpView) -> dict[str, Expression]:
    return {
        **op.take("is_causal", "scale", "sliding_window_size"),
        "memory_config": op.memory_config,
        "program_config": op.convert("program_config", configs.sdpa_program_config),
        "compute_kernel_config": op.compute_config,
    }


def _default_config(grid: Expression, k_chunk_size: int, **more: Expression) -> Call:
    return call(
        "SDPAProgramConfig", compute_with_storage_grid_size=grid, q_chunk_size=0, k_chunk_size=k_chunk_size, **more
    )


def prefill(op: OpView) -> Call:
    query, key, value, mask, sink = op.padded_operands(5)
    options = {"attn_mask": mask, "attention_sink": sink, **_options(op)}
    return call("transformer.scaled_dot_product_attention", query, key, value, **options)


def decode(op: OpView) -> Call:
    query, key, value, mask, position, sink = op.padded_operands(6)
    options = {"attn_mask": mask, "cur_pos_tensor": position, "attention_sink": sink, **_options(op)}
    return call("transformer.scaled_dot_product_attention_decode", query, key, value, **options)


def paged_decode(op: OpView) -> Call:
    query, key, value, page_table, mask, position, sink = op.padded_operands(7)
    options = {"attn_mask": mask, "cur_pos_tensor": position, "attention_sink": sink, **_options(op)}
    # Older releases give a grid in place of a config.
    grid = op.convert("core_grid", configs.core_coord)
    if grid and not options["program_config"]:
        cores = math.prod(grid.args)
        options["program_config"] = _default_config(grid, k_chunk_size=0, max_cores_per_head_batch=cores)
    return call("transformer.paged_scaled_dot_product_attention_decode", query, key, value, page_table, **options)


def chunked(op: OpView) -> Call:
    *operands, start = op.padded_operands(5)
    options = {"chunk_start_idx_tensor": start, **_options(op)}
    return call("transformer.chunked_scaled_dot_product_attention", *operands, **options)


def latent_prefill(op: OpView) -> Call:
    query, key, value, mask = op.padded_operands(4)
    width = op["head_dim_v"]
    # Given the values, Python's function takes their width from them.
    value_or_width = width if value is None else value
    return call("transformer.flash_mla_prefill", query, key, value_or_width, attn_mask=mask, **_options(op))


def paged_latent_decode(op: OpView) -> Call:
    query, key, value, page_table, mask, position, sink = op.padded_operands(7)
    options = {"attn_mask": mask, "cur_pos_tensor": position, "attention_sink": sink, **_options(op)}
    if not options["program_config"]:
        options["program_config"] = _default_config(configs.DEVICE_GRID, k_chunk_size=_LATENT_DECODE_K_CHUNK)
    arguments = query, key, value, op["head_dim_v"], page_table
    return call("transformer.paged_flash_multi_latent_attention_decode", *arguments, **options)


def indexer_score_dsa(op: OpView) -> Call:
    axes = op.convert("cluster_axis", lambda axis: [axis])
    start = op.get("chunk_start_idx")
    return call("experimental.indexer_score_dsa", *op.operands, chunk_start_idx=start, seq_shard_axes=axes)


BINDINGS = MappingProxyType(
    {
        "chunked_scaled_dot_product_attention": Binding(chunked),
        "flash_mla_prefill": Binding(latent_prefill),
        "indexer_score_dsa": Binding(indexer_score_dsa),
        "paged_flash_multi_latent_attention_decode": Binding(paged_latent_decode),
        "paged_scaled_dot_product_attention_decode": Binding(paged_decode),
        "scaled_dot_product_attention": Binding(prefill),
        "scaled_dot_product_attention_decode": Binding(decode),
    }
)
