"""A matmul's program config does not fit its operands."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...model.failure import Kind
from ...model.types import TILE
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import MATMULS, PROGRAM_CONFIG, field, matmul_proposals, set_fields

_BLOCKING = (
    "in0_block_w",
    "per_core_m",
    "per_core_n",
    "out_block_h",
    "out_block_w",
    "out_subblock_h",
    "out_subblock_w",
)


class BadProgramConfig(Handler):
    kind = Kind.PROGRAM_CONFIG
    pattern = r"Matmul\w*ProgramConfig:|\b(in0_block_w|per_core_[MN]|out_(sub)?block_[hw])\b"

    def explain(self, case: Case) -> Diagnosis:
        title = "its program config does not fit its operands"
        if case.op.name not in MATMULS or not case.results or not case.results[0].shape:
            return Diagnosis(title, "TT-NN refuses the way that the work is divided among the cores")
        left = case.operands[0].padded_shape
        inner = left[-2 if case.op.attributes.get("transpose_a") and len(left) > 1 else -1]
        *rows, columns = case.results[0].padded_shape
        tiles = f"M = {math.prod(rows) // TILE}, K = {inner // TILE} and N = {columns // TILE}"
        values = ((name, field(case.op, PROGRAM_CONFIG, name)) for name in _BLOCKING)
        config = ", ".join(f"{name} = {value}" for name, value in values if value is not None)
        return Diagnosis(title, f"in tiles, {tiles}", (f"the config has {config}",) if config else ())

    def propose(self, case: Case) -> Iterator[Proposal]:
        inner, block = case.number(r"Kt \((\d+)\) must be divisible"), field(case.op, PROGRAM_CONFIG, "in0_block_w")
        if inner and isinstance(block, int):
            divisor = max((width for width in range(1, min(block, inner) + 1) if inner % width == 0), default=1)
            edit = partial(set_fields, op=case.op, attribute=PROGRAM_CONFIG, fields={"in0_block_w": str(divisor)})
            yield Proposal("divisor", f"set in0_block_w = {divisor}, which divides K", edit)
        yield from matmul_proposals(case)
