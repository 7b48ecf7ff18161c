"""Which floats of a model the device holds in float32. All others are bfloat16."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ..model.types import DType
from .tensors import FLOAT, Tensor

_PRODUCTS = frozenset({torch.ops.aten.bmm.default, torch.ops.aten.matmul.default, torch.ops.aten.mm.default})
_HALF_BYTES = 2


class FloatTypes:
    """The narrowest floats that a graph computes with become bfloat16, and wider ones float32.

    In a graph that is float32 throughout, casts to float32 and back leave no trace. There, what is worked out from
    integers stays in float32 too, since bfloat16 cannot tell position 256 from 257.
    """

    def __init__(self, graph: Any) -> None:
        operands = (node for node in graph.nodes if any(user.op != "output" for user in node.users))
        widths = [dtype.itemsize for node in operands for dtype in _declared_floats(node)]
        self._narrowest = max(min(widths, default=torch.float32.itemsize), _HALF_BYTES)

    def declared(self, node: Any) -> DType:
        """The type of the node's floats, going by the model's own type alone."""
        floats = _declared_floats(node)
        return DType.F32 if floats and floats[0].itemsize > self._narrowest else FLOAT

    def computed(self, node: Any, lowered: Mapping[Any, Any]) -> DType:
        """The type in which to compute an op. `lowered` has the `Tensor`s of the nodes before it."""
        sources = [source for source in node.all_input_nodes if not _is_mask(source)]
        operands = [leaf for source in sources for leaf in tree_leaves(lowered[source]) if isinstance(leaf, Tensor)]
        floats = _declared_floats(node)
        if not floats:
            # A comparison, say, works on its operands as they are.
            is_wide = any(x.dtype is DType.F32 for x in operands)
        elif floats[0].itemsize == self._narrowest > _HALF_BYTES:
            is_wide = _comes_from_integers(node.target, operands) and not self._has_wider_operand(node)
        else:
            return self.declared(node)
        return DType.F32 if is_wide else FLOAT

    def _has_wider_operand(self, node: Any) -> bool:
        return any(self.declared(source) is DType.F32 for source in node.all_input_nodes)


def _declared_types(node: Any) -> list[Any]:
    """The model's own types of the node's results. The goldens' types are wider."""
    return [leaf.dtype for leaf in tree_leaves(node.meta.get("val")) if isinstance(leaf, torch.Tensor)]


def _declared_floats(node: Any) -> list[Any]:
    return [dtype.to_real() for dtype in _declared_types(node) if dtype.is_floating_point or dtype.is_complex]


def _is_mask(node: Any) -> bool:
    return _declared_types(node) == [torch.bool]


def _comes_from_integers(op: Any, operands: list[Tensor]) -> bool:
    varying = [x for x in operands if not x.constant]
    if not varying or any(x.dtype is FLOAT for x in varying):
        return False
    if len(varying) == len(operands):
        return True
    # Constants may scale or shift them, as a rotary embedding's frequencies do. A layer's weights make activations.
    is_outer_product = op is torch.ops.aten.outer.default or (op in _PRODUCTS and operands[0].shape[-1] == 1)
    return is_outer_product or torch.Tag.pointwise in getattr(op, "tags", ())
