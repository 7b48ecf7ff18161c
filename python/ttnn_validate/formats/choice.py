"""One choice of formats from start to end: the search, and then the validations that prove its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..golden.footprint import host_memory
from ..golden.setup import GoldenSetup
from ..host.semantics import OpRole
from ..model.accuracy import Tolerance
from ..model.errors import InputError
from ..model.failure import Kind, Severity
from ..model.formats import FORMAT_NAMES, FORMATS, ChosenWeight, FormatChoice, FormatCost, FormatRun
from ..model.report import Report, Verdict
from ..model.types import DType
from ..model.wording import size
from .cautions import are_the_same, input_warnings
from .emulator import Emulator
from .names import override_key
from .planner import Plan
from .search import Sample, Search
from .weights import Rules, Weight, WeightFinder

Progress = Callable[[int, int], None]
"""Is told how many runs are done, and how many are expected."""

_EXPECTED_TRIALS = 24
_BYTES_FOR_A_WEIGHT = 10
"""For each element: its exact value, and its three formats."""
_BYTES_FOR_A_VALUE = 4


@dataclass(frozen=True, slots=True)
class Case:
    """A graph of one function, with one set of inputs."""

    setup: GoldenSetup
    validate: Callable[[Sequence[tuple[Weight, DType]]], Report]
    """Makes a whole validation of it, with its weights in these formats."""


def overrides_for(formats: Sequence[tuple[Weight, DType]]) -> dict[str, str]:
    """As tt-xla takes them."""
    return {override_key(name): dtype.value for weight, dtype in formats for name in weight.names}


def choose(cases: Sequence[Case], rules: Rules, tolerance: Tolerance, progress: Progress | None = None) -> Report:
    """The report of the last run, with `formats`. A second case is the holdout.

    Raises `InputError` if there is nothing to choose, or if the host cannot compute the graph.
    """
    try:
        return _Chooser(cases, rules, tolerance, progress).run()
    except MemoryError:
        raise InputError("the host has too little memory to choose its formats") from None


class _Chooser:
    """The state of one choice."""

    def __init__(self, cases: Sequence[Case], rules: Rules, tolerance: Tolerance, progress: Progress | None) -> None:
        self._cases = cases
        self._progress = progress
        self._runs = 0
        self._proofs: dict[tuple[int, Plan], Report] = {}

        finders = [_find_weights(case.setup, rules) for case in cases]
        self._weights = finders[0].weights
        if any(_names(finder.weights) != _names(self._weights) for finder in finders):
            raise InputError("the holdout takes another path through the model, with other weights")
        self._notes = list(finders[0].notes())
        self._warnings = list(self._cautions(finders))
        _require_memory(finders)
        self._samples: list[Sample] = []
        for case, finder in zip(cases, finders, strict=True):
            setup = case.setup
            emulator = Emulator(setup.functions[0], setup.goldens[0], finder.weights, rules=rules, tolerance=tolerance)
            self._samples.append(Sample(emulator, self._count_run))
        self._search = Search(self._samples[:1])

    def run(self) -> Report:
        widest = self._search.uniform[0]
        for number, sample in enumerate(self._samples):
            if not sample.trial(widest).passed and _is_accepted(self._proof(number, widest)):
                sample.excuse_failures(widest)

        smallest = self._search.smallest()
        if smallest and not all(sample.trial(smallest).passed for sample in self._samples):
            self._warnings.append(self._holdout_missed(smallest))
            self._search = Search(self._samples)
            smallest = self._search.smallest()

        chosen, report = self._first_proven(smallest)
        if report.error:
            return report
        if chosen and chosen != smallest:
            self._notes.append("smaller formats passed in the search, and then failed a whole validation")
        if report.verdict is Verdict.INCOMPLETE:
            self._warnings.append("not all of the last run was checked, so these formats are not proven")
        return replace(report, formats=self._choice(chosen, report))

    def _first_proven(self, smallest: Plan | None) -> tuple[Plan | None, Report]:
        """The smallest plan that whole validations accept, and its report. Failing that, the last failure."""
        search = self._search
        pending = {plan for plan in search.uniform if search.passes(plan)}
        pending.add(smallest or search.uniform[0])
        while True:
            plan = min(pending, key=search.size)
            pending.remove(plan)
            reports = (self._proof(number, plan) for number in range(len(self._cases)))
            failure = next((report for report in reports if not _is_accepted(report)), None)
            if failure is None:
                return plan, self._proof(0, plan)
            if plan == smallest and fails_only_in_accuracy(failure):
                pending.update(other for other in search.more_cautious(plan) if other != plan)
            if failure.error or not pending:
                return None, failure

    def _proof(self, number: int, plan: Plan) -> Report:
        if (number, plan) not in self._proofs:
            weights = self._samples[number].emulator.weights
            self._proofs[number, plan] = self._cases[number].validate(_with_formats(weights, plan))
            self._count_run()
        return self._proofs[number, plan]

    def _choice(self, chosen: Plan | None, report: Report) -> FormatChoice:
        first = self._samples[0]
        uniform = []
        for plan, name in zip(self._search.uniform, FORMAT_NAMES.values(), strict=True):
            trial = first.trial(plan)
            is_refuted = (0, plan) in self._proofs and not _is_accepted(self._proofs[0, plan])
            passed = trial.passed and not is_refuted
            uniform.append(FormatRun(name, self._search.size(plan), passed, trial.pcc, trial.rel_rms))
        choice = FormatChoice(
            uniform=tuple(uniform),
            warnings=tuple(self._warnings),
            notes=tuple(self._notes),
            trials=sum(len(sample.trials) for sample in self._samples),
        )
        if chosen is None:
            is_holdout = any(number and proof is report for (number, _), proof in self._proofs.items())
            where = " on the holdout" if is_holdout else ""
            return replace(choice, problem=f"no formats pass{where}; the findings are those of the widest that was run")
        return replace(
            choice,
            chosen=self._proven_run("chosen", 0, chosen),
            holdout=self._proven_run("holdout", 1, chosen) if len(self._cases) > 1 else None,
            weights=tuple(self._rows(chosen)),
            overrides=overrides_for(_with_formats(self._weights, chosen)),
        )

    def _proven_run(self, name: str, number: int, plan: Plan) -> FormatRun:
        report = self._proof(number, plan)
        outputs = report.accuracy.outputs if report.accuracy else ()
        return FormatRun(
            name,
            self._search.size(plan),
            passed=report.verdict is Verdict.PASS,
            pcc=min((output.pcc for output in outputs), default=0.0),
            rel_rms=max((output.rel_rms for output in outputs), default=0.0),
        )

    def _rows(self, plan: Plan) -> Iterator[ChosenWeight]:
        errors = self._samples[0].sensitivity.errors.tolist()
        for (weight, chosen), by_format in zip(_with_formats(self._weights, plan), errors, strict=True):
            pairs = zip(FORMATS, by_format, strict=True)
            costs = tuple(FormatCost(dtype, weight.bytes_in(dtype), error) for dtype, error in pairs)
            yield ChosenWeight(weight.names, chosen, costs, is_filter=any(use.is_convolution for use in weight.uses))

    def _cautions(self, finders: Sequence[WeightFinder]) -> Iterator[str]:
        if finders[0].guesses:
            yield (
                "the graph marks no argument as a parameter, so each that is multiplied by was taken for one; "
                "tt-mlir gives formats only to parameters and constants"
            )
        first, *others = (case.setup.functions[0] for case in self._cases)
        yield from input_warnings(first, self._weights, title="the inputs")
        for inputs, finder in zip(others, finders[1:], strict=True):
            if are_the_same(first, inputs, self._weights):
                yield "the holdout is the same as the inputs, so it checks nothing"
            else:
                yield from input_warnings(inputs, finder.weights, title="the holdout's inputs")

    def _holdout_missed(self, plan: Plan) -> str:
        trial = self._samples[-1].trial(plan)
        figures = f"{size(self._search.size(plan))}, PCC {trial.pcc:.5f}, relative RMS {trial.rel_rms:.3g}"
        return (
            f"the formats that the inputs alone allow fail on the holdout ({figures}), so the search went on with "
            "both; the holdout is no longer an independent check"
        )

    def _count_run(self) -> None:
        self._runs += 1
        if self._progress:
            expected = (len(self._weights) + _EXPECTED_TRIALS) * len(self._search.samples)
            self._progress(self._runs, max(expected, self._runs + 1))


def _find_weights(setup: GoldenSetup, rules: Rules) -> WeightFinder:
    finder = WeightFinder(setup.functions[0].graph, rules)
    if not finder.weights:
        reasons = "; ".join(finder.notes()) or "no matrix product takes a weight as its second operand"
        raise InputError(f"it has no weight whose format can be chosen: {reasons}")
    return finder


def _require_memory(finders: Sequence[WeightFinder]) -> None:
    needed = 0
    for finder in finders:
        graph = finder.graph
        computed = [value for node in graph.nodes if node.role is OpRole.COMPUTE for value in node.outputs]
        needed += _BYTES_FOR_A_VALUE * sum(graph.types[value].volume for value in computed)
        needed += _BYTES_FOR_A_WEIGHT * sum(type.volume for weight in finder.weights for type in weight.types)
    if needed > host_memory():
        raise InputError(f"choosing its formats needs about {size(needed)}, and the host has {size(host_memory())}")


def _names(weights: Sequence[Weight]) -> list[tuple[str, ...]]:
    return [weight.names for weight in weights]


def _with_formats(weights: Sequence[Weight], plan: Plan) -> list[tuple[Weight, DType]]:
    return [(weight, FORMATS[position]) for weight, position in zip(weights, plan, strict=True)]


def _is_accepted(report: Report) -> bool:
    """Formats cannot mend what was not checked, so an incomplete run ends the search. It stays incomplete."""
    return report.verdict in (Verdict.PASS, Verdict.INCOMPLETE)


def fails_only_in_accuracy(report: Report) -> bool:
    kinds = {finding.kind for finding in report.findings if finding.severity is Severity.ERROR}
    return kinds == {Kind.GOLDEN_MISMATCH}
