"""The dialect's configuration attributes as TT-NN's objects.

Every field is passed on. One that TT-NN does not know makes it refuse the keyword, and the op is then `unchecked`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from ...ir.types import parse_dtype
from ...model.attributes import Struct
from ...model.types import Buffer, CoreRange, Layout, MemoryLayout, Shard
from .. import tensors
from ..calls import Call, Expression, Name, call
from ..tensors import Unbound

Converter = Callable[[Any], Expression]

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


def core_coord(coord: Struct) -> Call:
    return call("CoreCoord", *coord.args)


def core_ranges(ranges: Struct) -> tuple[CoreRange, ...]:
    listed = [item for group in ranges.args for item in (group if isinstance(group, tuple) else [group])]
    return tuple(CoreRange(*item.args[0], *item.args[1]) for item in listed)


def core_range_set(ranges: Struct) -> Call:
    return tensors.core_range_set(core_ranges(ranges))


def memory_config(config: Struct | str) -> Expression:
    """From a `#ttnn.memory_config`, where no result type says it."""
    buffer, *rest = config.args if isinstance(config, Struct) else (config,)
    layout = MemoryLayout(rest[0]) if rest else MemoryLayout.INTERLEAVED
    shard = None
    if rest[1:]:
        cores, shape, orientation, *_ = rest[1].args
        shard = Shard(core_ranges(cores), tuple(sizes(shape)), orientation)
    return tensors.memory_config(Layout(True, Buffer(buffer), layout, shard))


def compute_config(config: Struct) -> Call:
    fields = keywords(config, math_fidelity=lambda text: Name(f"MathFidelity.{_FIDELITIES[text]}"))
    return call("WormholeComputeKernelConfig", **fields)


def activation(unary: Struct | str) -> Call:
    """From a `#ttnn.unary_with_param`; older releases give only the name."""
    fields = {"op_type": unary} if isinstance(unary, str) else keywords(unary)
    parameters = fields.pop("params", None) or ()
    parameters = parameters if isinstance(parameters, tuple) else (parameters,)
    return call("UnaryWithParam", Name(f"UnaryOpType.{fields.pop('op_type').upper()}"), *parameters, **fields)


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
    return call("Conv2dConfig", **fields)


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
