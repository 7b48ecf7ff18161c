"""Finds the lowering or the decomposition of an aten op."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar

import torch
from torch._decomp import decomposition_table

from . import attention, convolution, elementwise, indexing, matmul, movement, normalization, reduction, resampling
from .call import Lowering
from .decompositions import arithmetic, experts, selection, windows
from .decompositions import attention as plain_attention

_FAMILIES = (attention, convolution, elementwise, indexing, matmul, movement, normalization, reduction, resampling)

LOWERINGS: Mapping[str, Lowering] = MappingProxyType(
    {name: lowering for family in _FAMILIES for name, lowering in family.LOWERINGS.items()}
)
"""By the op's name, with its overload where the overloads differ in meaning."""

DECOMPOSITIONS: Mapping[str, Lowering] = MappingProxyType(
    {
        **arithmetic.DECOMPOSITIONS,
        **experts.DECOMPOSITIONS,
        **plain_attention.DECOMPOSITIONS,
        **selection.DECOMPOSITIONS,
        **windows.DECOMPOSITIONS,
    }
)

_NAMESPACES = MappingProxyType(
    {
        **dict.fromkeys(("broadcast_in_dim", "convert_element_type", "iota", "rev", "view_of"), "prims"),
        **dict.fromkeys(("grouped_mm_fallback", "grouped_mm_fallback_backward"), "transformers"),
    }
)
"""For the ops of the tables that are not aten's. Any other op of these namespaces only shares a name with one."""

_Entry = TypeVar("_Entry")


def find(table: Mapping[str, _Entry], op: Any) -> _Entry | None:
    namespace, name, overload = str(op).split(".")
    if namespace != _NAMESPACES.get(name, "aten") or op._schema.is_mutable:
        return None
    return table.get(f"{name}.{overload}") or table.get(name)


def lowering_of(op: Any) -> Lowering | None:
    return find(LOWERINGS, op)


def decomposition_of(op: Any) -> Lowering | None:
    """A function of PyTorch's tensors that computes the op by other ops."""
    ours = find(DECOMPOSITIONS, op)
    if ours:
        return ours
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    composite = torch._C.DispatchKey.CompositeImplicitAutograd
    if has_kernel(composite) and not has_kernel("CPU"):
        # An op that has no kernel of its own is what its C++ makes of it, in larger ops than the table would use.
        return partial(op._op_dk, composite)
    of_pytorch: Lowering | None = decomposition_table.get(op) or getattr(op, "impl_aten", None)
    return of_pytorch
