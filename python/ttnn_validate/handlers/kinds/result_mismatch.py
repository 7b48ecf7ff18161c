"""An op returns something other than the IR declares. TT-NN says nothing, and a later, innocent op may fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.schedule import DEALLOCATE, RETURN
from ...model.types import Buffer
from ...model.wording import described
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import MATMULS, matmul_proposals
from ..rewriter import Rewriter


class ResultMismatch(Handler):
    kind = Kind.RESULT_MISMATCH

    def explain(self, case: Case) -> Diagnosis:
        position = case.failure.position or 0
        users = (case.schedule.steps[index].op for index in case.schedule.users[case.step.results[position]])
        user = next((op for op in users if op.name != DEALLOCATE), None)
        expecting = "the caller" if user and user.name == RETURN else user.place if user else None
        explanation = f"the IR declares {described(case.results[position])}"
        explanation += f", and {expecting} expects that" if expecting else ", and nothing uses it"
        return Diagnosis("its result is not what the IR declares", explanation)

    def propose(self, case: Case) -> Iterator[Proposal]:
        actual, position = case.failure.actual, case.failure.position or 0
        if actual is None:
            return
        layout = actual.layout
        buffer = Buffer.DRAM if layout.shard else layout.buffer
        type = interleaved_like(case.results[position], actual.shape, actual.dtype, layout.tiled, buffer)
        summary = f"declare its result as {described(type)}, and convert to the old type after it"
        yield Proposal("declare", summary, partial(Rewriter.convert_results, op=case.op, types={position: type}))
        yield from matmul_proposals(case) if case.op.name in MATMULS else ()
