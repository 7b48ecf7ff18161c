"""For an op that is too large by itself: the dimension that drives it, and the largest size at which it runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ...advice.dimensions import dimensions_of
from ...advice.resizing import Dimension
from ...device.environment import DeviceKind
from ...dialect.traits import traits_of
from ...dialect.views import is_view
from ...dialect.vocabulary import Family
from ...model.errors import InputError
from ...model.failure import Kind
from ...model.program import Op
from ...model.report import SizeLimit
from ...model.schedule import Step
from ...model.scheduler import STRUCTURAL_OPS
from ..evaluation import Evaluation, Evaluator
from ..problems import Problem, find_problems
from .excerpt import plain_evaluator
from .lone_op import alone
from .unprinted import unprinted_graph

_LACK_OF_ROOM = frozenset(
    {Kind.CB_CLASH, Kind.CB_OVERFLOW, Kind.DRAM_OOM, Kind.L1_FRAGMENTATION, Kind.L1_OOM, Kind.L1_SMALL_OOM}
)
_TRIALS_FOR_ONE_OP = 20
_TRIALS_FOR_A_MODULE = 32
_ELEMENTS_RESHAPED_IN_ONE_TRIAL = 1 << 23
_CUTS = (2, 8, 64, 4096)
"""Every dimension is divided by one of these before any is divided by the next."""


class _Fate(Enum):
    RUNS = auto()
    TOO_LARGE = auto()
    UNKNOWN = auto()
    """It was refused for another reason, or not run."""


@dataclass(frozen=True, slots=True)
class _Result:
    fate: _Fate
    message: str = ""


class SizeLimits:
    """Runs the ops of one module alone at other sizes, within one budget for all of them."""

    def __init__(self, evaluator: Evaluator, evaluation: Evaluation, fix_budget: int) -> None:
        self._evaluator = evaluator
        self._evaluation = evaluation
        # On any other device, an op that fits is also computed.
        may_run = fix_budget > 0 and evaluator.options.device == DeviceKind.MOCK
        self._left_for_the_module = _TRIALS_FOR_A_MODULE if may_run else 0
        self._left_for_the_op = 0

    def of(self, problem: Problem) -> SizeLimit | None:
        """None if the op fits when it is alone, or if no smaller one was found to run."""
        step = problem.case.step
        is_a_call_of_ttnn = step.op.name.startswith("ttnn.") and step.op.name not in STRUCTURAL_OPS
        if problem.kind not in _LACK_OF_ROOM or not is_a_call_of_ttnn or not self._left_for_the_module:
            return None
        dimensions = dimensions_of(step.op)
        if not dimensions:
            return None
        self._left_for_the_op = _TRIALS_FOR_ONE_OP
        as_it_is = self._run(step, dimensions[0], dimensions[0].size)
        if as_it_is.fate is not _Fate.TOO_LARGE:
            return None
        return self._search(step, dimensions, as_it_is)

    def _search(self, step: Step, dimensions: Sequence[Dimension], as_it_is: _Result) -> SizeLimit | None:
        """The driving dimension is the one that needs the mildest cut. Of several, it is the largest."""
        smallest_failure = {dimension: dimension.size for dimension in dimensions}
        for cut in _CUTS:
            for dimension, fails in list(smallest_failure.items()):
                size = max(dimension.size // cut // dimension.step, 1) * dimension.step
                if size >= fails:
                    continue
                result = self._run(step, dimension, size)
                if result.fate is _Fate.RUNS:
                    return self._bisect(step, dimension, runs=size, fails=fails)
                if result == as_it_is and cut > _CUTS[0]:
                    # It lacks the very same number of bytes, so this dimension plays no part.
                    del smallest_failure[dimension]
                elif result.fate is _Fate.TOO_LARGE:
                    smallest_failure[dimension] = size
        return None

    def _bisect(self, step: Step, dimension: Dimension, runs: int, fails: int) -> SizeLimit:
        while runs + dimension.step < fails:
            size = max((runs + fails) // 2 // dimension.step * dimension.step, runs + dimension.step)
            fate = self._run(step, dimension, size).fate
            if fate is _Fate.RUNS:
                runs = size
            elif fate is _Fate.TOO_LARGE:
                fails = size
            else:
                break
        tight = runs + dimension.step >= fails
        return SizeLimit(dimension.unit, dimension.place, size=dimension.size, runs=runs, fails=fails, tight=tight)

    def _run(self, step: Step, dimension: Dimension, size: int) -> _Result:
        try:
            op = dimension.resize(size)
        except ValueError:
            return _Result(_Fate.UNKNOWN)
        # At its own size it has already been run once, so that is affordable.
        trials = 1 if size == dimension.size else _weight(op)
        if trials > min(self._left_for_the_op, self._left_for_the_module):
            return _Result(_Fate.UNKNOWN)
        self._left_for_the_op -= trials
        self._left_for_the_module -= trials
        runner = plain_evaluator(self._evaluator)
        try:
            evaluation = runner.evaluate(unprinted_graph(alone(self._evaluation.graph, step, op)), trial=True)
        except InputError:
            return _Result(_Fate.UNKNOWN)
        if not runner.repeatable:
            # A crash or a hang costs a new worker, which is too slow for a search.
            self._left_for_the_module = 0
            self._evaluator.repeatable = False
        return _result_of(find_problems(evaluation, runner.options))


def _weight(op: Op) -> int:
    """How many trials a run counts as. To reshape tiles, TT-NN maps their elements on the host, which takes seconds."""
    if traits_of(op.name).family is not Family.RESHAPE or not op.operands[0].tensor.tiled or is_view(op):
        return 1
    return 1 + op.operands[0].tensor.volume // _ELEMENTS_RESHAPED_IN_ONE_TRIAL


def _result_of(problems: Sequence[Problem]) -> _Result:
    for problem in problems:
        if problem.kind in _LACK_OF_ROOM:
            return _Result(_Fate.TOO_LARGE, problem.case.message)
        # A result of another shape is only our guess at that shape gone wrong. The op has run.
        ran = problem.kind in (Kind.RESULT_MISMATCH, Kind.MEMORY_LEAK)
        if not ran:
            return _Result(_Fate.UNKNOWN)
    return _Result(_Fate.RUNS)
