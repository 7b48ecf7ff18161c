"""A module as plain data: functions, ops and values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .attributes import NO_ATTRIBUTES, Attributes
from .location import UNKNOWN_LOCATION, Location, Place
from .types import DType, TensorType, Type

RECORDED_CALL = "python.call"
"""The attribute of an op that was recorded from a script. See `device/recorded_calls.py`."""


@dataclass(frozen=True, slots=True)
class Value:
    """An argument of a function, or a result of an op."""

    id: int
    """Unique within a program."""
    type: Type

    @property
    def tensor(self) -> TensorType:
        if not isinstance(self.type, TensorType):
            raise TypeError(f"expected a tensor, not {self.type.text}")
        return self.type


@dataclass(frozen=True, slots=True)
class Op:
    """One operation as it stands in the text. It runs as a step each time that its function is called."""

    id: int
    """Its position among all ops of the program's functions. Negative for an op that is not in the text."""
    name: str
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    attributes: Attributes = NO_ATTRIBUTES
    location: Location = UNKNOWN_LOCATION
    line: int = 0

    @property
    def place(self) -> Place:
        return Place(op=self.name, loc=self.location.name, location=self.location.text, line=self.line)


@dataclass(frozen=True, slots=True)
class Argument:
    """An argument of a function, with what the signature says of it."""

    value: Value
    attributes: Attributes = NO_ATTRIBUTES
    location: Location = UNKNOWN_LOCATION

    @property
    def name(self) -> str | None:
        """What the model calls it, if the compiler kept that."""
        name = self.attributes.get("ttir.name")
        return name if isinstance(name, str) else None


@dataclass(frozen=True, slots=True)
class Function:
    """A `func.func`."""

    name: str
    arguments: tuple[Argument, ...]
    ops: tuple[Op, ...]
    """The last is its `func.return`. Empty for a declaration."""
    public: bool = True
    on_host: bool = False
    """It stands in a `ttcore.cpu_module`."""
    attributes: Attributes = NO_ATTRIBUTES
    location: Location = UNKNOWN_LOCATION
    line: int = 0

    @property
    def results(self) -> tuple[Value, ...]:
        return self.ops[-1].operands if self.ops else ()


@dataclass(frozen=True, slots=True)
class GoldenTensor:
    """Expected values that travel inside a binary."""

    key: str
    """`input_N`, `output_N`, or an op's location in full."""
    shape: tuple[int, ...]
    dtype: DType
    data: bytes
    """Row-major, little-endian."""
    device: int = 0


@dataclass(frozen=True, slots=True)
class Program:
    """A whole module, with the functions of its nested modules."""

    functions: tuple[Function, ...]
    attributes: Attributes = NO_ATTRIBUTES
    """Those of its modules, and its `ttcore.device` under that name."""
    goldens: tuple[GoldenTensor, ...] = ()
    source: str = ""
    """The MLIR that it was read from. Lines of ops count in this text."""

    def ops(self) -> Iterator[Op]:
        for function in self.functions:
            yield from function.ops
