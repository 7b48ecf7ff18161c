"""A tensor is still on the device when its program returns, and is not among the results."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...model.failure import Kind
from ...model.program import Op, Value
from ...model.prose import Prose
from ...model.schedule import DEALLOCATE, RETURN
from ...model.types import TensorType
from ...model.wording import described
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewriter import Inapplicable, Rewriter


class MemoryLeak(Handler):
    """Names the leaked tensor's last user, and proposes to free it there."""

    kind = Kind.MEMORY_LEAK

    def explain(self, case: Case) -> Diagnosis:
        schedule = case.schedule
        slot = case.step.results[case.failure.position or 0]
        tensor = f"the tensor, {described(schedule.tensor(slot))},"
        explanation = f"{tensor} is never used"
        if users := schedule.users[slot]:
            explanation = Prose(f"{tensor} is last used by ", schedule.steps[users[-1]].op.place.prose)
        return Diagnosis("its result is never deallocated", explanation)

    def propose(self, case: Case) -> Iterator[Proposal]:
        # An op is asked for one proposal, however many of its results leak.
        edit = partial(_free_results, op=case.op)
        yield Proposal("free", "deallocate it after its last use", edit)


def _free_results(rewriter: Rewriter, op: Op) -> None:
    leaked = [value for value in op.results if _is_leaked(rewriter, value)]
    if not leaked:
        raise Inapplicable("it is returned to the function that leaks it")
    for value in leaked:
        users = rewriter.users(value)
        last = users[-1] if users else op
        rewriter.after(last).append(rewriter.deallocation(value, last.location))


def _is_leaked(rewriter: Rewriter, value: Value) -> bool:
    on_device = isinstance(value.type, TensorType) and not value.type.on_host
    return on_device and not any(user.name in (DEALLOCATE, RETURN) for user in rewriter.users(value))
