"""All bindings, by op name."""

from collections.abc import Mapping
from types import MappingProxyType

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
BINDINGS: Mapping[str, Binding] = MappingProxyType(
    {f"ttnn.{name}": binding for family in _FAMILIES for name, binding in family.BINDINGS.items()}
    | dict(debugging.DEBUG_DIALECT)
)
