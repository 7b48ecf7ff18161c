"""A graph as tt-mlir would compile it with its weights, or its key-value caches, in a block-float format.

That changes signatures and cached functions, so it is not an edit of the text. The graph is built anew from its
schedule, as one function that allocates and frees what the original does.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.builder import GET_DEVICE, ProgramBuilder
from ..ir.conversions import conversion_steps, restated_attributes, restates_types
from ..ir.type_builder import interleaved_like
from ..model.program import Program, Value
from ..model.schedule import ARGUMENT, DEALLOCATE, HOST_CALL, Schedule, Step
from ..model.scheduler import STRUCTURAL_OPS
from ..model.types import Buffer, DType, TensorType
from .narrowing import Narrowing, narrow_type
from .weights import Weight, readers_of

_CASTS_WHAT_IT_WRITES = ("ttnn.fill_cache", "ttnn.update_cache", "ttnn.paged_fill_cache")


def narrowed_program(program: Program, schedule: Schedule, narrowing: Narrowing) -> Program:
    """For a schedule of one entry function."""
    return _Rebuilder(program, schedule, narrowing).build()


class _Rebuilder:
    """Copies a schedule's steps into one function. What a function on the host returns becomes an argument."""

    def __init__(self, program: Program, schedule: Schedule, narrowing: Narrowing) -> None:
        (self._entry,) = schedule.entries
        self._builder = ProgramBuilder(self._entry.function.name, module_attributes=program.attributes)
        self._schedule = schedule
        self._narrowing = narrowing
        self._restates_types = restates_types(program.ops())
        self._weights = {weight.slot: weight for weight in narrowing.weights}
        self._values: dict[int, Value] = {}
        self._to_narrow: list[tuple[Weight, Step]] = []
        self._narrow_copies: dict[int, Value] = {}
        self._freed: set[int] = set()
        self._hoisted: set[int] = set()
        """The steps that were copied ahead of their turn."""
        self._device: Value | None = None

    def build(self) -> Program:
        steps = self._schedule.steps
        self._hoist_weights()
        for step in steps[:-1]:
            if step.op.name != DEALLOCATE:
                self._narrow_new_weights()
            if step.index not in self._hoisted:
                self._copy(step)
            for slot in step.releases:
                self._free(slot, step)
        returned = [self._values[slot] for slot in self._entry.outputs]
        return self._builder.finish(*returned, at=steps[-1].op.location)

    def _hoist_weights(self) -> None:
        """An argument that serves only as a weight stays on the host, and is converted once, before all else."""
        for weight in self._narrowing.weights:
            first, *later = map(self._schedule.producer, weight.lineage)
            type = self._schedule.tensor(weight.lineage[0])
            is_used_once = all(len(readers_of(self._schedule, slot)) == 1 for slot in weight.lineage[:-1])
            if first.op.name != ARGUMENT or type.on_host or not is_used_once or not self._is_only_a_weight(weight):
                continue
            on_host = interleaved_like(type, buffer=Buffer.HOST)
            argument = self._builder.argument(on_host, at=first.op.location, attributes=first.op.attributes)
            self._define(weight.lineage[0], self._converted(argument, type, first), first)
            for step in later:
                self._copy(step)
                self._free(step.operands[0], step)
            self._narrow_new_weights()
            self._hoisted.update(step.index for step in (first, *later))

    def _copy(self, step: Step) -> None:
        op = step.op
        if op.name == DEALLOCATE:
            (slot,) = step.operands
            if not self._schedule.is_retained(slot, step.index):
                self._free(slot, step, force=bool(op.attributes.get("force")))
        elif op.name == GET_DEVICE:
            self._values[step.results[0]] = self._get_device()
        elif op.name in (ARGUMENT, HOST_CALL):
            self._add_arguments(step)
        elif op.name in STRUCTURAL_OPS or any(slot not in self._values for slot in step.operands):
            # The commands of a trace, and what only handles its id. The traced ops are steps of their own.
            return
        else:
            self._add_op(step)

    def _add_arguments(self, step: Step) -> None:
        for slot in step.results:
            type = self._schedule.types[slot]
            if slot in self._narrowing.caches:
                type = narrow_type(self._schedule.tensor(slot), DType.BFP8)
            self._define(slot, self._builder.argument(type, at=step.op.location), step)

    def _add_op(self, step: Step) -> None:
        op = step.op
        operands = [self._values[slot] for slot in step.operands]
        for position, slot in enumerate(step.operands):
            if position == 1 and slot in self._weights and step in self._weights[slot].readers:
                operands[position] = self._narrow_copies[slot]
        written = None
        if op.name in _CASTS_WHAT_IT_WRITES and step.operands[0] in self._narrowing.caches:
            written = operands[1] = self._cast(operands[1], DType.BFP8, step)
        types = [self._schedule.types[slot] for slot in step.results]
        results = self._builder.add(op.name, operands, types, attributes=op.attributes, at=op.location)
        if written:
            self._builder.deallocate(written, at=op.location)
        for slot, value in zip(step.results, results, strict=True):
            self._define(slot, value, step)

    def _define(self, slot: int, value: Value, step: Step) -> None:
        self._values[slot] = value
        if slot in self._weights:
            self._to_narrow.append((self._weights[slot], step))

    def _narrow_new_weights(self) -> None:
        """As in tt-mlir, this comes once what they were made from has been freed."""
        for weight, step in self._to_narrow:
            # The copy is a cached constant, so nothing frees it.
            self._narrow_copies[weight.slot] = self._cast(
                self._values[weight.slot], self._narrowing.weight_format, step
            )
            if self._is_only_a_weight(weight):
                self._free(weight.slot, step)
        self._to_narrow.clear()

    def _is_only_a_weight(self, weight: Weight) -> bool:
        readers = readers_of(self._schedule, weight.slot)
        return all(each in weight.readers and each.operands.count(weight.slot) == 1 for each in readers)

    def _cast(self, value: Value, dtype: DType, step: Step) -> Value:
        return self._converted(value, narrow_type(value.tensor, dtype), step)

    def _converted(self, value: Value, type: TensorType, step: Step) -> Value:
        source = value
        for name, made, texts in conversion_steps(value.tensor, type):
            operands: Sequence[Value] = (source, self._get_device()) if name == "ttnn.to_device" else (source,)
            if self._restates_types:
                texts = {**texts, **restated_attributes(name, made)}
            (result,) = self._builder.add(name, operands, [made], attributes=texts, at=step.op.location)
            if source != value:
                self._builder.deallocate(source, at=step.op.location)
            source = result
        return source

    def _free(self, slot: int, step: Step, force: bool = False) -> None:
        value = self._values.get(slot)
        if value and isinstance(value.type, TensorType) and slot not in self._freed:
            self._freed.add(slot)
            self._builder.deallocate(value, force=force, at=step.op.location)

    def _get_device(self) -> Value:
        """The program's own, which may be a mesh."""
        if self._device is None:
            op = next((step.op for step in self._schedule.steps if step.op.name == GET_DEVICE), None)
            if op is None:
                self._device = self._builder.device()
            else:
                (self._device,) = self._builder.add(op.name, (), [op.results[0].type], attributes=op.attributes)
        return self._device
