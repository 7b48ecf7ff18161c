"""Recognises the fixes that tt-mlir's pass for saving DRAM makes by itself, once it is switched on."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..handlers.meaning.index import ProgramIndex
from ..model.edits import Edit, Rewrite
from ..model.program import Op, Value
from ..model.schedule import DEALLOCATE
from ..model.types import TensorType

_PERMUTE = "ttnn.permute"
_RESHAPE = "ttnn.reshape"
_REPEAT = "ttnn.repeat"
_LEAST_PADDING_SAVED = 1 << 30
"""In elements. tt-mlir's pass leaves a tensor with less padding in tiles."""


def drops_padding(index: ProgramIndex, edits: Sequence[Edit]) -> bool:
    """Whether they untile a tensor between a permute and a reshape, as tt-mlir's pass for saving DRAM would."""
    for edit in edits:
        if not isinstance(edit, Rewrite) or edit.op.name not in (_PERMUTE, _RESHAPE):
            continue
        op = index.ops[edit.op.id]
        result = op.results[0]
        if edit.op.results[0].tensor.tiled or _padding(result.tensor) < _LEAST_PADDING_SAVED:
            continue
        user = _only_user(result, index)
        if op.name == _PERMUTE and user and user.name == _REPEAT:
            user = _only_user(user.results[0], index)
        if user is None:
            continue
        if (op.name, user.name) == (_PERMUTE, _RESHAPE):
            return True
        if (op.name, user.name) == (_RESHAPE, _PERMUTE) and not _padding(user.results[0].tensor):
            return True
    return False


def _padding(type: TensorType) -> int:
    return math.prod(type.padded_shape) - type.volume


def _only_user(value: Value, index: ProgramIndex) -> Op | None:
    users = [op for op in index.users(value) if op.name != DEALLOCATE]
    return users[0] if len(users) == 1 else None
