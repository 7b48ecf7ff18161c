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
MATMUL_CONFIGS = MappingProxyType(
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
    """A struct's fields as keywords. Each goes through its converter, if it has one, and `renamed` gives new names."""
    if not isinstance(config, Struct) or config.args:
        raise Unbound(f"expected an attribute with named fields, not {config}")
    result = {}
    for name, value in config.fields.items():
        keyword = renamed.get(name, name) if renamed else name
        if name in converters and value is not None:
            result[keyword] = converters[name](value)
        else:
            result[keyword] = value
    return result


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _flat_arguments(struct: Struct) -> list[Any]:
    return [item for group in struct.args for item in _as_tuple(group)]


def data_type(text: str) -> Name:
    return tensors.data_type(parse_dtype(text))


def page_layout(text: str) -> Name:
    return Name(f"Layout.{text.upper()}")


def memory_layout(text: str) -> Name:
    return Name(f"TensorMemoryLayout.{text.upper()}")


def sizes(shape: Struct) -> list[int]:
    """The numbers of a `#ttnn.shape<1x2>` and its like."""
    return _flat_arguments(shape)


def sides(padding: tuple[int, ...]) -> list[int]:
    """The padding of a pool or a transposed convolution, in TT-NN's order."""
    if len(padding) != 4:
        return list(padding)
    top, left, bottom, right = padding
    return [top, bottom, left, right]


def core_coord(coord: Struct) -> Call:
    return call("CoreCoord", *coord.args)


def core_ranges(ranges: Struct) -> tuple[CoreRange, ...]:
    return tuple(CoreRange(*corners.args[0], *corners.args[1]) for corners in _flat_arguments(ranges))


def core_range_set(ranges: Struct) -> Call:
    return tensors.core_range_set(core_ranges(ranges))


def described_layout(config: Struct | str) -> Layout:
    """The layout that a `#ttnn.memory_config` describes. It does not say whether the tensor is tiled."""
    buffer, *rest = config.args if isinstance(config, Struct) else (config,)
    layout = MemoryLayout(rest[0]) if rest else MemoryLayout.INTERLEAVED
    shard = _shard(rest[1]) if len(rest) > 1 else None
    return Layout(tiled=True, buffer=Buffer(buffer), memory_layout=layout, shard=shard)


def _shard(spec: Struct) -> Shard:
    cores, shape, orientation, *more = spec.args
    distribution = more[0] if spec.name == "nd_shard_spec" else None
    return Shard(core_ranges(cores), tuple(sizes(shape)), orientation=orientation, distribution=distribution)


def memory_config(config: Struct | str) -> Expression:
    """The memory config that an attribute describes. A result's comes from its type instead."""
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
    """The activation that a `#ttnn.unary_with_param` describes. Older releases give only its name."""
    fields = {"op_type": unary} if isinstance(unary, str) else keywords(unary)
    parameters = _as_tuple(fields.pop("params", None) or ())
    name = fields.pop("op_type").upper()
    if name.startswith(("IS_", "SOFT_")):
        # TT-NN spells these as one word.
        name = name.replace("_", "")
    return call("UnaryWithParam", Name(f"UnaryOpType.{name}"), *parameters, **fields)


def activations(unaries: tuple[Struct, ...]) -> list[Call] | None:
    listed = [activation(unary) for unary in unaries]
    return listed if listed else None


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
        if not fields.get(name):
            fields.pop(name, None)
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
    return call(MATMUL_CONFIGS[config.name], **fields)
