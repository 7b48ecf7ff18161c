"""A tensor's shards do not fit its shape, its tiles or its cores."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...ir.type_builder import interleaved_like, resharded
from ...model.failure import Kind
from ...model.types import TILE, TensorType
from ...model.wording import counted, storage
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import CONVOLUTIONS, MATMULS, convolution_proposals, in_sequence, matmul_proposals
from ..remedies.placement import keep_in_dram, outside_dram, through_dram
from ..rewriter import Rewriter


class InvalidShard(Handler):
    kind = Kind.SHARD_INVALID
    pattern = r"must be tile \{\d+, \d+\} sized|Number of shards along|[Ss]hard (shape|height|width|spec)\b"

    def explain(self, case: Case) -> Diagnosis:
        named = [(f"operand {position}", type) for position, type in case.operands.items()]
        named += [("its result", type) for type in case.results.values()]
        facts = [f"{name} ({type}) is {_sharding(type)}" for name, type in named if type.shard]
        explanation, *notes = reversed(facts or ["the sharding that it chooses for itself does not fit its tensors"])
        return Diagnosis("its sharding is not valid", explanation, tuple(notes))

    def propose(self, case: Case) -> Iterator[Proposal]:
        impossible = [type for type in case.results.values() if _shards_needed(type) > _cores(type)]
        if case.op.name in CONVOLUTIONS:
            yield from convolution_proposals(case, ())
            return
        if not impossible:
            yield Proposal("through", "run it on interleaved DRAM, and convert back", partial(through_dram, op=case.op))
        operands = partial(Rewriter.convert_operands, op=case.op, types=outside_dram(case.operands))
        keep = in_sequence(operands, partial(keep_in_dram, op=case.op))
        yield Proposal("keep", "keep its result interleaved in DRAM", keep)
        yield from matmul_proposals(case) if case.op.name in MATMULS else ()
        # No tensor can have such a layout, so not even a caller can rely on it.
        for old in impossible:
            if (new := resharded(old)).shard and new != old:
                shape = "x".join(map(str, new.shard.shape))
                summary = f"correct the definition of its result's layout, which no tensor can have, to {shape} shards"
                yield Proposal("reshard", summary, partial(Rewriter.redefine, old=old, new=new))
            summary = "redefine its result's layout, which no tensor can have, as interleaved DRAM"
            yield Proposal("unshard", summary, partial(Rewriter.redefine, old=old, new=interleaved_like(old)))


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
    text = f"{storage(type)}, in shards of {'x'.join(map(str, type.shard.shape))} on {counted(_cores(type), 'core')}"
    if _shards_needed(type) > _cores(type):
        padded = f"padded to {'x'.join(map(str, type.padded_shape))}, " if type.padded_shape != type.shape else ""
        return f"{text}; {padded}it needs {_shards_needed(type)} of them"
    return f"{text}, which are not whole {TILE}x{TILE} tiles" if any(n % TILE for n in type.shard.shape[-2:]) else text
