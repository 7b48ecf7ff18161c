"""A tensor's shards do not fit its shape, its tiles or its cores."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...device.messages import Complaint, Topic
from ...ir.type_builder import interleaved_like, resharded
from ...model.failure import Kind
from ...model.types import TILE, TensorType
from ...model.wording import counted, dimensions, storage
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.combining import in_sequence
from ..remedies.configs import convolution_proposals, matmul_proposals, takes_convolution_config, takes_program_config
from ..remedies.phrases import given, named_tensors
from ..remedies.placement import keep_in_dram, outside_dram, through_dram
from ..rewriter import Rewriter

_TITLE = "its sharding is not valid"


class InvalidShard(Handler):
    """Describes each sharded tensor of the op, and proposes to do without the shards, or to correct them."""

    kind = Kind.SHARD_INVALID
    pattern = Complaint.SHARDS.pattern

    def explain(self, case: Case) -> Diagnosis:
        facts = [f"{name} ({type}) is {_sharding(type)}" for name, type in named_tensors(case) if type.shard]
        if not facts:
            return Diagnosis(_TITLE, "the sharding that it chooses for itself does not fit its tensors")
        explanation, *notes = reversed(facts)
        return Diagnosis(_TITLE, explanation, tuple(notes))

    def propose(self, case: Case) -> Iterator[Proposal]:
        if takes_convolution_config(case.op):
            yield from convolution_proposals(case, tensors=())
            return
        impossible = [type for type in case.results.values() if _lacks_cores(type)]
        if not impossible:
            yield Proposal("through", "run it on interleaved DRAM, and convert back", partial(through_dram, op=case.op))
        move_operands = partial(Rewriter.convert_operands, op=case.op, types=outside_dram(case.operands))
        keep = in_sequence(move_operands, partial(keep_in_dram, op=case.op))
        yield Proposal("keep", "keep its result interleaved in DRAM", keep)
        if takes_program_config(case.op):
            yield from matmul_proposals(case)
        for type in impossible:
            yield from _redefinitions(type)


class WantsOtherSharding(InvalidShard):
    """For shards that are sound, where the op wants others or none, and for a lack of shards."""

    pattern = Topic.SHARDS.pattern

    def explain(self, case: Case) -> Diagnosis:
        if any(type.shard for _, type in named_tensors(case)):
            return replace(super().explain(case), title="it does not take this sharding")
        return Diagnosis("it does not take these tensors without shards", given(case))


def _redefinitions(old: TensorType) -> Iterator[Proposal]:
    """Proposals to change a layout everywhere. No tensor can have it, so not even a caller can rely on it."""
    new = resharded(old)
    if new.shard and new != old:
        shape = dimensions(new.shard.shape)
        summary = f"correct the definition of its result's layout, which no tensor can have, to {shape} shards"
        yield Proposal("reshard", summary, partial(Rewriter.redefine, old=old, new=new))
    summary = "redefine its result's layout, which no tensor can have, as interleaved DRAM"
    yield Proposal("unshard", summary, partial(Rewriter.redefine, old=old, new=interleaved_like(old)))


def _lacks_cores(type: TensorType) -> bool:
    return _shards_needed(type) > _cores(type)


def _cores(type: TensorType) -> int:
    return sum(cores.size for cores in type.shard.cores) if type.shard else 0


def _shards_needed(type: TensorType) -> int:
    shard = type.shard
    if not shard or shard.distribution or not all(shard.shape):
        return 0
    *rows, columns = type.padded_shape or (1,)
    return math.ceil(math.prod(rows) / shard.shape[0]) * math.ceil(columns / shard.shape[-1])


def _sharding(type: TensorType) -> str:
    assert type.shard
    text = f"{storage(type)}, in shards of {dimensions(type.shard.shape)} on {counted(_cores(type), 'core')}"
    if _lacks_cores(type):
        padded = f"padded to {dimensions(type.padded_shape)}, " if type.padded_shape != type.shape else ""
        return f"{text}; {padded}it needs {_shards_needed(type)} of them"
    if any(extent % TILE for extent in type.shard.shape[-2:]):
        return f"{text}, which are not whole {TILE}x{TILE} tiles"
    return text
