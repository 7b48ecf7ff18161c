"""How a script, in which a handle is a variable, does what a `ttnn.deallocate` does."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.deallocation import Effect, effect_of
from ..model.schedule import Schedule, Step


@dataclass(frozen=True, slots=True)
class ScriptedDeallocation:
    """What a script must do for one deallocation: make a call, delete the variable, both or neither."""

    call: str | None = None
    deletes_variable: bool = False
    is_forced: bool = False


def scripted_deallocation(
    schedule: Schedule, step: Step, variable: str, *, retain_inputs: bool
) -> ScriptedDeallocation:
    """`variable` is what the script calls the step's operand."""
    effect = effect_of(schedule, step, retain_inputs=retain_inputs)
    if effect is Effect.RETAINED:
        return ScriptedDeallocation()
    (slot,) = step.operands
    force = effect is Effect.BUFFER_FREED
    is_last_use = schedule.users[slot][-1] == step.index
    if is_last_use and not force:
        return ScriptedDeallocation(deletes_variable=True)
    # A variable that is used again must stay, so that the error is TT-NN's and not a NameError.
    call = f"ttnn.deallocate({variable}, force={force})"
    return ScriptedDeallocation(call, deletes_variable=is_last_use, is_forced=force)
