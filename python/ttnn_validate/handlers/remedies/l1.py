"""What the four ways of running out of L1 share: the remedies, by op type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...model.types import Buffer
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewrites.proposals import rewrite_proposals
from .compute import leaner_compute_proposals
from .configs import (
    attention_proposals,
    convolution_proposals,
    matmul_proposals,
    takes_convolution_config,
    takes_program_config,
)
from .live import LiveTensor, holder_notes, live_tensors
from .placement import eviction_proposals, own_tensor_proposals


class L1Handler(Handler):
    """A handler for a lack of L1. It finds the live tensors that are to blame, and proposes ways to make room."""

    def suspects(self, case: Case) -> list[LiveTensor]:
        """The live tensors, the most blameworthy first."""
        return live_tensors(case, Buffer.L1)

    def deficit(self, case: Case) -> int | None:
        """Bytes per core that would have to be found. None if TT-NN does not say."""
        return None

    def culprit(self, case: Case) -> int | None:
        """The step that left the largest tensor, unless the op is known to lack room even without such tensors."""
        deficit = self.deficit(case)
        suspects = self.suspects(case)
        bystanders = [tensor for tensor in suspects if not tensor.is_operand]
        for blamed in (bystanders, suspects):
            held = sum(tensor.block.size for tensor in blamed)
            if blamed and (deficit is None or held >= deficit):
                largest = max(blamed, key=lambda tensor: tensor.block.size)
                return largest.made_by.index
        return None

    def notes(self, case: Case) -> tuple[str, ...]:
        pool = case.failure.pool(Buffer.L1)
        return tuple(holder_notes(case, self.suspects(case), pool)) if pool else ()

    def diagnosis(self, case: Case, title: str, explanation: str, more_notes: Sequence[str] = ()) -> Diagnosis:
        """A diagnosis that also says who holds L1, and who is to blame."""
        culprit = self.culprit(case)
        return Diagnosis(
            title,
            explanation,
            notes=(*self.notes(case), *more_notes),
            culprit=culprit,
            root_cause=None if culprit is None else (Buffer.L1, culprit),
        )

    def propose(self, case: Case) -> Iterator[Proposal]:
        suspects = self.suspects(case)
        if self.culprit(case) is None:
            yield from _own_proposals(case, suspects)
            yield from eviction_proposals(case, suspects)
        else:
            yield from eviction_proposals(case, suspects)
            yield from _own_proposals(case, suspects)
        yield from rewrite_proposals(case, for_room=True)
        yield from leaner_compute_proposals(case)


def _own_proposals(case: Case, suspects: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Ways for the failing op itself to need less L1."""
    if takes_convolution_config(case.op):
        # Its tensors may move only together with the ops that prepare its weights.
        yield from convolution_proposals(case, suspects)
        return
    if takes_program_config(case.op):
        yield from matmul_proposals(case)
    yield from attention_proposals(case)
    yield from own_tensor_proposals(case, suspects)
