"""Reads the elements of a real tensor."""

from __future__ import annotations

from typing import Any

import ttnn


def read_elements(tensor: Any) -> Any:
    """A NumPy array of its logical shape. Every kind of float becomes float32."""
    on_host = ttnn.from_device(tensor) if tensor.storage_type() == ttnn.StorageType.DEVICE else tensor
    if on_host.dtype == ttnn.bfloat16:
        # NumPy has no such type.
        on_host = ttnn.to_dtype(on_host, ttnn.float32)
    return on_host.to_numpy().copy()
