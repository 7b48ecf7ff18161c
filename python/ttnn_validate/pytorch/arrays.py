"""PyTorch's tensors in the types that the device holds. The accuracy script carries a copy of these functions."""

from __future__ import annotations

from typing import Any

import torch

from .tensors import LARGEST_FLOAT, LARGEST_INTEGER


def as_held_tensor(tensor: Any) -> Any:
    """The tensor as float32, which masks become too, or as int32.

    A finite number stays finite, even once it is rounded to bfloat16.
    """
    is_float = tensor.is_floating_point() or tensor.dtype is torch.bool
    tensor = tensor.float() if is_float else tensor.long()
    largest = LARGEST_FLOAT if is_float else LARGEST_INTEGER
    lowest = -LARGEST_FLOAT if is_float else -LARGEST_INTEGER - 1
    if tensor.numel() and not -largest <= tensor.min().item() <= tensor.max().item() <= largest:
        tensor = torch.where(tensor.isinf(), tensor, tensor.clamp(lowest, largest))
    return tensor if is_float else tensor.int()


def as_array(tensor: Any) -> Any:
    return as_held_tensor(tensor).resolve_neg().numpy()
