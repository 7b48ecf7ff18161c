"""Where in the model each aten op comes from."""

from __future__ import annotations

import os
import re
from collections import Counter
from typing import Any

import torch

from ..ir.locations import named_location
from ..model.location import Location, SourceLine

WRAPPED = "wrapped_model"
"""The attribute under which the model stands while it is exported."""

_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_LIBRARIES = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_STEP = re.compile(r"\['([^']*)'\]|(\w+)")
_DYNAMO_WORDS = frozenset({"L", "G", "self", "fn", "getattr", "_modules", "_parameters", "_buffers", WRAPPED})


def plain_path(path: str) -> str:
    """`layers.0.fc`, from that or from Dynamo's `L['self']._modules['layers'][0].fc`."""
    steps = (quoted or word for quoted, word in _STEP.findall(path))
    return ".".join(step for step in steps if step not in _DYNAMO_WORDS)


class Origins:
    """Gives each op a location of its own, since goldens find their values by it."""

    def __init__(self) -> None:
        self._counts = Counter[str]()

    def locate(self, node: Any) -> Location:
        name = "/".join(part for part in (module_path(node), op_name(node.target)) if part)
        self._counts[name] += 1
        return named_location(name if self._counts[name] == 1 else f"{name}:{self._counts[name]}", _source(node))


def op_name(target: Any) -> str:
    is_op = isinstance(target, torch._ops.OpOverload)
    return str(target).removesuffix(".default") if is_op else str(getattr(target, "__name__", target))


def module_path(node: Any) -> str:
    # An op of the backward graph knows the module of the op whose gradient it computes.
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    return next((plain_path(path) for path, _ in reversed(stack.values())), "")


def _source(node: Any) -> SourceLine | None:
    """The innermost line that is not PyTorch's own, if there is one."""
    frames = [SourceLine(file, int(line)) for file, line in _FRAME.findall(node.meta.get("stack_trace") or "")]
    frames = [frame for frame in frames if not frame.file.startswith(_LIBRARIES[1])]
    return next(reversed([frame for frame in frames if not frame.file.startswith(_LIBRARIES)] or frames), None)
