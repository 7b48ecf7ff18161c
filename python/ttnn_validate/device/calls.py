"""Calls of TT-NN as data. The worker makes them and the script writers print them, so a script is what ran.

An expression is one of the classes here, a list or tuple of expressions, or a plain Python constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

Expression = Any


@dataclass(frozen=True, slots=True)
class Name:
    """Something in the `ttnn` module, such as `DataType.BFLOAT16`."""

    path: str


@dataclass(frozen=True, slots=True)
class Call:
    """A call of a function or class of TT-NN."""

    function: str
    """Its path in the `ttnn` module."""
    args: tuple[Expression, ...]
    kwargs: Mapping[str, Expression]


@dataclass(frozen=True, slots=True)
class Operand:
    """The value of one of the op's operands."""

    position: int


@dataclass(frozen=True, slots=True)
class Device:
    """The open mesh device."""


@dataclass(frozen=True, slots=True)
class Item:
    """One of several results of a call."""

    of: Expression
    index: int


@dataclass(frozen=True, slots=True)
class Member:
    """`of.name`, or with `args`, `of.name(*args)`."""

    of: Expression
    name: str
    args: tuple[Expression, ...] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Array:
    """A NumPy array of a type that `ttnn.Tensor` takes."""

    elements: Any


DEVICE = Device()


def call(function: str, /, *args: Expression, **kwargs: Expression) -> Call:
    """Makes a `Call`. Keywords that are None are left out, so that TT-NN's defaults apply."""
    return Call(function, args, {name: value for name, value in kwargs.items() if value is not None})


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression, and every expression inside it."""
    yield expression
    match expression:
        case Call(_, args, kwargs):
            yield from walk([*args, *kwargs.values()])
        case Item(of):
            yield from walk(of)
        case Member(of, _, args):
            yield from walk([of, args])
        case list() | tuple():
            for item in expression:
                yield from walk(item)


def with_operands(expression: Expression, substitute: Callable[[Operand], Expression]) -> Expression:
    """A copy of the expression, with what `substitute` gives in place of each operand."""
    match expression:
        case Operand():
            return substitute(expression)
        case Call(function, args, kwargs):
            keywords = {name: with_operands(value, substitute) for name, value in kwargs.items()}
            return Call(function, with_operands(args, substitute), keywords)
        case Item(of):
            return replace(expression, of=with_operands(of, substitute))
        case Member(of, name, args):
            return Member(with_operands(of, substitute), name, with_operands(args, substitute))
        case list() | tuple():
            return type(expression)(with_operands(item, substitute) for item in expression)
    return expression
