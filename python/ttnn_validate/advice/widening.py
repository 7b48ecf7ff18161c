"""One wider format for all the weights of matmuls, as a remedy for a loss of precision.

tt-mlir converts a weight in a cached function, so a wider one changes signatures, and is not an edit of the text.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..handlers import Case
from ..handlers.remedies.widening import WIDER_FORMATS
from ..ir.attributes import make_attributes
from ..ir.conversions import restated_attributes
from ..ir.type_builder import interleaved_like
from ..model.accuracy import Cause
from ..model.program import Op, Program
from ..model.report import Fix
from ..model.schedule import Schedule
from ..model.types import DType, TensorType
from ..model.wording import counted
from .retyping import retyped_op
from .spelling import NO_FORMAT, WEIGHT_FORMAT, requested
from .weights import Weight, find_weights

_OWN_FORMATS = (
    "a weight's own ttcore.weight_dtype comes before this option, so change that too "
    "(tt-xla sets it in apply_weight_dtype_overrides)"
)


@dataclass(frozen=True, slots=True)
class Widening:
    """Which weights get which format."""

    weights: tuple[Weight, ...]
    format: DType

    def fix(self, schedule: Schedule) -> Fix:
        """The change in words and as options, before any trial."""
        remarks = [_OWN_FORMATS] if any(weight.has_own_format for weight in self.weights) else []
        value = str(self.format) if self.format.is_block_float else NO_FORMAT
        summary = f"compile with matmul weights as {self.format}, which widens {counted(len(self.weights), 'weight')}"
        added = 0
        for weight in self.weights:
            type = schedule.tensor(weight.slot)
            added += (self._wider(type).size_in_bytes - type.size_in_bytes) * len(weight.readers)
        return replace(requested(summary, {WEIGHT_FORMAT: value}, remarks), bytes_moved=added)

    def program(self, original: Program, schedule: Schedule) -> Program:
        """The same functions and ops, with the wider types."""
        types = self._types_by_value(schedule)
        functions = []
        for function in original.functions:
            arguments = [
                replace(each, value=replace(each.value, type=types.get(each.value.id, each.value.type)))
                for each in function.arguments
            ]
            ops = [_with_types(op, types) for op in function.ops]
            functions.append(replace(function, arguments=tuple(arguments), ops=tuple(ops)))
        return replace(original, functions=tuple(functions))

    def _types_by_value(self, schedule: Schedule) -> dict[int, TensorType]:
        """Each function that makes or reads a tensor has a value of its own for it."""
        slots = {slot for weight in self.weights for slot in _narrow_slots(schedule, weight)}
        types = {}
        for step in schedule.steps:
            for value, slot in zip(step.op.operands + step.op.results, step.operands + step.results, strict=False):
                if slot in slots:
                    types[value.id] = self._wider(value.tensor)
        return types

    def _wider(self, type: TensorType) -> TensorType:
        return interleaved_like(type, dtype=self.format, buffer=type.buffer)


def widenings(case: Case) -> Iterator[Widening]:
    """For a mismatch to which the rounding of some weight adds. The narrower format comes first."""
    schedule = case.schedule
    narrow = [weight for weight in find_weights(schedule) if _is_narrowed_here(schedule, weight)]
    rounding = {schedule.producers[slot] for weight in narrow for slot in _narrow_slots(schedule, weight)}
    if rounding.isdisjoint(_lossy_steps(case)):
        return
    for wider in WIDER_FORMATS:
        weights = tuple(weight for weight in narrow if schedule.tensor(weight.slot).dtype.bits < wider.bits)
        if weights:
            yield Widening(weights, wider)


def _lossy_steps(case: Case) -> Sequence[int]:
    for blame in case.accuracy.blames if case.accuracy else ():
        if blame.step == case.step.index and blame.cause is Cause.PRECISION:
            return blame.step, *blame.contributors
    return ()


def _narrow_slots(schedule: Schedule, weight: Weight) -> list[int]:
    return [slot for slot in weight.lineage if schedule.tensor(slot).dtype.is_block_float]


def _is_narrowed_here(schedule: Schedule, weight: Weight) -> bool:
    """No option widens a weight that the caller hands over as a block float."""
    slots = _narrow_slots(schedule, weight)
    is_sharded = any(schedule.tensor(slot).shard for slot in slots)
    return weight.slot in slots and weight.lineage[0] not in slots and not is_sharded


def _with_types(op: Op, types: Mapping[int, TensorType]) -> Op:
    op = retyped_op(op, types)
    if not op.results or op.results[0].id not in types:
        return op
    # Older releases repeat the result's type in attributes.
    restated = restated_attributes(None, op.results[0].tensor)
    texts = {name: restated.get(name, text) for name, text in op.attributes.texts.items()}
    return replace(op, attributes=make_attributes(texts))
