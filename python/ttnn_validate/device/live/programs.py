"""Reads from a capture which programs a call built, and which it took from TT-NN's program cache.

TT-NN does not show the key of that cache. A *family* stands in for it: programs of different families are never taken
for each other, and those of one family may be.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .capture import Node, is_device_operation, parameters_of

_TENSOR = re.compile(r"Tensor\(storage=.*?alignment=Alignment\([^)]*\)")
_ONE_PROGRAM_FOR_MANY_SHAPES = ("Binary", "Unary", "Ternary")
"""The key of these device ops leaves out the shapes of their tensors."""


@dataclass(frozen=True, slots=True)
class ProgramUse:
    """One run of a device op."""

    family: str
    was_cached: bool | None
    """None if the op failed before it looked, or if this TT-NN does not say."""


def programs_used(nodes: Sequence[Node]) -> list[ProgramUse]:
    uses = []
    for node in nodes:
        if node["node_type"] != "function_start":
            continue
        parameters = parameters_of(node)
        was_cached = parameters.get("program_cache_hit")
        if was_cached is not None or is_device_operation(parameters["name"]):
            uses.append(ProgramUse(_family(parameters["name"], node.get("arguments", ())), was_cached))
    return uses


def _family(device_op: str, arguments: Sequence[str]) -> str:
    if device_op.startswith(_ONE_PROGRAM_FOR_MANY_SHAPES):
        return device_op
    tensors = " ".join(tensor for argument in arguments for tensor in _TENSOR.findall(argument))
    return f"{device_op} {hashlib.sha256(tensors.encode()).hexdigest()[:16]}"
