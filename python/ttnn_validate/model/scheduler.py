"""Builds a `Schedule`, by inlining calls, `load_cached` and traces as tt-mlir's runtime runs them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

from .call_graph import CALLEE_ATTRIBUTES, CallGraph, check_nesting, entry_functions
from .constant_cache import ConstantCache
from .errors import TranslationError
from .limits import MAX_OPS
from .location import Location
from .program import Function, Op, Program, Value
from .schedule import ARGUMENT, DEALLOCATE, Entry, Schedule, Tracing
from .schedule_draft import Bound, Freed, ScheduleDraft, first_stale, slots_of
from .traces import TRACE_COMMANDS, CaptureCalls, TraceScheduler
from .types import Resident, TupleType, Type
from .whole_tensors import mark_whole_tensors

STRUCTURAL_OPS = frozenset(
    {*CALLEE_ATTRIBUTES, *TRACE_COMMANDS, "ttcore.tuple", "ttcore.get_tuple_element", "ttcore.get_global"}
)
"""Ops that are resolved here and need no binding."""


def make_schedule(
    program: Program, functions: Sequence[Function] | None = None, residents: Sequence[Resident] = ()
) -> Schedule:
    """Schedules `functions`, by default the program's entry functions. Raises `TranslationError`.

    Each of `residents` gets a step before the first entry, and stays to the end.
    """
    call_graph = CallGraph(program)
    if functions is None:
        functions = entry_functions(program)
    if sum(call_graph.inlined_size(function) for function in functions) > MAX_OPS:
        raise TranslationError(f"with its calls inlined, the module has more than {MAX_OPS:,} ops")
    return mark_whole_tensors(_Scheduler(call_graph).schedule(functions, residents))


class _Scheduler:
    """Walks the entry functions in the order in which the runtime would, and writes a step for each op."""

    def __init__(self, functions: CallGraph) -> None:
        self._functions = functions
        self._draft = ScheduleDraft()
        self._constants = ConstantCache()
        self._call_depth = 0
        # These two last for one entry function.
        self._loaded_constants: dict[Hashable, tuple[Bound, ...]] = {}
        self._globals: dict[str, Bound] = {}

    def schedule(self, functions: Sequence[Function], residents: Sequence[Resident]) -> Schedule:
        held = [self._add_resident(resident, functions[0]) for resident in residents if functions]
        entries = [self._add_entry(function) for function in functions]
        self._draft.release([*held, *sorted(self._constants.lasting_slots())])
        return self._draft.finish(entries)

    def _add_resident(self, resident: Resident, function: Function) -> int:
        location = Location(name=resident.name)
        op = Op(-1, ARGUMENT, operands=(), results=(Value(-1, resident.type),), location=location, line=function.line)
        (slot,) = self._draft.add_step(op, function, ())
        self._draft.retain([slot])
        return slot

    def _add_entry(self, function: Function) -> Entry:
        draft = self._draft
        first_step = draft.next_step
        first_slot = draft.next_slot
        self._loaded_constants.clear()
        self._globals.clear()
        draft.tracing = Tracing.OUTSIDE

        arguments = self._add_arguments(function)
        outputs = self._inline(function, arguments)
        draft.add_step(function.ops[-1], function, outputs)
        lasting = self._constants.lasting_slots()
        draft.release(slot for slot in range(first_slot, draft.next_slot) if slot not in lasting)
        return Entry(
            function=function,
            steps=range(first_step, draft.next_step),
            inputs=slots_of(arguments),
            outputs=slots_of(outputs),
        )

    def _add_arguments(self, function: Function) -> list[Bound]:
        arguments = []
        for position, argument in enumerate(function.arguments):
            op = Op(
                id=-1,
                name=ARGUMENT,
                operands=(),
                results=(argument.value,),
                attributes=argument.attributes,
                location=argument.location,
                line=function.line,
            )
            bound = self._add_input(op, function, argument.value.type)
            arguments.append(bound)
            if isinstance(bound, int):
                self._constants.add_argument(bound, position, argument)
        return arguments

    def _add_input(self, op: Op, function: Function, type: Type) -> Bound:
        """Adds the step that makes a value from outside the program. A tuple takes one for each element."""
        if isinstance(type, TupleType):
            return tuple(self._add_input(op, function, element) for element in type.elements)
        maker = op
        if op.name != ARGUMENT or type is not op.results[0].type:
            maker = replace(op, name=ARGUMENT, operands=(), results=(Value(op.results[0].id, type),))
        (slot,) = self._draft.add_step(maker, function, ())
        return slot

    def _call(self, callee: Function, operands: Sequence[Bound], *, capturing: bool = False) -> tuple[Bound, ...]:
        """Inlines one call, and then releases what the callee made and neither returns nor retains."""
        draft = self._draft
        first_slot = draft.next_slot
        self._call_depth += 1
        results = self._inline(callee, operands, CaptureCalls(draft, callee) if capturing else None)
        self._call_depth -= 1
        returned = set(slots_of(results))
        made = range(first_slot, draft.next_slot)
        draft.release(slot for slot in made if slot not in returned and slot not in draft.retained)
        return results

    def _inline(
        self, function: Function, arguments: Sequence[Bound], capture: CaptureCalls | None = None
    ) -> tuple[Bound, ...]:
        """Adds the steps of a function's body, and returns its results. `capture` is for a capture function."""
        if len(arguments) != len(function.arguments):
            counts = f"takes {len(function.arguments)} arguments, but is given {len(arguments)}"
            raise TranslationError(f"@{function.name} {counts}", function.line)
        check_nesting(self._call_depth, function)

        bound = {argument.value.id: item for argument, item in zip(function.arguments, arguments, strict=True)}
        for op in function.ops[:-1]:
            operands = [bound[operand.id] for operand in op.operands]
            results: Sequence[Bound]
            if op.name not in STRUCTURAL_OPS:
                results = self._draft.add_step(op, function, operands)
            elif capture and op.name == "func.call":
                results = capture.add_call(op, operands, partial(self._add_structural, op, function, operands))
            else:
                results = self._add_structural(op, function, operands)

            if op.name == DEALLOCATE and operands and isinstance(operands[0], int):
                step = self._draft.next_step - 1
                bound[op.operands[0].id] = Freed(operands[0], step)
                if capture:
                    capture.note_deallocation(op, step)
            if len(results) != len(op.results):
                raise TranslationError(f"'{op.name}' has {len(op.results)} results, not {len(results)}", op.line)
            for result, item in zip(op.results, results, strict=True):
                bound[result.id] = item
        return tuple(bound[value.id] for value in function.results)

    def _add_structural(self, op: Op, function: Function, operands: list[Bound]) -> tuple[Bound, ...]:
        """Adds whatever steps one of `STRUCTURAL_OPS` stands for, and returns its results."""
        match op.name:
            case "func.call" if self._functions.callees(op):
                return self._call(self._functions.callee(op), operands)
            case "func.call":
                # Its callee runs on the CPU.
                return self._draft.add_step(op, function, operands)
            case "ttcore.load_cached":
                return self._load_cached(op, operands)
            case "ttcore.tuple":
                return (tuple(operands),)
            case "ttcore.get_tuple_element":
                return (_tuple_element(op, operands),)
            case "ttcore.get_global" if op.results:
                return (self._global(op, function),)
            case "ttcore.get_global":
                return self._draft.add_step(op, function, ())
        return self._add_trace_op(op, function, operands)

    def _add_trace_op(self, op: Op, function: Function, operands: list[Bound]) -> tuple[Bound, ...]:
        traces = TraceScheduler(self._draft, self._functions, self._call)
        if op.name in TRACE_COMMANDS:
            return traces.add_command(op, function)
        if op.name == "ttnn.trace":
            return traces.add_oldest_trace(op, operands)
        return traces.add_capture(op, operands)

    def _load_cached(self, op: Op, operands: list[Bound]) -> tuple[Bound, ...]:
        callee = self._functions.callee(op)
        key = self._constants.key(callee, slots_of(operands))
        if key in self._loaded_constants and not first_stale(operands):
            return self._loaded_constants[key]
        # Any program may be the first to run, so each makes its constants. They take the place of an earlier one's.
        self._draft.release(self._constants.take_earlier(key))
        results = self._call(callee, operands)
        self._draft.retain(results)
        self._loaded_constants[key] = results
        self._constants.store(key, slots_of(operands), slots_of(results))
        return results

    def _global(self, op: Op, function: Function) -> Bound:
        name = str(op.attributes.get("sym_name"))
        if name not in self._globals:
            self._globals[name] = self._add_input(op, function, op.results[0].type)
            self._draft.retain([self._globals[name]])
        return self._globals[name]


def _tuple_element(op: Op, operands: Sequence[Bound]) -> Bound:
    index = op.attributes.get("index")
    elements = operands[0] if operands else None
    if isinstance(elements, tuple) and isinstance(index, int) and 0 <= index < len(elements):
        return elements[index]
    raise TranslationError(f"'{op.name}' has no element {index} to take", op.line)
