"""`ttnn-validate FILE...`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from types import MappingProxyType

from ...device.environment import DeviceKind
from ...model.errors import InputError, UsageError
from ...model.report import Report, Verdict
from ...reports.memory import print_memory
from ...reports.outputs import STANDARD_OUTPUT, Outputs
from ...reports.terminal import Terminal
from ...validation.inputs.sources import STANDARD_INPUT, Source, find_sources
from ...validation.options import Options
from ..flags import handler_files, input_files, load_handler, make_options
from ..progress import ProgressBar
from .flags import make_parser
from .outputs import claim_outputs, write_outputs

EXIT_STATUS = MappingProxyType({Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INVALID: 2, Verdict.INCOMPLETE: 3})
_DEFAULT_JOBS = 4


def main(argv: Sequence[str]) -> int:
    args = make_parser().parse_intermixed_args(argv)
    if args.version or args.list_ops:
        from .about import print_ops, print_version

        return print_version() if args.version else print_ops()
    if not args.files:
        raise UsageError("give a graph to check: a file, a folder, or - for standard input (see --help)")
    options = make_options(
        args,
        fix=args.fix is not None,
        repro=args.repro is not None,
        memory=args.memory or args.html is not None,
        functions=tuple(args.functions),
        handlers=tuple(map(load_handler, args.handlers)),
    )
    options.device_options()
    if not options.compares_goldens:
        # Importing NumPy would start threads that spin, while the worker needs the cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sources = [_held(source) for source in find_sources(args.files)]
    outputs = Outputs([*(source.name for source in sources), *input_files(options), *handler_files(args.handlers)])
    claimed = claim_outputs(args, outputs, sources)
    terminal = Terminal(sys.stderr if STANDARD_OUTPUT in claimed else sys.stdout)
    checked, skipped = _check(args, sources, options, terminal)
    write_outputs(args, options, outputs, terminal, checked, skipped)
    if len(checked) > 1:
        terminal.batch([report for _, report in checked])
    return EXIT_STATUS[Verdict.worst(report.verdict for _, report in checked)]


def _held(source: Source) -> Source:
    """A pipe can be read only once, and some outputs read the graph again."""
    if source.in_folder:
        return source
    if source.name != STANDARD_INPUT and (os.path.isfile(source.name) or not os.path.exists(source.name)):
        return source
    try:
        return Source(source.name, source.read())
    except InputError as error:
        if os.path.isdir(source.name):
            return source
        raise InputError(f"{source.name}: {error}") from None


def _check(
    args: argparse.Namespace, sources: Sequence[Source], options: Options, terminal: Terminal
) -> tuple[list[tuple[Source, Report]], list[Report]]:
    checked, skipped, errors = [], [], Terminal(sys.stderr)
    bar = ProgressBar("graphs" if len(sources) > 1 else "steps")
    try:
        with closing(_reports(args, sources, options, bar)) as reports:
            for done, (report, source) in enumerate(zip(reports, sources, strict=True), 1):
                bar.clear()
                if source.in_folder and report.error and report.error.dialect:
                    terminal.message(report.file, "note", f"skipped: this is {report.error.dialect}, not yet TTNN")
                    skipped.append(report)
                else:
                    (errors if report.error else terminal).report(report)
                    if args.memory:
                        print_memory(terminal, report)
                    checked.append((source, report))
                if done < len(sources):
                    bar.update(done, len(sources))
    finally:
        bar.clear()
    for folder in filter(os.path.isdir, dict.fromkeys(args.files)):
        if not any(os.path.join(source.name, "").startswith(os.path.join(folder, "")) for source, _ in checked):
            cause = next((report.error.message for report in skipped if report.error), "")
            checked.append((Source(folder), Report.invalid(folder, InputError(f"it holds no TTNN graph; {cause}"))))
            errors.report(checked[-1][1])
    return checked, skipped


def _reports(
    args: argparse.Namespace, sources: Sequence[Source], options: Options, bar: ProgressBar
) -> Generator[Report, None, None]:
    if args.scheduler:
        from ...validation.cluster import validate_on_cluster

        return validate_on_cluster(args.scheduler, sources, options)
    from ...validation.batch import validate_all

    if args.jobs is not None and args.jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {args.jobs}")
    jobs = args.jobs or min(_DEFAULT_JOBS, len(os.sched_getaffinity(0)))
    # A card is opened by one process at a time.
    jobs = 1 if options.device == DeviceKind.SILICON else jobs
    return validate_all(sources, options, jobs, bar.update if len(sources) == 1 else None)
