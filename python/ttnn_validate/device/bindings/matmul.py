"""Matrix products."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, Expression, call
from . import configs
from .view import Binding, OpView


def _options(op: OpView) -> dict[str, Expression]:
    config = op.get("matmul_program_config")
    activation = op.get("activation")
    if config and config.fields.get("fused_activation"):
        # The config applies it already.
        activation = None
    return {
        **op.take("transpose_a", "transpose_b"),
        "memory_config": op.memory_config,
        "dtype": op.dtype,
        "program_config": op.convert("matmul_program_config", configs.matmul_program_config),
        "activation": activation,
        "compute_kernel_config": op.compute_config,
    }


def matmul(op: OpView) -> Call:
    return call("matmul", *op.operands, **_options(op))


def linear(op: OpView) -> Call:
    a, b, bias = op.padded_operands(3)
    return call("linear", a, b, bias=bias, **_options(op))


def sparse_matmul(op: OpView) -> Call:
    a, b, sparsity = op.operands
    return call(
        "sparse_matmul",
        a,
        b,
        sparsity=sparsity,
        program_config=configs.matmul_program_config(op["program_config"]),
        **op.take("nnz", "is_input_a_sparse", "is_input_b_sparse"),
        memory_config=op.memory_config,
        compute_kernel_config=op.compute_config,
    )


BINDINGS = MappingProxyType(
    {
        "linear": Binding(linear),
        "matmul": Binding(matmul),
        "sparse_matmul": Binding(sparse_matmul),
    }
)
