"""PyTorch's tensors as the arrays that a validation takes."""

from __future__ import annotations

from typing import Any

import torch

from .tensors import LARGEST_FLOAT, LARGEST_INTEGER


def as_array(tensor: Any) -> Any:
    """Masks become floats. Finite numbers stay finite in the device's types, as `saturated` keeps scalars."""
    tensor = tensor.detach().cpu()
    is_float = tensor.is_floating_point() or tensor.dtype is torch.bool
    tensor, largest = (tensor.float(), LARGEST_FLOAT) if is_float else (tensor.long(), LARGEST_INTEGER)
    if tensor.numel() and not -largest <= tensor.min().item() <= tensor.max().item() <= largest:
        tensor = torch.where(tensor.isinf(), tensor, tensor.clamp(-largest - (not is_float), largest))
    return tensor.numpy()
