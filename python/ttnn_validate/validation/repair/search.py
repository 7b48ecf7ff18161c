"""Searches for other ways to store a refused op's tensors. The op runs alone, which costs far less than a trial."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from ...device.messages import without_figures
from ...handlers import Case
from ...handlers.case import all_tensors
from ...handlers.remedies.shardings import returned_type
from ...handlers.remedies.storage import MOST_GUESSES, Guess, Types, may_depend_on_storage, storage_guesses
from ...handlers.rewrites.proposals import last_rewrite_proposals
from ...model.errors import InputError
from ...model.failure import Kind, Severity
from ...model.program import Value
from ...model.types import TensorType
from ..evaluation import Evaluator
from ..problems import Problem, find_problems, is_built_in, running_handler
from .candidates import Candidate, candidates
from .excerpt import plain_evaluator
from .lone_op import alone
from .state import State
from .unprinted import unprinted_graph

_RUNS_FOR_A_TRIAL = 4
_RUNS_FOR_A_CRASH = 12
"""It costs a new worker."""
_RUNS_BEFORE_SHORTCUTS = 2 * (1 + MOST_GUESSES)
"""After so many, an op begins with the guess that served one like it, though a cheaper one may do at its size."""


class StorageSearch:
    """Puts guesses to TT-NN, within one budget for a module, and gives those that it takes as candidates."""

    def __init__(self, evaluator: Evaluator, fix_budget: int) -> None:
        self._evaluator = evaluator
        # However few the trials, there is enough for one whole search.
        self._runs_left = max(_RUNS_FOR_A_TRIAL * fix_budget, 1 + MOST_GUESSES)
        self._runs = 0
        self._served: dict[Hashable, Hashable] = {}
        """For a refusal at any size, the form of the first guess that TT-NN took."""
        self._of_types_alone: set[Hashable] = set()
        """Refusals of data types that stayed so with every guess. Those do not depend on sizes either."""
        self.cut_short = False
        """A search was left out, or left unfinished, for want of budget."""

    def candidates(self, state: State, problem: Problem, has_trials: bool) -> Iterator[Candidate]:
        """Other storage, and then the rewrites that wait for that. A user's handler gets neither."""
        if not is_built_in(problem.handler):
            return
        if may_depend_on_storage(problem.case, problem.kind) and _refusal(problem.case) not in self._of_types_alone:
            if has_trials and self._runs_left > 0:
                yield from self._taken_guesses(state, problem)
            self.cut_short |= not has_trials or self._runs_left <= 0
        rewrites = partial(last_rewrite_proposals, kind=problem.kind)
        yield from candidates(state, problem, problem.one_case_per_op(), rewrites)

    def _taken_guesses(self, state: State, problem: Problem) -> Iterator[Candidate]:
        case = problem.case
        guesses: list[Guess] = []
        with running_handler(problem.handler, state.evaluation.bugs):
            guesses = storage_guesses(case)
        refusal = _refusal(case)
        if refusal in self._served and self._runs >= _RUNS_BEFORE_SHORTCUTS:
            guesses.sort(key=lambda guess: _form(guess) != self._served[refusal])
        elif not guesses or not self._fails_alone(state, case):
            return
        # A fix for one op is made for its likes too, which have the same types.
        likes = [each for each in problem.one_case_per_op() if each.operands == case.operands]
        of_types_alone = problem.kind is Kind.DTYPE_UNSUPPORTED
        for guess in guesses:
            if not any(candidates(state, problem, [case], guess.proposals)):
                # It would change what the graph means, so TT-NN need not be asked.
                of_types_alone = False
                continue
            problems = self._run(state, case, guess)
            of_types_alone &= [each.kind for each in problems or ()] == [Kind.DTYPE_UNSUPPORTED]
            if problems is not None and all(_can_be_mended_next(each, problem) for each in problems):
                self._served.setdefault(refusal, _form(guess))
                yield from candidates(state, problem, likes, _with_returned_types(guess, case, problems).proposals)
        if of_types_alone:
            self._of_types_alone.add(refusal)

    def _fails_alone(self, state: State, case: Case) -> bool:
        """If it does not, other ops are to blame, and running it alone says nothing."""
        return any(each.severity is Severity.ERROR for each in self._run(state, case, Guess({})) or ())

    def _run(self, state: State, case: Case, guess: Guess) -> list[Problem] | None:
        """The problems of the op alone, with the guess made. None if it was not run."""
        if self._runs_left <= 0:
            return None
        self._runs_left -= 1
        self._runs += 1
        operands = _retyped(case.op.operands, guess.operands)
        op = replace(case.op, operands=operands, results=_retyped(case.op.results, guess.results))
        runner = plain_evaluator(self._evaluator)
        try:
            evaluation = runner.evaluate(unprinted_graph(alone(state.evaluation.graph, case.step, op)), trial=True)
        except InputError:
            return None
        if not runner.repeatable:
            self._runs_left -= _RUNS_FOR_A_CRASH
            self._evaluator.repeatable = False
        return find_problems(evaluation, runner.options)


def _refusal(case: Case) -> Hashable:
    """A key that is equal for one refusal of ops that differ only in their sizes."""
    tensors = tuple((type.dtype, len(type.shape), _storage(type)) for type in all_tensors(case))
    return case.op.name, case.op.attributes, tensors, without_figures(case.message)


def _form(guess: Guess) -> Hashable:
    """A key that is equal for one guess at any size."""
    operands = tuple((position, _storage(type)) for position, type in sorted(guess.operands.items()))
    return operands, tuple(guess.results), guess.dropped


def _storage(type: TensorType) -> Hashable:
    return type.tiled, type.buffer, type.layout and type.layout.memory_layout


def _retyped(values: tuple[Value, ...], types: Types) -> tuple[Value, ...]:
    return tuple(Value(value.id, types.get(position, value.type)) for position, value in enumerate(values))


def _can_be_mended_next(left: Problem, original: Problem) -> bool:
    """Whether TT-NN has got past the storage, to something for which a further fix may be chained."""
    return left.kind is not original.kind and left.kind in (Kind.DTYPE_UNSUPPORTED, Kind.RESULT_MISMATCH)


def _with_returned_types(guess: Guess, case: Case, problems: list[Problem]) -> Guess:
    """Many ops store their result as their operand is stored, whatever they are asked for."""
    results = dict(guess.results)
    for problem in problems:
        for failure in (each.failure for each in problem.cases):
            type = returned_type(failure.actual) if failure.actual else None
            declared = case.results.get(failure.position or 0)
            if type and declared and (type.shape, type.dtype) == (declared.shape, declared.dtype):
                results[failure.position or 0] = type
    return replace(guess, results=results)
