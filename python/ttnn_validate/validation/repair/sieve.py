"""Tries the candidates of many problems together, drops those that fail, and keeps the others."""

from __future__ import annotations

from collections.abc import Sequence

from ..problems import Problem
from .attempt import Attempt
from .candidates import Candidate, joint_edits
from .footprint import Claims, lacks_room
from .judging import Fault, Trial
from .state import State
from .suspects import Suspects
from .trials import Trials


class Sieve:
    """All candidates are edits of one version. Those that are kept have passed one trial, with no other in it."""

    def __init__(self, trials: Trials, state: State, attempts: Sequence[Attempt], reserve: int) -> None:
        """The last `reserve` trials are for finding fixes, and are not spent on finding cheaper ones."""
        self._trials = trials
        self._state = state
        self._attempts = attempts
        self._reserve = reserve
        self.passed: Trial | None = None
        """The trial of the candidates that are kept."""
        self.tried: set[tuple[Problem, str]] = set()
        """Each strategy that was kept or refuted, after its problem."""
        self.cut_short = False

    def run(self) -> None:
        while batch := self._next_batch():
            self._sift(batch)

    def kept_claims(self) -> Claims[Attempt]:
        claims: Claims[Attempt] = Claims()
        for attempt in self._attempts:
            if attempt.kept:
                claims.add(attempt, attempt.footprint(attempt.kept))
        return claims

    def _next_batch(self) -> list[Attempt]:
        """The attempts whose candidates are independent. Of two that are not, the later waits."""
        waiting = [attempt for attempt in self._attempts if self._wants_a_trial(attempt)]
        if self._trials.budget <= 0:
            self.cut_short |= bool(waiting)
            return []
        if self._trials.budget == 1:
            # One failure in the last trial would lose them all.
            waiting = [attempt for attempt in waiting if attempt.is_promising] or waiting
        kept = self.kept_claims()
        joined: Claims[Attempt] = Claims()
        batch = []
        for attempt in waiting:
            footprint = attempt.footprint(attempt.candidate)
            if kept.in_conflict_with(footprint) - {attempt} or self._is_mended_by_others(attempt):
                attempt.postpone()
            elif not joined.in_conflict_with(footprint):
                joined.add(attempt, footprint)
                batch.append(attempt)
        return batch

    def _wants_a_trial(self, attempt: Attempt) -> bool:
        if attempt.is_postponed or (attempt.kept and self._trials.budget <= self._reserve):
            return False
        return attempt.has_candidate()

    def _is_mended_by_others(self, attempt: Attempt) -> bool:
        return not attempt.kept and self.passed is not None and not self.passed.left_to_mend(attempt.problem)

    def _sift(self, batch: list[Attempt]) -> list[Attempt]:
        """Keeps them all, or refutes at least one. Gives those whose candidates are still undecided."""
        offered = {attempt: attempt.candidate for attempt in batch}
        candidates = [each for attempt in self._attempts if (each := offered.get(attempt, attempt.kept))]
        trial = self._try(candidates)
        if trial:
            unclear = self._judge(trial, batch, candidates)
        elif len(batch) > 1:
            unclear = batch
        elif len(candidates) > 1:
            batch[0].postpone()
            return []
        else:
            self._refute(batch[0])
            return []
        if not unclear:
            return [attempt for attempt in batch if attempt.is_offering(offered[attempt])]
        suspected = set(unclear)
        self._settle([attempt for attempt in batch if attempt not in suspected])
        # Every other one, since it is mostly neighbours that share a suspicion.
        self._settle(unclear[::2])
        self._settle(unclear[1::2])
        return []

    def _settle(self, batch: list[Attempt]) -> None:
        """Decides on each of these candidates before any other is tried, so that the search for a culprit narrows."""
        while batch and self._trials.budget > 0:
            batch = self._sift(batch)

    def _try(self, candidates: list[Candidate]) -> Trial | None:
        edits = joint_edits(candidates)
        if edits is None:
            return None
        # For one alone, a parse now is cheaper than a second run to confirm it.
        run = self._trials.on_text if len(candidates) == 1 else self._trials.on_program
        return run(self._state, edits, [candidate.problem for candidate in candidates])

    def _judge(self, trial: Trial, batch: list[Attempt], candidates: list[Candidate]) -> list[Attempt]:
        """Keeps or refutes what it can. If that is nothing, it gives the suspects, of which there are several."""
        harm = self._harm(trial, batch, candidates)
        lefts = {attempt: left for attempt in batch if (left := trial.left_to_mend(attempt.problem))}
        if not harm and not lefts:
            self.passed = trial
            for attempt in batch:
                self._note(attempt)
                attempt.keep()
            return []

        suspects = Suspects(trial, batch)
        suspected: set[Attempt] = set()
        harmful: set[Attempt] = set()
        for problem, case in harm:
            found = suspects.of(problem, case)
            suspected |= found
            if len(found) == 1:
                harmful |= found
            for attempt in found:
                attempt.met_a_lack_of_room |= lacks_room(problem)
        too_little = set()
        for attempt, left in lefts.items():
            found = suspects.of(left, left.case) | {attempt}
            suspected |= found
            if len(found) == 1:
                too_little.add(attempt)
        if not harmful and not too_little:
            return [attempt for attempt in batch if attempt in suspected]

        for attempt in batch:
            attempt.is_promising = attempt not in suspected
            if attempt in harmful:
                self._refute(attempt)
            elif attempt in too_little:
                self._note(attempt)
                attempt.fall_short(lefts[attempt], trial if len(candidates) == 1 else None)
        return []

    def _harm(self, trial: Trial, batch: list[Attempt], candidates: list[Candidate]) -> list[Fault]:
        """What fails that did not before, or that the kept candidates had mended."""
        harm = list(trial.harm(candidate.problem for candidate in candidates))
        harm += [(each.problem, each.problem.case) for each in batch if trial.escapes_its_kernel(each.problem)]
        if self.passed:
            harm += trial.relapses(self.passed)
        return harm

    def _refute(self, attempt: Attempt) -> None:
        self._note(attempt)
        attempt.pass_over()

    def _note(self, attempt: Attempt) -> None:
        self.tried.add((attempt.problem, attempt.candidate.first.strategy))
