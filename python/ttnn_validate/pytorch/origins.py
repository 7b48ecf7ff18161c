"""Where in the model each aten op comes from."""

from __future__ import annotations

import os
import re
from collections import Counter
from itertools import dropwhile
from typing import Any

import torch

from ..ir.locations import named_location
from ..model.location import Location, SourceLine

WRAPPED = "wrapped_model"
"""The attribute under which the model stands while it is exported."""

_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep
_OUR_FOLDER = os.path.dirname(__file__) + os.sep
_STEP = re.compile(r"\['([^']*)'\]|(\w+)")
_DYNAMO_ROOTS = frozenset({"L", "G", "self", "fn", "getattr"})
_DYNAMO_TABLES = frozenset({"_modules", "_parameters", "_buffers"})


def plain_path(path: str) -> str:
    """`layers.0.fc`, from that or from Dynamo's `L['self']._modules['layers'][0].fc`."""
    steps = [quoted or word for quoted, word in _STEP.findall(path)]
    # Further in, `self` and `fn` are the model's own names, as in BERT's `attention.self.query`.
    own = steps[steps.index(WRAPPED) + 1 :] if WRAPPED in steps else dropwhile(_DYNAMO_ROOTS.__contains__, steps)
    return ".".join(step for step in own if step not in _DYNAMO_TABLES)


class Origins:
    """Gives each op a location of its own, since goldens find their values by it."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def locate(self, node: Any) -> Location:
        name = "/".join(part for part in (module_path(node), op_name(node.target)) if part)
        self._counts[name] += 1
        if self._counts[name] > 1:
            name += f":{self._counts[name]}"
        return named_location(name, _source(node))


def op_name(target: Any) -> str:
    if isinstance(target, torch._ops.OpOverload):
        return str(target).removesuffix(".default")
    return str(getattr(target, "__name__", target))


def module_path(node: Any) -> str:
    """The innermost module that the op stands in, if any."""
    # An op of the backward graph knows the module of the op whose gradient it computes.
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack")
    if not stack:
        return ""
    path, _module_class = list(stack.values())[-1]
    return plain_path(path)


def _source(node: Any) -> SourceLine | None:
    """The innermost line of the user's code; failing that, the innermost of PyTorch's."""
    trace = node.meta.get("stack_trace") or ""
    frames = [SourceLine(file, int(line)) for file, line in _FRAME.findall(trace) if not file.startswith(_OUR_FOLDER)]
    user_frames = [frame for frame in frames if not frame.file.startswith(_TORCH_FOLDER)]
    if user_frames:
        return user_frames[-1]
    return frames[-1] if frames else None
