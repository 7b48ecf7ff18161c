"""Finds fixes for some problems of one version of a module, and gives the version in which they are made."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..evaluation import Evaluator
from ..problems import Problem
from .attempt import Attempt
from .candidates import Candidate, candidates, joint_edits
from .footprint import Claims
from .judging import Trial, site_of
from .search import StorageSearch
from .sieve import Sieve
from .state import State
from .trials import Trials

_LONGEST_CHAIN = 3

Chain = tuple[Candidate, ...]
"""What mended a problem. It has more than one link where mending one error uncovered another at the first op."""


@dataclass(frozen=True, slots=True)
class Solution:
    """What became of some problems. One that it does not name depends on another, and is still to be tried."""

    state: State
    """With all the chains made. Its text has been parsed and run."""
    chains: Mapping[Problem, Chain]
    failed: Sequence[Problem]
    """No candidate mended these."""
    worth_another_try: Sequence[Problem] = ()
    """Those of the failed whose surroundings the other fixes may have changed."""


class Solver:
    """Solves problems until its budget of trials is spent, and remembers which strategies it has tried."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._trials = Trials(evaluator, budget)
        self._reserve = budget // 2
        self._search = StorageSearch(evaluator, budget)
        self._tried: set[tuple[Problem, str]] = set()
        self.cut_short = False
        """Something was left untried for want of budget."""

    @property
    def has_trials(self) -> bool:
        return self._trials.budget > 0

    def solve(self, state: State, problems: Sequence[Problem], longest_chain: int = _LONGEST_CHAIN) -> Solution:
        """For each, the first proposal that mends it and harms nothing, or a cheaper one that does as well.

        Failing that, it goes on from the first proposal that turned the error into another.
        """
        attempts = [self._attempt(state, problem) for problem in problems]
        sieve = Sieve(self._trials, state, attempts, self._reserve)
        sieve.run()
        self._tried |= sieve.tried
        self.cut_short |= sieve.cut_short

        kept = [attempt.kept for attempt in attempts if attempt.kept]
        claims = sieve.kept_claims()
        unmended = [attempt for attempt in attempts if not attempt.kept and not attempt.is_postponed]
        halfway = [attempt for attempt in unmended if attempt.halfway and longest_chain > 1]
        failed = {attempt.problem for attempt in unmended} - {attempt.problem for attempt in halfway}
        made = self._go_on(state, kept, _independent(halfway, claims), longest_chain, failed)
        after, chains = made or self._confirmed(state, kept, sieve.passed)

        given_up = [attempt for attempt in attempts if attempt.problem in failed]
        doubtful = [each.problem for each in given_up if len(attempts) > 1 and _depends_on_others(each, claims)]
        return Solution(after, chains, [attempt.problem for attempt in given_up], worth_another_try=doubtful)

    def untried(self, state: State, problem: Problem) -> Iterator[Candidate]:
        for candidate in candidates(state, problem, [problem.case]):
            if (problem, candidate.first.strategy) not in self._tried:
                yield candidate

    def _attempt(self, state: State, problem: Problem) -> Attempt:
        return Attempt(problem, candidates(state, problem, problem.one_case_per_op()), self._searched(state, problem))

    def _searched(self, state: State, problem: Problem) -> Iterator[Candidate]:
        """What the general search finds. It begins once the handler's own proposals have failed."""
        yield from self._search.candidates(state, problem, has_trials=self.has_trials)
        self.cut_short |= self._search.cut_short

    def _confirmed(
        self, state: State, kept: list[Candidate], passed: Trial | None
    ) -> tuple[State, dict[Problem, Chain]]:
        """The version with the kept candidates, as text. If that fares worse than their trial, none of them is made."""
        mended = [candidate.problem for candidate in kept]
        trial = passed
        if trial and not trial.on_text:
            trial = self._trials.confirm(state, joint_edits(kept) or [], mended)
        if trial is None or not _is_sound(trial, mended, mended):
            return state, {}
        return trial.after, {candidate.problem: (candidate,) for candidate in kept}

    def _go_on(
        self, state: State, kept: list[Candidate], halfway: list[Attempt], longest_chain: int, failed: set[Problem]
    ) -> tuple[State, dict[Problem, Chain]] | None:
        """Makes the kept candidates and those that got halfway, and mends what is left. Adds to `failed`.

        A first half must not stay without its second, so it starts over without those that get none.
        """
        while halfway:
            firsts = [attempt.halfway for attempt in halfway if attempt.halfway]
            start = None if kept or len(halfway) > 1 else halfway[0].halfway_trial
            start = start or self._start(state, kept, firsts)
            if start is None:
                return None
            lefts = {first.problem: left for first in firsts if (left := start.left_to_mend(first.problem))}
            rest = self.solve(start.after, list(lefts.values()), longest_chain - 1)
            failed.update(problem for problem, left in lefts.items() if left in rest.failed)
            unfinished = {problem for problem, left in lefts.items() if left not in rest.chains}
            if not unfinished:
                chains: dict[Problem, Chain] = {each.problem: (each,) for each in kept + firsts}
                for problem, left in lefts.items():
                    chains[problem] += rest.chains[left]
                return rest.state, chains
            halfway = [attempt for attempt in halfway if attempt.problem not in unfinished]
        return None

    def _start(self, state: State, kept: list[Candidate], firsts: list[Candidate]) -> Trial | None:
        """The trial from which chains go on. None if it does harm, or cannot be run."""
        if not self.has_trials:
            self.cut_short = True
            return None
        together = sorted(kept + firsts, key=lambda candidate: candidate.problem.case.step.index)
        edits = joint_edits(together)
        problems = [candidate.problem for candidate in together]
        trial = self._trials.on_text(state, edits, problems) if edits else None
        return trial if trial and _is_sound(trial, problems, [candidate.problem for candidate in kept]) else None


def _independent(halfway: list[Attempt], kept: Claims[Attempt]) -> list[Attempt]:
    joined: Claims[Attempt] = Claims()
    chosen = []
    for attempt in halfway:
        assert attempt.halfway
        footprint = attempt.footprint(attempt.halfway)
        if not kept.in_conflict_with(footprint) and not joined.in_conflict_with(footprint):
            joined.add(attempt, footprint)
            chosen.append(attempt)
    return chosen


def _depends_on_others(attempt: Attempt, kept: Claims[Attempt]) -> bool:
    return attempt.met_a_lack_of_room or bool(kept.touching(site_of(attempt.problem.case.step)))


def _is_sound(trial: Trial, edited: list[Problem], mended: list[Problem]) -> bool:
    return not any(trial.harm(edited)) and not any(map(trial.left_to_mend, mended))
