"""An op returns something other than the IR declares. TT-NN says nothing, and a later, innocent op may fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.prose import Prose
from ...model.schedule import DEALLOCATE, RETURN
from ...model.types import Buffer
from ...model.wording import described
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import matmul_proposals, takes_program_config
from ..remedies.shardings import returned_type
from ..rewriter import Rewriter
from ..rewrites.proposals import padded_result_proposals, rewrite_proposals


class ResultMismatch(Handler):
    """Says who relies on the declared type, and proposes to declare the real one and convert."""

    kind = Kind.RESULT_MISMATCH

    def explain(self, case: Case) -> Diagnosis:
        position = case.failure.position or 0
        declared = f"the IR declares {described(case.results[position])}"
        explanation = Prose(f"{declared}, and ", _expectation(case, position))
        return Diagnosis("its result is not what the IR declares", explanation)

    def propose(self, case: Case) -> Iterator[Proposal]:
        actual = case.failure.actual
        if actual is None:
            return
        position = case.failure.position or 0
        type = interleaved_like(
            case.results[position],
            shape=actual.shape,
            dtype=actual.dtype,
            tiled=actual.layout.tiled,
            buffer=Buffer.DRAM if actual.layout.shard else actual.layout.buffer,
        )
        summary = f"declare its result as {described(type)}, and convert to the old type after it"
        yield Proposal("declare", summary, partial(Rewriter.convert_results, op=case.op, types={position: type}))
        if actual.layout.shard and (sharded := returned_type(actual)):
            summary = f"declare its result as {described(sharded)}, and convert to the old type after it"
            edit = partial(Rewriter.convert_results, op=case.op, types={position: sharded})
            yield Proposal("declare shards", summary, edit)
        if takes_program_config(case.op):
            yield from matmul_proposals(case)
        yield from padded_result_proposals(case)
        if actual.shape != case.results[position].shape:
            yield from rewrite_proposals(case)


def _expectation(case: Case, position: int) -> str:
    """Says who first uses the result at this position."""
    for index in case.schedule.users[case.step.results[position]]:
        user = case.schedule.steps[index].op
        if user.name == RETURN:
            return "the caller expects that"
        if user.name != DEALLOCATE:
            return Prose(user.place.prose, " expects that")
    return "nothing uses it"
