"""The order in which one problem's candidates are tried, and how far that has got."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...device.messages import without_figures
from ...model.failure import Kind
from ..problems import Problem, is_built_in
from .candidates import Candidate
from .footprint import Footprint, footprint_of, lacks_room
from .judging import Trial

_RIVALS_PRICED = 12
_RIVALS_TRIED = 2


class Attempt:
    """Offers one candidate after another until one is kept, and then those that would be cheaper than that."""

    def __init__(self, problem: Problem, proposed: Iterator[Candidate], searched: Iterator[Candidate]) -> None:
        self.problem = problem
        self.kept: Candidate | None = None
        self.halfway: Candidate | None = None
        """The first that did no harm, and turned the error into another."""
        self.halfway_trial: Trial | None = None
        """The trial of that, if it was tried all alone."""
        self.is_promising = False
        """Its candidate did well in a trial that others spoiled."""
        self.is_postponed = False
        """A fix that was kept bears on it, so it must be looked at anew once that is made."""
        self.met_a_lack_of_room = lacks_room(problem)
        self._proposed = proposed
        self._waiting: Iterator[Candidate] = chain(proposed, searched)
        self._candidate: Candidate | None = None
        self._footprints: dict[Candidate, Footprint] = {}

    @property
    def candidate(self) -> Candidate:
        """The one to try, once `has_candidate` has said that there is one."""
        assert self._candidate
        return self._candidate

    def has_candidate(self) -> bool:
        """Candidates are made only when they are asked for, since that may take a proof or a search."""
        if self._candidate is None:
            self._candidate = next(self._waiting, None)
        return self._candidate is not None

    def is_offering(self, candidate: Candidate) -> bool:
        return self._candidate is candidate

    def footprint(self, candidate: Candidate) -> Footprint:
        if candidate not in self._footprints:
            self._footprints[candidate] = footprint_of(candidate)
        return self._footprints[candidate]

    def keep(self) -> None:
        self._waiting = iter(()) if self.kept else _cheaper_rivals(self.candidate, self._proposed)
        self.kept = self.candidate
        self.pass_over()

    def pass_over(self) -> None:
        self._candidate = None
        self.is_promising = False

    def fall_short(self, left: Problem, lone_trial: Trial | None) -> None:
        """The candidate did no harm, and left this at the op."""
        self.met_a_lack_of_room |= lacks_room(left)
        is_another = without_figures(left.case.message) != without_figures(self.problem.case.message)
        if is_another and self.halfway is None:
            self.halfway = self.candidate
            self.halfway_trial = lone_trial
        self.pass_over()

    def postpone(self) -> None:
        if self.kept:
            # Its fix stands, and only a cheaper one is lost.
            self.pass_over()
        else:
            self.is_postponed = True


def _cheaper_rivals(found: Candidate, later: Iterable[Candidate]) -> Iterator[Candidate]:
    """Those that move fewer bytes and are no worse otherwise, the cheapest first.

    Handlers put the likeliest proposal first, so a later one may be such.
    """
    # A user's own order stands. So does that of the remedies for precision, which also weighs the chip's arithmetic.
    if not is_built_in(found.problem.handler) or found.problem.kind is Kind.GOLDEN_MISMATCH:
        return
    cost = found.bytes_moved
    if cost is None or cost <= 0:
        return
    priced = []
    for rival in islice(later, _RIVALS_PRICED):
        rival_cost = rival.bytes_moved
        if rival_cost is not None and rival_cost < cost and _is_no_worse(rival, found):
            priced.append((rival_cost, rival))
    priced.sort(key=lambda pair: pair[0])
    yield from (rival for _, rival in priced[:_RIVALS_TRIED])


def _is_no_worse(rival: Candidate, found: Candidate) -> bool:
    return (
        len(rival.proposals) >= len(found.proposals)
        and rival.first.lowers_precision <= found.first.lowers_precision
        and rival.first.rewrite <= found.first.rewrite
        and rival.retunes <= found.retunes
    )
