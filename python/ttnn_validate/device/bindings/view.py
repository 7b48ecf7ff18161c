"""What a binding sees of an op. It notes which attributes were read, so that none is dropped unnoticed."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ...dialect.traits import attribute_of, traits_of
from ...ir.type_builder import interleaved_like
from ...model.attributes import Struct
from ...model.program import Op
from ...model.types import DEVICE_TYPE_TEXT, Buffer, TensorType
from .. import tensors
from ..calls import DEVICE, Device, Expression, Item, Member, Name, Operand
from ..tensors import Unbound
from . import configs

# Older releases repeat in these what the result type says.
_IN_THE_RESULT_TYPE = frozenset({"dtype", "output_dtype", "layout", "memory_config"})


@dataclass(frozen=True, slots=True)
class Sample:
    """The shape of a small tensor that a call is made on, and that of the large host tensor that it stands for."""

    shape: tuple[int, ...]
    whole: tuple[int, ...]

    def scaled(self, result: tuple[int, ...]) -> tuple[int, ...]:
        """The shape that the call would give for the whole tensor, if it gives this one for the sample."""
        if len(result) != len(self.shape):
            return result
        return tuple(size * whole // part for size, whole, part in zip(result, self.whole, self.shape, strict=True))


class OpView:
    """An op's operands, attributes and result, in the forms that a call of TT-NN takes."""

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

    def get(self, name: str) -> Any:
        """An optional attribute. If it is absent, its default in the table of traits, or else None."""
        self._read.add(name)
        return attribute_of(self.op, name)

    def in_either_spelling(self, name: str) -> Any:
        """A required attribute that had another name in older releases."""
        older_name = traits_of(self.op.name).older_attribute_names[name]
        return self.get(name) or self[older_name]

    def ignore(self, *names: str) -> None:
        """Says that these attributes have no bearing on the call."""
        self._read.update(names)

    def accept(self, name: str, *values: Any) -> None:
        """Ignores an attribute if it has one of these values, for which leaving it out changes nothing."""
        if self.op.attributes.get(name) in values:
            self._read.add(name)

    def convert(self, name: str, converter: Callable[[Any], Expression]) -> Expression:
        """An optional attribute, through a converter. None if it is absent."""
        value = self.get(name)
        return None if value is None else converter(value)

    def take(self, *names: str, **renamed: str) -> dict[str, Any]:
        """Keywords for a call: each of `names` as it is, and `keyword="attribute"` for those whose names differ."""
        attributes = {name: name for name in names} | renamed
        keywords = {}
        for keyword, name in attributes.items():
            value = self.get(name)
            keywords[keyword] = list(value) if isinstance(value, tuple) else value
        return keywords

    @property
    def operands(self) -> list[Operand]:
        """All operands but the device."""
        return [Operand(i) for i, value in enumerate(self.op.operands) if value.type.text != DEVICE_TYPE_TEXT]

    @property
    def input(self) -> Operand:
        """The only operand."""
        (operand,) = self.operands
        return operand

    def padded_operands(self, count: int) -> list[Operand | None]:
        """Exactly `count` operands, None for each optional one that is absent."""
        given = self._declared_operands()
        if any(given[count:]):
            raise Unbound(f"it has more than the {count} operands that are known")
        absent = [None] * (count - len(given))
        return [*given[:count], *absent]

    def _declared_operands(self) -> list[Operand | None]:
        sizes = self.get("operandSegmentSizes")
        if sizes is None:
            return list(self.operands)
        given: list[Operand | None] = []
        for group, size in zip(self.operand_groups(), sizes, strict=True):
            if group:
                given.append(group[0])
            elif not size:
                given.append(None)
        if len([operand for operand in given if operand]) != len(self.operands):
            raise Unbound("it has a list of operands where one is expected")
        return given

    def operand_groups(self) -> list[list[Operand]]:
        """The operands as `operandSegmentSizes` divides them. The device's group is empty."""
        groups = []
        start = 0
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
        """The device, for an op that makes its result there. None if it makes it on the host."""
        return None if self.result.on_host else DEVICE

    def scalar(self, operand: Operand, plausible: float) -> Expression:
        """The first element of a tensor, for a call that takes a number. The runtime reads no other."""
        if self.mock:
            return plausible
        type = self.type_of(operand)
        if type.volume == 1:
            return Member(operand, "item", ())
        element: Expression = Member(operand, "to_list", ())
        for _ in type.shape:
            element = Item(element, 0)
        return element

    def sample_of(self, type: TensorType, shape: Sequence[int]) -> Expression:
        """A blank host tensor of this shape, to stand for one of `type`."""
        self.sample = Sample(tuple(shape), type.shape)
        return tensors.blank_tensor(interleaved_like(type, shape, buffer=Buffer.HOST))

    def unread(self) -> list[str]:
        """The attributes that bear on the op, and that the binding has not read."""
        return [name for name in self.op.attributes if name not in self._read and self._bears_on_the_op(name)]

    def _bears_on_the_op(self, name: str) -> bool:
        # Those with a dialect's prefix are the compiler's notes to itself, and never reach the runtime.
        if "." in name or name == "operandSegmentSizes":
            return False
        return not self._repeats_result_type(name)

    def _repeats_result_type(self, name: str) -> bool:
        if name not in _IN_THE_RESULT_TYPE or not self.op.results:
            return False
        value = self.op.attributes[name]
        result = self.op.results[0].type
        if not isinstance(result, TensorType) or not result.layout:
            return False
        if name == "layout":
            return bool(value == ("tile" if result.tiled else "row_major"))
        if name != "memory_config":
            return isinstance(value, str) and configs.data_type(value) == self.dtype
        items = value.args if isinstance(value, Struct) else (value,)
        in_attribute = [item for item in items if isinstance(item, str)]
        in_type = [result.buffer.value, result.layout.memory_layout.value]
        return bool(in_attribute) and in_attribute == in_type[: len(in_attribute)]


@dataclass(frozen=True, slots=True)
class Binding:
    """The call that tt-mlir's runtime makes for an op."""

    make: Callable[[OpView], Expression]
    _: KW_ONLY
    host_operands: Container[int] = ()
    """The positions at which TT-NN takes a tensor that is on the host. Elsewhere it may crash on one."""
    caveat: str = ""
    """What running the call leaves unchecked, for the list of ops."""
    stand_in: Callable[[OpView], Expression] | None = None
    """Gives the result where a mock would crash on dispatching the call, which it then only validates and builds."""


ANYWHERE = range(1 << 30)
"""As `host_operands`: every operand may be on the host."""
