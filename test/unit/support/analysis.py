"""The smallest analysis, added as docs/architecture.md says."""

from ttnn_validate.model.failure import Failure
from ttnn_validate.model.steps import StepTable, StepValues
from ttnn_validate.validation import evaluation
from ttnn_validate.validation.analyses.base import Analysis, AnalysisResult
from ttnn_validate.validation.analyses.registry import wanted_analyses


class OperandCount(Analysis):
    title = "the count of operands"

    def analyse(self, outcome):
        steps = [step for step in self.subject.graph.schedule.steps if step.operands]
        rows = tuple(StepValues(step.index, (len(step.operands), f"<b>{step.op.name}</b>")) for step in steps)
        summary = f"{len(steps)} steps have operands"
        return AnalysisResult(StepTable("operands", summary, ("Operands", "Of"), rows))


class DoubtsTheFirstStep(Analysis):
    title = "the doubt"
    judges = True

    def analyse(self, outcome):
        return AnalysisResult(None, notes=("it was doubted",), failures=(Failure.unchecked(0, "it is doubtful"),))


def register(monkeypatch, analysis):
    monkeypatch.setattr(evaluation, "wanted_analyses", lambda options: [*wanted_analyses(options), analysis])
