"""Makes a program of a journal, with a step for each call that touched the device or failed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..binary.writer import write_ttnv
from ..device.calls import Operand, with_operands
from ..device.recorded_calls import NOT_WRITTEN, ONLY_DATA, call_attributes, call_text, op_name, read_call
from ..dialect.mesh import OPENED_MESH
from ..ir.builder import ProgramBuilder
from ..ir.locations import named_location, parse_location
from ..ir.syntax import quote
from ..ir.types import parse_type
from ..model.errors import InputError
from ..model.limits import MAX_OPS
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Program, Value
from ..model.scheduler import make_schedule
from ..validation.inputs.graph import Graph
from .journal import FREES, AsOp, Begin, Dropped, End, Entry, Opened, Refusal, Site, Tensor, ending_of

SCRIPT = "script"
"""The name of the last op, which stands for the script's own end."""
_NO_SITE = Site(0, "", ())


@dataclass
class CallRecord:
    """All that a journal says of one call."""

    begin: Begin
    outcome: End | Refusal | None = None
    """None if the process ended inside it."""
    as_op: AsOp | None = None
    dropped_after: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Recording:
    """A script's calls as a graph."""

    graph: Graph
    calls: Sequence[CallRecord]
    steps: Mapping[int, int]
    """By call. One that worked on the host alone has none."""
    slots: Mapping[int, int]
    """By value."""
    end_step: int
    opened: Opened | None


def make_recording(entries: Sequence[Entry], source: str) -> Recording:
    """`source` is the script's text, in which the lines of ops count. Raises `InputError`."""
    calls = _calls(entries)
    if 2 * len(calls) > MAX_OPS:
        raise InputError(f"it makes more than {MAX_OPS // 2:,} calls")
    devices = [entry for entry in entries if isinstance(entry, Opened)]
    opened = max(reversed(devices), key=lambda device: math.prod(device.mesh), default=None)
    assembler = _Assembler(opened)
    ended = ending_of(entries)
    if ended and ended.refused_call is not None:
        # What follows only unwinds the script, and says nothing of what it would have done with its tensors.
        calls[ended.refused_call].dropped_after.clear()
        del calls[ended.refused_call + 1 :]
    op_ids = {number: assembler.add(record) for number, record in enumerate(calls)}
    end = assembler.add_end(ended.site if ended and ended.site else _NO_SITE)
    program = assembler.finish(source)

    schedule = make_schedule(program)
    step_of_op = {step.op.id: step.index for step in schedule.steps}
    slot_of_id = {schedule.value(slot).id: slot for slot in range(len(schedule.types))}
    return Recording(
        graph=Graph(write_ttnv(program), program, schedule),
        calls=calls,
        steps={number: step_of_op[op_id] for number, op_id in op_ids.items() if op_id is not None},
        slots={number: slot_of_id[value.id] for number, value in assembler.values.items()},
        end_step=step_of_op[end],
        opened=opened,
    )


def _calls(entries: Iterable[Entry]) -> list[CallRecord]:
    calls: list[CallRecord] = []
    last_on_device = None
    for entry in entries:
        if isinstance(entry, Begin):
            calls.append(CallRecord(entry))
        elif isinstance(entry, End | Refusal):
            calls[-1].outcome = entry
            if isinstance(entry, Refusal) or entry.touches_the_device:
                last_on_device = calls[-1]
        elif isinstance(entry, AsOp):
            calls[entry.call].as_op = entry
        elif isinstance(entry, Dropped) and last_on_device:
            last_on_device.dropped_after.append(entry.value)
    return calls


class _Assembler:
    """Adds one op after another, and keeps the script's line for each."""

    def __init__(self, opened: Opened | None) -> None:
        self.values: dict[int, Value] = {}
        mesh = "x".join(map(str, opened.mesh if opened else (1, 1)))
        self._builder = ProgramBuilder(module_attributes={OPENED_MESH: f"#ttnn<mesh_shape {mesh}>"})
        self._lines: list[int] = []
        self._freed: set[int] = set()
        self._type = cache(parse_type)
        self._location = cache(_location)
        self._call_attributes = cache(call_attributes)

    def add(self, record: CallRecord) -> int | None:
        """The id of its op."""
        begin, outcome = record.begin, record.outcome
        if isinstance(outcome, End) and not outcome.touches_the_device:
            return None
        op_id = self._builder.op_count
        location = self._location(begin.site)
        operands = [self._value(tensor, location) for tensor in begin.operands]
        if begin.function in FREES and isinstance(outcome, End) and outcome.freed:
            self._free(begin.operands[0].value, location, force=True)
        else:
            self._add_call(record, operands, location)
        for value in record.dropped_after:
            self._free(value, location, force=False)
        self._lines += [begin.site.line] * (self._builder.op_count - len(self._lines))
        return op_id if self._builder.op_count > op_id else None

    def _add_call(self, record: CallRecord, operands: list[Value], location: Location) -> None:
        name = op_name(record.begin.function)
        text = record.begin.call
        attributes = self._call_attributes(text)
        if as_op := record.as_op:
            name = as_op.name
            operands = [operands[position] for position in as_op.operands]
            attributes = call_attributes(_reordered(text, as_op.operands), **as_op.attributes)
        results = record.outcome.results if record.outcome else ()
        types = [self._type(result.type) for result in results]
        made = self._builder.add(name, operands, types, attributes=attributes, at=location)
        self.values.update(zip((result.value for result in results), made, strict=True))

    def add_end(self, site: Site) -> int:
        self._builder.add(SCRIPT, (), (), attributes=call_attributes(ONLY_DATA), at=self._location(site))
        self._lines.append(site.line)
        return self._builder.op_count - 1

    def finish(self, source: str) -> Program:
        """It returns what the script still holds, so that no handler takes that to be unused."""
        held = [
            value for number, value in self.values.items() if number not in self._freed and not value.tensor.on_host
        ]
        program = self._builder.finish(*held)
        (function,) = program.functions
        ops = [replace(op, line=line) for op, line in zip(function.ops, [*self._lines, 0], strict=True)]
        return replace(program, functions=(replace(function, ops=tuple(ops)),), source=source)

    def _value(self, tensor: Tensor, location: Location) -> Value:
        if tensor.value not in self.values:
            self.values[tensor.value] = self._builder.argument(self._type(tensor.type), at=location)
        return self.values[tensor.value]

    def _free(self, number: int, location: Location, *, force: bool) -> None:
        if number in self.values and number not in self._freed:
            self._freed.add(number)
            self._builder.deallocate(self.values[number], force=force, at=location)


def _reordered(text: str, order: Sequence[int]) -> str:
    if text in (ONLY_DATA, NOT_WRITTEN):
        return text
    return call_text(with_operands(read_call(text), lambda operand: Operand(order.index(operand.position))))


def _location(site: Site) -> Location:
    """Its name is the function that made the call, with its file if that is not the script."""
    if not site.frames:
        return UNKNOWN_LOCATION
    source, *callers = site.frames
    name = site.function if source.line == site.line else f"{site.function}, {source}"
    if name == "<module>":
        unnamed = parse_location(f"loc({quote(source.file)}:{source.line}:0)")
        return replace(unnamed, name=UNKNOWN_LOCATION.name, source=source)
    return replace(named_location(name, source), source=source, callers=tuple(callers))
