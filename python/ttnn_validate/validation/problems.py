"""Has each failure explained by its handler, and folds repeats and consequences into one problem each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..device.messages import without_figures
from ..handlers import Case, Diagnosis, Handler
from ..handlers.kinds.op_rejected import Rejected
from ..handlers.registry import find_handler
from ..ir.locations import telling_callers
from ..model.bugs import Bug, BugLog
from ..model.errors import UsageError
from ..model.failure import Kind, Severity
from ..model.report import Finding, Fix, Verdict, verdict_for
from ..model.text import quoted_line
from .evaluation import Evaluation
from .options import Options


@dataclass(eq=False)
class Problem:
    """One error, with all the failures that repeat it. It becomes one finding."""

    handler: Handler
    diagnosis: Diagnosis
    severity: Severity
    follows: Problem | None
    """The earlier problem without which this one might not occur."""
    cases: list[Case] = field(default_factory=list)
    """Every failure that it stands for, in execution order."""

    @property
    def case(self) -> Case:
        return self.cases[0]

    @property
    def kind(self) -> Kind:
        return self.handler.kind

    def one_case_per_op(self) -> list[Case]:
        """The first failure of each op. An op fails once for each call of its function."""
        # Of several failures of one op, the last decides where it stands in the list.
        by_op = {_identity(case): case for case in reversed(self.cases)}
        return list(reversed(by_op.values()))


def find_problems(evaluation: Evaluation, options: Options) -> list[Problem]:
    """The problems of one run, in execution order."""
    graph = evaluation.graph
    grouping = _Grouping(evaluation.bugs)
    for failure in evaluation.failures:
        case = Case(
            failure=failure,
            program=graph.program,
            schedule=graph.schedule,
            target=evaluation.target,
            accuracy=evaluation.accuracy,
        )
        handler = _handler_for(case, options.handlers, evaluation.bugs)
        severity = Severity.ERROR if options.strict else failure.severity
        grouping.add(case, handler, severity)
    return list(grouping.problems.values())


class _Grouping:
    """Sorts failures into problems, one failure at a time."""

    def __init__(self, bugs: BugLog) -> None:
        self.problems: dict[Hashable, Problem] = {}
        """By what their failures have in common."""
        self._by_step: dict[int, Problem] = {}
        self._by_root_cause: dict[Hashable, Problem] = {}
        self._bugs = bugs

    def add(self, case: Case, handler: Handler, severity: Severity) -> None:
        problem = self.problems.get(_likeness(case, handler.kind))
        if problem is None:
            problem = self._explained(case, handler, severity)
        problem.cases.append(case)
        self._by_step.setdefault(case.failure.step, problem)

    def _explained(self, case: Case, handler: Handler, severity: Severity) -> Problem:
        """The problem for a failure that repeats no other. Like consequences of one error share a problem."""
        diagnosis = _explain(handler, case, self._bugs)
        origin = self._origin(case, diagnosis)
        key = _likeness(case, handler.kind)
        if origin:
            key = (handler.kind, severity, origin, without_figures(case.message))
        problem = self.problems.setdefault(key, Problem(handler, diagnosis, severity, follows=origin))
        if diagnosis.root_cause is not None:
            self._by_root_cause.setdefault(diagnosis.root_cause, problem)
        return problem

    def _origin(self, case: Case, diagnosis: Diagnosis) -> Problem | None:
        """The first problem of the chain that this failure follows from."""
        earlier = None
        if case.failure.follows is not None:
            earlier = self._by_step.get(case.failure.follows)
        if earlier is None:
            earlier = self._by_root_cause.get(diagnosis.root_cause)
        if earlier and earlier.follows:
            return earlier.follows
        return earlier


def _likeness(case: Case, kind: Kind) -> Hashable:
    """A key that is equal for one error in many layers, whose figures differ with what else is in memory."""
    op = case.op
    failure = case.failure
    if kind is Kind.UNCHECKED:
        return kind, op.name, failure.message
    types = tuple(value.type for value in op.operands + op.results)
    return kind, failure.severity, op.name, op.attributes, types, without_figures(failure.message)


def _identity(case: Case) -> int:
    """A number for the failing op. One that is not in the text, such as an argument, goes by its step."""
    if case.op.id >= 0:
        return case.op.id
    return -1 - case.step.index


def _handler_for(case: Case, own_handlers: Sequence[Handler], bugs: BugLog) -> Handler:
    try:
        built_in = find_handler(case)
    except Exception as error:
        bugs.add(Bug.of("the choice of a handler", error))
        return Rejected()
    if not own_handlers:
        return built_in
    try:
        return find_handler(case, own_handlers)
    except Exception as error:
        raise UsageError(f"one of your handlers failed to say whether it recognises an error: {error!r}") from error


def _explain(handler: Handler, case: Case, bugs: BugLog) -> Diagnosis:
    with running_handler(handler, bugs):
        return handler.explain(case)
    # What the runtime found stands all the same.
    return Diagnosis("it could not be explained", "a bug in ttnn-validate kept it from saying more than this")


@contextmanager
def running_handler(handler: Handler, bugs: BugLog) -> Iterator[None]:
    """Guards a call of a handler. What a built-in one raises is logged as our bug; a user's ends the run."""
    name = type(handler).__name__
    try:
        yield
    except Exception as error:
        if not is_built_in(handler):
            raise UsageError(f"the handler {name} failed: {error!r}") from error
        bugs.add(Bug.of(f"the handler {name}", error))


def is_built_in(handler: Handler) -> bool:
    return type(handler).__module__.startswith("ttnn_validate.")


def make_finding(problem: Problem, lines: Sequence[str], fixes: Sequence[Fix] = ()) -> Finding:
    """The problem as plain data for the report. `lines` are those of the module's text."""
    case = problem.case
    op = case.op
    diagnosis = problem.diagnosis
    cases = problem.one_case_per_op()
    return Finding(
        severity=problem.severity,
        kind=problem.kind,
        op=op.name,
        loc=op.location.name,
        location=op.location.text,
        line=op.line,
        message=case.message,
        title=diagnosis.title,
        explanation=diagnosis.explanation,
        notes=tuple(diagnosis.notes),
        culprit=None if diagnosis.culprit is None else case.schedule.steps[diagnosis.culprit].op.place,
        fixes=tuple(fixes),
        follows=problem.follows.case.op.place if problem.follows else None,
        places=tuple(case.op.place for case in cases),
        steps=tuple(case.step.index for case in cases),
        source=op.location.source,
        function=case.step.function,
        ir=quoted_line(lines, op.line),
        device_op=case.failure.device_op,
        callers=telling_callers(op.location, (other.location for other in case.program.ops())),
    )


def verdict_of(problems: Iterable[Problem]) -> Verdict:
    return Verdict.worst(verdict_for(problem.severity, problem.kind) for problem in problems)
