"""What a binding sees of an op. It notes which attributes were read, so that none is dropped unnoticed."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...dialect.traits import traits_of
from ...ir.type_builder import interleaved_like
from ...model.attributes import Struct
from ...model.program import Op
from ...model.types import Buffer, TensorType
from .. import tensors
from ..calls import DEVICE, Device, Expression, Member, Name, Operand
from ..tensors import Unbound
from . import configs

_DEVICE_TYPE = "!ttnn.device"
# Older releases repeat in these what the result type says.
_IN_THE_RESULT_TYPE = frozenset({"dtype", "output_dtype", "layout", "memory_config"})


@dataclass(frozen=True, slots=True)
class Sample:
    """A call is made on a small tensor in place of a large one on the host."""

    shape: tuple[int, ...]
    whole: tuple[int, ...]

    def scaled(self, result: tuple[int, ...]) -> tuple[int, ...]:
        """The shape that the call would give for the whole tensor, if it gives this one for the sample."""
        if len(result) != len(self.shape):
            return result
        return tuple(size * whole // part for size, whole, part in zip(result, self.whole, self.shape, strict=True))


class OpView:
    def __init__(self, op: Op, mock: bool = False) -> None:
        self.op = op
        self.mock = mock
        """Tensors hold no elements, so a call that the runtime makes from them needs plausible ones instead."""
        self.sample: Sample | None = None
        self._read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name not in self.op.attributes:
            raise Unbound(f"it lacks the attribute '{name}'")
        return self.get(name)

    def get(self, name: str, default: Any = None) -> Any:
        self._read.add(name)
        return self.op.attributes.get(name, default)

    def accept(self, name: str, *values: Any) -> None:
        """For an attribute that the call has no place for: with one of `values`, leaving it out changes nothing."""
        if self.op.attributes.get(name) in values:
            self._read.add(name)

    def convert(self, name: str, converter: Callable[[Any], Expression]) -> Expression:
        """None if the op lacks the attribute."""
        value = self.get(name)
        return None if value is None else converter(value)

    def take(self, *names: str, **renamed: str) -> dict[str, Any]:
        """Keywords for a call: each of `names` as it is, and `keyword="attribute"` for those whose names differ."""
        values = {keyword: self.get(name) for keyword, name in {**{name: name for name in names}, **renamed}.items()}
        return {keyword: list(value) if isinstance(value, tuple) else value for keyword, value in values.items()}

    @property
    def operands(self) -> list[Operand]:
        """All but the device."""
        return [Operand(i) for i, value in enumerate(self.op.operands) if value.type.text != _DEVICE_TYPE]

    @property
    def input(self) -> Operand:
        """The only operand."""
        (operand,) = self.operands
        return operand

    def padded_operands(self, count: int) -> list[Operand | None]:
        """Exactly `count` operands, None for each optional one that is absent."""
        sizes = self.get("operandSegmentSizes")
        if sizes is None:
            given: list[Operand | None] = list(self.operands)
        else:
            groups = zip(self.operand_groups(), sizes, strict=True)
            given = [group[0] if group else None for group, size in groups if group or not size]
            if len([operand for operand in given if operand]) != len(self.operands):
                raise Unbound("it has a list of operands where one is expected")
        if any(given[count:]):
            raise Unbound(f"it has more than the {count} operands that are known")
        return [*given, *[None] * count][:count]

    def operand_groups(self) -> list[list[Operand]]:
        """The operands as `operandSegmentSizes` divides them. The device's group is empty."""
        groups, start = [], 0
        for size in self["operandSegmentSizes"]:
            groups.append([operand for operand in self.operands if start <= operand.position < start + size])
            start += size
        return groups

    def type_of(self, operand: Operand) -> TensorType:
        return self.op.operands[operand.position].tensor

    @property
    def result(self) -> TensorType:
        return self.op.results[0].tensor

    @property
    def dtype(self) -> Name:
        return tensors.data_type(self.result.dtype)

    @property
    def layout(self) -> Name:
        return tensors.page_layout(self.result.tiled)

    @property
    def memory_config(self) -> Expression:
        config = self.op.attributes.get("memory_config")
        if isinstance(config, Struct) and config.args[2:] and self._repeats_result_type("memory_config"):
            # Only here do older releases say which cores hold the shards.
            layout = configs.described_layout(config)
            if layout.shard and layout.shard.cores and self.result.shard:
                shard = replace(self.result.shard, cores=layout.shard.cores, orientation=layout.shard.orientation)
                return tensors.memory_config(replace(layout, shard=shard))
        return tensors.memory_config(self.result.layout)

    @property
    def compute_config(self) -> Expression:
        """The op's own, or else the one that the runtime passes. None leaves the choice to TT-NN."""
        own = self.convert("compute_config", configs.compute_config)
        traits = traits_of(self.op.name)
        if own is None and traits.runtime_sets_compute and traits.default_compute:
            return configs.default_compute_config(traits.default_compute)
        return own

    @property
    def device(self) -> Device | None:
        """For an op that makes a tensor on either side."""
        return None if self.result.on_host else DEVICE

    def scalar(self, operand: Operand, plausible: float) -> Expression:
        """The one element of a tensor, for a call that takes a number."""
        return plausible if self.mock else Member(operand, "item", ())

    def sample_of(self, type: TensorType, shape: Sequence[int]) -> Expression:
        """A blank host tensor of this shape, to stand for one of `type`."""
        self.sample = Sample(tuple(shape), type.shape)
        return tensors.blank_tensor(interleaved_like(type, shape, buffer=Buffer.HOST))

    def unread(self) -> list[str]:
        """Attributes with a dialect's prefix are the compiler's notes to itself, and never reach the runtime."""
        names = (name for name in self.op.attributes if name not in self._read and "." not in name)
        return [name for name in names if name != "operandSegmentSizes" and not self._repeats_result_type(name)]

    def _repeats_result_type(self, name: str) -> bool:
        if name not in _IN_THE_RESULT_TYPE or not self.op.results:
            return False
        value, result = self.op.attributes[name], self.op.results[0].type
        if not isinstance(result, TensorType) or not result.layout:
            return False
        if name == "layout":
            return bool(value == ("tile" if result.tiled else "row_major"))
        if name != "memory_config":
            return isinstance(value, str) and configs.data_type(value) == self.dtype
        said = [item for item in (value.args if isinstance(value, Struct) else [value]) if isinstance(item, str)]
        return bool(said) and said == [result.buffer.value, result.layout.memory_layout.value][: len(said)]


@dataclass(frozen=True, slots=True)
class Binding:
    """The call that tt-mlir's runtime makes for an op."""

    make: Callable[[OpView], Expression]
    host_operands: Container[int] = ()
    """The positions at which TT-NN takes a tensor that is on the host. Elsewhere it may crash on one."""
    caveat: str = ""
    """What running the call leaves unchecked, for the list of ops."""
    stand_in: Callable[[OpView], Expression] | None = None
    """Gives the result where a mock would crash on dispatching the call, which it then only validates and builds."""


ANYWHERE = range(1 << 30)
