"""Checks the trace ops. They are never put to TT-NN, since a traced function runs inline."""

from __future__ import annotations

import re

from ..model.call_graph import Callees
from ..model.program import Function, Op
from ..model.types import DEVICE_TYPE_TEXT, TensorType, Type
from .callees import argument_types, malformed, require_types, types_of
from .traits import traits_of

_TRACE_ID = re.compile(r"tensor<\s*ui32\s*,\s*#ttnn\.trace_id\s*>")
_COMMAND_QUEUES = (0, 1)


def check_trace_op(op: Op, function: Function, callees: Callees) -> None:
    """Raises `TranslationError` if a trace op, which stands in `function`, is malformed."""
    if op.name == "ttnn.capture_or_execute_trace":
        _check_capture_or_execute(op, function, callees)
    elif op.name == "ttnn.trace":
        _check_older_trace(op, callees.callee(op, "callee"))
    elif op.name == "ttnn.copy":
        _check_copy(op)
    else:
        _check_command(op)


def _check_older_trace(op: Op, traced: Function) -> None:
    require_types(op, f"the arguments of @{traced.name}", actual=argument_types(traced), wanted=_inputs(op))
    require_types(op, f"the results of @{traced.name}", actual=types_of(traced.results), wanted=types_of(op.results))


def _check_copy(op: Op) -> None:
    """A copy fills a trace's output slot, whose type says what the trace returns."""
    if len(op.operands) == 2:
        source, destination = types_of(op.operands)
        require_types(op, "its sources", actual=[source], wanted=[destination])


def _check_command(op: Op) -> None:
    if op.attributes.get("cq_id", 0) not in _COMMAND_QUEUES:
        raise malformed(op, f"names the command queue {op.attributes['cq_id']}, and a device has only 0 and 1")
    if op.name == "ttnn.begin_trace_capture":
        if _inputs(op) or not _is_one_trace_id(types_of(op.results)):
            raise malformed(op, "must give one trace id, a tensor<ui32, #ttnn.trace_id>")
    elif op.results or not _is_one_trace_id(_inputs(op)):
        raise malformed(op, "must take one trace id, a tensor<ui32, #ttnn.trace_id>")


def _check_capture_or_execute(op: Op, function: Function, callees: Callees) -> None:
    capture = callees.callee(op, "capture_callee")
    if not op.operands or op.operands[0].type.text != DEVICE_TYPE_TEXT:
        raise malformed(op, "takes the device first")
    if "allocate_slots_callee" in op.attributes:
        _check_slots(op, callees.callee(op, "allocate_slots_callee"), capture)
    else:
        _check_older_capture(op, capture)
    execute = callees.callee(op, "execute_callee")
    if not _is_one_trace_id(argument_types(execute)):
        raise malformed(op, f"needs @{execute.name} to take one trace id")
    calls = [inner for inner in capture.ops if inner.name == "func.call"]
    if not calls:
        raise malformed(op, f"has nothing to trace: @{capture.name} calls no function")
    device = next((other for other in function.ops if op.operands[0] in other.results), None)
    for call in calls:
        _check_traced(callees.callee(call, "callee"), device)


def _check_slots(op: Op, allocate: Function, capture: Function) -> None:
    tensors = [type for type in _inputs(op) if isinstance(type, TensorType)]
    semaphores = [type for type in _inputs(op) if not isinstance(type, TensorType)]
    on_device = [type for type in tensors if not type.on_host]
    on_host = [type for type in tensors if type.on_host]
    slots = types_of(allocate.results)
    output_slots = slots[len(tensors) :]
    captured = [*on_host, *slots, *semaphores]
    require_types(op, f"the arguments of @{allocate.name}", actual=argument_types(allocate), wanted=on_device)
    require_types(op, f"the output slots of @{allocate.name}", actual=output_slots, wanted=types_of(op.results))
    require_types(op, f"the arguments of @{capture.name}", actual=argument_types(capture), wanted=captured)
    if not _is_one_trace_id(types_of(capture.results)):
        raise malformed(op, f"needs @{capture.name} to return one trace id")


def _check_older_capture(op: Op, capture: Function) -> None:
    """In older releases the capture makes the slots. It returns the trace id first, and the outputs' slots last."""
    returned = types_of(capture.results)
    require_types(op, f"the arguments of @{capture.name}", actual=argument_types(capture), wanted=_inputs(op))
    if not _is_one_trace_id(returned[:1]):
        raise malformed(op, f"needs @{capture.name} to return the trace id first")
    output_slots = returned[max(1, len(returned) - len(op.results)) :]
    require_types(op, f"the output slots of @{capture.name}", actual=output_slots, wanted=types_of(op.results))


def _check_traced(traced: Function, device: Op | None) -> None:
    """Checks the body of a traced function. `device` is the op that gives the trace its mesh."""
    for inner in traced.ops:
        if traits_of(inner.name).never_traced:
            raise malformed(inner, f"stands in @{traced.name}, which is traced")
        if device and inner.name == device.name and _mesh_shape(inner) != _mesh_shape(device):
            raise malformed(inner, "asks for another mesh than the one that its trace runs on")


def _mesh_shape(device: Op) -> object:
    return device.attributes.get("mesh_shape")


def _inputs(op: Op) -> list[Type]:
    return [type for type in types_of(op.operands) if type.text != DEVICE_TYPE_TEXT]


def _is_one_trace_id(types: list[Type]) -> bool:
    return len(types) == 1 and _TRACE_ID.fullmatch(types[0].text) is not None
