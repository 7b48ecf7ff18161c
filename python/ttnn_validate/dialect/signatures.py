"""How many operands and results each op has. The device is not counted, since releases differ in passing it."""

from __future__ import annotations

from types import MappingProxyType

from ..model.limits import MAX_OPS
from ..model.program import Op
from ..model.wording import counted
from .families import BINARY, COMPOSITE, CONVERSIONS, UNARY, UNARY_WITH_SCALARS, named

_ONE_TO_ONE = named(
    """aggregate_tensor all_gather all_reduce all_reduce_async argmax assign avg_pool2d bitcast_convert
    collective_permute concatenate_heads cumprod cumsum distribute_tensor dropout global_avg_pool2d max max_pool2d mean
    mesh_partition mesh_shard min moreh_cumsum nlp_concat_heads nlp_concat_heads_decode pad permute
    prepare_conv2d_bias prepare_conv2d_weights prepare_conv3d_weights prepare_conv_transpose2d_bias
    prepare_conv_transpose2d_weights prod reduce_scatter repeat repeat_interleave reshape slice slice_static softmax
    sum transpose upsample"""
)
_MADE_FROM_NOTHING = named(
    """allocate_moe_compute_semaphore arange constant create_global_semaphore empty full get_device load_tensor ones
    rand zeros"""
)
_THREE_TO_ONE = named(
    """all_to_all_combine clamp_tensor dequantize embedding_bw indexer_score_dsa quantize rotary_embedding slice_dynamic
    sparse_matmul where"""
)

# The fewest operands, the most operands, the results, and the ops that have those.
_ROWS = (
    (0, 0, 1, _MADE_FROM_NOTHING),
    (1, 1, 0, named("dump_tensor reset_global_semaphore")),
    (1, 1, 1, _ONE_TO_ONE | UNARY | UNARY_WITH_SCALARS | CONVERSIONS),
    (1, 1, 2, named("max_pool2d_with_indices sort topk")),
    (1, 2, 1, named("point_to_point prepare_moe_compute_w2_weights rms_norm_pre_all_gather")),
    (1, 2, 3, named("nlp_create_qkv_heads_decode split_query_key_value_and_split_heads")),
    (1, 3, 1, named("layer_norm layer_norm_pre_all_gather rms_norm")),
    (1, 4, 1, named("dit_rms_norm_unary_fused group_norm")),
    (1, 5, 1, named("batch_norm batch_norm_inference batch_norm_training distributed_rms_norm")),
    (1, MAX_OPS, 1, named("concat")),
    (2, 2, 0, named("copy fill_cache write_tensor")),
    (2, 2, 1, BINARY | COMPOSITE | named("embedding gather gelu_bw matmul pow pow_tensor")),
    (2, 3, 1, named("conv1d conv2d conv3d conv_transpose2d linear scatter")),
    (2, 4, 1, named("flash_mla_prefill layer_norm_post_all_gather prepare_moe_compute_w0_w1_weights")),
    (3, 3, 0, named("update_cache")),
    (3, 3, 1, _THREE_TO_ONE),
    (3, 3, 2, named("all_to_all_dispatch moe_expert_token_remap topk_router_gpt")),
    (3, 4, 0, named("paged_fill_cache paged_update_cache")),
    (3, 5, 1, named("scaled_dot_product_attention")),
    (3, 6, 1, named("scaled_dot_product_attention_decode")),
    (3, 7, 1, named("paged_flash_multi_latent_attention_decode")),
    (4, 4, 1, named("rotary_embedding_llama selective_reduce_combine")),
    (4, 7, 1, named("paged_scaled_dot_product_attention_decode")),
    (4, 8, 3, named("all_to_all_dispatch_metadata")),
    (5, 5, 1, named("chunked_scaled_dot_product_attention requantize sampling")),
    (6, 6, 5, named("moe_gpt")),
    (6, 8, 1, named("moe_compute")),
    (0, MAX_OPS, 0, named("generic")),
)
COUNTS = MappingProxyType({name: (fewest, most, results) for fewest, most, results, names in _ROWS for name in names})


def unknown_counts(op: Op) -> str | None:
    """Says so if the op has other counts than are known for it. Another release of tt-mlir may allow them."""
    if op.name not in COUNTS:
        return None
    fewest, most, results = COUNTS[op.name]
    operands = sum(value.type.text != "!ttnn.device" for value in op.operands)
    if operands < fewest:
        return f"it has {counted(operands, 'operand')}, and {op.name} takes at least {fewest}"
    if operands > most:
        return f"it has {counted(operands, 'operand')}, and {op.name} takes at most {most}"
    if len(op.results) != results:
        return f"it has {counted(len(op.results), 'result')}, and {op.name} gives {results}"
    return None
