"""Puts the recorder between a script and TT-NN."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import ttnn

from ..journal import Note
from .calls import Invocation
from .devices import hook_devices
from .effects import PREPARATIONS
from .recorder import Recorder
from .tracking import is_on_device
from .uploads import CONSTRUCTOR

Function = Callable[..., Any]

_MADE_OF_OTHER_CALLS = frozenset({"Tensor.__getitem__", "as_tensor", "pearson_correlation_coefficient", "to_torch"})
_READING_FUNCTIONS = frozenset({"aggregate_tensor", "dump_tensor"})
_READING_METHODS = ("host_buffer", "item", "to_list", "to_numpy", "to_torch", "to_torch_with_padded_shape")
_MEMORY_QUERIES = ("dump_device_memory_state", "get_memory_view")
_VECTORCALL_SLOT = 50
"""In a type object of CPython 3.10 and 3.12, the only ones that TT-NN is built for."""
_RETURNS_TENSORS = re.compile(r"\) -> [^\n]*\.Tensor\b")


def install_hooks(recorder: Recorder) -> None:
    for operation_class in (ttnn.decorators.FastOperation, ttnn.decorators.Operation):
        operation_class.__call__ = _operation_hook(recorder, operation_class.__call__)
    for name, function in list(vars(ttnn).items()):
        if name in _READING_FUNCTIONS and _is_binding(function):
            setattr(ttnn, name, _reading(function))
        elif _is_binding(function) and _returns_tensors(function):
            setattr(ttnn, name, _recorded(recorder, name, function))
        elif name in _MEMORY_QUERIES:
            setattr(ttnn, name, _after_a_sweep(recorder, function))
    _hook_inner_bindings(recorder)
    _hook_tensor_methods(recorder)
    hook_devices(recorder)
    _hook_traces(recorder)


def _operation_hook(recorder: Recorder, original: Function) -> Function:
    def __call__(operation: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = operation.python_fully_qualified_name.removeprefix("ttnn.")
        function = original.__get__(operation)
        if name in _MADE_OF_OTHER_CALLS:
            return function(*args, **kwargs)
        if name in _READING_FUNCTIONS:
            return _reading(function)(*args, **kwargs)
        return recorder.call(name, operation, Invocation(function, args, kwargs))

    return __call__


def _hook_inner_bindings(recorder: Recorder) -> None:
    """TT-NN's plain Python functions call these directly, as `as_tensor` does to load its cache."""
    convolutions, files = ttnn._ttnn.operations.conv, ttnn._ttnn.tensor
    for name in PREPARATIONS:
        setattr(convolutions, name, _recorded(recorder, name, getattr(convolutions, name)))
    files.load_tensor_flatbuffer = _recorded(recorder, "load_tensor", files.load_tensor_flatbuffer)


def _hook_tensor_methods(recorder: Recorder) -> None:
    for name, method in list(vars(ttnn.Tensor).items()):
        if name in _READING_METHODS:
            setattr(ttnn.Tensor, name, _reading(method))
        elif _is_binding(method) and (name == "deallocate" or _returns_tensors(method)):
            setattr(ttnn.Tensor, name, _recorded(recorder, f"Tensor.{name}", method))

    construct = ttnn.Tensor.__init__
    show = ttnn.Tensor.__repr__

    def __init__(tensor: Any, /, *args: Any, **kwargs: Any) -> None:
        if not any(isinstance(each, ttnn.MeshDevice) for each in (*args, *kwargs.values())):
            construct(tensor, *args, **kwargs)
            return
        unborn = [tensor]

        def make(*args: Any, **kwargs: Any) -> Any:
            # The first call is the script's own, and any other is for its values.
            made = unborn.pop() if unborn else ttnn.Tensor.__new__(ttnn.Tensor)
            construct(made, *args, **kwargs)
            return made

        recorder.call(CONSTRUCTOR, None, Invocation(make, args, kwargs))

    def __repr__(tensor: Any) -> str:
        if not is_on_device(tensor) or not tensor.is_allocated():
            return str(show(tensor))
        values = recorder.peek(tensor)
        return f"ttnn.Tensor(<values not known>, shape={tensor.shape})" if values is None else str(show(values))

    ttnn.Tensor.__init__ = __init__
    _construct_as_python_does(ttnn.Tensor)
    ttnn.Tensor.__repr__ = __repr__


def _construct_as_python_does(bound_class: type) -> None:
    """The bindings give a class a shortcut, its `tp_vectorcall`, that never looks for `__init__` again."""
    ctypes.c_void_p.from_address(id(bound_class) + _VECTORCALL_SLOT * ctypes.sizeof(ctypes.c_void_p)).value = None


def _hook_traces(recorder: Recorder) -> None:
    traces = recorder.traces

    def begin_trace_capture(mesh_device: Any, *, cq_id: Any = None) -> int:
        recorder.log.tell(Note("traces were run inline, so the size of the trace buffer is not checked"))
        return traces.begin(recorder.tensors)

    ttnn.begin_trace_capture = begin_trace_capture
    ttnn.end_trace_capture = lambda mesh_device, trace_id, *, cq_id=None: traces.end()
    ttnn.execute_trace = lambda mesh_device, trace_id, *, cq_id=None, blocking=True: traces.execute(trace_id)
    ttnn.release_trace = lambda mesh_device, trace_id: traces.release(trace_id)
    ttnn.is_trace_capture_active = lambda *_: traces.is_capturing


def _recorded(recorder: Recorder, name: str, function: Function) -> Function:
    @wraps(function)
    def recorded(*args: Any, **kwargs: Any) -> Any:
        return recorder.call(name, None, Invocation(function, args, kwargs))

    return recorded


def _reading(function: Function) -> Function:
    """It gets host tensors, with values, in place of those on the device."""

    def with_values(value: Any) -> Any:
        is_on_the_device = isinstance(value, ttnn.Tensor) and is_on_device(value)
        return ttnn.from_device(value) if is_on_the_device else value

    def reading(*args: Any, **kwargs: Any) -> Any:
        return function(*map(with_values, args), **{name: with_values(value) for name, value in kwargs.items()})

    return reading


def _after_a_sweep(recorder: Recorder, function: Function) -> Function:
    @wraps(function)
    def swept(*args: Any, **kwargs: Any) -> Any:
        recorder.sweep()
        return function(*args, **kwargs)

    return swept


def _is_binding(function: Any) -> bool:
    return hasattr(function, "__nb_signature__")


def _returns_tensors(binding: Any) -> bool:
    return any(_RETURNS_TENSORS.search(text) for text, _, _ in binding.__nb_signature__)
