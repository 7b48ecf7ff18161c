"""Finds an op's scratch buffers. TT-NN lists dataflow buffers only for a program that is not dispatched."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import ttnn

from ..calls import Expression
from .capture import Node, graph_capture
from .evaluate import compile_expression
from .events import Launch, read_events
from .inspect import is_tensor


def probe(expression: Expression, operands: Sequence[Any], device: Any) -> list[Launch]:
    """The programs that the call would run, up to the first that TT-NN refuses. The device is left as it was."""
    nodes: list[Node] = []
    # Whatever is allocated in the capture must be gone before it ends, and so must an exception that holds it.
    with graph_capture(nodes, dispatch=False), contextlib.suppress(Exception):
        compile_expression(expression, device)(_stand_ins(operands, device))
    return [event for event in read_events(nodes) if isinstance(event, Launch)]


def _stand_ins(operands: Sequence[Any], device: Any) -> list[Any]:
    """The operands, with new tensors for those on the device, which an op that frees its input would really free."""
    # By identity, so that a tensor that is given twice stays one tensor.
    made = {}
    for operand in operands:
        if is_tensor(operand) and operand.device() and id(operand) not in made:
            made[id(operand)] = ttnn.allocate_tensor_on_device(operand.spec, device)
    return [made.get(id(operand), operand) for operand in operands]
