"""A call's values from the model of the chip's arithmetic, or in exact arithmetic."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....device.calls import Operand
from ....dialect.traits import traits_of
from ....dialect.vocabulary import Family
from ....host.chip.formats import stored
from ....host.dataflow import Dataflow
from ....host.exact import Array, NotComputable
from ....host.interpreter import Interpreter, as_held
from ....ir.builder import ProgramBuilder
from ....ir.type_builder import tensor_type
from ....model.scheduler import make_schedule
from ....model.types import DType, TensorType
from ..calls import ScriptCall
from ..lifting.lift import Lifted


class ChipModel:
    """One call as a graph of one op. Its outputs are the op's results, or else the operand that the op writes."""

    def __init__(self, call: ScriptCall, lifted: Lifted, arch: str) -> None:
        """Raises `NotComputable`."""
        self._lifted = lifted
        traits = traits_of(lifted.name)
        if call.prepared and traits.family not in (Family.CONVOLUTION, Family.CONVERSION):
            raise NotComputable("it takes weights that TT-NN has put in an order of its own")
        self._types = [_operand_type(call, lifted, operand) for operand in lifted.operands]
        builder = ProgramBuilder()
        operands = [builder.argument(type) for type in self._types]
        # A convolution may also return its prepared weights.
        results = builder.add(lifted.name, operands, call.results[: traits.results], attributes=lifted.attributes)
        program = builder.finish(*results)
        schedule = make_schedule(program)
        graph = Dataflow(program, schedule, schedule.entries[0], arch)
        graph.mesh = call.mesh
        self.node = graph.nodes[-1]
        self.output_types = [graph.types[value] for value in self.node.outputs]
        self._interpreter = Interpreter(graph)

    def evaluate(self, operands: Sequence[Array], *, emulated: bool) -> list[Array]:
        inputs = []
        for operand, type in zip(self._lifted.operands, self._types, strict=True):
            if isinstance(operand, Operand):
                inputs.append(operands[operand.position])
            else:
                number = as_held(np.asarray(operand), type)
                inputs.append(stored(number, type.dtype) if emulated else number)
        return self._interpreter.evaluate(self.node, inputs, emulated=emulated)


def _operand_type(call: ScriptCall, lifted: Lifted, operand: Operand | int | float) -> TensorType:
    """A number has the data type of the last tensor beside it."""
    if isinstance(operand, Operand):
        return call.operands[operand.position]
    dtype = [call.operands[each.position] for each in lifted.operands if isinstance(each, Operand)][-1].dtype
    if not dtype.is_float and not _holds(dtype, operand):
        raise NotComputable(f"it mixes {dtype} with the number {operand}")
    return tensor_type((), DType.BF16 if dtype.is_block_float else dtype)


def _holds(dtype: DType, number: float) -> bool:
    return bool(as_held(np.asarray(float(number)), tensor_type((), dtype)) == number)
