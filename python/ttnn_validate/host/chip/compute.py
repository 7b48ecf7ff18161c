"""The compute config that an op runs with: its own, or TT-NN's default for that op."""

from __future__ import annotations

from dataclasses import replace
from types import MappingProxyType

from ...dialect.traits import traits_of
from ...dialect.vocabulary import Compute, Family
from ...model.attributes import Struct
from ...model.chips import BLACKHOLE, WORMHOLE
from ...model.program import Op
from ...model.types import DType, TensorType

_SOFTMAX = "ttnn.softmax"
_IGNORES_ITS_CONFIG = "ttnn.rotary_embedding"
"""TT-NN takes one, and compiles the same kernel whatever it says."""
_AUTOMATIC_BLOCK_TILES = 2
_PRECISE = Compute("hifi4", math_approx_mode=False, fp32_dest_acc_en=True)
"""For an op whose default is not known."""
_FLOAT32_PRODUCT = Compute("hifi3", math_approx_mode=False, fp32_dest_acc_en=True)
_IN_BFLOAT16 = replace(_PRECISE, fp32_dest_acc_en=False)
_KERNELS_DEFAULTS = MappingProxyType(
    {
        "ttnn.group_norm": _IN_BFLOAT16,
        "ttnn.indexer_score_dsa": replace(_IN_BFLOAT16, math_fidelity="hifi2"),
        "ttnn.layer_norm_post_all_gather": _IN_BFLOAT16,
        "ttnn.layer_norm_pre_all_gather": _IN_BFLOAT16,
        "ttnn.rms_norm_pre_all_gather": _IN_BFLOAT16,
        "ttnn.rotary_embedding": _IN_BFLOAT16,
        "ttnn.rotary_embedding_llama": _IN_BFLOAT16,
        "ttnn.topk_router_gpt": Compute("hifi2", fp32_dest_acc_en=True),
    }
)
"""For ops whose traits name no default, as read from the kernels that TT-NN compiles."""


def compute_of(op: Op, arch: str = WORMHOLE) -> Compute:
    config = op.attributes.get("compute_config")
    if isinstance(config, Struct) and op.name != _IGNORES_ITS_CONFIG:
        named = {name: config.fields[name] for name in Compute.__slots__ if name in config.fields}
        return Compute(**named)
    default = _default_on_wormhole(op)
    if arch == BLACKHOLE and default.fp32_dest_acc_en and default.math_fidelity == "hifi3":
        # TT-NN leaves out the fourth pass only for a defect of Wormhole's float32 accumulator.
        return replace(default, math_fidelity="hifi4")
    return default


def _default_on_wormhole(op: Op) -> Compute:
    traits = traits_of(op.name)
    dtypes = [value.type.dtype for value in op.operands[:2] if isinstance(value.type, TensorType)]
    default = traits.default_compute or _KERNELS_DEFAULTS.get(op.name, _PRECISE)
    if op.name == "ttnn.prod":
        return replace(default, fp32_dest_acc_en=DType.F32 in dtypes)
    if op.name == _SOFTMAX and DType.F32 in dtypes:
        return replace(default, math_approx_mode=False)
    if traits.runtime_sets_compute or traits.family not in (Family.MATMUL, Family.CONVOLUTION):
        return default
    # For a product, TT-NN also goes by the two factors.
    if all(dtype is DType.F32 for dtype in dtypes):
        return _FLOAT32_PRODUCT
    all_block_floats = all(dtype.is_block_float for dtype in dtypes)
    if traits.family is Family.MATMUL and (program_config(op) or all_block_floats):
        return replace(default, math_fidelity="lofi")
    return default


def program_config(op: Op) -> Struct | None:
    config = op.attributes.get("matmul_program_config") or op.attributes.get("program_config")
    return config if isinstance(config, Struct) else None


def is_softmax_across_rows(op: Op) -> bool:
    """For any axis but the last TT-NN has other kernels, which are always stable and never approximate."""
    if op.name != _SOFTMAX:
        return False
    return op.attributes["dimension"] not in (-1, len(op.operands[0].tensor.shape) - 1)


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
