"""One op of a dataflow graph."""

from __future__ import annotations

from dataclasses import dataclass

from ..dialect.traits import written_positions
from ..model.program import Op
from ..model.schedule import ARGUMENT, HOST_CALL
from ..model.scheduler import STRUCTURAL_OPS
from .ops.registry import SEMANTICS
from .semantics import OpRole

_TAKEN_AS_GIVEN = frozenset({ARGUMENT} | (STRUCTURAL_OPS - {HOST_CALL}))


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """An op as a pure function from some of the graph's values to others."""

    step: int
    op: Op
    inputs: tuple[int, ...]
    """One for each of the op's operands."""
    outputs: tuple[int, ...]
    on_cpu: bool = False
    destinations: int = 0
    """The number of trailing operands that only lend their memory."""

    @property
    def role(self) -> OpRole:
        if self.is_argument:
            return OpRole.CREATE
        semantics = SEMANTICS.get(self.op.name)
        return semantics.role if semantics else OpRole.COMPUTE

    @property
    def is_argument(self) -> bool:
        """Whether its value comes from outside the graph."""
        return self.op.name in _TAKEN_AS_GIVEN

    @property
    def overwritten(self) -> dict[int, int]:
        """For each of its last outputs that is an operand's new value, that operand's position."""
        positions = written_positions(self.op)
        return dict(zip(reversed(self.outputs), reversed(positions), strict=False))
