"""The dialect's configuration attributes as TT-NN's objects.

Every field is passed on. One that TT-NN does not know makes it refuse the keyword, and the op is then `unchecked`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict
from types import MappingProxyType
from typing import Any

from ...dialect.vocabulary import Compute
from ...ir.types import parse_dtype
from ...model.attributes import Struct
from ...model.types import Buffer, CoreRange, Layout, MemoryLayout, Shard
from .. import tensors
from ..calls import DEVICE, Call, Expression, Member, Name, call
from ..tensors import Unbound

Converter = Callable[[Any], Expression]

DEVICE_GRID = Member(DEVICE, "compute_with_storage_grid_size", ())

# Fields of older releases. TT-NN now decides the first for itself, or takes them from the result type.
_RETIRED_CONV_CHOICES = ("always_preprocess_weights", "dtype", "enable_split_reader", "preprocess_weights_on_device")
# These change the memory that the op needs, so only when off can they be left out.
_RETIRED_CONV_SWITCHES = ("enable_subblock_padding", "in_place")
_FIDELITIES = MappingProxyType({"lofi": "LoFi", "hifi2": "HiFi2", "hifi3": "HiFi3", "hifi4": "HiFi4"})
_SLICE_TYPES = MappingProxyType(
    {"dram_height": "Conv2dDRAMSliceHeight", "dram_width": "Conv2dDRAMSliceWidth", "l1_full": "Conv2dL1Full"}
)
_MATMUL_CONFIGS = MappingProxyType(
    {
        "matmul_multi_core_reuse_program_config": "MatmulMultiCoreReuseProgramConfig",
        "matmul_multi_core_reuse_multi_cast_program_config": "MatmulMultiCoreReuseMultiCastProgramConfig",
        "matmul_multi_core_reuse_multi_cast_1d_program_config": "MatmulMultiCoreReuseMultiCast1DProgramConfig",
        "matmul_multi_core_reuse_multi_cast_dram_sharded_program_config": (
            "MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig"
        ),
    }
)


def keywords(config: Any, renamed: Mapping[str, str] | None = None, **converters: Converter) -> dict[str, Expression]:
    """A struct's fields, each through its converter if it has one."""
    if not isinstance(config, Struct) or config.args:
        raise Unbound(f"expected an attribute with named fields, not {config}")
    return {
        (renamed or {}).get(name, name): converters[name](value) if name in converters and value is not None else value
        for name, value in config.fields.items()
    }


def data_type(text: str) -> Name:
    return tensors.data_type(parse_dtype(text))


def page_layout(text: str) -> Name:
    return Name(f"Layout.{text.upper()}")


def memory_layout(text: str) -> Name:
    return Name(f"TensorMemoryLayout.{text.upper()}")


def sizes(shape: Struct) -> list[int]:
    """The numbers of a `#ttnn.shape<1x2>` and its like."""
    return [size for item in shape.args for size in (item if isinstance(item, tuple) else [item])]


def sides(padding: tuple[int, ...]) -> list[int]:
    """Pools and transposed convolutions have top, left, bottom, right; TT-NN has top, bottom, left, right."""
    return [padding[side] for side in (0, 2, 1, 3)] if len(padding) == 4 else list(padding)


def core_coord(coord: Struct) -> Call:
    return call("CoreCoord", *coord.args)


def core_ranges(ranges: Struct) -> tuple[CoreRange, ...]:
    listed = [item for group in ranges.args for item in (group if isinstance(group, tuple) else [group])]
    return tuple(CoreRange(*item.args[0], *item.args[1]) for item in listed)


def core_range_set(ranges: Struct) -> Call:
    return tensors.core_range_set(core_ranges(ranges))


def described_layout(config: Struct | str) -> Layout:
    """From a `#ttnn.memory_config`, which does not say whether the tensor is tiled."""
    buffer, *rest = config.args if isinstance(config, Struct) else (config,)
    layout = MemoryLayout(rest[0]) if rest else MemoryLayout.INTERLEAVED
    shard = None
    if rest[1:]:
        cores, shape, orientation, *more = rest[1].args
        distribution = more[0] if rest[1].name == "nd_shard_spec" else None
        shard = Shard(core_ranges(cores), tuple(sizes(shape)), orientation, distribution)
    return Layout(True, Buffer(buffer), layout, shard)


def memory_config(config: Struct | str) -> Expression:
    """For a tensor that is not a result."""
    return tensors.memory_config(described_layout(config))


def math_fidelity(text: str) -> Name:
    return Name(f"MathFidelity.{_FIDELITIES[text]}")


def topology(text: str) -> Name:
    return Name(f"Topology.{text.capitalize()}")


def compute_config(config: Struct) -> Call:
    # Python's default fidelity is `Invalid`; that of C++, and so of the runtime, is this.
    fields = {"math_fidelity": math_fidelity(Compute().math_fidelity)} | keywords(config, math_fidelity=math_fidelity)
    return call("WormholeComputeKernelConfig", **fields)


def default_compute_config(compute: Compute) -> Call:
    """For a default in the table of traits. It names only what an empty config would not give."""
    empty = asdict(Compute())
    fields = {name: value for name, value in asdict(compute).items() if value != empty[name]}
    return compute_config(Struct("device_compute_kernel_config", (), fields))


def activation(unary: Struct | str) -> Call:
    """From a `#ttnn.unary_with_param`; older releases give only the name."""
    fields = {"op_type": unary} if isinstance(unary, str) else keywords(unary)
    parameters = fields.pop("params", None) or ()
    parameters = parameters if isinstance(parameters, tuple) else (parameters,)
    name = fields.pop("op_type").upper()
    name = name.replace("_", "") if name.startswith(("IS_", "SOFT_")) else name
    return call("UnaryWithParam", Name(f"UnaryOpType.{name}"), *parameters, **fields)


def activations(unaries: tuple[Struct, ...]) -> list[Call] | None:
    return [activation(unary) for unary in unaries] or None


def conv2d_config(config: Struct) -> Call:
    fields = keywords(
        config,
        weights_dtype=data_type,
        activation=lambda unary: activation(unary) if unary else None,
        shard_layout=memory_layout,
        core_grid=core_range_set,
        output_layout=page_layout,
    )
    for name in _RETIRED_CONV_CHOICES:
        fields.pop(name, None)
    for name in _RETIRED_CONV_SWITCHES:
        fields[name] = fields.get(name) or None
    return call("Conv2dConfig", **fields)


def conv3d_config(config: Struct) -> Call:
    blocks = ("t_out_block", "w_out_block", "h_out_block", "c_out_block", "c_in_block")
    fields = keywords(config, {name: name.capitalize() for name in blocks}, weights_dtype=data_type)
    # tt-mlir does not serialize the config's own grid, so its runtime takes the device's.
    fields["compute_with_storage_grid_size"] = DEVICE_GRID
    return call("Conv3dConfig", **fields)


def sdpa_program_config(config: Struct) -> Call:
    fields = keywords(config, compute_with_storage_grid_size=core_coord, sub_core_grids=core_range_set)
    return call("SDPAProgramConfig", **fields)


def layer_norm_program_config(config: Struct) -> Call:
    return call("LayerNormShardedMultiCoreProgramConfig", **keywords(config, compute_with_storage_grid_size=core_coord))


def conv2d_slice_config(config: Struct) -> Call:
    slice_type, count = config.args
    return call("Conv2dSliceConfig", slice_type=Name(_SLICE_TYPES[slice_type]), num_slices=count)


def matmul_program_config(config: Struct) -> Call:
    fields = keywords(
        config,
        {"per_core_m": "per_core_M", "per_core_n": "per_core_N"},
        compute_with_storage_grid_size=core_coord,
        fused_activation=activation,
        hop_cores=core_range_set,
    )
    return call(_MATMUL_CONFIGS[config.name], **fields)
