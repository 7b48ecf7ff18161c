"""Ops that make a tensor from nothing, or change only how one is stored."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints, NotComputable
from ..semantics import OpRole, Semantics, in_both


def full(*, shape: Ints, fill_value: float = 0) -> Any:
    return np.broadcast_to(np.asarray(fill_value), shape)


def ones(*, shape: Ints) -> Any:
    return full(shape=shape, fill_value=1)


def uninitialized(*, shape: Ints, dtype: str) -> Any:
    """Anything would do, but zeros would make most comparisons after it pass whatever the ops compute."""
    return np.resize(np.arange(1, 14, dtype=np.float32) / 8, shape) if dtype == "float32" else full(shape=shape)


def constant(*, value: Array) -> Any:
    return value


def arange(*, shape: Ints, start: int, step: int, arange_dimension: int = -1) -> Any:
    sizes = [1] * len(shape)
    sizes[arange_dimension] = shape[arange_dimension]
    return np.broadcast_to((start + step * np.arange(shape[arange_dimension])).reshape(sizes), shape)


def dimension_size(x: Array, *, dimension: int) -> Any:
    return np.asarray(x.shape[dimension])


def random_values() -> Any:
    raise NotComputable("its values are random")


def same(*values: Array) -> Any:
    return values[0] if len(values) == 1 else values


def overwrite(source: Array, destination: Array) -> Any:
    return source


_STORAGE = (
    *("ttnn.assign", "ttnn.to_dtype", "ttnn.from_device", "ttnn.to_device", "ttnn.to_layout"),
    "ttnn.to_memory_config",
    *("ttnn.to_tensor_spec", "ttnn.typecast", "ttir.to_layout", "ttir.typecast", "ttcore.optimization_barrier"),
)
_MARKERS = ("debug.annotate", "debug.region_end", "debug.region_start")
PREPARATIONS = frozenset(
    {
        *("ttnn.prepare_conv2d_bias", "ttnn.prepare_conv2d_weights", "ttnn.prepare_conv3d_weights"),
        *("ttnn.prepare_conv_transpose2d_bias", "ttnn.prepare_conv_transpose2d_weights"),
    }
)
"""Their results are in an order of TT-NN's own. On the host they keep the shape that they came with."""

SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "arange": Semantics(arange, OpRole.CREATE, ignores=("end",)),
                "constant": Semantics(constant, OpRole.CREATE),
                "empty": Semantics(uninitialized, OpRole.CREATE),
                "full": Semantics(full, OpRole.CREATE),
                "ones": Semantics(ones, OpRole.CREATE),
                "rand": Semantics(random_values, OpRole.CREATE, ignores=("*",)),
                "zeros": Semantics(full, OpRole.CREATE),
            }
        ),
        **dict.fromkeys(_STORAGE, Semantics(same, OpRole.STORE, ignores=("conservative_folding",))),
        **dict.fromkeys([*PREPARATIONS, *_MARKERS], Semantics(same, OpRole.STORE, ignores=("*",))),
        "ttir.get_dimension_size": Semantics(dimension_size),
        "ttnn.copy": Semantics(overwrite, OpRole.STORE, updates=1),
        "ttnn.write_tensor": Semantics(overwrite, OpRole.STORE, updates=1, ignores=("blocking", "cq_id")),
    }
)
