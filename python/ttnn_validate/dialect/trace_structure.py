"""Checks the trace ops. They are never put to TT-NN, since a traced function runs inline."""

from __future__ import annotations

import re

from ..model.program import Function, Op
from ..model.types import TensorType, Type
from .callees import Callees, malformed, require_types, types_of
from .families import named

TRACE_OPS = named("begin_trace_capture capture_or_execute_trace copy end_trace_capture execute_trace trace")

_TRACE_ID = re.compile(r"tensor<\s*ui32\s*,\s*#ttnn\.trace_id\s*>")
_COMMAND_QUEUES = (0, 1)
_NEVER_TRACED = ("ttcore.load_cached", "ttnn.capture_or_execute_trace")


def check_trace_op(op: Op, function: Function, callees: Callees) -> None:
    """`function` is the one in which the op stands."""
    if op.name == "ttnn.capture_or_execute_trace":
        _check_capture_or_execute(op, function, callees)
    elif op.name == "ttnn.trace":
        traced = callees.named_by(op, "callee")
        require_types(op, f"the arguments of @{traced.name}", _argument_types(traced), _inputs(op))
        require_types(op, f"the results of @{traced.name}", types_of(traced.results), types_of(op.results))
    elif op.name == "ttnn.copy":
        _check_copy(op)
    else:
        _check_command(op)


def _check_copy(op: Op) -> None:
    """It fills a trace's output slot, whose type says what the trace returns."""
    if len(op.operands) == 2:
        source, destination = types_of(op.operands)
        require_types(op, "its sources", [source], [destination])


def _check_command(op: Op) -> None:
    if op.attributes.get("cq_id", 0) not in _COMMAND_QUEUES:
        raise malformed(op, f"names the command queue {op.attributes['cq_id']}, and a device has only 0 and 1")
    begins = op.name == "ttnn.begin_trace_capture"
    identifiers, others = (types_of(op.results), _inputs(op)) if begins else (_inputs(op), types_of(op.results))
    if others or not _is_one_trace_id(identifiers):
        raise malformed(op, f"must {'give' if begins else 'take'} one trace id, a tensor<ui32, #ttnn.trace_id>")


def _check_capture_or_execute(op: Op, function: Function, callees: Callees) -> None:
    capture = callees.named_by(op, "capture_callee")
    if not op.operands or op.operands[0].type.text != "!ttnn.device":
        raise malformed(op, "takes the device first")
    if "allocate_slots_callee" in op.attributes:
        _check_slots(op, callees.named_by(op, "allocate_slots_callee"), capture)
    else:
        _check_older_capture(op, capture)
    execute = callees.named_by(op, "execute_callee")
    if not _is_one_trace_id(_argument_types(execute)):
        raise malformed(op, f"needs @{execute.name} to take one trace id")
    calls = [inner for inner in capture.ops if inner.name == "func.call"]
    if not calls:
        raise malformed(op, f"has nothing to trace: @{capture.name} calls no function")
    device = next((other for other in function.ops if op.operands[0] in other.results), None)
    for call in calls:
        _check_traced(callees.named_by(call, "callee"), device)


def _check_slots(op: Op, allocate: Function, capture: Function) -> None:
    tensors = [type for type in _inputs(op) if isinstance(type, TensorType)]
    semaphores = [type for type in _inputs(op) if not isinstance(type, TensorType)]
    on_device = [type for type in tensors if not type.on_host]
    on_host = [type for type in tensors if type.on_host]
    slots = types_of(allocate.results)
    require_types(op, f"the arguments of @{allocate.name}", _argument_types(allocate), on_device)
    require_types(op, f"the output slots of @{allocate.name}", slots[len(tensors) :], types_of(op.results))
    require_types(op, f"the arguments of @{capture.name}", _argument_types(capture), [*on_host, *slots, *semaphores])
    if not _is_one_trace_id(types_of(capture.results)):
        raise malformed(op, f"needs @{capture.name} to return one trace id")


def _check_older_capture(op: Op, capture: Function) -> None:
    """It makes the slots itself, and returns the trace id first and the outputs' slots last."""
    returned = types_of(capture.results)
    require_types(op, f"the arguments of @{capture.name}", _argument_types(capture), _inputs(op))
    if not _is_one_trace_id(returned[:1]):
        raise malformed(op, f"needs @{capture.name} to return the trace id first")
    output_slots = returned[max(1, len(returned) - len(op.results)) :]
    require_types(op, f"the output slots of @{capture.name}", output_slots, types_of(op.results))


def _check_traced(traced: Function, device: Op | None) -> None:
    """`device` is the op that gives the trace its mesh."""
    for inner in traced.ops:
        if inner.name in _NEVER_TRACED:
            raise malformed(inner, f"stands in @{traced.name}, which is traced")
        if device and inner.name == device.name and _mesh_shape(inner) != _mesh_shape(device):
            raise malformed(inner, "asks for another mesh than the one that its trace runs on")


def _mesh_shape(device: Op) -> object:
    return device.attributes.get("mesh_shape")


def _inputs(op: Op) -> list[Type]:
    return [type for type in types_of(op.operands) if type.text != "!ttnn.device"]


def _argument_types(function: Function) -> list[Type]:
    return [argument.value.type for argument in function.arguments]


def _is_one_trace_id(types: list[Type]) -> bool:
    return len(types) == 1 and _TRACE_ID.fullmatch(types[0].text) is not None
