"""`ttrt run`"""

from __future__ import annotations

import argparse
import io
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...model.errors import ValidationError
from ...model.report import Report, Verdict
from ...reports.memory import print_memory
from ...reports.outputs import Outputs
from ...reports.terminal import Terminal
from ...reports.ttrt.results import ProgramRun, RunSettings, artifact_files, exit_status, result_entry, result_file
from ...validation.engine import Engine
from ...validation.inputs.sources import Source, find_sources
from ...validation.options import Options, input_files
from .flags import ALL_PROGRAMS, parse_run_flags


def main(argv: Sequence[str]) -> int:
    args, options = parse_run_flags(argv)
    sources = list(find_sources(args.binaries))
    outputs = _claim_outputs(args, sources, options)
    settings = RunSettings(
        log_file=args.log_file, artifacts=args.artifact_dir, program_index=args.program_index, loops=options.loops
    )
    entries = []
    log = io.StringIO()
    with Engine() as engine:
        for source in sources:
            runs = list(_run_programs(engine, source, options=options, wanted=args.program_index))
            for run in runs:
                Terminal(sys.stderr if run.report.error else sys.stdout).report(run.report)
                print_memory(Terminal(sys.stdout), run.report)
                Terminal(log).report(run.report)
            if args.clean_artifacts:
                for old in _old_artifacts(args, source):
                    shutil.rmtree(old, ignore_errors=True)
            if args.save_artifacts:
                _save_artifacts(outputs, _artifact_folder(args, source), runs)
            entries.append(result_entry(source.name, runs, settings, in_folder=source.in_folder))
    outputs.write(args.result_file, result_file(entries))
    if args.log_file:
        outputs.write(args.log_file, log.getvalue())
    return exit_status(entries)


def _claim_outputs(args: argparse.Namespace, sources: Sequence[Source], options: Options) -> Outputs:
    outputs = Outputs([*(source.name for source in sources), *input_files(options)])
    outputs.claim(args.result_file, args.log_file or None)
    if args.save_artifacts:
        outputs.claim_folders(args.artifact_dir)
    if args.clean_artifacts:
        for source in sources:
            for old in _old_artifacts(args, source):
                outputs.claim_removal(old)
    return outputs


def _run_programs(engine: Engine, source: Source, *, options: Options, wanted: str) -> Iterator[ProgramRun]:
    """Runs each program on its own, as ttrt does, and then beside the constants that earlier ones have cached."""
    from ...validation.inputs.programs import choose_programs, has_cached_constants

    try:
        data = source.read()
        programs = choose_programs(data, None if wanted == ALL_PROGRAMS else int(wanted))
    except ValidationError as error:
        yield ProgramRun(0, Report.invalid(source.name, error))
        return
    source = replace(source, data=data)
    leaves_constants = len(programs) > 1 and has_cached_constants(data)
    passed: tuple[str, ...] = ()
    for index, functions in programs:
        report = engine.validate_source(source, replace(options, functions=functions))
        if leaves_constants and passed and report.verdict is Verdict.PASS:
            together = engine.validate_source(source, replace(options, functions=passed + functions))
            if together.verdict is not Verdict.PASS:
                note = "it passes alone, and not beside the cached constants of the programs before it"
                report = replace(together, notes=(*together.notes, note))
        if report.verdict is Verdict.PASS:
            passed += functions
        if len(programs) > 1:
            report = replace(report, notes=(*report.notes, f"this is program {index}, @{functions[0]}"))
        yield ProgramRun(index, report)


def _artifact_folder(args: argparse.Namespace, source: Source) -> Path:
    return Path(args.artifact_dir, Path(source.name).name, "run")


def _old_artifacts(args: argparse.Namespace, source: Source) -> list[Path]:
    """Only what a run of this binary writes, whatever else the user keeps in that folder."""
    return list(_artifact_folder(args, source).glob("program_[0-9]*"))


def _save_artifacts(outputs: Outputs, folder: Path, runs: Sequence[ProgramRun]) -> None:
    for run in runs:
        for name, content in artifact_files(run.report):
            outputs.write(folder / f"program_{run.index}" / name, content)
