"""Prints expressions as Python, so that a script makes the very calls that the worker makes."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from ..device.calls import Array, Call, Device, Expression, Item, Member, Name, Operand, walk
from ..model.text import printable

_WORTH_A_NAME = 60


class SourcePrinter:
    """Long configurations get a name and are built once; `take_definitions` gives the lines that define them."""

    def __init__(self) -> None:
        self.uses_numpy = False
        self._names: dict[str, str] = {}
        self._counts = Counter[str]()
        self._pending: list[str] = []

    def take_definitions(self) -> list[str]:
        """Those that must stand before what was printed since the last call."""
        pending, self._pending = self._pending, []
        return pending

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
            case tuple():
                return f"({self._joined(expression, operands)}{',' * (len(expression) == 1)})"
            case float() if not math.isfinite(expression):
                return f'float("{expression}")'
        return ascii(expression)

    def _joined(self, items: Sequence[Expression], operands: Sequence[str]) -> str:
        return ", ".join([self(item, operands) for item in items])

    def _call(self, call: Call, operands: Sequence[str]) -> str:
        arguments = [self(argument, operands) for argument in call.args]
        arguments += [f"{name}={self(value, operands)}" for name, value in call.kwargs.items()]
        text, kind = f"ttnn.{call.function}({', '.join(arguments)})", call.function.rpartition(".")[2]
        if text in self._names:
            return self._names[text]
        if len(text) < _WORTH_A_NAME or not kind.endswith("Config") or _is_variable(call):
            return text
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[\dA-Z])(?=[A-Z][a-z])", "_", kind).lower()
        name = self._names[text] = f"{stem}_{self._counts[stem]}"
        self._counts[stem] += 1
        self._pending.append(f"{name} = {text}")
        return name


def _is_variable(call: Call) -> bool:
    return any(isinstance(part, Operand) for part in walk(call))


def comment(text: str) -> str:
    """Whatever `text` holds, this is one line that does nothing."""
    return "# " + printable(text).encode("ascii", "backslashreplace").decode()
