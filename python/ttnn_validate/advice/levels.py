"""Says when another optimization level is worth a try. Only the compiler can try it."""

from __future__ import annotations

from ..handlers import Case
from ..handlers.remedies.configs import CONVOLUTION_CONFIG, field
from ..model.attributes import Struct
from ..model.failure import Kind
from ..model.report import Fix
from ..model.schedule import ARGUMENT, Step
from ..model.types import Buffer, TensorType
from .spelling import LEVEL, requested

_LACK_OF_L1 = frozenset({Kind.CB_CLASH, Kind.CB_OVERFLOW, Kind.L1_FRAGMENTATION, Kind.L1_OOM})
_ABOUT_PLACEMENT = _LACK_OF_L1 | {Kind.PROGRAM_CONFIG, Kind.SHARD_INVALID}
_WORKAROUND = "_workaround"
"""tt-mlir adds it to the name of what it converts for an op's sake, at any level."""


def other_level(case: Case, kind: Kind, culprit: int | None) -> Fix | None:
    """The level below the one whose choices the failure comes from. `culprit` is the step that is blamed."""
    schedule = case.schedule
    if kind is Kind.USE_AFTER_FREE and culprit is not None and _frees_its_input(schedule.steps[culprit]):
        return _level(0, "only the optimizer has convolutions free their inputs")
    if kind not in _ABOUT_PLACEMENT:
        return None
    involved = [case.step, *map(schedule.producer, case.step.operands)]
    if culprit is not None:
        involved.append(schedule.steps[culprit])
    if any(map(_is_placed_in_l1, involved)):
        return _level(1, "the optimizer puts tensors in L1 at level 2 only")
    if kind in _LACK_OF_L1 and _runs_whole_in_l1(case.step):
        return _level(0, "the optimizer has convolutions run whole in L1, and without it TT-NN may slice them")
    return None


def _level(level: int, reason: str) -> Fix:
    return requested(f"optimization level {level} is worth a try, since {reason}", {LEVEL: str(level)})


def _is_placed_in_l1(step: Step) -> bool:
    op = step.op
    if op.name == ARGUMENT or _WORKAROUND in op.location.name:
        return False
    return any(isinstance(value.type, TensorType) and value.type.buffer is Buffer.L1 for value in op.results)


def _runs_whole_in_l1(step: Step) -> bool:
    slicing = step.op.attributes.get("conv2d_slice_config")
    return isinstance(slicing, Struct) and "l1_full" in slicing.args


def _frees_its_input(step: Step) -> bool:
    return field(step.op, CONVOLUTION_CONFIG, "deallocate_activation") is True
