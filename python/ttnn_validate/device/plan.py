"""Decides, once for each distinct op, which call runs it. The worker and the script writers share these plans."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ..dialect.signatures import unknown_counts
from ..ir.type_builder import interleaved_like
from ..model.program import Op, Value
from ..model.schedule import ARGUMENT, HOST_CALL, RETURN
from ..model.scheduler import STRUCTURAL_OPS
from ..model.types import TILE, Buffer, TensorType, Type
from ..model.whole_tensors import NOMINAL
from .bindings import configs
from .bindings.coverage import NOT_RUNNABLE
from .bindings.registry import BINDINGS
from .bindings.view import ANYWHERE, Binding, OpView, Sample
from .calls import DEVICE, Expression, Operand, with_operands
from .tensors import Unbound, blank_tensor, is_large_on_host

_LARGEST_FILLED_TENSOR = 1 << 24
_LARGEST_HOST_OPERAND_BYTES = 4 << 30
_FILLS = frozenset({"ttnn.constant", "ttnn.empty", "ttnn.full", "ttnn.ones", "ttnn.zeros"})
_HOST_CONVERSIONS = frozenset({"ttnn.to_dtype", "ttnn.to_layout", "ttnn.typecast"})
# An attribute of an unexpected form makes a binding stumble in one of these ways.
_MALFORMED = (ArithmeticError, AttributeError, IndexError, KeyError, TypeError, ValueError)


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """One for each signature: ops that differ only in their operands' identity and their location share it."""

    expression: Expression = None
    """Gives the op's result, or a sequence of them. None if there is nothing to call."""
    unchecked: str | None = None
    """Why running this does not check the whole op."""
    runnable: bool = True
    host_operand: int | None = None
    """An operand that is on the host, where the op needs it on the device."""
    dry_run: Expression = None
    """A call to make first, without dispatch, for the errors that it raises."""
    sample: Sample | None = None
    """Set if the call is made on a small part of a large host tensor."""


class Planner:
    """With `skips_host_data`, elements do not matter, and a large host tensor exists as its type alone.

    That is what makes weights free on a mock device. Such a tensor's value is None; whoever needs it makes a blank one.
    """

    def __init__(self, skips_host_data: bool) -> None:
        self._skips_host_data = skips_host_data
        self._plans: dict[Hashable, Plan] = {}

    def __call__(self, op: Op) -> Plan:
        types = tuple([value.type.text for value in op.operands + op.results])
        signature = (op.name, NOMINAL in op.attributes if op.name == ARGUMENT else op.attributes, types)
        if signature not in self._plans:
            try:
                self._plans[signature] = self._plan(op)
            except Unbound as reason:
                self._plans[signature] = Plan(unchecked=str(reason), runnable=False)
            except _MALFORMED as error:
                cause = f"its operands or attributes are not of a known form ({type(error).__name__}: {error})"
                self._plans[signature] = Plan(unchecked=cause, runnable=False)
        return self._plans[signature]

    def is_virtual(self, type: Type) -> bool:
        return self._skips_host_data and is_large_on_host(type)

    def blank(self, type: Type) -> Expression:
        """A value of this type to go on with, or None where it needs none or none can be made."""
        if isinstance(type, TensorType):
            return None if self.is_virtual(type) else blank_tensor(type)
        return DEVICE if type.text == "!ttnn.device" else None

    def _plan(self, op: Op) -> Plan:
        if self._skips_host_data and NOMINAL in op.attributes:
            return Plan()
        if op.name in (ARGUMENT, HOST_CALL) or op.name in STRUCTURAL_OPS or op.name == RETURN:
            operands = enumerate(value.type for value in op.operands if op.name == HOST_CALL)
            if any(isinstance(type, TensorType) and not type.on_host for _, type in operands):
                raise Unbound("it calls a function that the module does not define, with tensors on the device")
            blanks = [self.blank(value.type) for value in op.results]
            return Plan((blanks[0] if len(blanks) == 1 else blanks) if any(blanks) else None)
        if op.name not in BINDINGS:
            reason = f": {NOT_RUNNABLE[op.name]}" if op.name in NOT_RUNNABLE else ""
            raise Unbound(f"no TT-NN call is known for {op.name}{reason}")
        if counts := unknown_counts(op):
            raise Unbound(counts)
        binding, view = BINDINGS[op.name], OpView(op, self._skips_host_data)
        for position, value in enumerate(op.operands):
            if isinstance(value.type, TensorType) and value.type.on_host and position not in binding.host_operands:
                return Plan(host_operand=position, runnable=False)
        expression = self._shortcut(view, binding) if self._skips_host_data else binding.make(view)
        unread = ", ".join(f"'{name}'" for name in view.unread())
        unchecked = f"the call that runs it does not take its attribute {unread}" if unread else None
        if self._skips_host_data and binding.stand_in:
            return Plan(binding.stand_in(view), unchecked, dry_run=expression)
        return Plan(expression, unchecked, sample=view.sample)

    def _shortcut(self, view: OpView, binding: Binding) -> Expression:
        op = view.op
        if op.name == "ttnn.constant" and view["value"].type.volume == view.result.volume:
            return self.blank(view.result)
        expression = binding.make(view)
        virtual_result = bool(op.results) and self.is_virtual(op.results[0].type)
        if op.name in _FILLS and (virtual_result or view.result.volume > _LARGEST_FILLED_TENSOR):
            return self._in_place_of_a_fill(view, expression)
        if binding.host_operands is ANYWHERE and len(view.operands) == len(op.results) == 1:
            source, result = view.type_of(view.operands[0]), view.result
            unchanged = (source.shape, source.dtype, source.tiled) == (result.shape, result.dtype, result.tiled)
            if op.name == "ttnn.to_device" and self.is_virtual(source) and unchanged:
                return self.blank(result)
            if op.name == "ttnn.from_device" and virtual_result and unchanged:
                return None
            if op.name in _HOST_CONVERSIONS and self.is_virtual(source) and virtual_result:
                return _on_a_sample(view, binding, source, result)
        return with_operands(expression, lambda operand: self._real(op, operand))

    def _in_place_of_a_fill(self, view: OpView, fill: Expression) -> Expression:
        """TT-NN fills a tensor on the host first, however large it is."""
        shape = view.result.shape if view.op.name == "ttnn.constant" else tuple(configs.sizes(view["shape"]))
        if shape == view.result.shape:
            return self.blank(view.result)
        if not view.result.on_host:
            return blank_tensor(interleaved_like(view.result, shape))
        return view.sample_of(replace(view.result, shape=shape), [1] * len(shape)) if all(shape) else fill

    def _real(self, op: Op, operand: Operand) -> Expression:
        value = op.operands[operand.position]
        if not self.is_virtual(value.type):
            return operand
        if value.tensor.size_in_bytes > _LARGEST_HOST_OPERAND_BYTES:
            raise Unbound(f"its host operand of {value.tensor} is too large to make")
        return blank_tensor(value.tensor)


def _on_a_sample(view: OpView, binding: Binding, source: TensorType, result: TensorType) -> Expression:
    """Whether the host can convert a tensor depends on its formats, so a corner of it is enough to find out."""
    shape = [1] * (len(source.shape) - 2) + [min(size, TILE + size % TILE) for size in source.shape[-2:]]
    sample, converted = (interleaved_like(type, shape, buffer=Buffer.HOST) for type in (source, result))
    smaller = replace(view.op, operands=(Value(0, sample),), results=(Value(1, converted),))
    return with_operands(binding.make(OpView(smaller, mock=True)), lambda _: view.sample_of(source, shape))
