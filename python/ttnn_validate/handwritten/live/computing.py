"""Chooses what computes a call's values, and with goldens scores them against exact arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from ...device.calls import Operand
from ...dialect.traits import traits_of
from ...golden.departure import is_unexplained, where_defined
from ...golden.metrics import compare, describe
from ...host.exact import Array, NotComputable
from ...host.semantics import OpRole
from ...model.accuracy import Cause
from ...model.failure import Kind, Severity
from ..journal import AsOp, Computed, Entry, Fault, Note, Scored, ValueSource
from ..settings import Settings
from .calls import ScriptCall
from .contents import Held
from .lifting.configs import NoOp
from .lifting.lift import lift
from .sources.chip_model import ChipModel
from .sources.golden_function import golden_values
from .sources.simulator import KernelDoesNotBuild, Simulator

Tell = Callable[[Entry], None]


class Computer:
    """The simulator if kernels are asked for, else the chip model, else TT-NN's golden function."""

    def __init__(self, settings: Settings) -> None:
        self.simulator = Simulator(settings) if settings.kernels else None
        self._settings = settings

    def compute(self, call: ScriptCall, written: Sequence[int], tell: Tell, operands: Sequence[Held]) -> list[Held]:
        """The results, or for a cache's update the `written` operand. Raises `NotComputable`."""
        if not call.is_described and any(type.dtype.bits == 8 for type in (*call.operands, *call.results)):
            raise NotComputable("it has a data type that is not known here")
        actual = [held.actual for held in operands]
        model, emulated, obstacle = self._emulated(call, actual)
        arrays, source = self._simulated(call, actual, written, model, tell), ValueSource.SIMULATOR
        if arrays is None:
            arrays, source = emulated, ValueSource.CHIP_MODEL
        if arrays is None:
            try:
                arrays, source = golden_values(call, actual), ValueSource.GOLDEN_FUNCTION
            except NotComputable as reason:
                raise NotComputable(f"{obstacle}, and {reason}") from None
        tell(Computed(call.number, source))
        if not self._settings.goldens or model is None or emulated is None:
            return [Held(array) for array in arrays]
        return self._scored(call, model, operands, arrays=arrays, emulated=emulated, tell=tell)

    def _emulated(
        self, call: ScriptCall, operands: Sequence[Array]
    ) -> tuple[ChipModel | None, list[Array] | None, str]:
        """The call's model and its values, or else why there are none."""
        try:
            model = ChipModel(call, lift(call), self._settings.board.arch)
            return model, model.evaluate(operands, emulated=True), ""
        except (NoOp, NotComputable) as reason:
            return None, None, str(reason)

    def _simulated(
        self, call: ScriptCall, operands: Sequence[Array], written: Sequence[int], model: ChipModel | None, tell: Tell
    ) -> list[Array] | None:
        if self.simulator is None or (model and model.node.role is OpRole.CREATE):
            return None
        try:
            arrays = self.simulator.values(call, operands, written, model.node.op if model else None)
        except KernelDoesNotBuild as error:
            tell(Fault(call.number, Kind.KERNEL_BUILD, Severity.ERROR, str(error)))
            return None
        except NotComputable as reason:
            tell(Note(f"{call.subject} did not run on the simulator: {reason}"))
            return None
        return arrays[-len(written) :] if written else arrays

    def _scored(
        self,
        call: ScriptCall,
        model: ChipModel,
        operands: Sequence[Held],
        *,
        arrays: Sequence[Array],
        emulated: Sequence[Array],
        tell: Tell,
    ) -> list[Held]:
        tolerance = self._settings.tolerance
        own = model.evaluate([held.actual for held in operands], emulated=False)
        exact = own
        if any(held.exact is not None for held in operands):
            exact = model.evaluate([held.ideal for held in operands], emulated=False)
        types = model.output_types
        for index, array in enumerate(arrays[: len(own)]):
            alone = compare(where_defined(array, own[index]), own[index], tolerance)
            if model.node.role is not OpRole.COMPUTE and not alone.rel_rms:
                continue
            accumulated = compare(where_defined(array, exact[index]), exact[index], tolerance)
            tell(Scored(call.number, index, types[index].shape, str(types[index].dtype), alone, accumulated))
            # Equal values leave their indices in any order.
            if not alone.passed and index != traits_of(model.node.op.name).index_result:
                predicted = compare(where_defined(emulated[index], own[index]), own[index], tolerance)
                departs = is_unexplained(alone, predicted, holds_integers=not types[index].dtype.is_float)
                message = f"on its own operands, its result has {describe(alone)} against exact arithmetic"
                cause = Cause.DEVICE if departs else Cause.PRECISION
                tell(Fault(call.number, Kind.GOLDEN_MISMATCH, Severity.ERROR, message, cause))
                tell_as_op(call, tell)
        return [Held(array, ideal) for array, ideal in zip(arrays, exact, strict=False)]


def tell_as_op(call: ScriptCall, tell: Tell) -> None:
    """For a call that has failed, if the dialect has it with just these operands."""
    with suppress(NoOp):
        lifted = lift(call)
        positions = tuple(operand.position for operand in lifted.operands if isinstance(operand, Operand))
        if len(lifted.operands) == len(positions) == len(call.operands):
            name = f"ttnn.{call.name}" if traits_of(f"ttnn.{call.name}").operands else lifted.name
            tell(
                AsOp(
                    call.number, name if lifted.name == "ttnn.to_layout" else lifted.name, positions, lifted.attributes
                )
            )
