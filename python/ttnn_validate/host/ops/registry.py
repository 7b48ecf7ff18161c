"""Every op that has host semantics, by its full name."""

from types import MappingProxyType

from ...dialect.traits import renamed_ops
from ...model.schedule import DEALLOCATE, RETURN
from ..semantics import Semantics
from . import (
    attention,
    cache,
    collectives,
    convolution,
    creation,
    distributed_norms,
    elementwise,
    experts,
    latent_attention,
    matmul,
    movement,
    normalization,
    pooling,
    quantized,
    random,
    reduction,
    unary,
)

_FAMILIES = (
    attention,
    cache,
    collectives,
    convolution,
    creation,
    distributed_norms,
    elementwise,
    experts,
    latent_attention,
    matmul,
    movement,
    normalization,
    pooling,
    quantized,
    random,
    reduction,
    unary,
)


def _all_semantics() -> dict[str, Semantics]:
    semantics: dict[str, Semantics] = {}
    for family in _FAMILIES:
        semantics.update(family.SEMANTICS)
    for older, today in renamed_ops().items():
        semantics[older] = semantics[today]
    return semantics


SEMANTICS = MappingProxyType(_all_semantics())

WITHOUT_VALUES = frozenset(
    {DEALLOCATE, RETURN, "ttir.dealloc", "ttnn.dump_tensor", "debug.breakpoint", "debug.memory_snapshot", "debug.print"}
)
"""The ops that neither make nor change a value, and so need no function."""
