"""Whether the types of an op fit the functions that it names. MLIR checks that only for `func.call`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..model.errors import TranslationError
from ..model.program import Function, Op, Value
from ..model.types import TensorType, Type
from ..model.wording import described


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
