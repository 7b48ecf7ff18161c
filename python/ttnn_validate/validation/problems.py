"""Has each failure explained by its handler, and folds repeats and consequences into one problem each."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..handlers import Case, Diagnosis, Handler
from ..handlers.kinds.op_rejected import Rejected
from ..handlers.registry import find_handler
from ..ir.locations import telling_callers
from ..model.bugs import Bug, BugLog
from ..model.errors import UsageError
from ..model.failure import Kind, Severity
from ..model.report import Finding, Fix, Verdict
from .evaluation import Evaluation
from .options import Options

_LONGEST_IR = 4000


@dataclass(eq=False)
class Problem:
    handler: Handler
    diagnosis: Diagnosis
    severity: Severity
    follows: Problem | None
    cases: list[Case] = field(default_factory=list)
    """Every failure that it stands for, in execution order."""

    @property
    def case(self) -> Case:
        return self.cases[0]

    @property
    def kind(self) -> Kind:
        return self.handler.kind

    def one_case_per_op(self) -> list[Case]:
        """An op fails once for each call of its function."""
        return list({_identity(case): case for case in reversed(self.cases)}.values())[::-1]


def find_problems(evaluation: Evaluation, options: Options) -> list[Problem]:
    graph = evaluation.graph
    problems: dict[Hashable, Problem] = {}
    at_step: dict[int, Problem] = {}
    with_cause: dict[Hashable, Problem] = {}
    for failure in evaluation.failures:
        case = Case(failure, graph.program, graph.schedule, evaluation.target, evaluation.accuracy)
        handler = _handler_for(case, options.handlers, evaluation.bugs)
        severity = Severity.ERROR if options.strict else failure.severity
        origin = None if failure.follows is None else at_step.get(failure.follows)
        key: Hashable = _likeness(case, handler.kind)
        if key not in problems:
            diagnosis = _explain(handler, case, evaluation.bugs)
            origin = origin or with_cause.get(diagnosis.root_cause)
            origin = origin and (origin.follows or origin)
            key = (handler.kind, severity, origin, without_figures(failure.message)) if origin else key
            problem = problems.setdefault(key, Problem(handler, diagnosis, severity, origin))
            if diagnosis.root_cause is not None:
                with_cause.setdefault(diagnosis.root_cause, problem)
        problems[key].cases.append(case)
        at_step.setdefault(failure.step, problems[key])
    return list(problems.values())


def without_figures(message: str) -> str:
    return re.sub(r"\d+", "", message)


def _likeness(case: Case, kind: Kind) -> Hashable:
    """Equal for one error in many layers. Its figures differ with what else is in memory."""
    op, failure = case.op, case.failure
    if kind is Kind.UNCHECKED:
        return kind, op.name, failure.message
    types = tuple(value.type for value in op.operands + op.results)
    return kind, failure.severity, op.name, op.attributes, types, without_figures(failure.message)


def _identity(case: Case) -> int:
    return case.op.id if case.op.id >= 0 else -1 - case.step.index


def _handler_for(case: Case, own_handlers: Sequence[Handler], bugs: BugLog) -> Handler:
    try:
        built_in = find_handler(case)
    except Exception as error:
        bugs.add(Bug.of("the choice of a handler", error))
        return Rejected()
    try:
        return find_handler(case, own_handlers) if own_handlers else built_in
    except Exception as error:
        raise UsageError(f"one of your handlers failed to say whether it recognises an error: {error!r}") from error


def _explain(handler: Handler, case: Case, bugs: BugLog) -> Diagnosis:
    with running_handler(handler, bugs):
        return handler.explain(case)
    # What the runtime found stands all the same.
    return Diagnosis("it could not be explained", "a bug in ttnn-validate kept it from saying more than this")


@contextmanager
def running_handler(handler: Handler, bugs: BugLog) -> Iterator[None]:
    """What a built-in handler raises is our bug, and the run goes on. What a user's raises ends the run."""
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
    case, diagnosis, cases = problem.case, problem.diagnosis, problem.one_case_per_op()
    op, steps = case.op, case.schedule.steps
    return Finding(
        problem.severity,
        problem.kind,
        op.name,
        op.location.name,
        op.location.text,
        op.line,
        case.message,
        title=diagnosis.title,
        explanation=diagnosis.explanation,
        notes=tuple(diagnosis.notes),
        culprit=None if diagnosis.culprit is None else steps[diagnosis.culprit].op.place,
        fixes=tuple(fixes),
        follows=problem.follows.case.op.place if problem.follows else None,
        places=tuple(case.op.place for case in cases),
        steps=tuple(case.step.index for case in cases),
        source=op.location.source,
        function=case.step.function,
        ir=lines[op.line - 1].strip()[:_LONGEST_IR] if 0 < op.line <= len(lines) else "",
        device_op=case.failure.device_op,
        callers=telling_callers(op.location, (other.location for other in case.program.ops())),
    )


def verdict_of(problems: Iterable[Problem]) -> Verdict:
    return Verdict.worst(
        Verdict.FAIL if problem.severity is Severity.ERROR else Verdict.INCOMPLETE
        for problem in problems
        if problem.severity is Severity.ERROR or problem.kind is Kind.UNCHECKED
    )
