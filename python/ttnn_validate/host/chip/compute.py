"""The compute config that an op runs with: its own, or TT-NN's default for that op."""

from __future__ import annotations

from dataclasses import dataclass, replace
from types import MappingProxyType

from ...model.attributes import Struct
from ...model.program import Op
from ...model.types import DType, TensorType

FIDELITIES = ("lofi", "hifi2", "hifi3", "hifi4")
"""By the number of passes, from one."""
MATMULS = frozenset({"ttnn.linear", "ttnn.matmul", "ttnn.sparse_matmul"})
CONVOLUTIONS = frozenset({"ttnn.conv1d", "ttnn.conv2d", "ttnn.conv3d", "ttnn.conv_transpose2d"})
_AUTOMATIC_BLOCK = 2


@dataclass(frozen=True, slots=True)
class Compute:
    """The defaults are those of a config that names nothing: any config replaces all of an op's own defaults."""

    math_fidelity: str = "lofi"
    math_approx_mode: bool = True
    fp32_dest_acc_en: bool = False
    packer_l1_acc: bool = False

    @property
    def passes(self) -> int:
        return FIDELITIES.index(self.math_fidelity) + 1


_PRECISE = Compute("hifi4", False, True)
_REDUCTION = Compute("hifi3", False, True)
_DEFAULTS = MappingProxyType(
    {
        **dict.fromkeys(MATMULS, Compute("hifi2", False, False, True)),
        **dict.fromkeys(CONVOLUTIONS, Compute("hifi4", False)),
        "ttnn.dit_rms_norm_unary_fused": Compute("hifi4"),
        "ttnn.layer_norm": _PRECISE,
        "ttnn.mean": _REDUCTION,
        "ttnn.rms_norm": Compute("hifi4"),
        "ttnn.softmax": Compute("hifi3", True, True),
        "ttnn.sum": _REDUCTION,
    }
)
CONFIGURABLE = frozenset(_DEFAULTS)
"""The ops whose error depends on a compute config."""


def compute_of(op: Op) -> Compute:
    config = op.attributes.get("compute_config")
    if isinstance(config, Struct):
        return Compute(**{name: config.fields[name] for name in Compute.__slots__ if name in config.fields})
    if "scaled_dot_product_attention" in op.name:
        return Compute("hifi2")
    default = _DEFAULTS.get(op.name, _PRECISE)
    dtypes = [value.type.dtype for value in op.operands[:2] if isinstance(value.type, TensorType)]
    if op.name in MATMULS | CONVOLUTIONS and all(dtype is DType.F32 for dtype in dtypes):
        return _REDUCTION
    if op.name in MATMULS and (program_config(op) or all(dtype.is_block_float for dtype in dtypes)):
        return replace(default, math_fidelity="lofi")
    return default


def program_config(op: Op) -> Struct | None:
    config = op.attributes.get("matmul_program_config") or op.attributes.get("program_config")
    return config if isinstance(config, Struct) else None


def block_tiles(op: Op) -> int:
    """How many tiles of the inner dimension a matmul sums before it puts the partial result away."""
    config = program_config(op)
    return max(1, config.fields.get("in0_block_w", _AUTOMATIC_BLOCK)) if config else _AUTOMATIC_BLOCK


def weights_dtype(op: Op) -> DType:
    """The format in which a convolution holds its weights."""
    config = op.attributes.get("conv2d_config")
    named = config.fields.get("weights_dtype") if isinstance(config, Struct) else None
    return DType(named) if named else op.operands[1].tensor.dtype
