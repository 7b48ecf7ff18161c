"""Turns expressions into functions that make their calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import ttnn

from ..calls import Array, Call, Device, Expression, Item, Member, Name, Operand, walk
from ..messages import exception_text

Thunk = Callable[[Sequence[Any]], Any]
"""A compiled expression. It takes the op's operands, and makes the calls."""


class Refused(Exception):
    """TT-NN raised an exception. This alone counts as its verdict on an op."""


class NotTaken(Exception):
    """Python refused the call before TT-NN saw it, so the fault is in our binding or in the wheel's API."""


def compile_expression(expression: Expression, device: Any) -> Thunk:
    """Compiles an expression for this device.

    Configuration objects are built here, once, so that repeats of an op cost little more than the op.
    """
    match expression:
        case Operand(position):
            return itemgetter(position)
        case Item(of, index):
            inner = compile_expression(of, device)
            return lambda operands: inner(operands)[index]
        case Member(of, name, None):
            owner = compile_expression(of, device)
            return lambda operands: _invoke(getattr, owner(operands), name)
        case Member(of, name, args):
            method = compile_expression(Member(of, name), device)
            given = compile_expression(args, device)
            return lambda operands: _invoke(method(operands), *given(operands))
        case Call():
            thunk = _compile_call(expression, device)
            return _constant(thunk(())) if _is_constant(expression) else thunk
        case list() | tuple():
            items = [compile_expression(item, device) for item in expression]
            collect = type(expression)
            return lambda operands: collect([item(operands) for item in items])
        case Name(path):
            return _constant(_resolve(path))
        case Array(elements):
            return _constant(elements)
        case Device():
            return _constant(device)
    return _constant(expression)


def _compile_call(call: Call, device: Any) -> Thunk:
    function = _resolve(call.function)
    positional = [compile_expression(argument, device) for argument in call.args]
    fixed = {}
    keywords = {}
    for name, value in call.kwargs.items():
        thunk = compile_expression(value, device)
        if _is_constant(value):
            fixed[name] = thunk(())
        else:
            keywords[name] = thunk
    return lambda operands: _invoke(
        function,
        *[argument(operands) for argument in positional],
        **fixed,
        **{name: keyword(operands) for name, keyword in keywords.items()},
    )


def _invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls into TT-NN, and sorts whatever that raises into `NotTaken` and `Refused`."""
    try:
        return function(*args, **kwargs)
    except (TypeError, AttributeError, ImportError) as error:
        first_line, _, _ = exception_text(error).partition("\n")
        raise NotTaken(first_line) from None
    except Exception as error:
        raise Refused(exception_text(error)) from None


def _is_constant(expression: Expression) -> bool:
    """Whether it can be evaluated once, and ahead of its op."""
    for part in walk(expression):
        if isinstance(part, Operand | Device | Array):
            return False
        if isinstance(part, Call) and not _is_constructor(part):
            return False
    return True


def _is_constructor(call: Call) -> bool:
    """Calls of anything but a class may allocate, or depend on the device's state."""
    _, _, name = call.function.rpartition(".")
    return name[:1].isupper()


def _constant(value: Any) -> Thunk:
    return lambda _: value


def _resolve(path: str) -> Any:
    """The object at a dotted path in `ttnn`."""
    found = ttnn
    for name in path.split("."):
        found = _invoke(getattr, found, name)
    return found
