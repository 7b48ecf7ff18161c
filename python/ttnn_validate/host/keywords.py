"""The keywords for an op's function: its attributes, and what its types say.

An attribute is passed on, or is known not to bear on the values. Any other makes the op `NotComputable`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ..dialect.traits import traits_of
from ..dialect.vocabulary import OPERAND_ACTIVATIONS
from ..ir.dense import dense_array, numpy_dtype
from ..model.attributes import Dense, Raw, Struct
from ..model.program import Op
from ..model.types import DType, TensorType
from .exact import NotComputable
from .semantics import Semantics

DRAW = "host.draw"
"""The note that tells a random op which numbers to draw."""
MIRRORS = "host.mirrors"
"""The note that tells a transposed convolution whether its filter was mirrored as it was prepared."""
OBSTACLE = "host.obstacle"
"""The note that says why, in its graph, an op cannot be evaluated."""

_ACTIVATIONS = frozenset({"activation", "activations", *OPERAND_ACTIVATIONS})
"""These are applied around the function."""
_IN_THE_TYPES = frozenset({"dtype", "layout", "memory_config", "operandSegmentSizes", "output_dtype", "shape"})
_PLACEMENT = frozenset({"conv2d_slice_config", "core_grid"})

_MATMUL_FIELDS = """
    compute_with_storage_grid_size fuse_batch fused_activation gather_in0 hop_cores in0_block_w mcast_in0
    num_global_cb_receivers out_block_h out_block_w out_subblock_h out_subblock_w per_core_m per_core_n transpose_mcast
    untilize_out
"""
_ATTENTION_FIELDS = "exp_approx_mode k_chunk_size max_cores_per_head_batch q_chunk_size sub_core_grids"
_NORM_FIELDS = "block_h block_w legacy_reduction legacy_rsqrt subblock_w"
_CONFIG_FIELDS = MappingProxyType(
    {
        "compute_config": "dst_full_sync_en fp32_dest_acc_en math_approx_mode math_fidelity packer_l1_acc",
        "conv2d_config": """
            act_block_h_override act_block_w_div activation always_preprocess_weights config_tensors_in_dram core_grid
            deallocate_activation dtype enable_act_double_buffer enable_activation_reuse enable_kernel_stride_folding
            enable_split_reader enable_subblock_padding enable_weights_double_buffer force_split_reader full_inner_dim
            output_layout override_sharding_config preprocess_weights_on_device reallocate_halo_output
            reshard_if_not_optimal shard_layout transpose_shards weights_dtype
        """,
        "conv3d_config": """
            c_in_block c_out_block compute_with_storage_grid_size h_out_block t_out_block w_out_block weights_dtype
        """,
        "matmul_program_config": _MATMUL_FIELDS,
        "program_config": f"{_MATMUL_FIELDS} {_ATTENTION_FIELDS} {_NORM_FIELDS}",
    }
)
"""For each config, the fields that only place, split or round the work, or that name an activation."""
_OFF_ONLY = frozenset({"in_place", "inplace", "use_welford"})
"""When on, these fields overwrite the input, or change the form of a norm's statistics."""


def config_fields(name: str) -> list[str]:
    """Those of the config in this attribute that the host knows of."""
    return _CONFIG_FIELDS[name].split()


def array_dtype(dtype: DType) -> np.dtype[Any]:
    """The NumPy type that holds a tensor's elements on the host."""
    return np.dtype(np.float32) if dtype.is_float else numpy_dtype(dtype)


def keywords_of(op: Op, semantics: Semantics) -> dict[str, Any]:
    """Raises `NotComputable`."""
    if OBSTACLE in op.attributes:
        raise NotComputable(op.attributes[OBSTACLE])
    return _from_attributes(op, semantics) | _from_context(op, keyword_names(semantics.function)[0])


@cache
def keyword_names(function: Callable[..., Any]) -> tuple[frozenset[str], bool]:
    """The attributes that a function takes, and whether it takes any other."""
    if isinstance(function, np.ufunc):
        return frozenset(), False
    parameters = inspect.signature(function).parameters.values()
    named = (p.name for p in parameters if p.kind is p.KEYWORD_ONLY or p.default is not p.empty)
    return frozenset(named), any(p.kind is p.VAR_KEYWORD for p in parameters)


def _from_attributes(op: Op, semantics: Semantics) -> dict[str, Any]:
    names, takes_any = keyword_names(semantics.function)
    todays_names = {older: today for today, older in traits_of(op.name).older_attribute_names.items()}
    keywords = {}
    for written, value in op.attributes.items():
        name = todays_names.get(written, written)
        is_compilers_note = "." in name
        if is_compilers_note or name in semantics.ignores or name in _IN_THE_TYPES or name in _PLACEMENT:
            continue
        if name in _CONFIG_FIELDS:
            _require_known_fields(name, value)
        elif name in _ACTIVATIONS and not semantics.collective:
            continue
        elif name in names or takes_any:
            keywords[name] = _plain(name, value)
        else:
            raise NotComputable(f"its host semantics do not take the attribute '{name}'")
    return keywords


def _require_known_fields(name: str, config: Any) -> None:
    if not isinstance(config, Struct):
        raise NotComputable(f"its attribute '{name}' is not of a known form")
    known = config_fields(name)
    for field, value in config.fields.items():
        is_off = field in _OFF_ONLY and not value
        if field not in known and not is_off:
            raise NotComputable(f"its host semantics do not take the field '{field}' of '{name}'")


def _from_context(op: Op, names: frozenset[str]) -> dict[str, Any]:
    """The keywords that are no attributes, as `ops/__init__.py` lists them."""
    keywords: dict[str, Any] = {}
    if "shape" in names:
        keywords["shape"] = op.results[0].tensor.shape
    if "dtype" in names:
        keywords["dtype"] = array_dtype(op.results[0].tensor.dtype).name
    if "steps" in names:
        keywords["steps"] = _quantization(op.results[0].tensor)
    if "source" in names:
        keywords["source"] = op.operands[0].tensor.dtype.value
    if "source_steps" in names:
        keywords["source_steps"] = _quantization(op.operands[0].tensor)
    if "sharded" in names:
        keywords["sharded"] = op.operands[0].tensor.shard is not None
    if "mirrors" in names:
        keywords["mirrors"] = op.attributes.get(MIRRORS, True)
    if "draw" in names:
        keywords["draw"] = op.attributes.get(DRAW)
    return keywords


def _quantization(type: TensorType) -> tuple[Any, ...]:
    if type.quantization is None:
        raise NotComputable(f"its type {type} gives no scale")
    return type.quantization.scales, type.quantization.zero_points, type.quantization.axis


def _plain(name: str, value: Any) -> Any:
    """An attribute's value as numbers, strings, tuples or an array."""
    match value:
        case Dense():
            elements = dense_array(value)
            if elements is None:
                raise NotComputable("its elements were left out when the module was printed")
            return elements.astype(array_dtype(value.type.dtype), order="K", copy=False)
        case Struct(name="mesh_mapper_config"):
            dims = tuple(_sharded_dimension(placement) for placement in value.fields["placements"])
            return dims, tuple(value.fields.get("mesh_shape_override") or ())
        case Struct(name="mesh_composer_config"):
            return tuple(value.fields["dims"]), tuple(value.fields.get("mesh_shape_override") or ())
        case Struct() | Raw():
            raise NotComputable(f"its attribute '{name}' is not of a known form")
    return value


def _sharded_dimension(placement: Any) -> int | None:
    is_sharded = isinstance(placement, Struct) and placement.args[0] == "shard"
    return int(placement.args[1]) if is_sharded else None
