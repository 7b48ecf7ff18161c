"""The search for any refusal: the same op on the same values, stored in other ways."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from ...device.boards import Grid, usual_grid
from ...dialect.traits import traits_of, written_positions
from ...dialect.vocabulary import Family
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.program import Op
from ...model.prose import Prose
from ...model.schedule import DEALLOCATE
from ...model.scheduler import STRUCTURAL_OPS
from ...model.types import Buffer, TensorType
from ...model.wording import counted, listed, paging, storage
from ..base import Proposal
from ..case import Case
from ..rewriter import Rewriter
from .placement import outside_dram
from .shardings import SHARDINGS

Types = Mapping[int, TensorType]
"""By the position of an operand, or of a result."""

MOST_GUESSES = 24
_OPERANDS_ONE_BY_ONE = 6
_CONVERSIONS_DROPPED = 2
_STORAGE_OPS = ("ttnn.to_layout", "ttnn.to_memory_config")
_MAY_DEPEND_ON_STORAGE = frozenset(
    {
        Kind.CB_CLASH,
        Kind.CB_OVERFLOW,
        Kind.DRAM_OOM,
        Kind.DTYPE_UNSUPPORTED,
        Kind.L1_FRAGMENTATION,
        Kind.L1_OOM,
        Kind.LAYOUT_UNSUPPORTED,
        Kind.OP_REJECTED,
        Kind.PROGRAM_CONFIG,
        Kind.SHARD_INVALID,
    }
)


@dataclass(frozen=True, slots=True)
class Guess:
    """Other types for some of an op's tensors. Nothing says that TT-NN takes them, so it is asked first."""

    operands: Types
    results: Types = field(default_factory=dict)
    dropped: int = 0
    """Its one operand is not converted, but taken from before this many conversions."""

    def proposals(self, case: Case) -> Iterator[Proposal]:
        """The guess as an edit of this op. There is none if it lacks the conversions to drop."""
        if not self.dropped:
            yield Proposal(f"guess {self}", self._summary(case), lambda rewriter: self._convert(rewriter, case.op))
            return
        ((position, type),) = self.operands.items()
        conversions = _conversions_before(case, position)[: self.dropped]
        if conversions and conversions[-1].operands[0].type == type:
            summary = Prose(f"leave operand {position} {storage(type)}, as it is before ", conversions[-1].place.prose)
            yield Proposal(f"guess {self}", summary, lambda rewriter: self._drop(rewriter, case.op, conversions))

    def _convert(self, rewriter: Rewriter, op: Op) -> None:
        rewriter.convert_operands(op, self.operands)
        rewriter.convert_results(op, self.results)

    def _drop(self, rewriter: Rewriter, op: Op, conversions: list[Op]) -> None:
        (position,) = self.operands
        source = conversions[-1].operands[0]
        rewriter.convert_results(op, self.results)
        rewriter.set_operand(op, position, source)
        for conversion in conversions:
            users = rewriter.users(conversion.results[0])
            if all(user.name == DEALLOCATE for user in users):
                for unused in (conversion, *users):
                    rewriter.remove(unused)
        for user in rewriter.users(source):
            if user.name == DEALLOCATE and user.id < op.id:
                rewriter.remove(user)
                rewriter.after(op).insert(0, user)

    def _summary(self, case: Case) -> str:
        by_change: dict[str, list[str]] = {}
        for position, type in sorted(self.operands.items()):
            by_change.setdefault(_change(case.operands[position], type), []).append(str(position))
        parts = [
            f"{'operand' if len(positions) == 1 else 'operands'} {listed(positions)} {change}"
            for change, positions in by_change.items()
        ]
        if not parts:
            return "have it write to interleaved DRAM, and convert its result back after"
        back = ", and convert its result back after" if self.results else ""
        return f"make {listed(parts)} before it{back}"


def _change(old: TensorType, new: TensorType) -> str:
    assert new.layout
    words = [paging(new.tiled)] if new.tiled != old.tiled else []
    if new.shard:
        cores = counted(sum(cores.size for cores in new.shard.cores), "core")
        words.append(f"{new.layout.memory_layout.replace('_', '-')} on {cores}")
    elif old.shard or new.buffer is not old.buffer:
        words.append(f"interleaved in {new.buffer.name}")
    return ", ".join(words)


def may_depend_on_storage(case: Case, kind: Kind) -> bool:
    """Whether this is a refusal, of an op that may be given its tensors in other ways."""
    op = case.op
    traits = traits_of(op.name)
    is_a_refusal = case.failure.kind is None and kind in _MAY_DEPEND_ON_STORAGE
    is_a_call_of_ttnn = op.name.startswith("ttnn.") and op.name not in STRUCTURAL_OPS
    is_about_storage = traits.family in (Family.CONVERSION, Family.WEIGHT_PREPARATION, Family.TRACE)
    if not is_a_refusal or not is_a_call_of_ttnn or is_about_storage or traits.bound_to_operand_memory:
        return False
    return bool(_free_operands(case))


def _free_operands(case: Case) -> Types:
    """Those on the device that may be copied. A copy of one that is written in place would get the write instead."""
    written = written_positions(case.op)
    return {position: type for position, type in case.operands.items() if position not in written and not type.on_host}


def storage_guesses(case: Case) -> list[Guess]:
    """What to try for a refusal that may depend on storage, the cheapest on the chip first."""
    free = _free_operands(case)
    distinct: list[Guess] = []
    for guess in _guesses(case, free):
        operands = {position: type for position, type in guess.operands.items() if type.layout != free[position].layout}
        guess = Guess(operands, guess.results, guess.dropped)
        if (operands or guess.results) and guess not in distinct:
            distinct.append(guess)
    return distinct[:MOST_GUESSES]


def _guesses(case: Case, free: Types) -> Iterator[Guess]:
    singly = dict(islice(free.items(), _OPERANDS_ONE_BY_ONE))
    for position in singly:
        for count, conversion in enumerate(_conversions_before(case, position), start=1):
            yield Guess({position: conversion.operands[0].tensor}, dropped=count)
    # All at once, since an op may check one of its indices, and misread another.
    yield Guess(_indices_in_rows(free))
    for position, type in singly.items():
        yield Guess({position: _paged(type, not type.tiled)})
        yield Guess(outside_dram({position: type}))
    first = min(free)
    pagings: tuple[Callable[[int, TensorType], bool], ...] = (
        lambda position, type: type.tiled,
        # Values in tiles and indices in rows, as most ops have them.
        lambda position, type: type.dtype.is_float,
        lambda position, type: True,
        lambda position, type: False,
        lambda position, type: position == first,
    )
    for is_tiled in pagings:
        operands = {position: _paged(type, is_tiled(position, type)) for position, type in free.items()}
        yield Guess(operands, outside_dram(case.results))
    yield from _sharded_guesses(case, free, case.target.setup.grid or usual_grid(case.target.arch))
    yield Guess({position: interleaved_like(type, buffer=Buffer.L1) for position, type in free.items()})


def _sharded_guesses(case: Case, free: Types, grid: Grid) -> Iterator[Guess]:
    """Each sharding for the first operand with values, and then for all of them and the results."""
    indices = _indices_in_rows(free)
    values = {position: type for position, type in free.items() if type.dtype.is_float}
    for sharding in SHARDINGS:
        sharded = {position: new for position, type in values.items() if (new := sharding(type, grid))}
        results = {position: new for position, type in case.results.items() if (new := sharding(type, grid))}
        if sharded:
            first = min(sharded)
            yield Guess({**indices, first: sharded[first]})
            yield Guess({**indices, **sharded}, results)


def _indices_in_rows(free: Types) -> Types:
    return {position: _paged(type, False) for position, type in free.items() if type.tiled and not type.dtype.is_float}


def _paged(type: TensorType, tiled: bool) -> TensorType:
    """In interleaved DRAM. Block floats exist only in tiles."""
    return interleaved_like(type, tiled=tiled or type.dtype.is_block_float)


def _conversions_before(case: Case, position: int) -> list[Op]:
    """The ops of its function that only changed how this operand is stored on the device, the last of them first."""
    conversions: list[Op] = []
    step = case.step
    while len(conversions) < _CONVERSIONS_DROPPED:
        value = step.op.operands[position]
        step = case.schedule.producer(step.operands[position])
        if step.op.name not in _STORAGE_OPS or step.op.results != (value,):
            break
        source = step.op.operands[0].tensor
        if source.on_host or source.dtype is not value.tensor.dtype:
            break
        conversions.append(step.op)
        position = 0
    return conversions
