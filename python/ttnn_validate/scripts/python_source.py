"""Prints expressions as Python, so that a script makes the very calls that the worker makes."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..device.calls import Array, Call, Device, Expression, Item, Member, Name, Operand, walk
from ..model.text import printable

_WORTH_A_NAME = 60
"""A config whose source is at least this long is built once, and named."""
_LONGEST_REMARK = 200
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[\dA-Z])(?=[A-Z][a-z])")


class SourcePrinter:
    """Turns expressions into Python source.

    Long configurations get a name and are built once; `take_definitions` gives the lines that define them.
    """

    def __init__(self) -> None:
        self.uses_numpy = False
        self._names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._pending: list[str] = []

    def take_definitions(self) -> list[str]:
        """The definitions that must stand before what was printed since the last call."""
        pending = self._pending
        self._pending = []
        return pending

    def forget_names(self) -> None:
        """Starts a new function, in which the names of another are not in scope."""
        self._names.clear()
        self._counts.clear()
        self._pending.clear()

    def __call__(self, expression: Expression, operands: Sequence[str] = ()) -> str:
        match expression:
            case Operand(position):
                return operands[position]
            case Device():
                return "device"
            case Name(path):
                return f"ttnn.{path}"
            case Item(of, index):
                return f"{self(of, operands)}[{index}]"
            case Member(of, name, args):
                called = "" if args is None else f"({self._joined(args, operands)})"
                return f"{self(of, operands)}.{name}{called}"
            case Call():
                return self._call(expression, operands)
            case Array(elements):
                self.uses_numpy = True
                return f"np.array({self(elements.tolist())}, dtype={str(elements.dtype)!r})"
            case list():
                return f"[{self._joined(expression, operands)}]"
            case tuple() if len(expression) == 1:
                return f"({self(expression[0], operands)},)"
            case tuple():
                return f"({self._joined(expression, operands)})"
            case float() if not math.isfinite(expression):
                return f'float("{expression}")'
        return ascii(expression)

    def _joined(self, items: Sequence[Expression], operands: Sequence[str]) -> str:
        return ", ".join([self(item, operands) for item in items])

    def _call(self, call: Call, operands: Sequence[str]) -> str:
        arguments = [self(argument, operands) for argument in call.args]
        arguments += [f"{name}={self(value, operands)}" for name, value in call.kwargs.items()]
        text = f"ttnn.{call.function}({', '.join(arguments)})"
        if text in self._names:
            return self._names[text]
        is_long_config = len(text) >= _WORTH_A_NAME and call.function.endswith("Config")
        if is_long_config and not _uses_operands(call):
            return self._define(text, class_name=call.function.rpartition(".")[2])
        return text

    def _define(self, text: str, class_name: str) -> str:
        stem = _WORD_BOUNDARY.sub("_", class_name).lower()
        name = f"{stem}_{self._counts[stem]}"
        self._counts[stem] += 1
        self._names[text] = name
        self._pending.append(f"{name} = {text}")
        return name


def _uses_operands(call: Call) -> bool:
    return any(isinstance(part, Operand) for part in walk(call))


def tensor_name(number: int) -> str:
    """The variable that holds a TT-NN value."""
    return f"t{number}"


def assignment(results: Sequence[int], source: str) -> str:
    """Binds the variables of these values. TT-NN may return more results than an op declares."""
    names = ", ".join(map(tensor_name, results))
    if len(results) > 1:
        return f"{names}, *_ = {source}"
    return f"{names} = {source}"


def deletion(numbers: Iterable[int]) -> str:
    return f"del {', '.join(map(tensor_name, numbers))}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def comment(text: str) -> str:
    """A comment that is one line and does nothing, whatever `text` holds."""
    return "# " + printable(text).encode("ascii", "backslashreplace").decode()


def trailing_comment(text: str) -> str:
    """A comment for the end of a statement, cut short if need be. Nothing if there is no text."""
    return f"  {comment(text[:_LONGEST_REMARK])}" if text else ""
