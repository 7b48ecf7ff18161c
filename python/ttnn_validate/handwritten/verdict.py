"""Decides from a recording what failed. A refusal that the script caught is no failure."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.errors import DeviceError
from ..model.failure import Failure, Kind
from ..model.prose import Prose
from ..runtime.machine import excusing_the_host
from .journal import Entry, Fault, Note, Refusal, ending_of
from .process import Exit
from .recording import Recording

_LISTED_NOTES = 12


def failures_of(recording: Recording, entries: Sequence[Entry], exit: Exit, timeout: float) -> list[Failure]:
    """In execution order. Raises `DeviceError` if the process was killed from outside."""
    faults = dict.fromkeys(entry for entry in entries if isinstance(entry, Fault))
    failures = [Failure(recording.steps[each.call], each.message, each.kind, each.severity) for each in faults]
    ended = ending_of(entries)
    if ended is None:
        failures += _death(recording, exit, timeout)
    elif ended.refused_call is not None:
        failures.append(_refusal(recording, ended.refused_call))
    elif ended.error and not ended.by_unknown_value:
        failures.append(Failure(recording.end_step, ended.error, Kind.SCRIPT_FAILED))
    if not failures and not recording.steps:
        failures.append(Failure.unchecked(recording.end_step, "it made no call on a device"))
    return sorted(failures, key=lambda failure: failure.step)


def notes_of(recording: Recording, entries: Sequence[Entry]) -> list[str]:
    ended = ending_of(entries)
    notes = [entry.text for entry in entries if isinstance(entry, Note)]
    for number, record in enumerate(recording.calls):
        if isinstance(record.outcome, Refusal) and not (ended and ended.refused_call == number):
            place = recording.graph.schedule.steps[recording.steps[number]].op.place
            first_line = record.outcome.message.partition("\n")[0]
            notes.append(str(Prose("the script caught TT-NN's refusal of ", place.prose, f": {first_line}")))
    notes = list(dict.fromkeys(notes))
    if len(notes) > _LISTED_NOTES:
        notes[_LISTED_NOTES:] = [f"and {len(notes) - _LISTED_NOTES:,} more such notes"]
    return notes


def _refusal(recording: Recording, call: int) -> Failure:
    refusal = recording.calls[call].outcome
    assert isinstance(refusal, Refusal)
    pools = []
    for pool in refusal.pools:
        blocks = []
        for block in pool.blocks:
            slots = tuple(recording.slots[value] for value in block.slots if value in recording.slots)
            blocks.append(replace(block, slots=slots))
        pools.append(replace(pool, blocks=tuple(blocks)))
    failure = Failure(
        recording.steps[call],
        refusal.message,
        refusal.kind,
        position=refusal.position,
        culprit=None if refusal.freed_by is None else recording.steps.get(refusal.freed_by),
        pools=tuple(pools),
    )
    return excusing_the_host(failure)


def _death(recording: Recording, exit: Exit, timeout: float) -> Iterator[Failure]:
    """For a process that ended before its script had."""
    if exit.status < 0 and not exit.crashed:
        raise DeviceError(f"the script was killed by {signal.Signals(-exit.status).name}, so there is no verdict")
    cause = f"it ended the process with status {exit.status}"
    if exit.crashed:
        killer = signal.Signals(-exit.status)
        cause = f"TT-NN was killed by {killer.name} ({signal.strsignal(killer)})"
    if not recording.calls or recording.calls[-1].outcome is not None:
        if exit.status or exit.hung:
            yield Failure(recording.end_step, cause.replace("TT-NN was", "it was"), Kind.SCRIPT_FAILED)
        return
    step = recording.graph.schedule.steps[recording.steps[len(recording.calls) - 1]]
    if exit.hung:
        yield Failure(step.index, f"TT-NN did not return within {timeout:g} seconds", Kind.HANG)
    elif step.op.operands and step.op.operands[0].tensor.on_host:
        # TT-NN does not check that, and follows a null pointer.
        yield Failure(step.index, f"operand 0 is on the host, and {cause}", Kind.HOST_OPERAND, position=0)
    else:
        yield Failure(step.index, cause, Kind.CRASH)
