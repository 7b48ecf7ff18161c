"""Applies the table to one call."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ....device.calls import Expression, Operand
from ....dialect import attributes as spell
from ..calls import ScriptCall, flattened
from ..describing import Describer
from ..signatures import Overload, named, overloads_of
from .configs import NoOp, activation_text, attribute_text, config_text
from .table import CONVERSIONS, RESHAPES, ROWS, Arguments, Row

_PLACEMENT = frozenset(
    {"device", "dtype", "layout", "memory_config", "sub_core_grids", "sub_device_id", "use_multicore", "output_tile"}
)
_COMPUTE_CONFIGS = ("compute_config", "compute_kernel_config")
_CLUSTER_AXIS = "cluster_axis"
# An argument of an unexpected form makes a row's `adjust` raise one of these.
_MALFORMED = (IndexError, KeyError, TypeError, ValueError)


@dataclass(frozen=True, slots=True)
class Lifted:
    """A call as an op."""

    name: str
    operands: tuple[Operand | int | float, ...]
    """A number stands where the op has a tensor of one element."""
    attributes: dict[str, str]
    """As MLIR."""


def lift(call: ScriptCall) -> Lifted:
    """Raises `NoOp`."""
    if call.name in CONVERSIONS or call.name in RESHAPES or (call.name == "assign" and len(call.operands) == 1):
        if any(result.volume != call.operands[0].volume for result in call.results):
            raise NoOp("it takes in padding, or leaves out elements")
        return Lifted("ttnn.reshape" if call.name in RESHAPES else "ttnn.to_layout", (Operand(0),), {})
    row = ROWS.get(call.name)
    if row is None or call.operation is None:
        raise NoOp("the chip model does not have it")
    try:
        return _by_row(call, row)
    except _MALFORMED as error:
        raise NoOp(f"its arguments are not of a known form ({error!r})") from None


def _by_row(call: ScriptCall, row: Row) -> Lifted:
    overload, given = _overload_for(call)
    describe = Describer()
    defaults = {each.name: describe(each.default) for each in overload if each.has_default}
    arguments = {**defaults, **given}
    name = (row.adjust(arguments, call.operands) if row.adjust else None) or row.op
    if _CLUSTER_AXIS in row.attributes and arguments[_CLUSTER_AXIS] is None and 1 in call.mesh:
        arguments[_CLUSTER_AXIS] = int(call.mesh[0] == 1)

    parameters = row.operands
    if isinstance(parameters, int):
        parameters = tuple(each.name for each in overload[:parameters])
    segments = [[] if arguments.get(each) is None else list(flattened(arguments[each])) for each in parameters]
    operands = tuple(operand for segment in segments for operand in segment)
    if not all(isinstance(operand, Operand | int | float) for operand in operands):
        raise NoOp("one of its operands is neither a tensor nor a number")

    rest = {key: value for key, value in arguments.items() if key not in parameters and value is not None}
    attributes = dict(_attributes(call, row, rest, defaults))
    if not all(segments):
        attributes["operandSegmentSizes"] = spell.array(map(len, segments))
    return Lifted(name, operands, attributes)


def _overload_for(call: ScriptCall) -> tuple[Overload, Arguments]:
    for overload in overloads_of(type(call.operation.function).__call__):
        given = named(overload, call.expression.args, call.expression.kwargs)
        if given is not None and all(_fits(each.is_tensor, given.get(each.name)) for each in overload):
            return overload, given
    raise NoOp("its arguments fit none of its signatures")


def _fits(is_tensor: bool, value: Expression) -> bool:
    # Some parameters take either a tensor or a number.
    return value is None or isinstance(value, int | float) or is_tensor == isinstance(value, Operand)


def _attributes(call: ScriptCall, row: Row, arguments: Arguments, defaults: Arguments) -> Iterator[tuple[str, str]]:
    for parameter, value in arguments.items():
        name = row.attributes.get(parameter, parameter)
        if parameter in _COMPUTE_CONFIGS:
            yield "compute_config", config_text("compute_config", value)
        elif parameter not in row.attributes:
            if not _changes_nothing(call, row, parameter, value) and value != defaults.get(parameter):
                raise NoOp(f"the chip model does not take its {parameter}")
        elif name.endswith("_config"):
            yield name, config_text(name, value)
        elif "activation" in name:
            yield name, activation_text(value)
        else:
            yield name, attribute_text(value)


def _changes_nothing(call: ScriptCall, row: Row, parameter: str, value: Expression) -> bool:
    if parameter in _PLACEMENT or parameter in row.ignores:
        return True
    parts = list(flattened(value))
    return bool(parts) and all(isinstance(part, Operand) and part.position in call.destinations for part in parts)
