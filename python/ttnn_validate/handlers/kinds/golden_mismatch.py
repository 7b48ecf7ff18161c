"""A value misses its golden. The comparison has found the op to blame; this says why, and what would mend it."""

from __future__ import annotations

from collections.abc import Iterator
from types import MappingProxyType

from ...model.accuracy import Blame, Cause
from ...model.failure import Kind
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.precision import describe_arithmetic, precision_proposals

_TITLES = MappingProxyType(
    {
        Cause.LOWERING: "it computes something other than its golden",
        Cause.PRECISION: "it loses too much precision",
        Cause.DEVICE: "the device's result is wrong",
        Cause.GOLDEN: "a golden does not fit the graph",
    }
)
_EXPLANATIONS = MappingProxyType(
    {
        Cause.LOWERING: "this is a lowering bug, not a loss of precision: no wider format or higher fidelity mends it",
        Cause.DEVICE: "rounding does not explain it, so look for a fault in the op's kernel or its configuration",
        Cause.GOLDEN: "check how the golden was made, and what its key names",
    }
)


class GoldenMismatch(Handler):
    """Words the comparison's blame. Only a loss of precision has remedies."""

    kind = Kind.GOLDEN_MISMATCH

    def explain(self, case: Case) -> Diagnosis:
        blame = _blame(case)
        explanation = _EXPLANATIONS.get(blame.cause)
        if explanation is None:
            assert case.accuracy
            how = describe_arithmetic(case.op)
            explanation = f"the graph is right in exact arithmetic; in the {case.accuracy.values} values, {how}"
        return Diagnosis(_TITLES[blame.cause], explanation, blame.details)

    def propose(self, case: Case) -> Iterator[Proposal]:
        blame = _blame(case)
        if blame.cause is Cause.PRECISION:
            yield from precision_proposals(case.schedule, case.step, blame.contributors)


def _blame(case: Case) -> Blame:
    """The comparison's blame from which this failure was made."""
    assert case.accuracy
    at_this_step = (blame for blame in case.accuracy.blames if blame.step == case.step.index)
    return next(blame for blame in at_this_step if blame.message == case.message)
