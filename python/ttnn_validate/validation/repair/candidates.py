"""Turns a handler's proposals into the lists of edits that trials try."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...handlers import Case, Inapplicable, Proposal, Rewriter
from ...model.edits import Edit
from ..problems import Problem, running_handler
from .state import State

Propose = Callable[[Case], Iterable[Proposal]]


@dataclass(frozen=True, slots=True)
class Applied:
    """A proposal that has been made part of a fix."""

    proposal: Proposal
    op_id: int
    """Of the failing op, in the original."""


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """What one trial tries: one strategy, for one or more of a problem's ops."""

    state: State
    """The version of the module that the edits are for."""
    problem: Problem
    edits: list[Edit]
    proposals: tuple[Applied, ...]

    @property
    def first(self) -> Proposal:
        return self.proposals[0].proposal

    @property
    def bytes_moved(self) -> int | None:
        return self.state.traffic.added_by(self.edits)

    @property
    def retunes(self) -> bool:
        return self.state.traffic.retunes(self.edits)

    def parts(self) -> Iterator[Candidate]:
        """Each proposal with its own edits. One that cannot be made without the others has none."""
        if len(self.proposals) == 1:
            yield self
            return
        for applied in self.proposals:
            edits = _edits(self.state, self.problem, [applied.proposal])
            yield replace(self, edits=edits or [], proposals=(applied,))


@dataclass(frozen=True, slots=True)
class _Offers:
    """What the handler proposes for one failing op."""

    case: Case
    by_strategy: dict[str, Proposal]


def candidates(
    state: State, problem: Problem, cases: list[Case], propose: Propose | None = None
) -> Iterator[Candidate]:
    """What to try: each strategy for all the ops at once, and then, since it may harm one, for the first alone.

    The proposals are the handler's, unless `propose` is given.
    """
    offers = [_offers(state, problem, case, propose or problem.handler.propose) for case in cases]
    groups = [offers]
    if len(offers) > 1:
        groups.append(offers[:1])
    for group in groups:
        for strategy in offers[0].by_strategy:
            chosen = _chosen(state, group, strategy=strategy)
            if edits := _edits(state, problem, [applied.proposal for applied in chosen]):
                yield Candidate(state, problem, edits, chosen)


def joint_edits(together: Sequence[Candidate]) -> list[Edit] | None:
    """The edits that make all these candidates of one version. None if one cannot be made beside the others."""
    if len(together) == 1:
        return together[0].edits
    state = together[0].state
    rewriter = Rewriter(state.index.program, state.index)
    for candidate in together:
        if not _make(rewriter, state, candidate.problem, [applied.proposal for applied in candidate.proposals]):
            return None
    with state.evaluation.bugs.catching("the joining of fixes"), suppress(Inapplicable):
        return rewriter.edits()
    return None


def _offers(state: State, problem: Problem, case: Case, propose: Propose) -> _Offers:
    proposals: list[Proposal] = []
    as_the_user_sees_it = state.with_original_lines(case)
    with running_handler(problem.handler, state.evaluation.bugs):
        proposals = list(propose(as_the_user_sees_it))
    return _Offers(case, {proposal.strategy: proposal for proposal in proposals})


def _chosen(state: State, group: list[_Offers], strategy: str) -> tuple[Applied, ...]:
    """The proposals of one strategy, one for each subject. Where many ops suffer from one tensor, it is moved once."""
    by_subject: dict[Hashable, Applied] = {}
    for offers in group:
        proposal = offers.by_strategy.get(strategy)
        if proposal is None:
            continue
        op_id = offers.case.op.id
        subject = op_id if proposal.subject is None else proposal.subject
        by_subject.setdefault(subject, Applied(proposal, state.origin(op_id)))
    return tuple(by_subject.values())


def _edits(state: State, problem: Problem, proposals: list[Proposal]) -> list[Edit] | None:
    rewriter = Rewriter(state.index.program, state.index)
    if _make(rewriter, state, problem, proposals):
        with running_handler(problem.handler, state.evaluation.bugs), suppress(Inapplicable):
            return rewriter.edits()
    return None


def _make(rewriter: Rewriter, state: State, problem: Problem, proposals: list[Proposal]) -> bool:
    """Has the rewriter make the proposals, and says whether it could."""
    with running_handler(problem.handler, state.evaluation.bugs), suppress(Inapplicable):
        for proposal in proposals:
            proposal.edit(rewriter)
        return True
    return False
