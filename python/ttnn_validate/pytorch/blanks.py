"""Tensors that have a shape and a type but no elements, on which a model is traced and lowered without its weights."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode, is_fake, unset_fake_temporarily
from torch.fx.experimental.symbolic_shapes import ShapeEnv, has_free_symbols
from torch.utils._pytree import tree_leaves, tree_map_only

from .aten import call_node, widened


class UnknownSize(Exception):
    """An op gives a size or a number that only values could tell."""


def is_blank(value: Any) -> bool:
    """Whether it is a tensor on the meta device, or a fake one."""
    return isinstance(value, torch.Tensor) and (value.is_meta or is_fake(value))


@contextmanager
def real_tensors() -> Iterator[None]:
    """New tensors have elements, even if the caller is within `FakeTensorMode()` or `torch.device("meta")`."""
    with ExitStack() as stack:
        stack.enter_context(unset_fake_temporarily())
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        yield


class Blanks:
    """Makes fake tensors that claim to be on the CPU, so that a model takes the paths that it takes with values."""

    def __init__(self) -> None:
        self.mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv(), static_shapes=True)
        """Within it, every new tensor is a blank."""
        self._made: dict[int, tuple[Any, Any]] = {}
        """By the id of the original, which is kept so that its id stays its own."""

    def like(self, value: Any) -> Any:
        """The blank for a tensor, which is the same each time. Any other value is returned as it is."""
        if not isinstance(value, torch.Tensor) or getattr(value, "fake_mode", None) is self.mode:
            return value
        if id(value) not in self._made:
            with self.mode:
                blank = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="cpu")
                if isinstance(value, torch.nn.Parameter):
                    blank = torch.nn.Parameter(blank, requires_grad=value.requires_grad)
            self._made[id(value)] = value, blank
        return self._made[id(value)][1]

    def result(self, node: Any, values: Mapping[Any, Any]) -> Any:
        """The node's value, given the blanks of the nodes before it. Raises `UnknownSize`."""
        if isinstance(node.target, torch._ops.HigherOrderOperator):
            return self.as_traced(node)
        with self.mode:
            result = call_node(node, values)
        if _is_symbolic(result):
            raise UnknownSize
        return result

    def as_traced(self, node: Any) -> Any:
        """The node's value, from what PyTorch noted as it made the graph. Raises `UnknownSize`."""
        traced = node.meta.get("val")
        if _is_symbolic(traced):
            raise UnknownSize
        return tree_map_only(torch.Tensor, lambda tensor: widened(self.like(tensor)), traced)


def _is_symbolic(value: Any) -> bool:
    kinds = torch.Tensor | torch.SymInt | torch.SymFloat | torch.SymBool
    return any(has_free_symbols(leaf) for leaf in tree_leaves(value) if isinstance(leaf, kinds))
