"""Runs the nodes of an aten graph in PyTorch, as their goldens need it: on the CPU, and in float32."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import is_fake
from torch.fx.node import map_arg
from torch.utils._pytree import tree_map

UNINITIALIZED = ("empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided")
"""Ops whose results may hold anything, so both they and their goldens hold zeros."""
_HALVES = (torch.bfloat16, torch.float16)


def with_tensors(leaves: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    """`leaves`, with `tensors` in place of its own, in order."""
    given = iter(tensors)
    return [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]


def widened(value: Any) -> Any:
    """A tensor or a data type, with float32 for half precision. A golden's own rounding would count as an error."""
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", widened(value.dtype))
    if isinstance(value, torch.dtype) and value in _HALVES:
        return torch.float32
    return value


def plain_argument(value: Any) -> Any:
    """An op's argument, for a run on the CPU in float32."""
    return torch.device("cpu") if isinstance(value, torch.device) else widened(value)


def named_parts(variable: str, value: Any) -> dict[str | None, Any]:
    """A node's results, by the expression that gives each: `relu`, or `split[1]`."""
    if isinstance(value, list | tuple):
        return {f"{variable}[{index}]": part for index, part in enumerate(value)}
    return {variable: value}


def call_node(node: Any, values: Mapping[Any, Any]) -> Any:
    """The node's value, given those of the nodes before it."""
    if str(node.target).startswith("aten._assert_tensor_metadata"):
        return None
    args, kwargs = map_arg((node.args, node.kwargs), values.__getitem__)
    if node.target is torch.ops.aten.view.dtype:
        # It means the bits of the model's own type.
        narrow = args[0].to(node.args[0].meta["val"].dtype)
        return widened(narrow.view(args[1]))
    if str(node.target) == "aten._grouped_mm.default" and is_fake(args[0]):
        # PyTorch works out its shape for bfloat16 only.
        return widened(node.target(args[0].bfloat16(), args[1].bfloat16(), *args[2:], **kwargs))
    result = node.target(*tree_map(plain_argument, args), **tree_map(plain_argument, kwargs))
    return result.zero_() if is_uninitialized(node) else result


def is_uninitialized(node: Any) -> bool:
    name, _, _overload = str(node.target).removeprefix("aten.").partition(".")
    return name in UNINITIALIZED


def is_random(target: Any) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(target, "tags", ())
