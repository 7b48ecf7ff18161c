"""A matmul's program config does not fit its operands."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...device import messages
from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.types import TILE
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.configs import PROGRAM_CONFIG, field, matmul_proposals, set_fields, takes_program_config
from ..remedies.shardings import largest_divisor

_TITLE = "its program config does not fit its operands"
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
    """Sets the matmul's size in tiles beside its config, and proposes another block width, or no config."""

    kind = Kind.PROGRAM_CONFIG
    pattern = Complaint.PROGRAM_CONFIG.pattern

    def explain(self, case: Case) -> Diagnosis:
        if not takes_program_config(case.op) or not case.results or not case.results[0].shape:
            return Diagnosis(_TITLE, "TT-NN refuses the way that the work is divided among the cores")
        settings = []
        for name in _BLOCKING:
            value = field(case.op, PROGRAM_CONFIG, name)
            if value is not None:
                settings.append(f"{name} = {value}")
        notes = (f"the config has {', '.join(settings)}",) if settings else ()
        return Diagnosis(_TITLE, _size_in_tiles(case), notes)

    def propose(self, case: Case) -> Iterator[Proposal]:
        uneven = messages.uneven_blocks(case.message)
        block_width = field(case.op, PROGRAM_CONFIG, "in0_block_w")
        if uneven and isinstance(block_width, int):
            divisor = largest_divisor(uneven.inner_tiles, at_most=block_width)
            edit = partial(set_fields, op=case.op, attribute=PROGRAM_CONFIG, fields={"in0_block_w": str(divisor)})
            yield Proposal("divisor", f"set in0_block_w = {divisor}, which divides K", edit)
        yield from matmul_proposals(case)


def _size_in_tiles(case: Case) -> str:
    left = case.operands[0].padded_shape
    is_transposed = case.op.attributes.get("transpose_a") and len(left) > 1
    inner = left[-2] if is_transposed else left[-1]
    *rows, columns = case.results[0].padded_shape
    return f"in tiles, M = {math.prod(rows) // TILE}, K = {inner // TILE} and N = {columns // TILE}"
