"""An op uses a tensor whose buffer is gone, perhaps through a view of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.program import Op, Value
from ...model.prose import Prose
from ...model.schedule import DEALLOCATE, RETURN, Step
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import set_convolution_fields, takes_convolution_config
from ..remedies.phrases import operand_maker
from ..rewriter import Inapplicable, Rewriter


class UseAfterFree(Handler):
    """Names the op that freed the buffer, and proposes to free it later, or not there."""

    kind = Kind.USE_AFTER_FREE
    pattern = Complaint.NOT_ALLOCATED.pattern

    def explain(self, case: Case) -> Diagnosis:
        title = "it uses a tensor that was freed"
        freeing = _freeing(case)
        position = case.failure.position
        if freeing is None or position is None:
            return Diagnosis(title, "TT-NN finds that one of its operands has no buffer")
        operand = Prose(f"operand {position}, from ", operand_maker(case, position))
        explanation = Prose(operand, ", is freed by ", freeing.op.place.prose)
        notes = []
        if case.op.name == DEALLOCATE:
            title = "it frees a tensor a second time"
        elif case.step.operands[position] not in freeing.operands:
            notes.append("that op frees another value, but the two are views of one buffer")
            notes.append("TT-NN may not notice, and read whatever has been put there since")
        if freeing.op.name != DEALLOCATE:
            notes.append("that op is configured to free its input")
        return Diagnosis(title, explanation, tuple(notes), culprit=freeing.index, root_cause=(self.kind, freeing.index))

    def propose(self, case: Case) -> Iterator[Proposal]:
        if case.op.name == DEALLOCATE:
            yield Proposal("remove", "remove it", partial(Rewriter.remove, op=case.op))
            return
        freeing = _freeing(case)
        if freeing is None:
            return
        place = freeing.op.place.prose
        if freeing.op.name == DEALLOCATE:
            yield from _deallocate_proposals(case, freeing)
        elif takes_convolution_config(freeing.op):
            edit = partial(set_convolution_fields, schedule=case.schedule, step=freeing, deallocate_activation="false")
            yield Proposal("keep input", Prose("set deallocate_activation = false on ", place), edit)
        elif "deallocate_input" in freeing.op.attributes:
            edit = partial(Rewriter.set_attributes, op=freeing.op, texts={"deallocate_input": "false"})
            yield Proposal("keep input", Prose("set deallocate_input = false on ", place), edit)


def _freeing(case: Case) -> Step | None:
    """The step that freed the buffer, if the runtime knows it."""
    return None if case.failure.culprit is None else case.schedule.steps[case.failure.culprit]


def _deallocate_proposals(case: Case, freeing: Step) -> Iterator[Proposal]:
    """Ways to mend a `deallocate` that comes too early."""
    place = freeing.op.place.prose
    frees_a_view = freeing.operands[0] not in case.step.operands
    if freeing.op.attributes.get("force") and frees_a_view:
        summary = Prose("set force = false on ", place, ", so that the buffer lasts as long as its views")
        yield Proposal("gently", summary, partial(Rewriter.set_attributes, op=freeing.op, texts={"force": "false"}))
    summary = Prose("move ", place, " after the tensor's last use")
    yield Proposal("later", summary, partial(_free_later, case=case, freeing=freeing))
    yield Proposal("never", Prose("remove ", place), partial(Rewriter.remove, op=freeing.op))


def _free_later(rewriter: Rewriter, case: Case, freeing: Step) -> None:
    if freeing.function != case.step.function or case.failure.position is None:
        raise Inapplicable("it is freed in another function")
    freed = freeing.op.operands[0]
    used = case.op.operands[case.failure.position]
    users = rewriter.users(freed) + rewriter.users(used)
    last = max(users, key=lambda user: user.id, default=freeing.op)
    if last.id == freeing.op.id or last.name == RETURN or _deallocates(last, freed):
        raise Inapplicable("it needs no deallocate at all")
    rewriter.remove(freeing.op)
    if not any(_deallocates(op, freed) for op in rewriter.after(last)):
        rewriter.after(last).append(rewriter.deallocation(freed, freeing.op.location))


def _deallocates(op: Op, value: Value) -> bool:
    return op.name == DEALLOCATE and op.operands == (value,)
