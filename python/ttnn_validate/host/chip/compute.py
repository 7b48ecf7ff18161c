"""The compute config that an op runs with: its own, or TT-NN's default for that op."""

from __future__ import annotations

from dataclasses import replace

from ...dialect.traits import traits_of
from ...dialect.vocabulary import Compute, Family
from ...model.attributes import Struct
from ...model.program import Op
from ...model.types import DType, TensorType

_AUTOMATIC_BLOCK_TILES = 2
_PRECISE = Compute("hifi4", math_approx_mode=False, fp32_dest_acc_en=True)
"""For an op whose default is not known."""
_FLOAT32_PRODUCT = Compute("hifi3", math_approx_mode=False, fp32_dest_acc_en=True)


def compute_of(op: Op) -> Compute:
    config = op.attributes.get("compute_config")
    if isinstance(config, Struct):
        named = {name: config.fields[name] for name in Compute.__slots__ if name in config.fields}
        return Compute(**named)
    traits = traits_of(op.name)
    default = traits.default_compute or _PRECISE
    if traits.runtime_sets_compute or traits.family not in (Family.MATMUL, Family.CONVOLUTION):
        return default
    # For a product, TT-NN also goes by the two factors.
    dtypes = [value.type.dtype for value in op.operands[:2] if isinstance(value.type, TensorType)]
    if all(dtype is DType.F32 for dtype in dtypes):
        return _FLOAT32_PRODUCT
    all_block_floats = all(dtype.is_block_float for dtype in dtypes)
    if traits.family is Family.MATMUL and (program_config(op) or all_block_floats):
        return replace(default, math_fidelity="lofi")
    return default


def program_config(op: Op) -> Struct | None:
    config = op.attributes.get("matmul_program_config") or op.attributes.get("program_config")
    return config if isinstance(config, Struct) else None


def block_tiles(op: Op) -> int:
    """How many tiles of the inner dimension a matmul sums before it puts the partial result away."""
    config = program_config(op)
    if config is None:
        return _AUTOMATIC_BLOCK_TILES
    return max(1, config.fields.get("in0_block_w", _AUTOMATIC_BLOCK_TILES))


def weights_dtype(op: Op) -> DType:
    """The format in which a convolution holds its weights."""
    config = op.attributes.get("conv2d_config")
    named = config.fields.get("weights_dtype") if isinstance(config, Struct) else None
    return DType(named) if named else op.operands[1].tensor.dtype
