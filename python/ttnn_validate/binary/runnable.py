"""What a program must be for the runtime to take it."""

from __future__ import annotations

from ..dialect.structure import check_storage, check_structure
from ..ir.stages import require_ttnn
from ..model.errors import TranslationError
from ..model.program import Program
from ..model.schedule import Schedule
from ..model.scheduler import make_schedule
from ..model.types import TensorType


def runnable_schedule(program: Program) -> Schedule:
    """The program's schedule, or a `TranslationError` that says why it has none."""
    on_device = [function for function in program.functions if not function.on_host]
    names = {op.name for function in on_device for op in function.ops}
    # A graph that the compiler folded away still has TTNN layouts on its arguments.
    arguments = (argument.value.type for function in on_device for argument in function.arguments)
    has_layouts = any(isinstance(type, TensorType) and type.layout for type in arguments)
    require_ttnn(names, may_be_empty=has_layouts)
    check_structure(program)
    schedule = make_schedule(program)
    if not schedule.entries:
        raise TranslationError("the module has no function that can be run")
    for slot, type in enumerate(schedule.types):
        if isinstance(type, TensorType):
            check_storage(type, schedule.producer(slot).op.line)
    return schedule
