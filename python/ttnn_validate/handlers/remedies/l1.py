"""What the four ways of running out of L1 share: the remedies, by op type."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ...model.types import Buffer
from ..base import Handler, Proposal
from ..case import Case
from .configs import CONVOLUTIONS, MATMULS, convolution_proposals, matmul_proposals
from .live import LiveTensor, holder_notes, live_tensors
from .placement import eviction_proposals, own_tensor_proposals


@dataclass(frozen=True, slots=True)
class Shortage:
    """The figures of the allocator's refusal, per bank."""

    needed: int
    capacity: int
    allocated: int
    free: int
    largest_free: int

    @staticmethod
    def of(case: Case) -> Shortage:
        labels = ("needs to store", "bank size is", "allocated:", "free:", "largest free block:")
        return Shortage(*(case.number(rf"{label} (\d+) B") or 0 for label in labels))


class L1Handler(Handler):
    def suspects(self, case: Case) -> list[LiveTensor]:
        """The live tensors, the most blameworthy first."""
        return live_tensors(case, Buffer.L1)

    def deficit(self, case: Case) -> int:
        """Bytes per core that would have to be found."""
        raise NotImplementedError

    def culprit(self, case: Case) -> int | None:
        """Another op is to blame only if there would be room without the tensors that others left."""
        suspects = self.suspects(case)
        bystanders = [tensor for tensor in suspects if not tensor.is_operand]
        for blamed in (bystanders, suspects):
            if blamed and sum(tensor.block.size for tensor in blamed) >= self.deficit(case):
                return max(blamed, key=lambda tensor: tensor.block.size).made_by.index
        return None

    def root_cause(self, case: Case) -> Hashable:
        culprit = self.culprit(case)
        return None if culprit is None else (Buffer.L1, culprit)

    def notes(self, case: Case) -> tuple[str, ...]:
        pool = case.failure.pool(Buffer.L1)
        return tuple(holder_notes(case, self.suspects(case), pool)) if pool else ()

    def propose(self, case: Case) -> Iterator[Proposal]:
        suspects = self.suspects(case)
        evictions = list(eviction_proposals(case, suspects))
        blamed = self.culprit(case) is not None
        yield from evictions if blamed else ()
        if case.op.name in CONVOLUTIONS:
            # Its tensors may move only together with the ops that prepare its weights.
            yield from convolution_proposals(case, suspects)
        else:
            yield from matmul_proposals(case) if case.op.name in MATMULS else ()
            yield from own_tensor_proposals(case, suspects)
        yield from () if blamed else evictions
