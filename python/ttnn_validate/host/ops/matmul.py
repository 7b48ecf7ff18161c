"""Matrix products."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints
from ..semantics import computes, in_both


def matmul(
    a: Array,
    b: Array,
    bias: Array | None = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    math: Exact = EXACT,
) -> Any:
    # A vector becomes a matrix, and the product loses that axis again.
    added_axes = []
    if a.ndim == 1:
        a = a[None]
        added_axes.append(-2)
    elif transpose_a:
        a = a.swapaxes(-1, -2)
    if b.ndim == 1:
        b = b[:, None]
        added_axes.append(-1)
    elif transpose_b:
        b = b.swapaxes(-1, -2)
    product = math.matmul(a, b).squeeze(tuple(added_axes))
    return product if bias is None else math.add(product, bias)


def dot_general(
    a: Array, b: Array, *, batch_dims_lhs: Ints, batch_dims_rhs: Ints, contract_dims_lhs: Ints, contract_dims_rhs: Ints
) -> Any:
    def matrices(x: Array, batch: Ints, contracted: Ints) -> Array:
        """The operand as [batch, free, contracted]."""
        free = tuple(axis for axis in range(x.ndim) if axis not in batch + contracted)
        sizes = [int(np.prod([x.shape[axis] for axis in axes])) for axes in (batch, free, contracted)]
        return np.ascontiguousarray(x.transpose(batch + free + contracted)).reshape(sizes)

    left = matrices(a, batch_dims_lhs, contract_dims_lhs)
    right = matrices(b, batch_dims_rhs, contract_dims_rhs)
    return left @ right.swapaxes(1, 2)


def sparse_matmul(
    a: Array,
    b: Array,
    sparsity: Array,
    *,
    is_input_a_sparse: bool = False,
    is_input_b_sparse: bool = True,
    math: Exact = EXACT,
) -> Any:
    """Each expert's product, or zeros where `sparsity` is zero."""
    if is_input_b_sparse and not is_input_a_sparse:
        # Every expert gets the same `a`.
        a = a[..., None, None, :, :]
    product = math.matmul(a, b)
    return np.where(sparsity.reshape(*product.shape[:-2], 1, 1) != 0, product, 0)


def einsum(*operands: Array, einsum_config: str) -> Any:
    return np.einsum(einsum_config, *operands, optimize=True)


SEMANTICS = MappingProxyType(
    {
        **in_both(
            {"linear": computes(matmul), "matmul": computes(matmul), "sparse_matmul": computes(sparse_matmul, "nnz")}
        ),
        "stablehlo.einsum": computes(einsum),
        "ttir.dot_general": computes(dot_general),
    }
)
