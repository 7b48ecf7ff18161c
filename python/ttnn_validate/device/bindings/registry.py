"""All bindings, by op name."""

from collections.abc import Mapping
from types import MappingProxyType

from ...dialect.traits import renamed_ops
from . import (
    attention,
    collectives,
    convolution,
    creation,
    debugging,
    distribution,
    elementwise,
    experts,
    kernels,
    layout,
    matmul,
    movement,
    normalization,
    pooling,
    reduction,
    retired,
    transformer,
)
from .view import Binding

_FAMILIES = (
    attention,
    collectives,
    convolution,
    creation,
    debugging,
    distribution,
    elementwise,
    experts,
    kernels,
    layout,
    matmul,
    movement,
    normalization,
    pooling,
    reduction,
    retired,
    transformer,
)


def _all_bindings() -> dict[str, Binding]:
    bindings = dict(debugging.DEBUG_DIALECT)
    for family in _FAMILIES:
        for name, binding in family.BINDINGS.items():
            bindings[f"ttnn.{name}"] = binding
    for older, today in renamed_ops().items():
        bindings[older] = bindings[today]
    return bindings


BINDINGS: Mapping[str, Binding] = MappingProxyType(_all_bindings())
