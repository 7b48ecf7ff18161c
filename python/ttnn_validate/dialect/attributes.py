"""Writes attributes as tt-mlir spells them. Each function takes Python values and gives MLIR text.

`ir.attributes` reads such text. Where a function takes a string, that is MLIR text too: a keyword such as `hifi4`, or
what another function here gave.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from ..model.types import CoreRange, DType, MemoryLayout, Shard, TensorType

Field = bool | int | str | None
"""One field of a config. A field that is None is left out."""

SINGLE_CHIP = MappingProxyType({"mesh_offset": "#ttnn<mesh_offset 0x0>", "mesh_shape": "#ttnn<mesh_shape 1x1>"})
"""The attributes of a `ttnn.get_device` that asks for one chip."""


def integer(value: int, type: str = "si32") -> str:
    return f"{value} : {type}"


def number(value: int | float) -> str:
    """An `i32` or an `f32`, for attributes that may be either."""
    if isinstance(value, int):
        return integer(value, "i32")
    if math.isfinite(value):
        return f"{value:.9e} : f32"
    # MLIR spells infinities and NaN by their bits.
    bits = struct.pack(">f", value).hex().upper()
    return f"0x{bits} : f32"


def boolean(value: object) -> str:
    return "true" if value else "false"


def ints(values: Iterable[int]) -> str:
    """A list of integer attributes: `[1 : i32, 2 : i32]`."""
    items = ", ".join(integer(value, "i32") for value in values)
    return f"[{items}]"


def array(values: Iterable[int], type: str = "i32") -> str:
    """A dense array: `array<i32: 1, 2>`."""
    items = ", ".join(map(str, values))
    return f"array<{type}: {items}>"


def shape(sizes: Sequence[int]) -> str:
    return f"#ttnn.shape<{_dimensions(sizes)}>"


def data_type(dtype: DType) -> str:
    return f"#ttcore.supportedDataTypes<{dtype}>"


def page_layout(tiled: bool) -> str:
    return "#ttnn.layout<tile>" if tiled else "#ttnn.layout<row_major>"


def reduce_type(name: str) -> str:
    return f"#ttcore.reduce_type<{name}>"


def argument_type(kind: str) -> str:
    """What a function's argument is to the model: `input`, `parameter` or `constant`."""
    return f"#ttcore.argument_type<{kind}>"


def core_coord(x: int, y: int) -> str:
    return f"#ttnn.core_coord<{x}, {y}>"


def core_range_set(ranges: Sequence[CoreRange]) -> str:
    if not ranges:
        return "#ttnn.core_range_set<>"
    return f"#ttnn.core_range_set<{_core_ranges(ranges)}>"


def memory_config(type: TensorType) -> str:
    """Where a tensor of this type is stored, and how it is spread over the cores."""
    parts = [f"#ttnn.buffer_type<{type.buffer}>"]
    if not type.on_host:
        memory_layout = type.layout.memory_layout if type.layout else MemoryLayout.INTERLEAVED
        parts.append(f"<{memory_layout}>")
    if type.shard:
        parts.append(_shard_spec(type.shard))
    return f"#ttnn.memory_config<{', '.join(parts)}>"


def config(name: str, /, **fields: Field) -> str:
    """Any attribute with named fields, such as `#ttnn.conv3d_config<a = 1, b = true>`."""
    return f"#ttnn.{name}<{_fields(fields)}>"


def activation(op_type: str, *parameters: float) -> str:
    """A unary op that a convolution or a matmul applies to its result, such as `relu`."""
    listed = None
    if parameters:
        listed = f"[{', '.join(number(float(parameter)) for parameter in parameters)}]"
    return config("unary_with_param", op_type=op_type, params=listed)


def compute_config(fidelity: str = "hifi4", *, fp32_accumulation: bool = True, packer_l1_acc: bool = False) -> str:
    """How precisely an op computes. A config replaces all of the op's defaults, so each field is named."""
    return config(
        "device_compute_kernel_config",
        math_fidelity=fidelity,
        math_approx_mode=False,
        fp32_dest_acc_en=bool(fp32_accumulation),
        packer_l1_acc=packer_l1_acc,
    )


def conv2d_config(**fields: Field) -> str:
    """Fields go by the dialect's names: `conv2d_config(weights_dtype=DType.BFP8, act_block_h_override=32)`."""
    return config("conv2d_config", **fields)


def conv2d_slice_config(slice_type: str, count: int = 0) -> str:
    """`l1_full`, or else `dram_height` or `dram_width` with a number of slices."""
    return f"#ttnn.conv2d_slice_config<{slice_type}, {count}>"


@dataclass(frozen=True, slots=True, kw_only=True)
class MatmulBlocks:
    """How a matmul is cut into pieces of work. Sizes are in tiles, and pairs are a height and a width."""

    in0_block_w: int
    """How much of the inner dimension one step takes."""
    per_core_m: int
    per_core_n: int
    out_subblock: tuple[int, int] = (1, 1)
    out_block: tuple[int, int] | None = None
    """By default, all that a core computes. Only the multicast configs have it."""


def matmul_reuse_config(grid: tuple[int, int], blocks: MatmulBlocks) -> str:
    """The program config in which each core reads its own operands. As in all of them, `grid` is x by y."""
    fields = _block_fields(grid, blocks)
    del fields["out_block_h"], fields["out_block_w"]
    return config("matmul_multi_core_reuse_program_config", **fields)


def matmul_2d_config(
    grid: tuple[int, int],
    blocks: MatmulBlocks,
    *,
    transpose_mcast: bool = False,
    fused_activation: str | None = None,
    fuse_batch: bool = True,
) -> str:
    """The program config that multicasts one operand along the grid's rows, and the other along its columns."""
    return config(
        "matmul_multi_core_reuse_multi_cast_program_config",
        **_block_fields(grid, blocks),
        transpose_mcast=transpose_mcast,
        fused_activation=fused_activation,
        fuse_batch=fuse_batch,
    )


def matmul_1d_config(
    grid: tuple[int, int],
    blocks: MatmulBlocks,
    *,
    mcast_in0: bool,
    fused_activation: str | None = None,
    fuse_batch: bool = True,
) -> str:
    """The program config that multicasts one operand to all cores: the first if `mcast_in0`, or else the second."""
    return config(
        "matmul_multi_core_reuse_multi_cast_1d_program_config",
        **_block_fields(grid, blocks),
        fuse_batch=fuse_batch,
        fused_activation=fused_activation,
        mcast_in0=mcast_in0,
        gather_in0=False,
        hop_cores=core_range_set(()),
        num_global_cb_receivers=0,
        untilize_out=False,
    )


def matmul_dram_sharded_config(blocks: MatmulBlocks, *, fused_activation: str | None = None) -> str:
    """The program config for a second operand that is sharded over the banks of DRAM."""
    return config(
        "matmul_multi_core_reuse_multi_cast_dram_sharded_program_config",
        in0_block_w=blocks.in0_block_w,
        per_core_m=blocks.per_core_m,
        per_core_n=blocks.per_core_n,
        fused_activation=fused_activation,
    )


def _block_fields(grid: tuple[int, int], blocks: MatmulBlocks) -> dict[str, Field]:
    """In the order in which tt-mlir prints them."""
    subblock_height, subblock_width = blocks.out_subblock
    block_height, block_width = blocks.out_block or (blocks.per_core_m, blocks.per_core_n)
    return {
        "compute_with_storage_grid_size": core_coord(*grid),
        "in0_block_w": blocks.in0_block_w,
        "out_subblock_h": subblock_height,
        "out_subblock_w": subblock_width,
        "out_block_h": block_height,
        "out_block_w": block_width,
        "per_core_m": blocks.per_core_m,
        "per_core_n": blocks.per_core_n,
    }


def _shard_spec(shard: Shard) -> str:
    return f"#ttnn.shard_spec<<{_core_ranges(shard.cores)}>, <{_dimensions(shard.shape)}>, <{shard.orientation}>>"


def _core_ranges(ranges: Sequence[CoreRange]) -> str:
    items = ", ".join(f"#ttnn.core_range<({x0},{y0}), ({x1},{y1})>" for x0, y0, x1, y1 in ranges)
    return f"[{items}]"


def _dimensions(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes))


def _fields(fields: Mapping[str, Field]) -> str:
    items = []
    for name, value in fields.items():
        if isinstance(value, bool):
            items.append(f"{name} = {boolean(value)}")
        elif value is not None:
            items.append(f"{name} = {value}")
    return ", ".join(items)
