"""What is known of each op, in one table. `vocabulary.py` says what each trait means.

An op stands in exactly one row, whose key names all the ops that have just those traits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from types import MappingProxyType
from typing import Any

from ..model.limits import MAX_OPS
from ..model.program import Op
from .vocabulary import SHARED_WITH_TTIR, Compute, Family, Lookup, Traits

_FIRST = slice(0, 1)
_ALL = slice(None)
_ALL_BUT_FIRST = slice(1, None)

_EMBEDDING_ROWS = Lookup(indices=0, table=1, axis=-2, merges_leading_axes=True)
_ALONG_ITS_AXIS = Lookup(indices=1, table=0)
_PAGES_OF_KEYS = Lookup(indices=3, table=1, axis=0)
_PAGED_DECODE_LOOKUPS = (_PAGES_OF_KEYS, Lookup(indices=5, table=1, axis=2, page_table=3))
_EXPERTS_IN_ROWS = Lookup(indices=1, table=2, axis=-2)
_EXPERTS_IN_COLUMNS = Lookup(indices=1, table=3, axis=-1)

_MATMUL_COMPUTE = Compute("hifi2", math_approx_mode=False, packer_l1_acc=True)
_CONVOLUTION_COMPUTE = Compute("hifi4", math_approx_mode=False)
_REDUCTION_COMPUTE = Compute("hifi3", math_approx_mode=False, fp32_dest_acc_en=True)
_ATTENTION_COMPUTE = Compute("hifi2")

# What several rows have in common.
_from_nothing = partial(Traits, operands=(0, 0))
_one_to_one = partial(Traits, operands=(1, 1))
_fill = partial(_from_nothing, family=Family.FILL)
_unary = partial(_one_to_one, family=Family.UNARY)
_unary_with_scalars = partial(_one_to_one, family=Family.UNARY_WITH_SCALARS)
_binary = partial(Traits, family=Family.BINARY, operands=(2, 2), broadcasts=True)
_composite = partial(Traits, family=Family.COMPOSITE, operands=(2, 2), broadcasts=True)
_conversion = partial(_one_to_one, family=Family.CONVERSION, used_to_convert=True)
_placement = partial(_conversion, picks_from=_FIRST, passes_dtype_on=True)
_rearrangement = partial(_one_to_one, may_alias=True, picks_from=_FIRST)
_matmul = partial(Traits, family=Family.MATMUL, adds_terms=True, default_compute=_MATMUL_COMPUTE, tunable_compute=True)
_convolution = partial(
    Traits,
    family=Family.CONVOLUTION,
    adds_terms=True,
    operands=(2, 3),
    default_compute=_CONVOLUTION_COMPUTE,
    tunable_compute=True,
    bound_to_operand_memory=True,
)
_pool = partial(_one_to_one, family=Family.POOL, told_its_geometry=True)
_ranking = partial(_one_to_one, axis_attribute="dim", in_ttir=True)
_sorting = partial(_ranking, results=2, picks_from=_FIRST, index_result=1, ranked_result=1)
_attention = partial(Traits, family=Family.ATTENTION, default_compute=_ATTENTION_COMPUTE)
_routing = partial(Traits, spans_chips=True, in_ttir=True)
_cache_write = partial(Traits, results=0, written_operands=(0,), in_ttir=True)

_TTNN = {
    # Creation.
    "arange get_device": _from_nothing(),
    "rand": _from_nothing(is_random=True, in_ttir=True),
    "constant full ones zeros": _fill(uploads_result=True),
    "empty": _fill(),
    # Element by element.
    "abs acos asin asinh atan bitwise_not cbrt cos erf erfc exp expm1 gelu hardsigmoid mish neg": _unary(),
    "relu relu6 sigmoid silu sin tan tanh": _unary(),
    "ceil floor sign": _unary(rounds=True, in_ttir=True),
    "round trunc": Traits(rounds=True, in_ttir=True),
    "log log1p reciprocal rsqrt sqrt": _unary(needs_positive_input=True, in_ttir=True),
    "log10 log2": Traits(needs_positive_input=True, in_ttir=True),
    "isfinite": _unary(gives_truth=True),
    "logical_not": _unary(takes_truth=True, gives_truth=True, in_ttir=True),
    "clamp_scalar": _unary_with_scalars(shifts_or_clamps=True, in_ttir=True),
    "leaky_relu": _unary_with_scalars(),
    "pow_scalar": _unary_with_scalars(needs_positive_input=True),
    "add": _binary(shifts_or_clamps=True, adds_terms=True, in_ttir=True),
    "subtract": _binary(adds_terms=True, in_ttir=True),
    "divide logical_right_shift multiply": _binary(),
    "eq ge gt le lt ne": _binary(gives_truth=True, in_ttir=True),
    "logical_and logical_or logical_xor": _binary(takes_truth=True, gives_truth=True, in_ttir=True),
    "atan2 bitwise_and bitwise_or bitwise_xor logical_left_shift remainder": _composite(),
    "maximum minimum": _composite(picks_from=_ALL, shifts_or_clamps=True, in_ttir=True),
    "pow_tensor": Traits(operands=(2, 2), broadcasts=True, needs_positive_input=True),
    "gelu_bw": Traits(operands=(2, 2), broadcasts=True, attribute_defaults={"approximate": "none"}),
    "clamp_tensor": Traits(operands=(3, 3), broadcasts=True, shifts_or_clamps=True, in_ttir=True),
    "where": Traits(operands=(3, 3), broadcasts=True, picks_from=_ALL_BUT_FIRST),
    "dropout": _one_to_one(attribute_defaults={"prob": 0.0, "scale": 1.0, "seed": 0}, is_random=True, in_ttir=True),
    "dequantize": Traits(operands=(3, 3)),
    "quantize": Traits(operands=(3, 3), rounds=True),
    "requantize": Traits(operands=(5, 5)),
    # Storage.
    "assign bitcast_convert": _one_to_one(),
    "deallocate": Traits(results=0, takes_any_memory=True),
    "from_device": _placement(takes_any_memory=True),
    "to_device": _placement(may_alias=True, restates_result_in="memory_config"),
    "to_memory_config": _placement(may_alias=True, takes_any_memory=True, restates_result_in="memory_config"),
    # tt-mlir's verifier does not let it move a tensor.
    "to_layout": _placement(
        may_alias=True, converts_on_host=True, bound_to_operand_memory=True, restates_result_in="layout"
    ),
    "typecast": _conversion(may_alias=True, converts_on_host=True, restates_result_in="dtype"),
    "write_tensor": Traits(operands=(2, 2), results=0, written_operands=(1,)),
    # Movement.
    "reshape": _rearrangement(family=Family.RESHAPE, takes_row_major=True, passes_dtype_on=True, used_to_convert=True),
    "permute slice_static transpose": _rearrangement(takes_row_major=True, passes_dtype_on=True),
    "repeat": _rearrangement(takes_row_major=True),
    "repeat_interleave": _rearrangement(),
    "pad": _one_to_one(may_alias=True, takes_row_major=True),
    "concat": Traits(
        operands=(1, MAX_OPS), axis_attribute="dim", may_alias=True, picks_from=_ALL, takes_row_major=True
    ),
    "slice_dynamic": Traits(operands=(3, 3), picks_from=_FIRST),
    "embedding": Traits(operands=(2, 2), picks_from=_ALL_BUT_FIRST, lookup=_EMBEDDING_ROWS, in_ttir=True),
    "embedding_bw": Traits(operands=(3, 3), lookup=_EMBEDDING_ROWS),
    "gather": Traits(operands=(2, 2), axis_attribute="dim", picks_from=_FIRST, lookup=_ALONG_ITS_AXIS, in_ttir=True),
    "scatter": Traits(
        operands=(2, 3),
        axis_attribute="dim",
        attribute_defaults={"scatter_reduce_type": "invalid"},
        lookup=_ALONG_ITS_AXIS,
        in_ttir=True,
    ),
    # Reductions, scans and sorting.
    "cumprod prod": _one_to_one(),
    "cumsum": _one_to_one(axis_attribute="dim"),
    "max min": _one_to_one(picks_from=_FIRST),
    "mean sum": _one_to_one(adds_terms=True, default_compute=_REDUCTION_COMPUTE, tunable_compute=True),
    "argmax": _ranking(index_result=0, ranked_result=0),
    "sort": _sorting(),
    "topk": _sorting(attribute_defaults={"sorted": False}),
    "sampling": Traits(operands=(5, 5), is_random=True, in_ttir=True),
    # Matrix products.
    "linear": _matmul(operands=(2, 3), takes_matmul_config=True),
    "matmul": _matmul(operands=(2, 2), takes_matmul_config=True),
    "sparse_matmul": _matmul(operands=(3, 3)),
    # Convolutions, whose weights are prepared for the memory config of their input, and pools.
    "conv1d": _convolution(takes_conv2d_config=True),
    "conv2d conv_transpose2d": _convolution(takes_conv2d_config=True, told_its_geometry=True),
    "conv3d": _convolution(default_compute=Compute("hifi4", fp32_dest_acc_en=True), runtime_sets_compute=True),
    "prepare_conv2d_bias prepare_conv2d_weights prepare_conv3d_weights": _one_to_one(family=Family.WEIGHT_PREPARATION),
    "prepare_conv_transpose2d_bias prepare_conv_transpose2d_weights": _one_to_one(family=Family.WEIGHT_PREPARATION),
    "avg_pool2d max_pool2d": _pool(),
    "max_pool2d_with_indices": _pool(results=2, ranked_result=1, in_ttir=True),
    "global_avg_pool2d upsample": _one_to_one(),
    # Softmax and the norms.
    "softmax": _one_to_one(
        axis_attribute="dimension",
        attribute_defaults={"numericStable": False},
        default_compute=Compute("hifi3", fp32_dest_acc_en=True),
        tunable_compute=True,
    ),
    "layer_norm": Traits(
        operands=(1, 3),
        normalizes_rows=True,
        default_compute=Compute("hifi4", math_approx_mode=False, fp32_dest_acc_en=True),
        tunable_compute=True,
    ),
    "rms_norm": Traits(operands=(1, 3), normalizes_rows=True, default_compute=Compute("hifi4"), tunable_compute=True),
    "dit_rms_norm_unary_fused": Traits(operands=(1, 4), default_compute=Compute("hifi4"), tunable_compute=True),
    "group_norm": Traits(operands=(1, 4)),
    "batch_norm_inference": Traits(operands=(1, 5)),
    "distributed_rms_norm": Traits(operands=(1, 5), spans_chips=True),
    "batch_norm_training": Traits(operands=(1, 5), written_operands=(1, 2)),
    "layer_norm_pre_all_gather": Traits(operands=(1, 3)),
    "layer_norm_post_all_gather": Traits(operands=(2, 4)),
    "rms_norm_pre_all_gather": Traits(operands=(1, 2), attribute_defaults={"use_2d_core_grid": False}),
    # Attention.
    "scaled_dot_product_attention": _attention(operands=(3, 5), in_ttir=True),
    "scaled_dot_product_attention_decode": _attention(
        operands=(3, 6), cache_lookups=(Lookup(indices=4, table=1, axis=2),), in_ttir=True
    ),
    "paged_scaled_dot_product_attention_decode": _attention(operands=(4, 7), cache_lookups=_PAGED_DECODE_LOOKUPS),
    "chunked_scaled_dot_product_attention": _attention(operands=(5, 5), cache_lookups=(_PAGES_OF_KEYS,), in_ttir=True),
    "flash_mla_prefill": _attention(operands=(2, 4)),
    "paged_flash_multi_latent_attention_decode": _attention(
        operands=(3, 7), cache_lookups=_PAGED_DECODE_LOOKUPS, in_ttir=True
    ),
    "indexer_score_dsa": Traits(operands=(3, 3), attribute_defaults={"chunk_start_idx": 0}),
    "concatenate_heads nlp_concat_heads": _one_to_one(),
    "nlp_concat_heads_decode": _one_to_one(pads_batch=True),
    "nlp_create_qkv_heads_decode": Traits(operands=(1, 2), results=3),
    "split_query_key_value_and_split_heads": Traits(operands=(1, 2), results=3, reorders_shards=True),
    "rotary_embedding": Traits(operands=(3, 3)),
    "rotary_embedding_llama": Traits(operands=(4, 4)),
    # Key-value caches.
    "fill_cache": _cache_write(operands=(2, 2)),
    "update_cache": _cache_write(operands=(3, 3), cache_lookups=(Lookup(indices=2, table=0, axis=2),), reads_back=True),
    "paged_fill_cache": _cache_write(
        operands=(3, 4), cache_lookups=(Lookup(indices=2, table=0, axis=0), Lookup(indices=3, table=2, axis=0))
    ),
    "paged_update_cache": _cache_write(
        operands=(3, 4),
        cache_lookups=(Lookup(indices=2, table=0, axis=2, page_table=3), Lookup(indices=3, table=0, axis=0)),
    ),
    # Across the chips of a mesh.
    "aggregate_tensor distribute_tensor": _one_to_one(spans_chips=True),
    "all_gather all_reduce all_reduce_async mesh_partition reduce_scatter": _one_to_one(spans_chips=True),
    "point_to_point": Traits(
        operands=(1, 2),
        written_operands=(1,),
        spans_chips=True,
        older_attribute_names={"sender_coord": "send_coord", "receiver_coord": "receive_coord"},
    ),
    "allocate_moe_compute_semaphore create_global_semaphore": _from_nothing(
        attribute_defaults={"initial_value": 0}, writes_from_host=True
    ),
    "reset_global_semaphore": _one_to_one(results=0, writes_from_host=True),
    # Mixtures of experts.
    "topk_router_gpt": Traits(operands=(3, 3), results=2, ranked_result=0, in_ttir=True),
    "all_to_all_dispatch": _routing(operands=(3, 3), results=2, lookup=_EXPERTS_IN_ROWS),
    "moe_expert_token_remap": _routing(operands=(3, 3), results=2, lookup=Lookup(indices=2, table=1, axis=-2)),
    "all_to_all_dispatch_metadata": _routing(operands=(4, 8), results=3, lookup=_EXPERTS_IN_COLUMNS),
    "all_to_all_combine": _routing(
        operands=(3, 3), attribute_defaults={"output_shard_dim": 2}, lookup=_EXPERTS_IN_ROWS
    ),
    "moe_compute": _routing(
        operands=(6, 8), attribute_defaults={"activation_function": "silu"}, lookup=_EXPERTS_IN_COLUMNS
    ),
    "selective_reduce_combine": Traits(operands=(4, 4), spans_chips=True),
    "moe_gpt": Traits(operands=(6, 6), results=5, spans_chips=True),
    "prepare_moe_compute_w0_w1_weights": Traits(operands=(2, 4), packs_experts=True),
    "prepare_moe_compute_w2_weights": Traits(operands=(1, 2), packs_experts=True),
    # Traces.
    "begin_trace_capture end_trace_capture execute_trace": Traits(family=Family.TRACE),
    "capture_or_execute_trace": Traits(family=Family.TRACE, bound_to_operand_memory=True, never_traced=True),
    "copy": Traits(family=Family.TRACE, operands=(2, 2), results=0, written_operands=(1,)),
    # Debugging.
    "dump_tensor": _one_to_one(results=0, reads_back=True),
    "load_tensor": _from_nothing(uploads_result=True),
    # Only its kernels know which of its tensors are outputs, so all count as written.
    "generic": Traits(operands=(0, MAX_OPS), results=0, written_operands=(0,)),
    # These cannot be run.
    "adamw": Traits(written_operands=(0, 2, 3, 4)),
    "d2m_subgraph": Traits(written_operands=(1,)),
    # Ops of older releases.
    "batch_norm": Traits(operands=(1, 5), attribute_defaults={"training": False}, retired=True),
    "collective_permute": _one_to_one(reads_back=True, retired=True, spans_chips=True),
    "mesh_shard": _one_to_one(retired=True, spans_chips=True),
    "moreh_cumsum": _one_to_one(retired=True, renamed_to="ttnn.cumsum"),
    "pow": Traits(operands=(2, 2), needs_positive_input=True, in_ttir=True, retired=True, renamed_to="ttnn.pow_tensor"),
    "slice": _one_to_one(retired=True, renamed_to="ttnn.slice_static"),
    "to_dtype": _one_to_one(family=Family.CONVERSION, converts_on_host=True, retired=True),
    "trace": Traits(family=Family.TRACE, retired=True),
}

_OTHER_DIALECTS = {
    "ttcore.load_cached": Traits(never_traced=True),
    "ttir.embedding_backward": Traits(lookup=_EMBEDDING_ROWS),
    # Unlike TTNN's, it takes its output as an operand, before the mask and the position.
    "ttir.paged_scaled_dot_product_attention_decode": _attention(
        cache_lookups=(_PAGES_OF_KEYS, Lookup(indices=6, table=1, axis=2, page_table=3))
    ),
    "ttir.reduce_and ttir.reduce_or": Traits(takes_truth=True),
}


def rows() -> Iterator[tuple[str, Traits]]:
    """Each op of the table, by its full name."""
    for names, traits in _TTNN.items():
        for name in names.split():
            yield f"ttnn.{name}", traits
            if traits.in_ttir:
                shared = {trait: getattr(traits, trait) for trait in SHARED_WITH_TTIR}
                yield f"ttir.{name}", Traits(**shared)
    for names, traits in _OTHER_DIALECTS.items():
        for name in names.split():
            yield name, traits


_TRAITS = MappingProxyType(dict(rows()))
_NO_TRAITS = Traits()


def traits_of(op_name: str) -> Traits:
    """The traits of an op such as `ttnn.fill_cache`. An op that is not listed has none."""
    return _TRAITS.get(op_name, _NO_TRAITS)


def ops_where(condition: Callable[[Traits], object]) -> frozenset[str]:
    """The full names of the ops whose traits meet a condition."""
    return frozenset(name for name, traits in _TRAITS.items() if condition(traits))


@cache
def ops_in(*families: Family) -> frozenset[str]:
    """The full names of the ops in any of these families."""
    return ops_where(lambda traits: traits.family in families)


def renamed_ops() -> dict[str, str]:
    """Today's name for each older spelling of an op."""
    return {name: traits.renamed_to for name, traits in _TRAITS.items() if traits.renamed_to}


def attribute_of(op: Op, name: str) -> Any:
    """An attribute's value, or else its default in the table, or else None."""
    default = traits_of(op.name).attribute_defaults.get(name)
    return op.attributes.get(name, default)


def is_drawing(op: Op) -> bool:
    """Whether its result depends on random numbers. That of a dropout which drops nothing does not."""
    return traits_of(op.name).is_random and attribute_of(op, "prob") != 0


def written_positions(op: Op) -> list[int]:
    """The positions, among this op's operands, of those that it writes in place."""
    # In older releases, one op serves for both modes.
    trains = op.name == "ttnn.batch_norm" and attribute_of(op, "training")
    written = traits_of("ttnn.batch_norm_training" if trains else op.name).written_operands
    if not written:
        return []
    return [position for position, number in enumerate(_declared_numbers(op)) if number in written]


def _declared_numbers(op: Op) -> list[int]:
    """For each operand, its number as the dialect declares it."""
    count = len(op.operands)
    sizes = op.attributes.get("operandSegmentSizes")
    if isinstance(sizes, tuple):
        numbers: list[int] = []
        for number, size in enumerate(sizes):
            numbers += [number] * min(size, count)
        return numbers[:count]
    if op.name == "ttnn.generic":
        # Older releases give it one list of operands.
        return [0] * count
    return list(range(count))


def axis_of(op: Op, rank: int) -> int | None:
    """The one axis that the op works along, counted from the front. None if it names none."""
    attribute = traits_of(op.name).axis_attribute
    if attribute is None or rank == 0:
        return None
    axis = op.attributes.get(attribute)
    return axis % rank if isinstance(axis, int) else None


def index_count(op: Op, operand: int, shapes: Sequence[tuple[int, ...]]) -> int:
    """How many things an operand's elements choose from, or 0 if they are no indices.

    `operand` and `shapes` go by the dialect's numbering. A malformed op raises IndexError, KeyError or TypeError.
    """
    traits = traits_of(op.name)
    lookups = (traits.lookup, *traits.cache_lookups)
    lookup = next((lookup for lookup in lookups if lookup and lookup.indices == operand), None)
    if lookup is None:
        return 0
    table = shapes[lookup.table]
    axis = lookup.axis
    if axis is None:
        axis = op.attributes[str(traits.axis_attribute)]
    count = math.prod(table[: axis + 1]) if lookup.merges_leading_axes else table[axis]
    if lookup.page_table is not None and lookup.page_table < len(shapes):
        count *= shapes[lookup.page_table][1]
    return count
