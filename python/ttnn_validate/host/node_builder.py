"""Turns the steps of an entry function into pure nodes: a write in place becomes a new value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..dialect.traits import traits_of, written_positions
from ..dialect.views import is_view
from ..ir.attributes import make_attributes
from ..model.attributes import Symbol
from ..model.program import Function, Program, Value
from ..model.schedule import ARGUMENT, HOST_CALL, Entry, Schedule, Step
from ..model.scheduler import make_schedule
from ..model.types import TensorType
from .node import Node
from .ops.registry import WITHOUT_VALUES

_NO_VALUE = -1
"""The input for an operand that is not a tensor."""


@dataclass(slots=True)
class _Frame:
    """What is known while going through one function."""

    schedule: Schedule
    held: dict[int, int] = field(default_factory=dict)
    """The value that each slot holds."""
    views: dict[int, list[int]] = field(default_factory=dict)
    """For a slot, all the slots that share its buffer."""
    cpu_call: int | None = None
    """The step that calls the function, if it runs on the CPU."""

    @property
    def on_cpu(self) -> bool:
        return self.cpu_call is not None


class NodeBuilder:
    """Collects the nodes of one entry function, and the types of their values."""

    def __init__(self, program: Program, schedule: Schedule) -> None:
        self.nodes: list[Node] = []
        self.types: dict[int, TensorType] = {}
        self.cpu_results: dict[int, list[int]] = {}
        self._program = program
        self._schedule = schedule
        self._next_value = len(schedule.types)

    def add_entry(self, entry: Entry) -> dict[int, int]:
        """Adds the function's nodes. Returns the value that each slot holds at its end."""
        frame = _Frame(self._schedule)
        self._add_function(frame, entry)
        return frame.held

    def _add_function(self, frame: _Frame, entry: Entry) -> None:
        for index in entry.steps:
            step = frame.schedule.steps[index]
            if is_view(step.op):
                shared = frame.views.setdefault(step.operands[0], [step.operands[0]])
                shared.append(step.results[0])
                frame.views[step.results[0]] = shared
            # The arguments of a function on the CPU are its caller's values.
            if step.op.name in WITHOUT_VALUES or (frame.on_cpu and step.op.name == ARGUMENT):
                continue
            inputs = tuple(frame.held.get(slot, _NO_VALUE) for slot in step.operands)
            callee = None if frame.on_cpu else self._cpu_function(step)
            if callee:
                results = self._add_cpu_call(step, callee, inputs)
                frame.held.update(zip(step.results, results, strict=False))
            else:
                self._add_op(frame, step, inputs)

    def _add_cpu_call(self, step: Step, callee: Function, inputs: tuple[int, ...]) -> list[int]:
        """Adds the callee's nodes. Returns the values that it returns."""
        schedule = make_schedule(self._program, [callee])
        (body,) = schedule.entries
        arguments = dict(zip(body.inputs, inputs, strict=False))
        frame = _Frame(schedule, held=arguments, cpu_call=step.index)
        self._add_function(frame, body)
        results = [frame.held[slot] for slot in body.outputs]
        self.cpu_results[step.index] = results
        return results

    def _add_op(self, frame: _Frame, step: Step, inputs: tuple[int, ...]) -> None:
        """Adds a node whose outputs are the op's results, and then the new value of each operand that it writes."""
        schedule = frame.schedule
        written = _tensors(schedule, [step.operands[position] for position in written_positions(step.op)])
        returns_what_it_writes = len(written) == len(traits_of(step.op.name).written_operands) == 1
        results = [] if returns_what_it_writes else _tensors(schedule, step.results)
        # An op without results that reads tensors may still write them, so it stays, to be reported.
        may_have_an_effect = not step.results and any(value in self.types for value in inputs)
        if not results and not written and not may_have_an_effect:
            return
        outputs = []
        for slot in (*results, *written):
            # Only what a slot of the entry function holds first goes by that slot's number.
            value = self._new_value() if slot in written or frame.on_cpu else slot
            self.types[value] = schedule.tensor(slot)
            frame.held[slot] = value
            outputs.append(value)
        node = Node(
            step=step.index if frame.cpu_call is None else frame.cpu_call,
            op=step.op,
            inputs=inputs,
            outputs=tuple(outputs),
            on_cpu=frame.on_cpu,
            destinations=_destinations(schedule, step),
        )
        self.nodes.append(node)
        if returns_what_it_writes:
            frame.held.update(dict.fromkeys(step.results, outputs[0]))
        for slot in written:
            self._spread_write(frame, step, slot)

    def _spread_write(self, frame: _Frame, step: Step, written: int) -> None:
        """The other views of the written slot's buffer hold the new value too."""
        for slot in frame.views.get(written, ()):
            if slot != written:
                frame.held[slot] = self._add_view(step, frame.held[written], frame.schedule.tensor(slot))

    def _add_view(self, step: Step, source: int, type: TensorType) -> int:
        """Adds a reshape of a value that the step wrote. No op on the device makes it."""
        value = self._new_value()
        self.types[value] = type
        sizes = ", ".join(f"{size} : i32" for size in type.shape)
        op = replace(
            step.op,
            name="ttnn.reshape",
            operands=(Value(source, self.types[source]),),
            results=(Value(value, type),),
            attributes=make_attributes({"shape": f"[{sizes}]"}),
        )
        self.nodes.append(Node(step.index, op, inputs=(source,), outputs=(value,), on_cpu=True))
        return value

    def _new_value(self) -> int:
        value = self._next_value
        self._next_value += 1
        return value

    def _cpu_function(self, step: Step) -> Function | None:
        """The function on the CPU that the step calls, if the module defines it."""
        op = step.op
        callee = op.attributes.get("callee")
        if op.name != HOST_CALL or not isinstance(callee, Symbol):
            return None
        names = (callee.name, callee.name.removesuffix("_decl"))
        for function in self._program.functions:
            fits = len(function.arguments) == len(step.operands) and len(function.results) == len(op.results)
            if fits and function.on_host and function.ops and function.name in names:
                return function
        return None


def _tensors(schedule: Schedule, slots: Sequence[int]) -> list[int]:
    return [slot for slot in slots if isinstance(schedule.types[slot], TensorType)]


def _destinations(schedule: Schedule, step: Step) -> int:
    """How many of the last operands are empty tensors for the results, as older TTIR has them."""
    results = [result.type for result in step.op.results]
    candidates = step.operands[1:][-len(results) :]
    lent = [schedule.types[slot] for slot in candidates if schedule.producer(slot).op.name == "ttir.empty"]
    return len(results) if lent == results else 0
