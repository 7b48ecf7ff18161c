"""Ops that make a tensor from nothing, or change only how one is stored."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ...dialect.traits import ops_in
from ...dialect.vocabulary import Family
from ..exact import Array, Ints
from ..semantics import OpRole, Semantics, in_both


def full(*, shape: Ints, fill_value: float = 0) -> Any:
    return np.broadcast_to(np.asarray(fill_value), shape)


def ones(*, shape: Ints) -> Any:
    return full(shape=shape, fill_value=1)


def uninitialized(*, shape: Ints, dtype: str) -> Any:
    """Stands in for an empty tensor. Zeros would make most comparisons after it pass whatever the ops compute."""
    if dtype != "float32":
        return full(shape=shape)
    eighths = np.arange(1, 14, dtype=np.float32) / 8
    return np.resize(eighths, shape)


def constant(*, value: Array) -> Any:
    return value


def arange(*, shape: Ints, start: int, step: int, arange_dimension: int = -1) -> Any:
    sizes = [1] * len(shape)
    sizes[arange_dimension] = shape[arange_dimension]
    values = start + step * np.arange(shape[arange_dimension])
    return np.broadcast_to(values.reshape(sizes), shape)


def dimension_size(x: Array, *, dimension: int) -> Any:
    return np.asarray(x.shape[dimension])


def same(*values: Array) -> Any:
    return values[0] if len(values) == 1 else values


def overwrite(source: Array, destination: Array) -> Any:
    return source


_STORAGE = (
    *ops_in(Family.CONVERSION),
    "ttcore.optimization_barrier",
    "ttir.to_layout",
    "ttir.typecast",
    "ttnn.assign",
    "ttnn.to_tensor_spec",
)
_MARKERS = ("debug.annotate", "debug.region_end", "debug.region_start")
_PREPARATIONS = ops_in(Family.WEIGHT_PREPARATION)
"""Their results are in an order of TT-NN's own. On the host they keep the shape that they came with."""
_FOR_THE_ORDER = (
    *("alignment", "batch_size", "c_in_block", "dilation", "groups", "has_bias", "in_channels", "input_dtype"),
    *("input_height", "input_memory_config", "input_tensor_layout", "input_width", "kernel_size", "out_channels"),
    *("mirror_kernel", "output_padding", "padding", "stride", "weights_format"),
)
"""These describe the convolution. `host/notes.py` tells it of those that bear on its values."""

SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "arange": Semantics(arange, OpRole.CREATE, ignores=("end",)),
                "constant": Semantics(constant, OpRole.CREATE),
                "empty": Semantics(uninitialized, OpRole.CREATE),
                "full": Semantics(full, OpRole.CREATE),
                "ones": Semantics(ones, OpRole.CREATE),
                "zeros": Semantics(full, OpRole.CREATE),
            }
        ),
        **dict.fromkeys(_STORAGE, Semantics(same, OpRole.STORE, ignores=("conservative_folding",))),
        **dict.fromkeys(_MARKERS, Semantics(same, OpRole.STORE, ignores=("annotation", "region_id"))),
        **dict.fromkeys(_PREPARATIONS, Semantics(same, OpRole.STORE, ignores=_FOR_THE_ORDER)),
        "ttir.get_dimension_size": Semantics(dimension_size),
        "ttnn.copy": Semantics(overwrite, OpRole.STORE),
        "ttnn.write_tensor": Semantics(overwrite, OpRole.STORE, ignores=("blocking", "cq_id")),
    }
)
