"""One call of a script's: as it is made, and as it is remembered without keeping its tensors alive."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn

from ...device.calls import Call, Operand
from ...host.mesh import Mesh
from ...model.types import TensorType


@dataclass(frozen=True, slots=True)
class Invocation:
    """A function with the script's own arguments, tensors and all."""

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]

    def __call__(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]


@dataclass(eq=False, kw_only=True)
class ScriptCall:
    """What is needed to compute a call's values later."""

    number: int
    subject: str
    """The call in words."""
    operation: Any
    """TT-NN's object for it. None for a method of a tensor, or a plain function."""
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    """As given, but with an `Operand` for each tensor."""
    expression: Call
    mesh: Mesh
    operands: Sequence[TensorType]
    prepared: frozenset[int] = frozenset()
    """The operands that are prepared weights."""
    is_described: bool = True
    results: Sequence[TensorType] = ()
    destinations: Sequence[int] = ()
    """The operands that only lend their memory to the results."""

    @property
    def name(self) -> str:
        """Its path in the `ttnn` module."""
        return self.expression.function


def without_tensors(value: Any, tensors: list[Any]) -> Any:
    """A copy with an `Operand` for each tensor, which is added to `tensors`."""
    if isinstance(value, ttnn.Tensor):
        tensors.append(value)
        return Operand(len(tensors) - 1)
    if type(value) in (list, tuple):
        return type(value)(without_tensors(item, tensors) for item in value)
    return value


def with_tensors(value: Any, tensor: Callable[[int], Any]) -> Any:
    """The inverse, given a tensor for each position."""
    if isinstance(value, Operand):
        return tensor(value.position)
    if type(value) in (list, tuple):
        return type(value)(with_tensors(item, tensor) for item in value)
    return value


def tensors_in(value: Any) -> list[Any]:
    return [each for each in flattened(value) if isinstance(each, ttnn.Tensor)]


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from flattened(item)
    else:
        yield value
