"""From a graph, or a file's bytes, to its report."""

from __future__ import annotations

from collections.abc import Callable

from ..ir.stages import WrongStageError
from ..model.errors import InputError
from ..model.report import InputProblem, Report, Verdict
from .evaluation import Evaluation, Evaluator
from .file_report import file_report
from .inputs.document import read_document
from .inputs.graph import Graph, is_binary
from .inputs.sources import enough_memory


def validate_bytes(name: str, data: bytes, evaluator: Evaluator) -> Report:
    """For a binary, or for text that holds any number of modules."""
    if is_binary(data):
        return validate_graph(name, Graph.of_binary(data), evaluator)
    document = read_document(data)
    reports = [_validate_text(name, text, evaluator) for text in document.modules()]
    return file_report(document, reports, evaluator.options)


def _validate_text(name: str, text: str, evaluator: Evaluator) -> Report:
    try:
        with enough_memory():
            graph = Graph.of_text(text)
        return validate_graph(name, graph, evaluator)
    except WrongStageError as error:
        return Report(name, Verdict.INVALID, error=InputProblem(str(error), dialect=error.dialect))
    except InputError as error:
        return Report.invalid(name, error)


def validate_graph(name: str, graph: Graph, evaluator: Evaluator) -> Report:
    evaluator.runtime.meanwhile(_import_conclude)
    evaluation = evaluator.evaluate(graph)
    conclude = _import_conclude()
    return conclude(name, evaluation, evaluator)


def _import_conclude() -> Callable[[str, Evaluation, Evaluator], Report]:
    """It brings every handler with it, which takes as long as parsing a model."""
    from .conclusion import conclude

    return conclude
