"""Makes each step one row of ttnn-visualizer, with its attributes, its tensors and its scratch buffers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..device.boards import Grid
from ..device.live.capture import Node
from ..device.live.events import Launch, allocator_alignment
from ..device.live.inspect import is_tensor
from ..device.live.visualizer import Scratch, begin_row, end_row
from ..model.failure import Severity
from ..model.memory import MemoryProfile
from ..model.schedule import ARGUMENT, Step
from ..model.types import Buffer
from .executor import Executor, Observer

_LONGEST_ATTRIBUTE = 4000


class RowRecorder(Observer):
    def __init__(self) -> None:
        self.records: list[dict[str, Any]] = []
        """As TT-NN's Python wrappers would record each call."""

    def before(self, executor: Executor, step: Step) -> None:
        executor.capturing = False
        op = step.op
        name = "argument" if op.name == ARGUMENT else op.name
        arguments = {key: text[:_LONGEST_ATTRIBUTE] for key, text in op.attributes.texts.items()}
        self.records.append(
            {
                "name": name,
                "arguments": {"location": op.location.text, **arguments},
                "input_tensor_ids": _tensor_ids(executor, step.operands),
            }
        )
        begin_row(name)

    def after(self, executor: Executor, step: Step) -> None:
        failure = executor.failure_at(step)
        end_row(failed=failure is not None and failure.kind is None)
        self.records[-1]["output_tensor_ids"] = _tensor_ids(executor, step.results)
        if failure and failure.severity is Severity.ERROR:
            self.records[-1]["error"] = {"type": str(failure.kind or "RuntimeError"), "message": failure.message}


def _tensor_ids(executor: Executor, slots: Iterable[int]) -> list[int]:
    handles = (executor.values.handles[slot] for slot in slots)
    return [handle.tensor_id for handle in handles if is_tensor(handle)]


def scratch_by_step(profile: MemoryProfile, launches: Sequence[Sequence[Launch]], grid: Grid) -> list[Scratch]:
    base, alignment = profile.region(Buffer.L1).base, allocator_alignment()

    def node(offset: int, size: int, cores: str) -> Node:
        return {"address": base + offset, "size": size, "core_range_set": cores, "globally_allocated": "0"}

    def program(launch: Launch) -> list[Node]:
        placed = zip(launch.offsets(alignment), launch.buffers, strict=True)
        return [node(offset, buffer.size, buffer.cores) for offset, buffer in placed]

    # Of a refused program, only the end of its buffers is known.
    every_core = f"{{[0-0 - {grid[1] - 1}-{grid[0] - 1}]}}"
    return [
        Scratch(list(map(program, ran)), [node(0, op.scratch, every_core)] if op.scratch and op.is_short else ())
        for op, ran in zip(profile.ops, launches, strict=True)
    ]
