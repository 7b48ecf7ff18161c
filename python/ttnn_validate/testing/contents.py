"""Fills the tensors of a recorded aten call with values that the op accepts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import torch

from .signatures import Blank

Arguments = Mapping[str, Any]

_MASKS = frozenset({"condition", "mask"})
_POSITIVE = frozenset({"running_var", "save_invstd", "save_var", "rstd", "total_weight"})
_OF_POSITIVES = frozenset({"log", "log10", "log1p", "log2", "pow", "reciprocal", "rsqrt", "sqrt"})
_OF_FRACTIONS = frozenset({"acos", "asin", "atanh", "bernoulli", "logit"})
_BITS = 1 << 8
_ATTENTION = "_scaled_dot_product_flash_attention_for_cpu"


def _along_dim(arguments: Arguments) -> int:
    shape = arguments["self"].shape
    return int(shape[arguments["dim"]]) if shape else 1


def _classes(arguments: Arguments) -> int:
    return int(arguments["self"].shape[:2][-1])


_INDEXED: Mapping[tuple[str, str], Callable[[Arguments], int]] = MappingProxyType(
    {
        ("embedding", "indices"): lambda arguments: arguments["weight"].shape[0],
        ("embedding_dense_backward", "indices"): lambda arguments: arguments["num_weights"],
        ("max_pool2d_with_indices_backward", "indices"): lambda a: a["self"].shape[-2] * a["self"].shape[-1],
        **{(f"nll_loss{kind}_{way}", "target"): _classes for kind in ("", "2d") for way in ("forward", "backward")},
    }
)
"""How many places an argument's indices can name, by op and argument."""


def with_contents(op: str, arguments: Arguments) -> dict[str, Any]:
    """`op` is the bare name, as in `embedding`. Floats are bfloat16. The values follow PyTorch's seed."""
    filled = {name: _filled(op, name, value, arguments) for name, value in arguments.items()}
    if op == f"{_ATTENTION}_backward":
        # These two are what the forward op made of the others.
        forward = {name: value for name, value in filled.items() if name not in ("grad_out", "out", "logsumexp")}
        filled["out"], filled["logsumexp"] = getattr(torch.ops.aten, _ATTENTION)(**forward)
    return filled


def _filled(op: str, name: str, value: Any, arguments: Arguments) -> Any:
    if isinstance(value, list) and name == "indices":
        return _subscript(value, arguments["self"].shape)
    if isinstance(value, list):
        return [_filled(op, name, item, arguments) for item in value]
    if not isinstance(value, Blank):
        return value
    if (op, name) in _INDEXED or name == "index":
        return torch.randint(_INDEXED.get((op, name), _along_dim)(arguments), value.shape)
    if name in _MASKS:
        return torch.rand(value.shape) < 0.5
    if op.startswith("bitwise_"):
        return torch.randint(_BITS, value.shape, dtype=torch.int32)
    if name in _POSITIVE or (name == "self" and op in _OF_POSITIVES):
        return (torch.rand(value.shape) + 0.5).bfloat16()
    if name == "self" and op in _OF_FRACTIONS:
        return (torch.rand(value.shape) * 0.9 + 0.05).bfloat16()
    return torch.randn(value.shape).bfloat16()


def _subscript(indices: list[Any], shape: tuple[int, ...]) -> list[Any]:
    if len(indices) == 1 and indices[0] and len(shape) > 1 and indices[0].shape == shape:
        return [torch.rand(shape) < 0.5]
    return [index and torch.randint(size, index.shape) for index, size in zip(indices, shape, strict=False)]
