"""PyTorch's tensors in the types that the device holds. The accuracy script carries a copy of these functions."""

from __future__ import annotations

from typing import Any

import torch

from .tensors import LARGEST_FLOAT, LARGEST_INTEGER


def as_held_tensor(tensor: Any) -> Any:
    """float32, for masks too, or int32. A finite number stays finite, even once it is rounded to bfloat16."""
    is_float = tensor.is_floating_point() or tensor.dtype is torch.bool
    tensor, largest = (tensor.float(), LARGEST_FLOAT) if is_float else (tensor.long(), LARGEST_INTEGER)
    if tensor.numel() and not -largest <= tensor.min().item() <= tensor.max().item() <= largest:
        tensor = torch.where(tensor.isinf(), tensor, tensor.clamp(-largest - (not is_float), largest))
    return tensor if is_float else tensor.int()


def as_array(tensor: Any) -> Any:
    return as_held_tensor(tensor).numpy()
