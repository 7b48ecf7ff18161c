"""The functions that ops name, and whether their types fit. MLIR checks that only for `func.call`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..model.attributes import Symbol
from ..model.errors import TranslationError
from ..model.program import Function, Op, Program, Value
from ..model.types import TensorType, Type
from ..model.wording import described


class Callees:
    """The functions of a program that have a body and run on the device."""

    def __init__(self, program: Program) -> None:
        self._functions = {f.name: f for f in program.functions if f.ops and not f.on_host}

    def named_by(self, op: Op, attribute: str) -> Function:
        """The function that an attribute of the op names. Raises `TranslationError` if there is none."""
        symbol = op.attributes.get(attribute)
        if isinstance(symbol, Symbol) and symbol.name in self._functions:
            return self._functions[symbol.name]
        written = op.attributes.texts.get(attribute, f"no {attribute}")
        raise malformed(op, f"names {written}, which the module does not define")


def malformed(op: Op, cause: str) -> TranslationError:
    return TranslationError(f"'{op.name}' {cause}", op.line)


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def argument_types(function: Function) -> list[Type]:
    return [argument.value.type for argument in function.arguments]


def require_types(op: Op, what: str, *, actual: Sequence[Type], wanted: Sequence[Type]) -> None:
    """Raises `TranslationError` unless the `actual` types are those that the op wants. `what` is their plural noun."""
    if len(actual) != len(wanted):
        raise malformed(op, f"needs {len(wanted)} values, and {what} are {len(actual)}")
    for position, (found, needed) in enumerate(zip(actual, wanted, strict=True)):
        if _meaning(found) != _meaning(needed):
            raise malformed(op, f"needs {_words(needed)} as number {position} of {what}, not {_words(found)}")


def _meaning(type: Type) -> object:
    """What to compare a type by. Its text will not do, since one layout has several spellings."""
    if isinstance(type, TensorType):
        return type.shape, type.dtype, type.layout
    return "".join(type.text.split())


def _words(type: Type) -> str:
    return described(type) if isinstance(type, TensorType) else type.text
