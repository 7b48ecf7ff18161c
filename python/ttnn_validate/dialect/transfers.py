"""Ops that move data between the host and the device, which TT-NN refuses while it captures a trace.

A graph capture shows most such moves. These are the ones that it cannot: those of tt-mlir's runtime itself, those below
the level of tensors, and those of calls that a mock is spared.
"""

from __future__ import annotations

from ..model.program import Op
from ..model.types import Spelled, TensorType
from .families import named


class Transfer(Spelled):
    READ = "reads from the device"
    WRITE = "writes from the host"


_READS = named("collective_permute dump_tensor update_cache")
_WRITES = named("allocate_moe_compute_semaphore create_global_semaphore reset_global_semaphore")
_FILLED_ON_THE_HOST = named("constant full load_tensor ones zeros")


def known_transfer(op: Op) -> Transfer | None:
    operands = [value.type for value in op.operands if isinstance(value.type, TensorType)]
    results = [value.type for value in op.results if isinstance(value.type, TensorType)]
    takes_from_device = any(not type.on_host for type in operands)
    gives_to_device = any(not type.on_host for type in results)
    if takes_from_device and (op.name in _READS or any(type.on_host for type in results)):
        return Transfer.READ
    if op.name == "ttnn.slice_dynamic" and not keeps_bounds_on_device(op):
        return Transfer.READ if any(not type.on_host for type in operands[1:]) else None
    if op.name in _WRITES or (gives_to_device and op.name in _FILLED_ON_THE_HOST):
        return Transfer.WRITE
    if gives_to_device and op.name == "ttnn.to_device" and not takes_from_device:
        return Transfer.WRITE
    return None


def keeps_bounds_on_device(op: Op) -> bool:
    """For a `slice_dynamic`. Otherwise TT-NN reads them."""
    return op.operands[0].tensor.tiled and set(op.attributes.get("step") or [1]) == {1}
