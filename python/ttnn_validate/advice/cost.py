"""What a list of edits costs in bytes that move between ops."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..dialect.traits import traits_of
from ..dialect.views import is_view
from ..dialect.vocabulary import Family
from ..handlers.meaning.index import ProgramIndex
from ..model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ..model.program import Op, Program, Value
from ..model.schedule import DEALLOCATE, RETURN, Schedule
from ..model.types import Buffer, TensorType, Type
from .retyping import retyped_op

_TUNING = ("matmul_program_config", "program_config", "conv2d_config", "conv2d_slice_config", "compute_config")


class Traffic:
    """Counts the bytes that the ops of one program read and write outside L1, and those that they only copy."""

    def __init__(self, index: ProgramIndex, schedule: Schedule) -> None:
        self._index = index
        self._schedule = schedule
        self._runs = _runs_by_function(index.program, schedule)
        self._slots: dict[int, list[tuple[Value, int]]] = defaultdict(list)
        """By a value's id: the value, with its slot in each run of its op."""
        for step in schedule.steps:
            for value, slot in zip(step.op.results, step.results, strict=False):
                self._slots[value.id].append((value, slot))

    def added_by(self, edits: Sequence[Edit]) -> int | None:
        """How many more bytes one run moves with the edits made. None if they do not name the ops that change."""
        if not edits or any(isinstance(edit, Redefine) for edit in edits):
            return None
        rewritten = {edit.op.id: edit.op for edit in edits if isinstance(edit, Rewrite)}
        removed = {edit.op_id for edit in edits if isinstance(edit, Remove)}
        retyped = {value.id: value.type for op in rewritten.values() for value in op.results}
        added = 0
        for edit in edits:
            if isinstance(edit, Insert):
                added += self._runs_of(edit.before) * _moved(retyped_op(edit.op, retyped))
        readers = {user.id for op in rewritten.values() for value in op.results for user in self._index.users(value)}
        for op_id in removed | readers | rewritten.keys():
            op = self._index.ops[op_id]
            if op.id in removed:
                added -= self._runs_of(op.id) * _moved(op)
            else:
                added += self._runs_of(op.id) * (_moved(retyped_op(rewritten.get(op.id, op), retyped)) - _moved(op))
        return added + self._added_for_callers(retyped)

    def retunes(self, edits: Sequence[Edit]) -> bool:
        """Whether they change how an op goes about its work. What it then moves within itself is not counted."""
        for edit in edits:
            if isinstance(edit, Rewrite):
                old = self._index.ops[edit.op.id].attributes.texts
                if any(old.get(name) != edit.op.attributes.texts.get(name) for name in _TUNING):
                    return True
        return False

    def _runs_of(self, op_id: int) -> int:
        return self._runs.get(self._index.function_of(op_id).name, 0)

    def _added_for_callers(self, retyped: Mapping[int, Type]) -> int:
        """For the ops of other functions that read a retyped value, and know it by another name."""
        added = 0
        schedule = self._schedule
        for value_id, type in retyped.items():
            for value, slot in self._slots.get(value_id, ()):
                function = schedule.producer(slot).function
                readers = [schedule.steps[index] for index in schedule.users[slot]]
                elsewhere = [each for each in readers if each.function != function and _works(each.op)]
                added += len(elsewhere) * (_outside_l1(type) - _outside_l1(value.type))
        return added


def _runs_by_function(program: Program, schedule: Schedule) -> dict[str, int]:
    """How often each function runs. One that makes cached constants does not count, since it runs only at first."""
    cached = {op.attributes["callee"].name for op in program.ops() if op.name == "ttcore.load_cached"}
    steps_by_op = Counter((step.function, step.op.id) for step in schedule.steps if step.op.id >= 0)
    runs: dict[str, int] = {}
    for (function, _), count in steps_by_op.items():
        if function not in cached:
            runs[function] = max(runs.get(function, 0), count)
    return runs


def _works(op: Op) -> bool:
    return op.name.startswith("ttnn.") and op.name not in (DEALLOCATE, RETURN) and not is_view(op)


def _moved(op: Op) -> int:
    if not _works(op) or traits_of(op.name).family is Family.TRACE:
        return 0
    types = [value.type for value in op.operands + op.results]
    if traits_of(op.name).used_to_convert:
        # A copy within L1 is work for nothing too.
        return sum(type.size_in_bytes for type in types if isinstance(type, TensorType))
    return sum(map(_outside_l1, types))


def _outside_l1(type: Type) -> int:
    if isinstance(type, TensorType) and type.buffer is not Buffer.L1:
        return type.size_in_bytes
    return 0
