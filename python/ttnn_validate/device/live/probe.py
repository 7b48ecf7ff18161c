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


class Probe:
    """A call that is to be made without dispatch. It holds no tensor of the device, so it can wait."""

    def __init__(self, expression: Expression, operands: Sequence[Any], device: Any) -> None:
        self._expression = expression
        self._device = device
        # By identity, so that a tensor that is given twice stays one tensor.
        self._order = [id(operand) for operand in operands]
        self._specs = {}
        self._others = {}
        for operand in operands:
            if is_tensor(operand) and operand.device():
                self._specs[id(operand)] = operand.spec
            else:
                self._others[id(operand)] = operand

    def run(self) -> list[Launch]:
        """The programs that the call would run, up to the first that TT-NN refuses. The device is left as it was."""
        nodes: list[Node] = []
        # Whatever is allocated in the capture must be gone before it ends, and so must an exception that holds it.
        with graph_capture(nodes, dispatch=False), contextlib.suppress(Exception):
            compile_expression(self._expression, self._device)(self._stand_ins())
        return [event for event in read_events(nodes) if isinstance(event, Launch)]

    def _stand_ins(self) -> list[Any]:
        """New tensors in place of those on the device, which an op that frees its input would really free."""
        operands = dict(self._others)
        for identity, spec in self._specs.items():
            operands[identity] = ttnn.allocate_tensor_on_device(spec, self._device)
        return [operands[identity] for identity in self._order]
