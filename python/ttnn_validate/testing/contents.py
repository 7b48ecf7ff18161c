"""Fills the tensors of a recorded aten call with values that the op accepts."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import torch

from .signatures import Blank

Arguments = Mapping[str, Any]

_MASK_ARGUMENTS = frozenset({"condition", "mask"})
_POSITIVE_ARGUMENTS = frozenset({"running_var", "save_invstd", "save_var", "rstd", "total_weight"})
_OPS_ON_POSITIVES = frozenset({"log", "log10", "log1p", "log2", "pow", "reciprocal", "rsqrt", "sqrt"})
_OPS_ON_FRACTIONS = frozenset({"acos", "asin", "atanh", "bernoulli", "logit"})
_BYTE_VALUES = 1 << 8
_ATTENTION = "_scaled_dot_product_flash_attention_for_cpu"


def with_contents(op: str, arguments: Arguments) -> dict[str, Any]:
    """The arguments, with a tensor in place of each `Blank`.

    `op` is the bare name, as in `embedding`. Floats are bfloat16. The values follow PyTorch's seed.
    """
    filled = {name: _filled(value, op=op, name=name, arguments=arguments) for name, value in arguments.items()}
    if op == f"{_ATTENTION}_backward":
        # These two are what the forward op made of the others.
        forward = {name: value for name, value in filled.items() if name not in ("grad_out", "out", "logsumexp")}
        filled["out"], filled["logsumexp"] = getattr(torch.ops.aten, _ATTENTION)(**forward)
    return filled


def with_random_floats(value: Any) -> Any:
    """One argument, with a tensor of bfloat16 in place of each `Blank`."""
    if isinstance(value, list):
        return [with_random_floats(item) for item in value]
    return torch.randn(value.shape).bfloat16() if isinstance(value, Blank) else value


def _filled(value: Any, *, op: str, name: str, arguments: Arguments) -> Any:
    if isinstance(value, list) and name == "indices":
        return _subscript(value, arguments["self"].shape)
    if isinstance(value, list):
        return [_filled(item, op=op, name=name, arguments=arguments) for item in value]
    if not isinstance(value, Blank):
        return value

    choices = _index_count(op, name, arguments)
    if choices is not None:
        return torch.randint(choices, value.shape)
    if name in _MASK_ARGUMENTS:
        return _mask(value.shape)
    if op.startswith("bitwise_"):
        return torch.randint(_BYTE_VALUES, value.shape, dtype=torch.int32)
    if name in _POSITIVE_ARGUMENTS or (name == "self" and op in _OPS_ON_POSITIVES):
        return _uniform(value.shape, lowest=0.5, width=1.0)
    if name == "self" and op in _OPS_ON_FRACTIONS:
        return _uniform(value.shape, lowest=0.05, width=0.9)
    return with_random_floats(value)


def _index_count(op: str, name: str, arguments: Arguments) -> Any:
    """How many places the elements of this argument can name. None if they are no indices."""
    match op, name:
        case "embedding", "indices":
            return arguments["weight"].shape[0]
        case "embedding_dense_backward", "indices":
            return operator.index(arguments["num_weights"])
        case "max_pool2d_with_indices_backward", "indices":
            image = arguments["self"].shape
            return image[-2] * image[-1]
        case "nll_loss_forward" | "nll_loss_backward" | "nll_loss2d_forward" | "nll_loss2d_backward", "target":
            # The classes come after the batch, if there is one.
            scores = arguments["self"].shape
            return scores[1] if len(scores) > 1 else scores[0]
        case _, "index":
            shape = arguments["self"].shape
            return shape[arguments["dim"]] if shape else 1
    return None


def _subscript(indices: list[Any], shape: tuple[int, ...]) -> list[Any]:
    """What stands in the brackets of `self[...]`: one mask of its whole shape, or indices or None for each axis."""
    only_index = indices[0] if len(indices) == 1 else None
    if only_index and len(shape) > 1 and only_index.shape == shape:
        return [_mask(shape)]
    filled = []
    for index, size in zip(indices, shape, strict=False):
        filled.append(torch.randint(size, index.shape) if index else index)
    return filled


def _mask(shape: tuple[int, ...]) -> Any:
    return torch.rand(shape) < 0.5


def _uniform(shape: tuple[int, ...], *, lowest: float, width: float) -> Any:
    return (torch.rand(shape) * width + lowest).bfloat16()
