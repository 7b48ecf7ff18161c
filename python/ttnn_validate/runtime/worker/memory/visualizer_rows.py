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
from ....model.memory import MemoryProfile
from ....model.schedule import ARGUMENT, Step
from ....model.types import Buffer
from ..executor import Executor, Observer

_LONGEST_ATTRIBUTE = 4000


class RowRecorder(Observer):
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._chunks: dict[Hashable, list[Chunk]] = {}

    def before(self, executor: Executor, step: Step) -> None:
        executor.capturing = False
        op = step.op
        name = "argument" if op.name == ARGUMENT else op.name
        attributes = {key: text[:_LONGEST_ATTRIBUTE] for key, text in op.attributes.texts.items()}
        arguments, inputs = {"location": op.location.text, **attributes}, _tensor_ids(executor, step.operands)
        self.rows.append(Row({"name": name, "arguments": arguments, "input_tensor_ids": inputs}, {}))
        begin_row(name)

    def after(self, executor: Executor, step: Step) -> None:
        failure, row = executor.failure_at(step), self.rows[-1]
        end_row(failed=failure is not None and failure.kind is None)
        row.record["output_tensor_ids"] = _tensor_ids(executor, step.results)
        if failure and failure.severity is Severity.ERROR:
            row.record["error"] = {"type": str(failure.kind or "RuntimeError"), "message": failure.message}
        row.chunks.update(self._l1_chunks(executor))

    def _l1_chunks(self, executor: Executor) -> dict[int, list[Chunk]]:
        """Tensors of one type are spread over the cores alike, so each type is read once."""
        device, values = executor.session.device, executor.values
        pools = (values.with_owners(read_pool(device, buffer)) for buffer in (Buffer.L1, Buffer.L1_SMALL))
        kinds: dict[int, Hashable] = {
            block.address: (block.size, tensor_spec(values.handles[block.slots[0]])) if block.slots else block
            for pool in pools
            for block in pool.blocks
        }
        if new := {address for address, kind in kinds.items() if kind not in self._chunks}:
            self._chunks |= {kinds[address]: chunks for address, chunks in read_chunks(device, new).items()}
        return {address: self._chunks[kind] for address, kind in kinds.items()}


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
