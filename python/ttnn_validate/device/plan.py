"""Decides, once for each distinct op, which call runs it. The worker and the script writers share these plans."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ..dialect.signatures import unknown_counts
from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..ir.type_builder import interleaved_like
from ..model.program import RECORDED_CALL, Op, Value
from ..model.schedule import ARGUMENT, HOST_CALL, RETURN
from ..model.scheduler import STRUCTURAL_OPS
from ..model.types import DEVICE_TYPE_TEXT, TILE, Buffer, TensorType, Type
from ..model.whole_tensors import NOMINAL
from .bindings import configs
from .bindings.coverage import NOT_RUNNABLE
from .bindings.registry import BINDINGS
from .bindings.view import ANYWHERE, Binding, OpView, Sample
from .calls import DEVICE, Expression, Operand, with_operands
from .recorded_calls import ONLY_DATA, read_call
from .tensors import Unbound, blank_tensor, is_blank_tensor, is_large_on_host

_LARGEST_FILLED_TENSOR = 1 << 24
_LARGEST_HOST_OPERAND_BYTES = 4 << 30
# An attribute of an unexpected form makes a binding raise one of these.
_MALFORMED = (ArithmeticError, AttributeError, IndexError, KeyError, TypeError, ValueError)


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """How to run an op. Ops that differ only in their operands' identity and their location share one plan."""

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

    @property
    def makes_a_blank(self) -> bool:
        """Whether all that it does is to make a blank tensor."""
        return self.dry_run is None and is_blank_tensor(self.expression)


class Planner:
    """Makes the plan for each op, and remembers it.

    With `skips_host_data`, elements do not matter, and a large host tensor is virtual: it exists as its type alone.
    That is why weights take no memory on a mock device. Its value is None, and whoever needs it makes a blank one.
    """

    def __init__(self, skips_host_data: bool) -> None:
        self._skips_host_data = skips_host_data
        self._plans: dict[Hashable, Plan] = {}

    def __call__(self, op: Op) -> Plan:
        types = tuple([value.type.text for value in op.operands + op.results])
        # An argument's other attributes, such as its name, would only keep its plan from being shared.
        attributes = (NOMINAL in op.attributes) if op.name == ARGUMENT else op.attributes
        signature = (op.name, attributes, types)
        if signature not in self._plans:
            self._plans[signature] = self._plan_or_reason(op)
        return self._plans[signature]

    def plans(self) -> list[Plan]:
        """All that it has made so far."""
        return list(self._plans.values())

    def is_virtual(self, type: Type) -> bool:
        return self._skips_host_data and is_large_on_host(type)

    def blank(self, type: Type) -> Expression:
        """A value of this type to go on with, or None where it needs none or none can be made."""
        if isinstance(type, TensorType):
            return None if self.is_virtual(type) else blank_tensor(type)
        return DEVICE if type.text == DEVICE_TYPE_TEXT else None

    def _plan_or_reason(self, op: Op) -> Plan:
        try:
            return self._plan(op)
        except Unbound as reason:
            return Plan(unchecked=str(reason), runnable=False)
        except _MALFORMED as error:
            cause = f"its operands or attributes are not of a known form ({type(error).__name__}: {error})"
            return Plan(unchecked=cause, runnable=False)

    def _plan(self, op: Op) -> Plan:
        if self._skips_host_data and NOMINAL in op.attributes:
            return Plan()
        if op.name in (ARGUMENT, HOST_CALL, RETURN) or op.name in STRUCTURAL_OPS:
            return self._plan_without_a_call(op)
        if RECORDED_CALL in op.attributes:
            return self._plan_as_recorded(op)
        binding = _binding_of(op)
        for position, value in enumerate(op.operands):
            if isinstance(value.type, TensorType) and value.type.on_host and position not in binding.host_operands:
                return Plan(host_operand=position, runnable=False)
        view = OpView(op, mock=self._skips_host_data)
        expression = self._without_host_data(view, binding) if self._skips_host_data else binding.make(view)
        unread = ", ".join(f"'{name}'" for name in view.unread())
        unchecked = f"the call that runs it does not take its attribute {unread}" if unread else None
        if self._skips_host_data and binding.stand_in:
            return Plan(binding.stand_in(view), unchecked=unchecked, dry_run=expression)
        return Plan(expression, unchecked=unchecked, sample=view.sample)

    def _plan_as_recorded(self, op: Op) -> Plan:
        if op.attributes[RECORDED_CALL] == ONLY_DATA:
            return self._plan_without_a_call(op)
        expression = read_call(op.attributes[RECORDED_CALL])
        return Plan(with_operands(expression, lambda operand: self._real(op, operand)))

    def _plan_without_a_call(self, op: Op) -> Plan:
        """TT-NN has no part in such an op, so its results are blank tensors."""
        if op.name == HOST_CALL:
            types = [value.type for value in op.operands]
            if any(isinstance(type, TensorType) and not type.on_host for type in types):
                raise Unbound("it calls a function that the module does not define, with tensors on the device")
        blanks = [self.blank(value.type) for value in op.results]
        if not any(blanks):
            return Plan()
        return Plan(blanks[0] if len(blanks) == 1 else blanks)

    def _without_host_data(self, view: OpView, binding: Binding) -> Expression:
        """The binding's call, or a cheaper one that checks as much."""
        op = view.op
        traits = traits_of(op.name)
        if op.name == "ttnn.constant" and view["value"].type.volume == view.result.volume:
            return self.blank(view.result)
        expression = binding.make(view)
        virtual_result = bool(op.results) and self.is_virtual(op.results[0].type)
        if traits.family is Family.FILL and (virtual_result or view.result.volume > _LARGEST_FILLED_TENSOR):
            return self._in_place_of_a_fill(view, expression)
        if binding.host_operands is ANYWHERE and len(view.operands) == len(op.results) == 1:
            source = view.type_of(view.input)
            result = view.result
            unchanged = (source.shape, source.dtype, source.tiled) == (result.shape, result.dtype, result.tiled)
            if op.name == "ttnn.to_device" and self.is_virtual(source) and unchanged:
                return self.blank(result)
            if op.name == "ttnn.from_device" and virtual_result and unchanged:
                return None
            if traits.converts_on_host and self.is_virtual(source) and virtual_result:
                return _on_a_sample(view, binding)
        return with_operands(expression, lambda operand: self._real(op, operand))

    def _in_place_of_a_fill(self, view: OpView, fill: Expression) -> Expression:
        """A blank tensor of the shape that the op asks for. TT-NN would fill it on the host first, however large."""
        shape = view.result.shape if view.op.name == "ttnn.constant" else tuple(configs.sizes(view["shape"]))
        if shape == view.result.shape:
            return self.blank(view.result)
        if not view.result.on_host:
            return blank_tensor(interleaved_like(view.result, shape))
        if not all(shape):
            # It has no elements, and so costs nothing.
            return fill
        return view.sample_of(replace(view.result, shape=shape), [1] * len(shape))

    def _real(self, op: Op, operand: Operand) -> Expression:
        """The operand itself, or a blank tensor in place of a virtual one."""
        value = op.operands[operand.position]
        if not self.is_virtual(value.type):
            return operand
        if value.tensor.size_in_bytes > _LARGEST_HOST_OPERAND_BYTES:
            raise Unbound(f"its host operand of {value.tensor} is too large to make")
        return blank_tensor(value.tensor)


def _binding_of(op: Op) -> Binding:
    """Raises `Unbound` if there is none for the op in this form."""
    if op.name not in BINDINGS:
        reason = f": {NOT_RUNNABLE[op.name]}" if op.name in NOT_RUNNABLE else ""
        raise Unbound(f"no TT-NN call is known for {op.name}{reason}")
    if counts := unknown_counts(op):
        raise Unbound(counts)
    return BINDINGS[op.name]


def _on_a_sample(view: OpView, binding: Binding) -> Expression:
    """Converts a small tensor in place of a large one. Whether the host can convert it depends only on its formats."""
    source = view.type_of(view.input)
    leading = [1] * (len(source.shape) - 2)
    # One whole tile, and the partial one if there is any.
    last_two = [min(size, TILE + size % TILE) for size in source.shape[-2:]]
    shape = leading + last_two
    sample = interleaved_like(source, shape, buffer=Buffer.HOST)
    converted = interleaved_like(view.result, shape, buffer=Buffer.HOST)
    smaller = replace(view.op, operands=(Value(0, sample),), results=(Value(1, converted),))
    conversion = binding.make(OpView(smaller, mock=True))
    return with_operands(conversion, lambda _: view.sample_of(source, shape))
