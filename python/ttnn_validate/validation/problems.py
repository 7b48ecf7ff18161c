"""Has each failure explained by its handler, and folds repeats and consequences into one problem each."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from ..handlers import Case, Diagnosis, Handler
from ..handlers.registry import find_handler
from ..model.errors import UsageError
from ..model.failure import Kind, Severity
from ..model.report import Finding, Fix, Verdict
from .evaluation import Evaluation
from .options import Options

_LONGEST_IR = 4000
# A built-in handler fails in these ways on an op of a form that tt-mlir would not accept.
HANDLER_STUMBLES = (AttributeError, IndexError, KeyError, TypeError, ValueError, ZeroDivisionError)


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
        handler = find_handler(case, options.handlers)
        severity = Severity.ERROR if options.strict else failure.severity
        origin = None if failure.follows is None else at_step.get(failure.follows)
        key: Hashable = _likeness(case, handler.kind)
        if key not in problems:
            diagnosis = _explain(handler, case)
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


def _explain(handler: Handler, case: Case) -> Diagnosis:
    try:
        return handler.explain(case)
    except HANDLER_STUMBLES as error:
        blame_user_handler(handler, error)
        # TT-NN's refusal stands all the same.
        return Diagnosis("TT-NN refuses it", "its operands or attributes are not of a form that can be explained")


def blame_user_handler(handler: Handler, error: Exception) -> None:
    if not type(handler).__module__.startswith("ttnn_validate."):
        raise UsageError(f"the handler {type(handler).__name__} failed: {error!r}") from error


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
    )


def verdict_of(problems: Iterable[Problem]) -> Verdict:
    return Verdict.worst(
        Verdict.FAIL if problem.severity is Severity.ERROR else Verdict.INCOMPLETE
        for problem in problems
        if problem.severity is Severity.ERROR or problem.kind is Kind.UNCHECKED
    )
