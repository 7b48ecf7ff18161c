"""An op uses a tensor whose buffer is gone, perhaps through a view of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...model.failure import Kind
from ...model.schedule import DEALLOCATE, RETURN, Step
from ...model.wording import maker
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import CONVOLUTIONS, set_convolution_fields
from ..rewriter import Inapplicable, Rewriter


class UseAfterFree(Handler):
    kind = Kind.USE_AFTER_FREE
    pattern = r"is not allocated|must be allocated"

    def explain(self, case: Case) -> Diagnosis:
        title, freeing, position = "it uses a tensor that was freed", _freeing(case), case.failure.position
        if freeing is None or position is None:
            return Diagnosis(title, "TT-NN finds that one of its operands has no buffer")
        slot = case.step.operands[position]
        explanation = f"operand {position}, from {maker(case.schedule.producer(slot))}, is freed by {freeing.op.place}"
        notes = []
        if case.op.name == DEALLOCATE:
            title = "it frees a tensor a second time"
        elif slot not in freeing.operands:
            notes.append("that op frees another value, but the two are views of one buffer")
            notes.append("TT-NN may not notice, and read whatever has been put there since")
        if freeing.op.name != DEALLOCATE:
            notes.append("that op is configured to free its input")
        return Diagnosis(title, explanation, tuple(notes), freeing.index, (self.kind, freeing.index))

    def propose(self, case: Case) -> Iterator[Proposal]:
        freeing = _freeing(case)
        if case.op.name == DEALLOCATE:
            yield Proposal("remove", "remove it", partial(Rewriter.remove, op=case.op))
        elif freeing and freeing.op.name == DEALLOCATE:
            if freeing.op.attributes.get("force") and freeing.operands[0] not in case.step.operands:
                edit = partial(Rewriter.set_attributes, op=freeing.op, texts={"force": "false"})
                summary = f"set force = false on {freeing.op.place}, so that the buffer lasts as long as its views"
                yield Proposal("gently", summary, edit)
            summary = f"move {freeing.op.place} after the tensor's last use"
            yield Proposal("later", summary, partial(_free_later, case=case, freeing=freeing))
            yield Proposal("never", f"remove {freeing.op.place}", partial(Rewriter.remove, op=freeing.op))
        elif freeing and freeing.op.name in CONVOLUTIONS:
            edit = partial(set_convolution_fields, schedule=case.schedule, step=freeing, deallocate_activation="false")
            yield Proposal("keep input", f"set deallocate_activation = false on {freeing.op.place}", edit)
        elif freeing and "deallocate_input" in freeing.op.attributes:
            edit = partial(Rewriter.set_attributes, op=freeing.op, texts={"deallocate_input": "false"})
            yield Proposal("keep input", f"set deallocate_input = false on {freeing.op.place}", edit)


def _freeing(case: Case) -> Step | None:
    return None if case.failure.culprit is None else case.schedule.steps[case.failure.culprit]


def _free_later(rewriter: Rewriter, case: Case, freeing: Step) -> None:
    if freeing.function != case.step.function or case.failure.position is None:
        raise Inapplicable("it is freed in another function")
    freed = freeing.op.operands[0]
    users = [user for value in {freed, case.op.operands[case.failure.position]} for user in rewriter.users(value)]
    last = max(users, key=lambda user: user.id, default=freeing.op)
    if last.id == freeing.op.id or last.name == RETURN or (last.name == DEALLOCATE and last.operands == (freed,)):
        raise Inapplicable("it needs no deallocate at all")
    rewriter.remove(freeing.op)
    if not any(op.operands == (freed,) and op.name == DEALLOCATE for op in rewriter.after(last)):
        rewriter.after(last).append(rewriter.deallocation(freed, freeing.op.location))
