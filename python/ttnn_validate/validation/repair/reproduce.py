"""Shrinks a graph to the smallest module whose last op still fails in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...device.messages import without_figures
from ...handlers import Case
from ...ir.printer import print_program
from ...model.errors import InputError
from ...model.failure import Kind, Pool, Severity
from ...model.report import Reproducer
from ...model.schedule import ARGUMENT, RETURN
from ...model.types import Buffer
from ..evaluation import Evaluation, Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems
from .excerpt import Filler, Held, Part, excerpt, plain_evaluator

_WITHOUT_REPRODUCER = frozenset({Kind.GOLDEN_MISMATCH, Kind.MEMORY_LEAK, Kind.UNCHECKED})
_SHOWN_BY_KERNELS = frozenset({Kind.GOLDEN_MISMATCH, Kind.HANG, Kind.KERNEL_BUILD})
_SHRINKING_TRIALS = 40
_GENERATIONS_KEPT = 8


def find_reproducers(evaluator: Evaluator, evaluation: Evaluation, problems: Sequence[Problem]) -> Iterator[Reproducer]:
    """A reproducer for each root cause that an excerpt of the graph can show."""
    runner = plain_evaluator(evaluator)
    for index, problem in enumerate(problems):
        case = evaluation.kernel_faults.get(problem.case.step.index)
        if case and problem.kind in _SHOWN_BY_KERNELS:
            yield replace(case, finding=index)
            continue
        if problem.follows or problem.kind in _WITHOUT_REPRODUCER:
            continue
        parts = _Search(runner, evaluation, problem).fewest_parts()
        if parts is None:
            continue
        program = excerpt(evaluation, parts, problem.case.step)
        ops_before_the_return = len(program.functions[0].ops) - 1
        yield Reproducer(finding=index, text=print_program(program), op_count=ops_before_the_return)
    evaluator.repeatable &= runner.repeatable


class _Search:
    """Looks for what must be kept, besides the failing op, for one problem to occur."""

    def __init__(self, evaluator: Evaluator, evaluation: Evaluation, problem: Problem) -> None:
        self._evaluator = evaluator
        self._evaluation = evaluation
        self._kind = problem.kind
        self._case = problem.case

    def fewest_parts(self) -> list[Part] | None:
        for parts in self._starting_points():
            if self._reproduces(parts):
                return _shrunk(parts, self._reproduces)
        return None

    def _starting_points(self) -> Iterator[list[Part]]:
        """Guesses at what to keep, from nothing to all that ran before the op."""
        case = self._case
        yield []
        l1 = case.failure.pool(Buffer.L1)
        if l1 and l1.blocks:
            occupants = list(self._occupants(l1))
            yield [part for part in occupants if isinstance(part, Held)]
            yield occupants
        dram = case.failure.pool(Buffer.DRAM)
        if dram and self._kind is Kind.DRAM_OOM:
            yield [Held(block.slots[0]) for block in dram.blocks if block.slots]
        # In the whole run, their declared results stood in for the ops that failed earlier.
        failed = {failure.step for failure in self._evaluation.failures if failure.severity is Severity.ERROR}
        if case.failure.culprit is not None:
            near = self._with_ancestors({case.step.index, case.failure.culprit})
            yield [*sorted(near - failed - {case.step.index})]
        earlier = [index for index in range(case.step.index) if index not in failed]
        # Convolutions and pools leave tables in the program cache, which outlives a function.
        yield [index for index in earlier if "kernel_size" in case.schedule.steps[index].op.attributes]
        entry = case.schedule.entry_of(case.step.index)
        yield [index for index in earlier if index in entry.steps]

    def _with_ancestors(self, indexes: set[int]) -> set[int]:
        """These steps, and those that lead to them through first operands."""
        schedule = self._case.schedule
        found = set(indexes)
        for _ in range(_GENERATIONS_KEPT):
            steps = [schedule.steps[index] for index in indexes]
            indexes = {schedule.producers[step.operands[0]] for step in steps if step.operands}
            found |= indexes
        return found

    def _occupants(self, pool: Pool) -> Iterator[Part]:
        """What rebuilds L1 byte for byte. The allocator fills it from the top."""
        top = pool.base + pool.capacity
        for block in reversed(pool.blocks):
            if gap := top - block.address - block.size:
                yield Filler(top, gap, freed=True)
            if block.slots:
                # Of the views of one buffer, the one that the op reads.
                read = [slot for slot in block.slots if slot in self._case.step.operands]
                yield Held(read[0] if read else block.slots[0])
            else:
                yield Filler(block.address, block.size, freed=False)
            top = block.address

    def _reproduces(self, parts: list[Part]) -> bool:
        try:
            program = excerpt(self._evaluation, parts, self._case.step)
            graph = Graph.of_program(program)
            evaluation = self._evaluator.evaluate(graph, trial=True)
        except InputError:
            return False
        for problem in find_problems(evaluation, self._evaluator.options):
            if problem.severity is Severity.ERROR or problem.kind is self._kind:
                return self._is_the_same_error(problem) and _is_at_the_end(problem.case)
        return False

    def _is_the_same_error(self, problem: Problem) -> bool:
        return (
            problem.kind == self._kind
            and problem.case.op.name == self._case.op.name
            and without_figures(problem.case.message) == without_figures(self._case.message)
        )


def _is_at_the_end(case: Case) -> bool:
    """Whether the failure is that of the op for which the excerpt was made."""
    if case.op.name == ARGUMENT:
        return True
    return_index = len(case.schedule.steps) - 1
    if case.op.name == RETURN:
        return case.step.index == return_index
    return case.step.index == return_index - 1


def _shrunk(parts: list[Part], reproduces: Callable[[list[Part]], bool]) -> list[Part]:
    """Drop halves, then quarters, and so on down to single parts."""
    trials_left = _SHRINKING_TRIALS
    width = len(parts)
    while width > 1 and trials_left:
        width = (width + 1) // 2
        start = 0
        while start < len(parts) and trials_left:
            fewer = parts[:start] + parts[start + width :]
            trials_left -= 1
            if fewer and reproduces(fewer):
                parts = fewer
            else:
                start += width
    return parts
