"""Which ops the host can compute."""

from __future__ import annotations

from ..model.scheduler import STRUCTURAL_OPS
from .ops.registry import SEMANTICS, WITHOUT_VALUES

_WITHOUT_TENSORS = frozenset(
    {
        "ttnn.allocate_moe_compute_semaphore",
        "ttnn.create_global_semaphore",
        "ttnn.get_device",
        "ttnn.reset_global_semaphore",
    }
)


def has_values(op_name: str) -> bool | None:
    """Whether the op has host semantics. None if it needs none, since it makes and changes no tensor itself."""
    if op_name in WITHOUT_VALUES or op_name in STRUCTURAL_OPS or op_name in _WITHOUT_TENSORS:
        return None
    return op_name in SEMANTICS
