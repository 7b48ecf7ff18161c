"""A value misses its golden. The comparison has found the op to blame; this says why, and what would mend it."""

from __future__ import annotations

from collections.abc import Iterator
from types import MappingProxyType

from ...model.accuracy import Blame, Cause, LossKind
from ...model.chips import CHIP_NAMES
from ...model.failure import Kind, Severity
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.kernels import kernel_proposals, known_kernel_fault
from ..remedies.precision import describe_arithmetic, precision_proposals, proposals_for_all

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
_CHOICES_TITLE = "rounding changes some of its choices"
_CHOICES_EXPLANATION = "its operands are within the tolerance, so the run went on with the golden's choices"
_WITHOUT_A_CULPRIT = MappingProxyType(
    {
        LossKind.SPREAD: (
            "the loss of precision is spread over many ops",
            "the graph is right in exact arithmetic, and no op's own error stands out",
        ),
        LossKind.MAGNIFIED: (
            "it magnifies the rounding of its operands",
            "the graph is right in exact arithmetic; this op is sensitive, so its operands need more precision",
        ),
        LossKind.CHOICES: ("rounding changes too many of its choices", _CHOICES_EXPLANATION),
    }
)
_BUG_REPORT = "--repro writes this one op with its data, as a script for a bug report"


class GoldenMismatch(Handler):
    """Words the comparison's blame. A loss of precision has remedies, and a wrong kernel may have a way around it."""

    kind = Kind.GOLDEN_MISMATCH

    def explain(self, case: Case) -> Diagnosis:
        if case.failure.severity is Severity.WARNING:
            return _explain_warning(case)
        blame = _blame(case)
        if blame.loss and blame.loss in _WITHOUT_A_CULPRIT:
            return Diagnosis(*_WITHOUT_A_CULPRIT[blame.loss], blame.details)
        assert case.accuracy
        kernels = case.accuracy.kernels
        chip = kernels.chip_at(case.step.index) if kernels else None
        notes = blame.details
        if kernels and chip and chip != kernels.chip and blame.cause in (Cause.DEVICE, Cause.PRECISION):
            own = CHIP_NAMES[kernels.chip]
            notes += (f"the simulator of {own} does not run it; this is {CHIP_NAMES[chip]}'s kernel, which may differ",)
        if chip and blame.cause is Cause.DEVICE:
            cause = known_kernel_fault(case.op) or _EXPLANATIONS[blame.cause]
            explanation = f"it ran on the simulator of {CHIP_NAMES[chip]}; {cause}"
            return Diagnosis("its kernel gives a wrong result", explanation, (*notes, _BUG_REPORT))
        if blame.cause is not Cause.PRECISION:
            return Diagnosis(_TITLES[blame.cause], _EXPLANATIONS[blame.cause], notes)
        values = "device" if case.accuracy.values == "device" else "emulated"
        where = "on the simulator" if chip else f"in the {values} values"
        how = f"{where}, {describe_arithmetic(case.op, chip or case.target.arch)}"
        if blame.loss is LossKind.INTEGERS:
            return Diagnosis("integers do not survive it", f"integers must be exact; {how}", notes)
        return Diagnosis(_TITLES[blame.cause], f"the graph is right in exact arithmetic; {how}", notes)

    def propose(self, case: Case) -> Iterator[Proposal]:
        if case.failure.severity is Severity.WARNING:
            return
        blame = _blame(case)
        if blame.loss in _WITHOUT_A_CULPRIT:
            yield from proposals_for_all(case.schedule, blame.contributors, case.target.arch)
            return
        if blame.cause is Cause.DEVICE:
            yield from kernel_proposals(case.op)
        if blame.cause in (Cause.PRECISION, Cause.DEVICE):
            yield from precision_proposals(case.schedule, case.step, blame.contributors, case.target.arch)


def _explain_warning(case: Case) -> Diagnosis:
    if case.failure.position is None:
        return Diagnosis(_CHOICES_TITLE, f"{_CHOICES_EXPLANATION}; the option min-agreement can make this an error")
    return Diagnosis("some rows of its result are wrong", "the output passes only because the other rows are right")


def _blame(case: Case) -> Blame:
    """The comparison's blame from which this failure was made."""
    assert case.accuracy
    at_this_step = (blame for blame in case.accuracy.blames if blame.step == case.step.index)
    return next(blame for blame in at_this_step if blame.message == case.message)
