"""L1_SMALL, where convolutions and pools keep their lookup tables for as long as their programs are cached, is full."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ...model.failure import Kind
from ...model.schedule import Step
from ...model.wording import counted, size
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import CONVOLUTIONS, POOLS, field, set_convolution_fields
from ..remedies.l1 import Shortage
from ..rewriter import Rewriter

_SWITCH = "config_tensors_in_dram"


class L1SmallOutOfMemory(Handler):
    kind = Kind.L1_SMALL_OOM
    pattern = r"B L1_SMALL buffer across"

    def explain(self, case: Case) -> Diagnosis:
        shortage, notes = Shortage.of(case), []
        figures = f"needs {size(shortage.needed)} of L1_SMALL per core; {size(shortage.free)} of"
        if earlier := [step for step in _users_of_l1_small(case) if step.index < case.step.index]:
            lines = f"from line {earlier[0].op.line} on"
            notes.append(f"the cached programs of {counted(len(earlier), 'earlier op')}, {lines}, keep tables there")
        notes.append("its size is set when the device is opened (--l1-small-size)")
        explanation = f"{figures} {size(shortage.capacity)} is free"
        return Diagnosis("L1_SMALL runs out", explanation, tuple(notes), root_cause=self.kind)

    def propose(self, case: Case) -> Iterator[Proposal]:
        users = _users_of_l1_small(case)
        if case.step in users:
            yield Proposal("own", f"set {_SWITCH} = true", partial(_move_tables, case=case, steps=[case.step]))
        if users and users != [case.step]:
            summary = f"set {_SWITCH} = true on all {len(users)} convolutions and pools"
            yield Proposal("all", summary, partial(_move_tables, case=case, steps=users), subject=_SWITCH)


def _users_of_l1_small(case: Case) -> list[Step]:
    return [
        step
        for step in case.schedule.steps
        if (step.op.name in CONVOLUTIONS and not field(step.op, "conv2d_config", _SWITCH))
        or (step.op.name in POOLS and not step.op.attributes.get(_SWITCH))
    ]


def _move_tables(rewriter: Rewriter, case: Case, steps: Sequence[Step]) -> None:
    for step in steps:
        if step.op.name in POOLS:
            rewriter.set_attributes(step.op, {_SWITCH: "true"})
        else:
            set_convolution_fields(rewriter, case.schedule, step, **{_SWITCH: "true"})
