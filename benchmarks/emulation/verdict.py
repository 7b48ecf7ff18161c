"""Says how the model fared against one kernel. Both errors are taken against exact arithmetic."""

import re
from dataclasses import dataclass
from enum import Enum

from ttnn_validate.golden.departure import agrees
from ttnn_validate.golden.metrics import compare

_SIMULATORS_WORDS = re.compile(r"[A-Z][a-z]+(Functionality|Behavior|Specification): ")


class Outcome(Enum):
    EXACT = "both exact"
    CLOSE = "within 2x"
    NOISE = "both within float32's noise"
    FAR = "not within 2x"
    INEXACT = "the kernel is exact, and the model is not"
    REFUSED = "the simulator refuses it"
    REJECTED = "TT-NN does not run it"


AGREEING = (Outcome.EXACT, Outcome.CLOSE, Outcome.NOISE)
DISAGREEING = (Outcome.FAR, Outcome.INEXACT)


@dataclass(frozen=True)
class Verdict:
    """Of one case on one chip. An op with several results is judged by the worst."""

    case: str
    outcome: Outcome
    detail: str
    kernel_errors: tuple[float, ...] = ()
    """The relative RMS of each result."""


def not_run(trial, cause):
    outcome = Outcome.REFUSED if _SIMULATORS_WORDS.search(cause) else Outcome.REJECTED
    return Verdict(str(trial.case), outcome, cause)


def judge(trial, kernels_results):
    exact = trial.on_the_host(emulated=False)
    kernel = list(map(compare, kernels_results, exact))
    model = list(map(compare, trial.on_the_host(emulated=True), exact))
    outcomes = list(map(_outcome, kernel, model))
    worst = max(outcomes, key=list(Outcome).index)
    at = outcomes.index(worst)
    detail = f"relative RMS {kernel[at].rel_rms:.2g} on the kernel, {model[at].rel_rms:.2g} on the model"
    return Verdict(str(trial.case), worst, detail, tuple(score.rel_rms for score in kernel))


def _outcome(kernel, model):
    if not kernel.max_error:
        return Outcome.INEXACT if model.max_error else Outcome.EXACT
    if not agrees(kernel, model):
        return Outcome.FAR
    smaller, larger = sorted([kernel.rel_rms, model.rel_rms])
    return Outcome.CLOSE if larger <= 2 * smaller else Outcome.NOISE
