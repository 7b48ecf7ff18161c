"""L1_SMALL, where convolutions and pools keep their lookup tables for as long as their programs are cached, is full."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ...device import messages
from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.program import Op
from ...model.prose import Line, Prose
from ...model.schedule import Step
from ...model.wording import counted, size
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import CONVOLUTION_CONFIG, field, set_convolution_fields, takes_convolution_config
from ..remedies.phrases import NO_FIGURES
from ..remedies.windows import is_pool
from ..rewriter import Rewriter

_SWITCH = "config_tensors_in_dram"


class L1SmallOutOfMemory(Handler):
    """Counts the ops that keep tables in L1_SMALL, and proposes to move the tables to DRAM."""

    kind = Kind.L1_SMALL_OOM
    pattern = Complaint.L1_SMALL_FULL.pattern

    def explain(self, case: Case) -> Diagnosis:
        notes: list[str] = []
        if earlier := [step for step in _users_of_l1_small(case) if step.index < case.step.index]:
            programs = f"the cached programs of {counted(len(earlier), 'earlier op')}"
            notes.append(Prose(f"{programs}, from ", Line(earlier[0].op.line), " on, keep tables there"))
        notes.append("its size is set when the device is opened (--l1-small-size)")
        return Diagnosis("L1_SMALL runs out", _figures(case), tuple(notes), root_cause=self.kind)

    def propose(self, case: Case) -> Iterator[Proposal]:
        users = _users_of_l1_small(case)
        if case.step in users:
            yield Proposal("own", f"set {_SWITCH} = true", partial(_move_tables, case=case, steps=[case.step]))
        if users and users != [case.step]:
            summary = f"set {_SWITCH} = true on all {len(users)} convolutions and pools"
            yield Proposal("all", summary, partial(_move_tables, case=case, steps=users), subject=_SWITCH)


def _figures(case: Case) -> str:
    shortage = messages.out_of_memory(case.message)
    if shortage is None:
        return NO_FIGURES
    free = f"{size(shortage.free)} of {size(shortage.capacity)} is free"
    return f"needs {size(shortage.needed)} of L1_SMALL per core; {free}"


def _users_of_l1_small(case: Case) -> list[Step]:
    return [step for step in case.schedule.steps if _keeps_tables_in_l1_small(step.op)]


def _keeps_tables_in_l1_small(op: Op) -> bool:
    if takes_convolution_config(op):
        return not field(op, CONVOLUTION_CONFIG, _SWITCH)
    return is_pool(op) and not op.attributes.get(_SWITCH)


def _move_tables(rewriter: Rewriter, case: Case, steps: Sequence[Step]) -> None:
    for step in steps:
        if is_pool(step.op):
            rewriter.set_attributes(step.op, {_SWITCH: "true"})
        else:
            set_convolution_fields(rewriter, case.schedule, step, **{_SWITCH: "true"})
