"""For each of TT-NN's functions that the chip model has, the op and the attributes that its arguments become.

A parameter that is not named here must have its default, or the call is not taken for the op.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from ....device.bindings.configs import sides
from ....device.calls import Call, Operand
from ....dialect.traits import ops_in
from ....dialect.vocabulary import Family
from ....model.types import TensorType
from .configs import NoOp

Arguments = dict[str, Any]
"""Expressions by the names of their parameters, with the defaults."""
Adjust = Callable[[Arguments, Sequence[TensorType]], str | None]
"""Rewrites arguments in place, given the operands' types. It may return another op's name."""


@dataclass(frozen=True, kw_only=True)
class Row:
    """One function as an op."""

    op: str
    operands: tuple[str, ...] | int = 1
    """The parameters that are its operands, in the dialect's order. A count stands for the first so many."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """By parameter."""
    ignores: tuple[str, ...] = ()
    adjust: Adjust | None = None


def _row(op: str, operands: tuple[str, ...] | int = 1, same: str = "", ignores: str = "", **more: Any) -> Row:
    """`same` lists the parameters that keep their names. Keywords other than `adjust` give a parameter's new name."""
    adjust = more.pop("adjust", None)
    attributes = {name: name for name in same.split()} | more
    return Row(op=f"ttnn.{op}", operands=operands, attributes=attributes, ignores=tuple(ignores.split()), adjust=adjust)


def _numbers(value: Any) -> list[int]:
    return list(value.args[0] if isinstance(value, Call) else value)


def _axes(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    if isinstance(arguments["dim"], int):
        arguments["dim"] = [arguments["dim"]]


def _window(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    names = [
        name for name in ("starts", "ends", "steps", "slice_start", "slice_end", "slice_step") if name in arguments
    ]
    begins, ends, steps = (arguments.pop(name) for name in names)
    if isinstance(begins, Operand):
        raise NoOp("its bounds are tensors")
    arguments.update(begins=_numbers(begins), ends=_numbers(ends), step=_numbers(steps or [1] * len(_numbers(begins))))


def _unpadding(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    last = _numbers(arguments.pop("output_tensor_end"))
    if len(last) != len(operands[0].shape):
        raise NoOp("its bounds have another rank")
    arguments.update(begins=[0] * len(last), ends=[position + 1 for position in last], step=[1] * len(last))


def _padding(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    shape = operands[0].shape
    if "padding" in arguments:
        pairs = [(0, 0)] * (len(shape) - len(arguments["padding"])) + list(arguments["padding"])
    else:
        padded, starts = _numbers(arguments.pop("output_padded_shape")), _numbers(arguments.pop("input_tensor_start"))
        pairs = [(start, whole - start - size) for start, whole, size in zip(starts, padded, shape, strict=True)]
    arguments["padding"] = [side for pair in pairs for side in pair]


def _power(arguments: Arguments, operands: Sequence[TensorType]) -> str | None:
    if isinstance(arguments["exponent"], Operand):
        return "ttnn.pow_tensor"
    arguments["rhs"] = arguments.pop("exponent")
    return None


def _clamp(arguments: Arguments, operands: Sequence[TensorType]) -> str | None:
    if len(operands) > 1:
        return "ttnn.clamp_tensor"
    arguments["lowest"], arguments["highest"] = arguments.pop("min"), arguments.pop("max")
    return None


def _product(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    if arguments.pop("core_grid") and not arguments["compute_kernel_config"]:
        # A grid lowers TT-NN's default fidelity, as a program config does.
        defaults = {"math_approx_mode": False, "packer_l1_acc": True}
        arguments["compute_kernel_config"] = Call("WormholeComputeKernelConfig", (), defaults)


def _sides(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    # Swapping the two in the middle turns either order into the other.
    arguments["padding"] = sides(tuple(arguments["padding"]))


def _max_pool(arguments: Arguments, operands: Sequence[TensorType]) -> str | None:
    _sides(arguments, operands)
    return "ttnn.max_pool2d_with_indices" if arguments.pop("return_indices") else None


def _range(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    arguments.setdefault("start", 0)
    arguments.setdefault("step", 1)


def _scatter(arguments: Arguments, operands: Sequence[TensorType]) -> None:
    arguments["reduce"] = {None: None, "add": "sum", "multiply": "prod", "amin": "min", "amax": "max"}[
        arguments["reduce"]
    ]


def _short_names(*families: Family) -> list[str]:
    return [name.removeprefix("ttnn.") for family in families for name in ops_in(family)]


_UNARY = [
    *_short_names(Family.UNARY),
    *"acosh atanh cosh exp2 frac hardswish isinf isnan log10 log2 round signbit sinh softsign square trunc".split(),  # noqa: SIM905
]
_BINARY = _short_names(Family.BINARY, Family.COMPOSITE)
_FUSED = "activations input_tensor_a_activations input_tensor_b_activations"
_CONVERSIONS = """
    clone interleaved_to_sharded move reallocate reshard sharded_to_interleaved tilize tilize_with_val_padding
    tilize_with_zero_padding to_device to_dtype to_layout to_memory_config typecast untilize Tensor.to
"""
_RESHAPES = "experimental.view reshape reshape_on_device squeeze unsqueeze unsqueeze_to_4D view Tensor.reshape"
_PRODUCT: Mapping[str, Any] = {"adjust": _product, "program_config": "matmul_program_config"}
_WINDOW = "batch_size kernel_size stride padding"
_CONVOLUTION = f"{_WINDOW} dilation groups in_channels out_channels"
_CONVOLVED = ("input_tensor", "weight_tensor", "bias_tensor")
_RETURNS = "return_output_dim return_weights_and_bias slice_config dram_slice_config"
_POOL = {"input_h": "input_height", "input_w": "input_width"}
_POOL_PLACEMENT = """
    applied_shard_scheme config_tensor_in_dram deallocate_input dram_slice_config output_layout reallocate_halo_output
"""
_ATTENTION = "is_causal scale sliding_window_size program_config"
_QKV = ("input_tensor_q", "input_tensor_k", "input_tensor_v")
_ROUTING = """
    chunks_per_sync intermediate_memory_config num_buffers_per_channel num_links num_workers_per_link subdevice_id
    topology use_l1_small_for_semaphores
"""
_NORMED = ("input_tensor", "weight", "bias")
_BOUNDS = "begins ends step"

CONVERSIONS = frozenset(_CONVERSIONS.split())
RESHAPES = frozenset(_RESHAPES.split())
"""Both keep every element in its order, so the types say all, whatever the arguments are."""

ROWS = MappingProxyType(
    {
        **{name: _row(name) for name in _UNARY},
        **{name: _row(name, 2, _FUSED) for name in _BINARY},
        **{f"{name}_": _row(name, 2, _FUSED) for name in _BINARY},
        **{name: _row(name, dim="dim_arg", keepdim="keep_dim", adjust=_axes) for name in ("max", "mean", "min", "sum")},
        "div": _row("divide", 2, _FUSED),
        "elu": _row("elu", 1, "alpha"),
        "selu": _row("selu", 1, "scale alpha"),
        "softplus": _row("softplus", 1, "beta threshold"),
        "leaky_relu": _row("leaky_relu", negative_slope="parameter"),
        "clamp": _row("clamp_scalar", ("input_tensor", "min", "max"), lowest="min", highest="max", adjust=_clamp),
        "pow": _row("pow_scalar", 2, "rhs", adjust=_power),
        "where": _row("where", 3),
        "bitcast": _row("bitcast_convert"),
        "matmul": _row("matmul", 2, "transpose_a transpose_b activation", **_PRODUCT),
        "linear": _row("linear", 3, "transpose_a transpose_b activation", **_PRODUCT),
        "softmax": _row("softmax", dim="dimension", numeric_stable="numericStable"),
        "softmax_in_place": _row("softmax", ignores="program_config", dim="dimension", numeric_stable="numericStable"),
        "layer_norm": _row("layer_norm", _NORMED, "epsilon", "program_config"),
        "rms_norm": _row("rms_norm", _NORMED, "epsilon", "program_config"),
        "batch_norm": _row(
            "batch_norm_inference",
            ("input", "running_mean", "running_var", "weight", "bias"),
            "",
            "momentum",
            eps="epsilon",
        ),
        "prod": _row("prod", 1, "", "keepdim", dim="dim_arg", adjust=_axes),
        "argmax": _row("argmax", 1, "dim", "keepdim"),
        "cumsum": _row("cumsum", 1, "dim"),
        "cumprod": _row("cumprod", 1, "dim"),
        "sort": _row("sort", 1, "dim descending", "stable"),
        "topk": _row("topk", 1, "k dim largest", "sorted stable"),
        "permute": _row("permute", 1, "", "pad_value", dims="permutation"),
        "transpose": _row("transpose", 1, "", "pad_value", dim1="dim0", dim2="dim1"),
        "concat": _row("concat", 1, "dim"),
        "slice": _row("slice_static", 1, _BOUNDS, "pad_value", adjust=_window),
        "untilize_with_unpadding": _row("slice_static", 1, _BOUNDS, adjust=_unpadding),
        "pad": _row("pad", 1, "padding value", adjust=_padding),
        "repeat": _row("repeat", 1, "", "repeat_dims"),
        "repeat_interleave": _row("repeat_interleave", 1, "repeats dim"),
        "embedding": _row("embedding", 2),
        "embedding_bw": _row("embedding_bw", 3),
        "gather": _row("gather", ("input", "index"), "dim"),
        "scatter": _row("scatter", ("input", "index", "src"), "dim", reduce="scatter_reduce_type", adjust=_scatter),
        "upsample": _row("upsample", 1, "mode", "scale_factor"),
        "zeros": _row("zeros", 0, "", "shape"),
        "ones": _row("ones", 0, "", "shape"),
        "full": _row("full", 0, "fill_value", "shape"),
        "zeros_like": _row("zeros", 0, "", "tensor"),
        "ones_like": _row("ones", 0, "", "tensor"),
        "full_like": _row("full", 0, "fill_value", "tensor"),
        "arange": _row("arange", 0, "start step", "end", adjust=_range),
        "conv1d": _row("conv1d", _CONVOLVED, f"{_CONVOLUTION} input_length", _RETURNS, conv_config="conv2d_config"),
        "conv2d": _row(
            "conv2d", _CONVOLVED, f"{_CONVOLUTION} input_height input_width", _RETURNS, conv_config="conv2d_config"
        ),
        "conv_transpose2d": _row(
            "conv_transpose2d",
            _CONVOLVED,
            f"{_CONVOLUTION} input_height input_width output_padding",
            _RETURNS,
            conv_config="conv2d_config",
            adjust=_sides,
        ),
        "max_pool2d": _row(
            "max_pool2d", 1, f"{_WINDOW} channels dilation ceil_mode", _POOL_PLACEMENT, adjust=_max_pool, **_POOL
        ),
        "avg_pool2d": _row(
            "avg_pool2d",
            1,
            f"{_WINDOW} channels ceil_mode count_include_pad divisor_override",
            _POOL_PLACEMENT,
            adjust=_sides,
            **_POOL,
        ),
        "transformer.concatenate_heads": _row("concatenate_heads"),
        "experimental.nlp_concat_heads": _row("nlp_concat_heads"),
        "experimental.nlp_concat_heads_decode": _row("nlp_concat_heads_decode", 1, "num_heads"),
        "experimental.nlp_create_qkv_heads_decode": _row(
            "nlp_create_qkv_heads_decode", 1, "num_heads num_kv_heads", "overlap_qk_coregrid"
        ),
        "transformer.split_query_key_value_and_split_heads": _row(
            "split_query_key_value_and_split_heads", 2, "num_heads num_kv_heads transpose_key"
        ),
        "transformer.scaled_dot_product_attention": _row(
            "scaled_dot_product_attention", (*_QKV, "attn_mask", "attention_sink"), _ATTENTION
        ),
        "transformer.scaled_dot_product_attention_decode": _row(
            "scaled_dot_product_attention_decode", (*_QKV, "attn_mask", "cur_pos_tensor", "attention_sink"), _ATTENTION
        ),
        "transformer.paged_scaled_dot_product_attention_decode": _row(
            "paged_scaled_dot_product_attention_decode",
            (*_QKV, "page_table_tensor", "attn_mask", "cur_pos_tensor", "attention_sink"),
            _ATTENTION,
        ),
        "transformer.chunked_scaled_dot_product_attention": _row(
            "chunked_scaled_dot_product_attention",
            (*_QKV, "page_table_tensor", "chunk_start_idx_tensor"),
            "scale program_config",
        ),
        "experimental.rotary_embedding": _row("rotary_embedding", 3, "token_index"),
        "experimental.rotary_embedding_llama": _row("rotary_embedding_llama", 4, "is_decode_mode"),
        "fill_cache": _row("fill_cache", 2, batch_idx="batch_offset"),
        "update_cache": _row("update_cache", 3, "batch_offset"),
        "experimental.paged_fill_cache": _row("paged_fill_cache", 4),
        "experimental.paged_update_cache": _row(
            "paged_update_cache", ("cache_tensor", "input_tensor", "update_idxs_tensor", "page_table"), "share_cache"
        ),
        "all_gather": _row("all_gather", 1, "cluster_axis", _ROUTING, dim="all_gather_dim"),
        "all_reduce": _row("all_reduce", 1, "cluster_axis", _ROUTING),
        "reduce_scatter": _row("reduce_scatter", 1, "cluster_axis", _ROUTING, dim="scatter_dim"),
        "mesh_partition": _row("mesh_partition", 1, "dim cluster_axis"),
    }
)
