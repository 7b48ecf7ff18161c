"""A call that a script made, as an attribute of its op. It stands in for a binding, so that the op can be run again."""

from __future__ import annotations

import json
from typing import Any

from ..ir.attributes import make_attributes
from ..ir.syntax import quote
from ..model.attributes import Attributes
from ..model.program import RECORDED_CALL
from .calls import DEVICE, Call, Device, Expression, Name, Operand
from .tensors import Unbound

ONLY_DATA = ""
"""In place of a call that brings data to the device. A blank tensor takes as much room."""
NOT_WRITTEN = "?"
"""In place of a call with an argument that cannot be made again."""


def op_name(function: str) -> str:
    """The brackets keep a call from being taken for the dialect's op of its name, whose attributes it lacks."""
    return f"ttnn.{function}()"


def call_attributes(text: str, /, **others: str) -> Attributes:
    return make_attributes({**others, RECORDED_CALL: quote(text)})


def call_text(expression: Expression) -> str:
    try:
        return json.dumps(_plain(expression), separators=(",", ":"))
    except Unbound:
        return NOT_WRITTEN


def read_call(text: str) -> Expression:
    """Raises `Unbound`."""
    if text == NOT_WRITTEN:
        raise Unbound("one of its arguments exists only in the script")
    return _expression(json.loads(text))


def _plain(expression: Expression) -> Any:
    match expression:
        case Call(function, args, kwargs):
            return {"call": function, "args": _plain(list(args)), "kwargs": {k: _plain(v) for k, v in kwargs.items()}}
        case Name(path):
            return {"name": path}
        case Operand(position):
            return {"operand": position}
        case Device():
            return {"device": True}
        case tuple():
            return {"tuple": _plain(list(expression))}
        case list():
            return [_plain(item) for item in expression]
        case None | bool() | int() | float() | str():
            return expression
    raise Unbound(f"{expression} cannot be written")


def _expression(plain: Any) -> Expression:
    match plain:
        case {"call": function, "args": args, "kwargs": kwargs}:
            keywords = {name: _expression(value) for name, value in kwargs.items()}
            return Call(function, tuple(map(_expression, args)), keywords)
        case {"name": path}:
            return Name(path)
        case {"operand": position}:
            return Operand(position)
        case {"device": _}:
            return DEVICE
        case {"tuple": items}:
            return tuple(map(_expression, items))
        case list():
            return [_expression(item) for item in plain]
    return plain
