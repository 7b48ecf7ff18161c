"""`ttnn-validate FILE...`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial

from ...device.builds import using_ttnn_of
from ...device.simulator import find_simulator
from ...history.baseline import against, read_baseline
from ...model.errors import UsageError
from ...model.report import Report, Verdict
from ...reports.baseline import print_since
from ...reports.comparison import print_comparisons
from ...reports.memory import print_memory
from ...reports.outputs import STANDARD_OUTPUT, Outputs
from ...reports.terminal import Terminal
from ...validation.inputs.sources import Source, read_bytes
from ...validation.options import Options
from ...validation.tasks import Plan, Task
from ..flags import Parser
from ..status import EXIT_STATUS
from .comparing import compared, plan_for_old
from .flags import check_install_flags, check_script_flags, make_options, make_parser, split_arguments
from .outputs import Finished, claim_outputs, prepare_outputs, write_outputs
from .planning import files_read, plan_for
from .rounds import Rounds
from .running import is_earlier_stage, run_script, run_tasks


def main(argv: Sequence[str]) -> int:
    parser = make_parser()
    ours, scripts = split_arguments(argv)
    args = parser.parse_intermixed_args(ours)
    args.script_arguments = scripts
    # On a cluster, the path is that of its machines.
    with using_ttnn_of(None if args.scheduler else args.ttnn_python):
        return _run(parser, args)


def _run(parser: Parser, args: argparse.Namespace) -> int:
    if args.version or args.list_ops:
        from .about import print_ops, print_version

        return print_version() if args.version else print_ops()
    check_install_flags(args)
    if args.install_simulator:
        from ..install import install_simulator

        return install_simulator(args.install_from, reinstall=args.reinstall)
    check_script_flags(args)
    if not args.files and args.python is None:
        raise UsageError("give a graph to check: a file, a folder, or - for standard input (see --help)")
    options = make_options(parser, args)
    # A descriptor that cannot be read, or a missing simulator, is refused once, and not for each graph.
    options.device_options()
    if options.kernels and not args.scheduler:
        find_simulator()
    if not options.compares_goldens and args.python is None:
        # Importing NumPy would start threads that spin, while the worker needs the cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if args.watch:
        from .watching import watch

        watch(args, options, partial(_check, args, options))
    return _check(args, options, rounds=None)


def _check(args: argparse.Namespace, options: Options, rounds: Rounds | None) -> int:
    baseline = None if args.baseline is None else read_baseline(args.baseline, read_bytes(args.baseline))
    if args.python is None:
        plan = plan_for(args.files, options, one_device=args.one_device)
    else:
        plan = Plan([Task(Source(args.python), options)], other_stages=())
    old_plan = None if args.compare is None else plan_for_old(args, options)
    outputs = Outputs([*files_read(plan), *(files_read(old_plan) if old_plan else ()), args.baseline])
    claimed = claim_outputs(args, outputs, plan)
    terminal = Terminal(sys.stderr if STANDARD_OUTPUT in claimed else sys.stdout)

    show = partial(_show, args, terminal, rounds)
    if args.python is None:
        is_batch = len(plan.tasks) > 1 or plan.tasks[0].source.in_folder
        prepare = partial(prepare_outputs, args)
        results = run_tasks(
            args, args.files, plan.tasks, show, keeps_finished=is_batch, rounds=rounds, meanwhile=prepare
        )
    else:
        results = run_script(args, options, show, quiet_stdout=STANDARD_OUTPUT in claimed)
    if old_plan and not results.stopped_by:
        results = compared(args, old_plan, results)
    gone = None
    if baseline:
        reports, gone = against(baseline, results.reports)
        results = results.with_reports(reports)

    write_outputs(args, Finished(plan=plan, results=results, outputs=outputs, terminal=terminal, gone=gone))
    if old_plan and not results.stopped_by:
        print_comparisons(terminal, results.reports, results.only_in_old)
    if len(results.checked) > 1:
        terminal.batch(results.reports)
    if gone:
        print_since(terminal, results.reports, gone)
    if results.stopped_by:
        raise results.stopped_by
    return EXIT_STATUS[Verdict.worst(report.deciding_verdict for report in results.reports)]


def _show(args: argparse.Namespace, terminal: Terminal, rounds: Rounds | None, task: Task, report: Report) -> None:
    if rounds and task.source.name in rounds.unchanged:
        return
    if not report.error and args.baseline is not None:
        # Which findings are new is known only once all graphs can be paired.
        terminal.outcome(report)
    elif not report.error:
        terminal.report(report)
    elif is_earlier_stage(task, report):
        terminal.message(report.file, "note", f"skipped: this is {report.error.dialect}, not yet TTNN")
    else:
        Terminal(sys.stderr).report(report)
    if args.memory:
        print_memory(terminal, report)
