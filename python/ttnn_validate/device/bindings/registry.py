"""All bindings, by op name."""

from collections.abc import Mapping
from types import MappingProxyType

from . import (
    collectives,
    convolution,
    creation,
    elementwise,
    layout,
    matmul,
    movement,
    normalization,
    pooling,
    reduction,
    transformer,
)
from .view import Binding

_FAMILIES = (
    collectives,
    convolution,
    creation,
    elementwise,
    layout,
    matmul,
    movement,
    normalization,
    pooling,
    reduction,
    transformer,
)
BINDINGS: Mapping[str, Binding] = MappingProxyType(
    {f"ttnn.{name}": binding for family in _FAMILIES for name, binding in family.BINDINGS.items()}
)
