"""Shrinks a graph to the smallest module whose last op still fails in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...ir.printer import print_program
from ...model.errors import InputError
from ...model.failure import Kind, Pool, Severity
from ...model.report import Reproducer
from ...model.schedule import ARGUMENT, RETURN
from ...model.types import Buffer
from ..evaluation import Evaluation, Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, without_figures
from .excerpt import Filler, Held, Part, excerpt

_NOT_TTNNS = frozenset({Kind.GOLDEN_MISMATCH, Kind.MEMORY_LEAK, Kind.UNCHECKED})
_SHRINKING_TRIALS = 40
_ANCESTRY = 8


def find_reproducers(evaluator: Evaluator, evaluation: Evaluation, problems: Sequence[Problem]) -> Iterator[Reproducer]:
    plain = replace(evaluator.options, functions=(), enable_golden=False, inputs=None, golden=None, reference=None)
    runner = Evaluator(evaluator.runtime, plain, evaluator.bugs)
    for index, problem in enumerate(problems):
        if problem.follows is None and problem.kind not in _NOT_TTNNS:
            search = _Search(runner, evaluation, problem)
            if (parts := next(filter(search.reproduces, search.starts()), None)) is not None:
                program = excerpt(evaluation, _shrunk(parts, search.reproduces), problem.case.step)
                yield Reproducer(index, print_program(program), len(program.functions[0].ops) - 1)
    evaluator.repeatable &= runner.repeatable


class _Search:
    def __init__(self, evaluator: Evaluator, evaluation: Evaluation, problem: Problem) -> None:
        self._evaluator, self._evaluation, self._problem = evaluator, evaluation, problem

    def starts(self) -> Iterator[list[Part]]:
        """What to keep besides the failing op, from the least to all that ran before it."""
        case = self._problem.case
        steps, l1, dram = case.schedule.steps, case.failure.pool(Buffer.L1), case.failure.pool(Buffer.DRAM)
        # In the whole run, their declared results stood in for the ops that failed earlier.
        failed = {failure.step for failure in self._evaluation.failures if failure.severity is Severity.ERROR}
        yield []
        if l1 and l1.blocks:
            occupants = list(self._occupants(l1))
            yield [part for part in occupants if isinstance(part, Held)]
            yield occupants
        if dram and self._problem.kind is Kind.DRAM_OOM:
            yield [Held(block.slots[0]) for block in dram.blocks if block.slots]
        if case.failure.culprit is not None:
            near = frontier = {case.step.index, case.failure.culprit}
            for _ in range(_ANCESTRY):
                frontier = {case.schedule.producers[slot] for index in frontier for slot in steps[index].operands[:1]}
                near = near | frontier
            yield [*sorted(near - failed - {case.step.index})]
        entry = next(entry for entry in case.schedule.entries if case.step.index in entry.steps)
        earlier = [index for index in range(case.step.index) if index not in failed]
        # The program cache outlives a function, so these may come from any.
        yield [index for index in earlier if "kernel_size" in steps[index].op.attributes]
        yield [index for index in earlier if index in entry.steps]

    def _occupants(self, pool: Pool) -> Iterator[Part]:
        """What rebuilds L1 byte for byte. The allocator fills it from the top."""
        top, operands = pool.base + pool.capacity, self._problem.case.step.operands
        for block in reversed(pool.blocks):
            if gap := top - block.address - block.size:
                yield Filler(top, gap, freed=True)
            slot = min(block.slots, key=lambda slot: slot not in operands, default=None)
            yield Filler(block.address, block.size, freed=False) if slot is None else Held(slot)
            top = block.address

    def reproduces(self, parts: list[Part]) -> bool:
        wanted = self._problem.case
        try:
            graph = Graph.of_text(print_program(excerpt(self._evaluation, parts, wanted.step)))
            evaluation = self._evaluator.evaluate(graph, trial=True)
        except InputError:
            return False
        problems = find_problems(evaluation, self._evaluator.options)
        first = next((p for p in problems if p.severity is Severity.ERROR or p.kind is self._problem.kind), None)
        last = len(graph.schedule.steps) - (1 if wanted.op.name == RETURN else 2)
        return (
            first is not None
            and (first.kind, first.case.op.name) == (self._problem.kind, wanted.op.name)
            and (first.case.step.index == last or wanted.op.name == ARGUMENT)
            and without_figures(first.case.message) == without_figures(wanted.message)
        )


def _shrunk(parts: list[Part], reproduces: Callable[[list[Part]], bool]) -> list[Part]:
    """Drop halves, then quarters, and so on down to single parts."""
    trials, width = _SHRINKING_TRIALS, len(parts)
    while width > 1 and trials:
        width, start = (width + 1) // 2, 0
        while start < len(parts) and trials:
            fewer = parts[:start] + parts[start + width :]
            trials -= 1
            if fewer and reproduces(fewer):
                parts = fewer
            else:
                start += width
    return parts
