"""Turns expressions into functions that make their calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any

import ttnn

from ..calls import Array, Call, Device, Expression, Item, Member, Name, Operand, walk
from .capture import exception_text

Thunk = Callable[[Sequence[Any]], Any]
"""Takes the op's operands."""

# Calls of anything else may allocate, or depend on the device's state.
_PURE_PREFIXES = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")


class Refused(Exception):
    """TT-NN raised. Nothing else is its verdict on an op."""


class NotTaken(Exception):
    """Python refused the call before TT-NN saw it, so the fault is in our binding or in the wheel's API."""


def compile_expression(expression: Expression, device: Any) -> Thunk:
    """Configuration objects are built here, once, so that repeats of an op cost little more than the op."""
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
            method, given = compile_expression(Member(of, name), device), compile_expression(args, device)
            return lambda operands: _invoke(method(operands), *given(operands))
        case Call(function, args, kwargs):
            thunk = _compile_call(_resolve(function), args, kwargs, device)
            return _constant(thunk(())) if _is_constant(expression) else thunk
        case list() | tuple():
            items, collect = [compile_expression(item, device) for item in expression], type(expression)
            return lambda operands: collect([item(operands) for item in items])
        case Name(path):
            return _constant(_resolve(path))
        case Array(elements):
            return _constant(elements)
    return _constant(device if isinstance(expression, Device) else expression)


def _compile_call(function: Any, args: Sequence[Expression], kwargs: Any, device: Any) -> Thunk:
    positional = [compile_expression(argument, device) for argument in args]
    keywords = {name: compile_expression(value, device) for name, value in kwargs.items()}
    fixed = {name: keywords.pop(name)(()) for name, value in kwargs.items() if _is_constant(value)}
    return lambda operands: _invoke(
        function,
        *[argument(operands) for argument in positional],
        **fixed,
        **{name: keyword(operands) for name, keyword in keywords.items()},
    )


def _invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except (TypeError, AttributeError, ImportError) as error:
        raise NotTaken(exception_text(error).partition("\n")[0]) from None
    except Exception as error:
        raise Refused(exception_text(error)) from None


def _is_constant(expression: Expression) -> bool:
    return not any(
        isinstance(part, Operand | Device | Array)
        or (isinstance(part, Call) and not part.function.rpartition(".")[2].startswith(_PURE_PREFIXES))
        for part in walk(expression)
    )


def _constant(value: Any) -> Thunk:
    return lambda _: value


def _resolve(path: str) -> Any:
    return _invoke(reduce, getattr, path.split("."), ttnn)
