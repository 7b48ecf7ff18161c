"""Makes each step one row of ttnn-visualizer, with its attributes, its tensors and its scratch buffers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from ....device.boards import Grid
from ....device.live.capture import Node
from ....device.live.events import Launch, allocator_alignment
from ....device.live.inspect import is_tensor, read_pool, tensor_spec
from ....device.live.pages import Chunk, read_chunks
from ....device.live.visualizer import Row, Scratch, begin_row, end_row
from ....model.failure import Severity
from ....model.memory import find_region, is_short
from ....model.schedule import ARGUMENT, Step
from ....model.types import Buffer
from ...measurements import Measurements
from ..executor import Executor, Observer

_LONGEST_ATTRIBUTE = 4000


class RowRecorder(Observer):
    """Watches a run inside `long_capture`, and marks where each step's row begins and ends."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._chunks_by_kind: dict[Hashable, list[Chunk]] = {}

    def before(self, executor: Executor, step: Step) -> None:
        executor.caller.capturing = False
        op = step.op
        name = "argument" if op.name == ARGUMENT else op.name
        attributes = {key: text[:_LONGEST_ATTRIBUTE] for key, text in op.attributes.texts.items()}
        record = {
            "name": name,
            "arguments": {"location": op.location.text, **attributes},
            "input_tensor_ids": _tensor_ids(executor, step.operands),
        }
        self.rows.append(Row(record, chunks={}))
        begin_row(name)

    def after(self, executor: Executor, step: Step) -> None:
        failure = executor.failure_at(step)
        # A failure that TT-NN raised has no kind until a handler gives it one.
        ttnn_raised = failure is not None and failure.kind is None
        end_row(failed=ttnn_raised)
        row = self.rows[-1]
        row.record["output_tensor_ids"] = _tensor_ids(executor, step.results)
        if failure and failure.severity is Severity.ERROR:
            row.record["error"] = {"type": str(failure.kind or "RuntimeError"), "message": failure.message}
        row.chunks.update(self._l1_chunks(executor))

    def _l1_chunks(self, executor: Executor) -> dict[int, list[Chunk]]:
        """The chunks of each block in L1, by address. Blocks of one kind are spread alike, so each is read once."""
        kinds = _kinds_of_l1_blocks(executor)
        unread = {address for address, kind in kinds.items() if kind not in self._chunks_by_kind}
        if unread:
            for address, chunks in read_chunks(executor.session.device, unread).items():
                self._chunks_by_kind[kinds[address]] = chunks
        return {address: self._chunks_by_kind[kind] for address, kind in kinds.items()}


def _kinds_of_l1_blocks(executor: Executor) -> dict[int, Hashable]:
    """By address. A tensor's kind is its size and type. Any other block is a kind of its own."""
    values = executor.values
    kinds: dict[int, Hashable] = {}
    for buffer in (Buffer.L1, Buffer.L1_SMALL):
        pool = values.with_owners(read_pool(executor.session.device, buffer))
        for block in pool.blocks:
            if block.slots:
                kinds[block.address] = (block.size, tensor_spec(values.handles[block.slots[0]]))
            else:
                kinds[block.address] = block
    return kinds


def _tensor_ids(executor: Executor, slots: Iterable[int]) -> list[int]:
    handles = (executor.values.handles[slot] for slot in slots)
    return [handle.tensor_id for handle in handles if is_tensor(handle)]


def scratch_by_step(measured: Measurements, launches: Sequence[Sequence[Launch]], grid: Grid) -> list[Scratch]:
    """The scratch buffers that the profiler measured, in the visualizer's form."""
    base = find_region(measured.regions, Buffer.L1).base
    alignment = allocator_alignment()

    def node(offset: int, size: int, cores: str) -> Node:
        return {"address": base + offset, "size": size, "core_range_set": cores, "globally_allocated": "0"}

    def program(launch: Launch) -> list[Node]:
        placed = zip(launch.offsets(alignment), launch.buffers, strict=True)
        return [node(offset, buffer.size, buffer.cores) for offset, buffer in placed]

    rows, columns = grid
    every_core = f"{{[0-0 - {columns - 1}-{rows - 1}]}}"
    by_step = []
    for step, ran in zip(measured.steps, launches, strict=True):
        programs = [program(launch) for launch in ran]
        figures = measured.figures[step.figures]
        if figures.scratch and is_short(figures.headroom):
            # Of a refused program, only the end of its buffers is known.
            by_step.append(Scratch(programs, refused=[node(0, figures.scratch, every_core)]))
        else:
            by_step.append(Scratch(programs))
    return by_step
