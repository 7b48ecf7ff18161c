"""What was tried, as the report's fixes and changes, each with its cost and its compiler options."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...advice.compute import Settings, changed_settings
from ...advice.overrides import options_for
from ...handlers import Proposal
from ...model.failure import Kind
from ...model.program import Op
from ...model.prose import Prose, joined
from ...model.report import Change, CompilerOption, Fix
from .candidates import Candidate


@dataclass(frozen=True, slots=True)
class Advised:
    """The fixes for one problem, and the fields of compute configs that they change."""

    fixes: tuple[Fix, ...] = ()
    compute_settings: Settings = field(default_factory=dict)

    @property
    def is_verified(self) -> bool:
        return any(fix.verified for fix in self.fixes)

    @property
    def outlasts_a_recompile(self) -> bool:
        return any(fix.verified and fix.options for fix in self.fixes)


def verified(chain: Sequence[Candidate], validates: bool) -> Advised:
    return Advised((replace(_fix_of(chain), verified=True, validates=validates),), _compute_settings(chain))


def untried(alternatives: Sequence[Candidate]) -> Advised:
    by_summary: dict[str, Fix] = {}
    for candidate in alternatives:
        # Two strategies may have one summary.
        by_summary.setdefault(candidate.first.summary, _fix_of([candidate]))
    return Advised(tuple(by_summary.values()), _compute_settings(alternatives))


def changes_of(chain: Sequence[Candidate], original_ops: Sequence[Op]) -> Iterator[Change]:
    """One change for each proposal that was applied."""
    for candidate in chain:
        for part in candidate.parts():
            fix = _fix_of([part])
            yield Change(
                place=original_ops[part.proposals[0].op_id].place,
                kind=part.problem.kind,
                summary=fix.summary,
                lowers_precision=fix.lowers_precision,
                rewrite=fix.rewrite,
                bytes_moved=fix.bytes_moved,
                options=fix.options,
            )


def _fix_of(chain: Sequence[Candidate]) -> Fix:
    """The candidates, made one after another, as an untried fix. Its cost and options cover all their ops."""
    proposals = [candidate.first for candidate in chain]
    bytes_moved = None
    options: tuple[CompilerOption, ...] = ()
    with chain[0].state.evaluation.bugs.catching("the advice on a fix"):
        bytes_moved = _total_cost(chain)
        options = options_for([(each.state.index, each.edits) for each in chain])
    return Fix(
        joined("; then ", map(_summary, proposals)),
        lowers_precision=any(proposal.lowers_precision for proposal in proposals),
        rewrite=any(proposal.rewrite for proposal in proposals),
        bytes_moved=bytes_moved,
        options=options,
    )


def _summary(proposal: Proposal) -> str:
    return Prose(proposal.summary, ", ", proposal.caveat()) if proposal.caveat else proposal.summary


def _total_cost(chain: Sequence[Candidate]) -> int | None:
    total = 0
    for candidate in chain:
        cost = candidate.bytes_moved
        if cost is None:
            return None
        total += cost
    # The whole cost of a mere change of config lies within the op, where it is not counted.
    return None if total == 0 and any(candidate.retunes for candidate in chain) else total


def _compute_settings(candidates: Sequence[Candidate]) -> Settings:
    settings: dict[str, str] = {}
    for candidate in candidates:
        evaluation = candidate.state.evaluation
        if candidate.problem.kind is Kind.GOLDEN_MISMATCH:
            with evaluation.bugs.catching("the advice on a fix"):
                settings |= changed_settings(evaluation.graph.program, candidate.edits, evaluation.target.arch)
    return settings
