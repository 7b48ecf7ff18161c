"""Every op that has host semantics, by its full name."""

from types import MappingProxyType

from . import (
    attention,
    cache,
    collectives,
    convolution,
    creation,
    elementwise,
    matmul,
    movement,
    normalization,
    pooling,
    reduction,
    unary,
)

_FAMILIES = (
    *(attention, cache, collectives, convolution, creation, elementwise),
    *(matmul, movement, normalization, pooling, reduction, unary),
)

SEMANTICS = MappingProxyType({name: semantics for family in _FAMILIES for name, semantics in family.SEMANTICS.items()})
