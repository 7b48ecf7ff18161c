"""From a journal to a report. The handlers, the measurement of memory and the reproducers are those of a graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..device.environment import DeviceKind
from ..device.target import FABRIC_CONFIGS
from ..device.wheel import ttnn_version
from ..model.accuracy import Accuracy, Blame, Cause, GoldenOrigin, LossKind, OpAccuracy
from ..model.bugs import BugLog, InternalError
from ..model.report import Fix, Report
from ..model.steps import StepTable, StepValues
from ..model.wording import counted, listed
from ..runtime.debug_env import DebugEnv
from ..runtime.dispatch import Runtime
from ..runtime.machine import require_sound_machine
from ..runtime.protocol import Outcome
from ..validation.analyses.base import report_fields
from ..validation.engine import guarded
from ..validation.evaluation import Evaluation, Evaluator
from ..validation.inputs.sources import Source
from ..validation.options import Options, target_for
from ..validation.plain import without_prose
from ..validation.problems import Problem, find_problems, make_finding, running_handler, verdict_of
from ..validation.tasks import Task
from .journal import Computed, Entry, Fault, OwnFault, Scored, ValueSource, read_journal
from .process import Exit
from .python_help import python_fixes
from .recording import Recording, make_recording
from .settings import Settings
from .verdict import failures_of, notes_of


@dataclass(frozen=True, kw_only=True)
class Run:
    """A script, or one test, that has ended."""

    name: str
    source: str
    journal: Path
    exit: Exit
    settings: Settings


def check_run(run: Run, options: Options) -> tuple[Task, Report]:
    """The task holds the recorded calls as a graph, for the outputs that run it again."""
    tasks = [Task(Source(run.name), options)]
    report = guarded(run.name, options, partial(_report, run, options, tasks))
    return tasks[-1], report


def _report(run: Run, options: Options, tasks: list[Task], bugs: BugLog) -> Report:
    entries = list(read_journal(run.journal))
    for entry in entries:
        if isinstance(entry, OwnFault):
            raise InternalError(entry.bug)
    recording = make_recording(entries, run.source)
    entries = [entry for entry in entries if _has_a_step(entry, recording)]
    graph = recording.graph
    options = _as_opened(options, recording)
    tasks.append(Task(Source(run.name, graph.binary), options))
    failures = failures_of(recording, entries, run.exit, options.op_timeout)
    messages = [failure.message for failure in failures if failure.kind is None]
    require_sound_machine(messages, Path(run.settings.folder), is_mock=True)

    accuracy = _accuracy(recording, entries, run.settings) if run.settings.goldens else None
    evaluation = Evaluation(
        graph=graph,
        target=target_for(graph.program, options),
        outcome=Outcome(grid=recording.opened.grid if recording.opened else (0, 0)),
        failures=tuple(failures),
        sections=(accuracy,) if accuracy else (),
        bugs=bugs,
    )
    problems = find_problems(evaluation, options)
    sources = _sources(recording, entries)
    report = Report(
        file=run.name,
        verdict=verdict_of(problems),
        findings=tuple(make_finding(problem, graph.lines, _fixes(problem, bugs)) for problem in problems),
        notes=tuple(notes_of(recording, entries)),
        board=evaluation.target.board,
        device=str(DeviceKind.MOCK),
        ttnn_version=ttnn_version(),
        op_count=len(recording.steps),
        accuracy=accuracy,
        tables=(sources,) if sources else (),
    )
    if options.list_steps or options.memory or accuracy:
        report = replace(report, steps=graph.rows())
    if recording.opened and (options.memory or options.repro):
        report = _with_replays(report, evaluation, problems, options)
    return without_prose(report)


def _has_a_step(entry: Entry, recording: Recording) -> bool:
    return not isinstance(entry, Computed | Fault | Scored) or entry.call in recording.steps


def _as_opened(options: Options, recording: Recording) -> Options:
    """For running the calls again on a device like the script's."""
    options = options.without_goldens()
    opened = recording.opened
    if opened is None:
        return options
    fabric = opened.fabric if opened.fabric in FABRIC_CONFIGS else None
    sizes = {"l1_small_size": opened.l1_small_size, "trace_region_size": opened.trace_region_size}
    return replace(options, fabric_config=fabric, **sizes)  # type: ignore[arg-type]


def _fixes(problem: Problem, bugs: BugLog) -> list[Fix]:
    with running_handler(problem.handler, bugs):
        return python_fixes(problem)
    return []


def _with_replays(report: Report, evaluation: Evaluation, problems: Sequence[Problem], options: Options) -> Report:
    """These runs have no say in the verdict."""
    from ..validation.repair.reproduce import find_reproducers

    with DebugEnv.for_device(DeviceKind.MOCK).applied(), Runtime() as runtime:
        evaluator = Evaluator(runtime, options, evaluation.bugs)
        if options.memory:
            replay = evaluator.evaluate(evaluation.graph)
            report = replace(report, memory=report_fields(replay.sections).get("memory"))
        if options.repro:
            report = replace(report, reproducers=tuple(find_reproducers(evaluator, evaluation, problems)))
    return report


def _sources(recording: Recording, entries: Sequence[Entry]) -> StepTable | None:
    by_call = {entry.call: entry.source for entry in entries if isinstance(entry, Computed)}
    if not by_call:
        return None
    counts = Counter(by_call.values())
    shares = listed(f"{counted(counts[source], 'call')} by {source}" for source in ValueSource if counts[source])
    is_emulated = counts.keys() != {ValueSource.SIMULATOR}
    rows = tuple(StepValues(recording.steps[call], (str(by_call[call]),)) for call in sorted(by_call))
    return StepTable("values", f"{'emulated' if is_emulated else 'simulated'}: {shares}", ("computed by",), rows)


def _accuracy(recording: Recording, entries: Sequence[Entry], settings: Settings) -> Accuracy:
    steps = recording.graph.schedule.steps
    rows = {}
    blames = []
    for entry in entries:
        if isinstance(entry, Scored):
            step = steps[recording.steps[entry.call]]
            scores = entry.alone, entry.accumulated
            row = OpAccuracy(
                step.index, step.op.place, entry.result, entry.shape, entry.dtype, *scores, GoldenOrigin.EXACT
            )
            rows[step.index, entry.result] = row
        elif isinstance(entry, Fault) and entry.cause:
            step = steps[recording.steps[entry.call]]
            loss = LossKind.OP if entry.cause is Cause.PRECISION else None
            blames.append(
                Blame(step.index, step.op.place, entry.cause, entry.message, contributors=(step.index,), loss=loss)
            )
    is_simulated = any(isinstance(each, Computed) and each.source is ValueSource.SIMULATOR for each in entries)
    return Accuracy(
        values="kernels" if is_simulated else "emulated",
        ops=tuple(rows[key] for key in sorted(rows)),
        blames=tuple(blames),
        inputs="the script's own",
        goldens=("the same calls in exact arithmetic",),
        tolerance=settings.tolerance,
    )
