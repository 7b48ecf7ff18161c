"""Pairs the graphs of two compiles of a model, and gives each new one's report what differs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..history.alignment import Compiled
from ..history.comparison import compare
from ..history.graphs import pair_graphs
from ..model.comparison import Comparison
from ..model.errors import InputError, UsageError
from ..model.report import Report
from .inputs.graph import load_graph
from .options import target_for
from .tasks import Task

Checked = Sequence[tuple[Task, Report]]


def with_comparisons(old: Checked, new: Checked) -> tuple[list[Report], list[Report]]:
    """The new reports, and the old ones that have no counterpart."""
    pairs = {0: 0}
    if len(old) != 1 or len(new) != 1:
        pairs = pair_graphs([report for _, report in old], [report for _, report in new], by_model_name=False)
    reports = []
    for position, (task, report) in enumerate(new):
        comparison = _comparison(old[pairs[position]], (task, report)) if position in pairs else None
        reports.append(replace(report, comparison=comparison))
    return reports, [report for position, (_, report) in enumerate(old) if position not in pairs.values()]


def _comparison(old: tuple[Task, Report], new: tuple[Task, Report]) -> Comparison:
    try:
        return compare(_compiled(*old), _compiled(*new))
    except (InputError, UsageError) as reason:
        _, report = old
        return Comparison(report.file, str(report.verdict), notes=(f"their ops were not compared: {reason}",))


def _compiled(task: Task, report: Report) -> Compiled:
    if report.error or report.device is None:
        raise InputError(f"{report.file} was not run")
    graph = load_graph(task.source.read()).only(task.options.functions, task.options.residents)
    return Compiled(report, graph.schedule, target_for(graph.program, task.options).setup.arch)
