"""Ops that move data between the host and the device, which TT-NN refuses while it captures a trace.

A graph capture shows most such moves. These are the ones that it cannot: those of tt-mlir's runtime itself, those below
the level of tensors, and those of calls that a mock is spared.
"""

from __future__ import annotations

from ..model.program import Op
from ..model.types import Spelled, TensorType
from .traits import traits_of


class Transfer(Spelled):
    """The direction in which data moves."""

    READ = "reads from the device"
    WRITE = "writes from the host"


def known_transfer(op: Op) -> Transfer | None:
    """The transfer that the op makes, as far as its name and its types tell."""
    traits = traits_of(op.name)
    operands = [value.type for value in op.operands if isinstance(value.type, TensorType)]
    results = [value.type for value in op.results if isinstance(value.type, TensorType)]
    takes_from_device = any(not type.on_host for type in operands)
    gives_to_device = any(not type.on_host for type in results)
    gives_to_host = any(type.on_host for type in results)
    if takes_from_device and (traits.reads_back or gives_to_host):
        return Transfer.READ
    if op.name == "ttnn.slice_dynamic" and not keeps_bounds_on_device(op):
        bounds = operands[1:]
        return Transfer.READ if any(not type.on_host for type in bounds) else None
    if traits.writes_from_host or (gives_to_device and traits.uploads_result):
        return Transfer.WRITE
    if gives_to_device and op.name == "ttnn.to_device" and not takes_from_device:
        return Transfer.WRITE
    return None


def keeps_bounds_on_device(op: Op) -> bool:
    """Whether TT-NN runs this `slice_dynamic` without reading its bounds back."""
    steps = op.attributes.get("step") or [1]
    return op.operands[0].tensor.tiled and set(steps) == {1}
