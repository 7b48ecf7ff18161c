"""`--compare OLD`"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace

from ...model.errors import InputError
from ...model.report import Report
from ...reports.terminal import Terminal
from ...validation.options import Options
from ...validation.tasks import Plan, Task
from .planning import plan_for
from .running import Results, is_earlier_stage, run_tasks


def plan_for_old(args: argparse.Namespace, options: Options) -> Plan:
    """It is checked as the new compile is, but that nothing is tried to mend it."""
    plain = replace(options, fix=False, repro=False, fix_budget=0)
    plan = plan_for([args.compare], plain, one_device=args.one_device)
    first = plan.tasks[0].source
    if not first.in_folder:
        try:
            first.read()
        except InputError as error:
            raise InputError(f"{first.name}: {error}") from None
    return plan


def compared(args: argparse.Namespace, old_plan: Plan, results: Results) -> Results:
    from ...validation.comparing import with_comparisons

    old = run_tasks(args, [args.compare], old_plan.tasks, _show_if_invalid, keeps_finished=True)
    if old.stopped_by:
        return replace(results, stopped_by=old.stopped_by)
    reports, unpaired = with_comparisons(old.checked, results.checked)
    return replace(results.with_reports(reports), only_in_old=unpaired)


def _show_if_invalid(task: Task, report: Report) -> None:
    if report.error and not is_earlier_stage(task, report):
        Terminal(sys.stderr).report(report)
