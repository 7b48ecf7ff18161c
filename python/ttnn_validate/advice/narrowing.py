"""Block-float formats for the weights of matmuls and for key-value caches, as a remedy for a full DRAM."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from ..device import messages
from ..dialect.traits import traits_of
from ..handlers import Case
from ..handlers.case import tensors_among
from ..ir.type_builder import interleaved_like
from ..model.report import Fix
from ..model.schedule import ARGUMENT, RETURN, Schedule
from ..model.types import Buffer, DType, TensorType
from ..model.wording import counted, size
from .spelling import CACHE_FORMAT, WEIGHT_FORMAT, requested
from .weights import Weight, find_caches, find_weights, readers_of

_WIDE = (DType.BF16, DType.F32)
_UNMARKED = "the module marks no argument as a parameter, and the option converts only those that are so marked"


@dataclass(frozen=True, slots=True)
class Narrowing:
    """Which tensors get which format. A cache gets bfp_bf8, since TT-NN writes none in a narrower one."""

    weights: tuple[Weight, ...] = ()
    weight_format: DType = DType.BFP8
    caches: tuple[int, ...] = ()

    def bytes_saved(self, schedule: Schedule) -> int:
        in_weights = sum(_saved(schedule, weight.slot, self.weight_format) for weight in self.weights)
        return in_weights + sum(_saved(schedule, slot, DType.BFP8) for slot in self.caches)

    def fix(self, schedule: Schedule) -> Fix:
        """The change in words and as options, before any trial."""
        parts = []
        settings = {}
        if self.weights:
            parts.append(f"{counted(len(self.weights), 'matmul weight')} as {self.weight_format}")
            settings[WEIGHT_FORMAT] = str(self.weight_format)
        if self.caches:
            parts.append(f"{counted(len(self.caches), 'key-value cache')} as {DType.BFP8}")
            settings[CACHE_FORMAT] = str(DType.BFP8)
        remarks = () if all(weight.is_marked for weight in self.weights) else (_UNMARKED,)
        summary = f"compile with {' and '.join(parts)}, to save {size(self.bytes_saved(schedule))}"
        fix = requested(summary, settings, remarks)
        return replace(fix, lowers_precision=True, bytes_moved=-self._bytes_not_read(schedule))

    def _bytes_not_read(self, schedule: Schedule) -> int:
        total = sum(_saved(schedule, each.slot, self.weight_format) * len(each.readers) for each in self.weights)
        for slot in self.caches:
            for step in readers_of(schedule, slot):
                if step.op.name != RETURN and not traits_of(step.op.name).written_operands:
                    total += _saved(schedule, slot, DType.BFP8)
        return total


def narrowings(case: Case) -> Iterator[Narrowing]:
    """For a lack of DRAM: those that save at least what is missing, the mildest first."""
    schedule = case.schedule
    missing = _bytes_missing(case)
    if missing is None:
        return
    weights = tuple(
        each for each in find_weights(schedule) if _is_wide(schedule, each.slot) and not each.has_own_format
    )
    caches = tuple(slot for slot in find_caches(schedule) if _is_wide(schedule, slot))
    choices = (
        Narrowing(weights),
        Narrowing(caches=caches),
        Narrowing(weights, caches=caches),
        Narrowing(weights, DType.BFP4, caches),
    )
    most_so_far = 0
    for narrowing in choices:
        saved = narrowing.bytes_saved(schedule)
        if saved >= missing and saved > most_so_far:
            most_so_far = saved
            yield narrowing


def narrow_type(type: TensorType, dtype: DType) -> TensorType:
    return interleaved_like(type, dtype=dtype, tiled=True)


def _bytes_missing(case: Case) -> int | None:
    """The least that must be saved. None if saving elsewhere cannot help."""
    shortage = messages.out_of_memory(case.message)
    if shortage is None or shortage.needed > shortage.capacity:
        return None
    if case.op.name != ARGUMENT:
        return (shortage.needed - shortage.largest_free) * shortage.banks
    # The arguments after this one need room too.
    arguments = takewhile(lambda step: step.op.name == ARGUMENT, case.schedule.steps[case.step.index :])
    types = [type for step in arguments for type in tensors_among(step.op.results).values()]
    return sum(type.size_in_bytes for type in types if type.buffer is Buffer.DRAM) - shortage.free * shortage.banks


def _saved(schedule: Schedule, slot: int, dtype: DType) -> int:
    type = schedule.tensor(slot)
    return type.size_in_bytes - narrow_type(type, dtype).size_in_bytes


def _is_wide(schedule: Schedule, slot: int) -> bool:
    type = schedule.tensor(slot)
    return type.dtype in _WIDE and type.buffer is Buffer.DRAM and not type.shard
