"""Puts the graphs of each model on one device, where each runs beside what the others keep."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ..model.errors import InputError, UsageError
from ..model.residents import Holdings, Residents, left_by_others
from ..model.types import Resident
from ..model.wording import counted, size
from .inputs.graph import load_graph
from .tasks import Task


def on_one_device(tasks: Sequence[Task]) -> list[Task]:
    """An export is one model, and all the files that are in no export are another."""
    shared = list(tasks)
    for export in dict.fromkeys(task.export for task in tasks):
        positions = [position for position, task in enumerate(tasks) if task.export == export and task.report is None]
        for position, task in zip(positions, _of_one_model([tasks[at] for at in positions]), strict=True):
            shared[position] = task
    return shared


def _of_one_model(tasks: Sequence[Task]) -> list[Task]:
    if len(tasks) < 2:
        return list(tasks)
    residents = Residents()
    holdings: list[Holdings] = []
    notes = []
    for task in tasks:
        name = os.path.basename(task.source.name)
        try:
            holdings.append(residents.holdings(name, load_graph(task.source.read()).program))
        except (InputError, UsageError) as reason:
            holdings.append({})
            if not getattr(reason, "dialect", None):
                notes.append(f"what {name} keeps on the device is not counted: {reason}")

    shared = []
    for position, task in enumerate(tasks):
        kept = left_by_others(holdings[position], holdings[:position] + holdings[position + 1 :])
        options = replace(task.options, residents=kept, retain_inputs=True)
        shared.append(replace(task, options=options, notes=(*task.notes, _in_words(kept), *notes)))
    return shared


def _in_words(residents: Sequence[Resident]) -> str:
    if not residents:
        return "the model's other graphs keep no weight or cached constant on the device that this one lacks"
    total = size(sum(resident.type.size_in_bytes for resident in residents))
    return (
        f"it ran beside {total} in {counted(len(residents), 'tensor')} that the model's other graphs keep on the device"
    )
