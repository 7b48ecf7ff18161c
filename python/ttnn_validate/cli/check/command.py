"""`ttnn-validate FILE...`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from ...device.builds import using_ttnn_of
from ...device.environment import DeviceKind
from ...device.simulator import find_simulator
from ...model.errors import InputError, UsageError
from ...model.report import Report, Verdict
from ...reports.memory import print_memory
from ...reports.outputs import STANDARD_OUTPUT, Outputs
from ...reports.progress import ProgressBar
from ...reports.terminal import Terminal
from ...validation.inputs.sources import STANDARD_INPUT, Source, find_sources
from ...validation.options import Options, input_files
from ..flags import Parser
from ..status import EXIT_STATUS
from .flags import check_install_flags, make_options, make_parser
from .outputs import Finished, claim_outputs, write_outputs

_DEFAULT_JOBS = 4


def main(argv: Sequence[str]) -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args(argv)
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
    if not args.files:
        raise UsageError("give a graph to check: a file, a folder, or - for standard input (see --help)")
    options = make_options(parser, args)
    # A descriptor that cannot be read, or a missing simulator, is refused once, and not for each graph.
    options.device_options()
    if options.kernels and not args.scheduler:
        find_simulator()
    if not options.compares_goldens:
        # Importing NumPy would start threads that spin, while the worker needs the cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    sources = [_readable_again(source) for source in find_sources(args.files)]
    outputs = Outputs([*(source.name for source in sources), *input_files(options)])
    claimed = claim_outputs(args, outputs, sources)
    terminal = Terminal(sys.stderr if STANDARD_OUTPUT in claimed else sys.stdout)

    checked, skipped = _check_all(args, sources=sources, options=options, terminal=terminal)
    finished = Finished(checked=checked, skipped=skipped, options=options, outputs=outputs, terminal=terminal)
    write_outputs(args, finished)
    if len(checked) > 1:
        terminal.batch(finished.reports)
    return EXIT_STATUS[Verdict.worst(report.verdict for report in finished.reports)]


def _readable_again(source: Source) -> Source:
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


def _check_all(
    args: argparse.Namespace, *, sources: Sequence[Source], options: Options, terminal: Terminal
) -> tuple[list[tuple[Source, Report]], list[Report]]:
    """Shows each report as it comes. Returns the graphs that were checked, and the files that were skipped."""
    checked = []
    skipped = []
    bar = ProgressBar("graphs" if len(sources) > 1 else "steps")
    try:
        with closing(_reports(args, sources=sources, options=options, bar=bar)) as reports:
            for done, (report, source) in enumerate(zip(reports, sources, strict=True), 1):
                bar.clear()
                if source.in_folder and report.error and report.error.dialect:
                    terminal.message(report.file, "note", f"skipped: this is {report.error.dialect}, not yet TTNN")
                    skipped.append(report)
                else:
                    _show(report, terminal, with_memory=bool(args.memory))
                    checked.append((source, report))
                if done < len(sources):
                    bar.update(done, len(sources))
    finally:
        bar.clear()
    for folder in _folders_without_graphs(args.files, checked):
        cause = next((report.error.message for report in skipped if report.error), "")
        report = Report.invalid(folder, InputError(f"it holds no TTNN graph; {cause}"))
        _show(report, terminal, with_memory=False)
        checked.append((Source(folder), report))
    return checked, skipped


def _show(report: Report, terminal: Terminal, with_memory: bool) -> None:
    if report.error:
        Terminal(sys.stderr).report(report)
    else:
        terminal.report(report)
    if with_memory:
        print_memory(terminal, report)


def _folders_without_graphs(paths: Sequence[str], checked: Sequence[tuple[Source, Report]]) -> Iterator[str]:
    for folder in filter(os.path.isdir, dict.fromkeys(paths)):
        prefix = os.path.join(folder, "")
        if not any(os.path.join(source.name, "").startswith(prefix) for source, _ in checked):
            yield folder


def _reports(
    args: argparse.Namespace, *, sources: Sequence[Source], options: Options, bar: ProgressBar
) -> Generator[Report, None, None]:
    if args.scheduler:
        from ...validation.cluster import validate_on_cluster

        return validate_on_cluster(args.scheduler, sources, options)
    from ...validation.batch import validate_all

    progress = bar.update if len(sources) == 1 else None
    return validate_all(sources, options, jobs=_job_count(args.jobs, options), progress=progress)


def _job_count(given: int | None, options: Options) -> int:
    if given is not None and given < 1:
        raise UsageError(f"jobs must be at least 1, not {given}")
    if options.device == DeviceKind.SILICON:
        # A card is opened by one process at a time.
        return 1
    return given or min(_DEFAULT_JOBS, len(os.sched_getaffinity(0)))
