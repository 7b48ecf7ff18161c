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
_OPERATOR = re.compile(r"(?:Binary|Ternary)OpType::\w+")
_TYPE_AND_MEMORY = re.compile(r"DataType::\w+|MemoryConfig\(.*(?=,alignment=)")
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
    traits = [tensor for argument in arguments for tensor in _TENSOR.findall(argument)]
    if device_op.startswith(_ONE_PROGRAM_FOR_MANY_SHAPES):
        # A capture does not show which function a unary op computes.
        first_operand = traits[0] if traits else ""
        traits = _OPERATOR.findall(" ".join(arguments)) + _TYPE_AND_MEMORY.findall(first_operand)
    return f"{device_op} {hashlib.sha256(' '.join(traits).encode()).hexdigest()[:16]}"
