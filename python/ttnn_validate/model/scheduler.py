"""Builds a `Schedule`, treating calls, `load_cached` and traces as tt-mlir's runtime does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .attributes import Symbol
from .errors import TranslationError
from .limits import MAX_NESTING, MAX_OPS
from .program import Function, Op, Program, Value
from .schedule import ARGUMENT, Entry, Schedule, Step
from .types import TensorType, TupleType, Type
from .whole_tensors import mark_whole_tensors

Bound = int | tuple["Bound", ...]
"""What a value stands for: a slot, or for a tuple, one such for each element."""

_CALLEE_ATTRIBUTES = {
    "func.call": ("callee",),
    "ttcore.load_cached": ("callee",),
    "ttnn.capture_or_execute_trace": ("allocate_slots_callee", "capture_callee", "execute_callee"),
    "ttnn.trace": ("callee",),
}
_TRACE_COMMANDS = frozenset({"ttnn.begin_trace_capture", "ttnn.end_trace_capture", "ttnn.execute_trace"})
STRUCTURAL_OPS = frozenset(
    {*_CALLEE_ATTRIBUTES, *_TRACE_COMMANDS, "ttcore.tuple", "ttcore.get_tuple_element", "ttcore.get_global"}
)
"""Ops that are resolved here and need no binding."""


def make_schedule(program: Program, functions: Sequence[Function] | None = None) -> Schedule:
    """Schedule `functions`, by default the program's entry functions."""
    scheduler = _Scheduler(program)
    functions = entry_functions(program) if functions is None else functions
    if sum(scheduler.inlined_size(function) for function in functions) > MAX_OPS:
        raise TranslationError(f"with its calls inlined, the module has more than {MAX_OPS:,} ops")
    entries = tuple(scheduler.add_entry(function) for function in functions)
    schedule = Schedule(
        tuple(scheduler.steps),
        tuple(scheduler.types),
        tuple(scheduler.producers),
        scheduler.retained,
        entries,
        scheduler.traced,
    )
    return mark_whole_tensors(schedule)


def entry_functions(program: Program) -> list[Function]:
    """The functions that a user can run, and private ones that nothing calls, which would otherwise go unchecked."""
    calls = {(op.name, callee) for op in program.ops() for callee in _callees(op)}
    called = {callee for _, callee in calls}
    # Older releases leave const-eval and trace functions public.
    helpers = {callee for op_name, callee in calls if op_name != "func.call"}
    # The kernels of a `ttnn.generic` are functions too.
    defined = [f for f in program.functions if f.ops and not f.on_host and "ttkernel.thread" not in f.attributes]
    public = [function for function in defined if function.public and function.name not in helpers]
    return public + [function for function in defined if not function.public and function.name not in called]


def named_functions(program: Program, names: Sequence[str]) -> list[Function] | None:
    """What to pass to `make_schedule` to run only these, or with no names, the default."""
    return [function for function in program.functions if function.name in names and function.ops] if names else None


def _callees(op: Op) -> list[str]:
    symbols = (op.attributes.get(name) for name in _CALLEE_ATTRIBUTES.get(op.name, ()))
    return [symbol.name for symbol in symbols if isinstance(symbol, Symbol)]


def _tensor_count(op: Op) -> int:
    return sum(isinstance(value.type, TensorType) for value in op.operands)


def _slots(bound: Iterable[Bound]) -> Iterator[int]:
    for item in bound:
        if isinstance(item, int):
            yield item
        else:
            yield from _slots(item)


class _Scheduler:
    def __init__(self, program: Program) -> None:
        self.functions = {f.name: f for f in program.functions if f.ops and not f.on_host}
        self.steps: list[Step] = []
        self.types: list[Type] = []
        self.producers: list[int] = []
        self.retained: dict[int, int] = {}
        self.traced = False
        self._sizes: dict[str, int] = {}
        self._cached: dict[tuple[str, tuple[Bound, ...]], tuple[Bound, ...]] = {}
        self._globals: dict[str, Bound] = {}
        for function in self.functions.values():
            self.inlined_size(function)

    def inlined_size(self, function: Function, callers: tuple[str, ...] = ()) -> int:
        """Count ops without inlining them, so that a call graph that doubles at each level is refused at once."""
        if function.name in callers:
            cycle = " -> ".join(f"@{name}" for name in (*callers[callers.index(function.name) :], function.name))
            raise TranslationError(f"recursion cannot be run: {cycle}", function.line)
        if len(callers) > MAX_NESTING:
            raise TranslationError(f"calls nest deeper than {MAX_NESTING}", function.line)
        if function.name not in self._sizes:
            callees = (self.functions.get(name) for op in function.ops for name in _callees(op))
            inlined = [self.inlined_size(callee, (*callers, function.name)) for callee in callees if callee]
            self._sizes[function.name] = len(function.ops) + sum(inlined)
        return self._sizes[function.name]

    def add_entry(self, function: Function) -> Entry:
        first_step, first_slot = len(self.steps), len(self.types)
        self._cached.clear()
        self._globals.clear()
        arguments = []
        for argument in function.arguments:
            op = Op(-1, ARGUMENT, (), (argument.value,), argument.attributes, argument.location, function.line)
            arguments.append(self._add_input(op, function, argument.value.type))
        outputs = tuple(_slots(self._inline(function, arguments)))
        scope = tuple(range(first_slot, len(self.types)))
        self.steps.append(Step(len(self.steps), function.ops[-1], function.name, outputs, (), scope))
        return Entry(function, range(first_step, len(self.steps)), tuple(_slots(arguments)), outputs)

    def _add_input(self, op: Op, function: Function, type: Type) -> Bound:
        if isinstance(type, TupleType):
            return tuple(self._add_input(op, function, element) for element in type.elements)
        made = Op(op.id, ARGUMENT, (), (Value(op.results[0].id, type),), op.attributes, op.location, op.line)
        return self._add_step(made, function, ())[0]

    def _add_step(self, op: Op, function: Function, operands: Sequence[Bound]) -> tuple[int, ...]:
        index, first = len(self.steps), len(self.types)
        for result in op.results:
            self.types.append(result.type)
            self.producers.append(index)
        results = tuple(range(first, len(self.types)))
        self.steps.append(Step(index, op, function.name, tuple(_slots(operands)), results))
        return results

    def _inline(
        self, function: Function, arguments: Sequence[Bound], depth: int = 0, capturing: bool = False
    ) -> tuple[Bound, ...]:
        if len(arguments) != len(function.arguments):
            counts = f"takes {len(function.arguments)} arguments, but is given {len(arguments)}"
            raise TranslationError(f"@{function.name} {counts}", function.line)
        if depth > MAX_NESTING:
            raise TranslationError(f"calls nest deeper than {MAX_NESTING}", function.line)
        bound = {argument.value.id: item for argument, item in zip(function.arguments, arguments, strict=True)}
        warmed_up: dict[str, tuple[Bound, ...]] = {}
        for op in function.ops[:-1]:
            operands = [bound[operand.id] for operand in op.operands]
            results: Sequence[Bound]
            if op.name not in STRUCTURAL_OPS:
                results = self._add_step(op, function, operands)
            elif capturing and op.name == "func.call":
                # A capture function calls the traced one twice, to warm up and to record. It takes effect once.
                callee = str(_callees(op))
                if callee not in warmed_up:
                    warmed_up[callee] = self._resolve(op, function, operands, depth)
                results = warmed_up[callee]
            else:
                results = self._resolve(op, function, operands, depth)
            if len(results) != len(op.results):
                raise TranslationError(f"'{op.name}' has {len(op.results)} results, not {len(results)}", op.line)
            for result, item in zip(op.results, results, strict=True):
                bound[result.id] = item
        return tuple(bound[value.id] for value in function.results)

    def _resolve(self, op: Op, function: Function, operands: list[Bound], depth: int) -> tuple[Bound, ...]:
        match op.name:
            case "func.call" if not any(name in self.functions for name in _callees(op)):
                return self._add_step(op, function, operands)
            case "func.call":
                return self._call(self._callee(op, "callee"), operands, depth)
            case "ttcore.load_cached":
                callee = self._callee(op, "callee")
                key = (callee.name, tuple(operands))
                if key not in self._cached:
                    self._cached[key] = self._retain(self._call(callee, operands, depth))
                return self._cached[key]
            case "ttnn.capture_or_execute_trace":
                return self._trace(op, operands, depth)
            case "ttnn.trace":
                # The oldest form of a trace: little more than a call.
                self.traced = True
                return self._call(self._callee(op, "callee"), operands[len(operands) - _tensor_count(op) :], depth)
            case "ttcore.tuple":
                return (tuple(operands),)
            case "ttcore.get_tuple_element":
                index = op.attributes.get("index")
                elements = operands[0] if operands else None
                if not (isinstance(elements, tuple) and isinstance(index, int) and 0 <= index < len(elements)):
                    raise TranslationError(f"'{op.name}' has no element {index} to take", op.line)
                return (elements[index],)
            case "ttcore.get_global" if op.results:
                name = str(op.attributes.get("sym_name"))
                if name not in self._globals:
                    self._globals[name] = self._retain((self._add_input(op, function, op.results[0].type),))[0]
                return (self._globals[name],)
        self.traced = self.traced or op.name in _TRACE_COMMANDS
        return self._add_step(op, function, ())

    def _call(self, callee: Function, operands: list[Bound], depth: int, capturing: bool = False) -> tuple[Bound, ...]:
        first_slot = len(self.types)
        results = self._inline(callee, operands, depth + 1, capturing)
        kept = set(_slots(results))
        ended = tuple(s for s in range(first_slot, len(self.types)) if s not in kept and s not in self.retained)
        if ended:
            self.steps[-1] = replace(self.steps[-1], releases=tuple(dict.fromkeys(self.steps[-1].releases + ended)))
        return results

    def _trace(self, op: Op, operands: list[Bound], depth: int) -> tuple[Bound, ...]:
        capture = self._callee(op, "capture_callee")
        given = list(zip(op.operands, operands, strict=True))[1:]
        if "allocate_slots_callee" not in op.attributes:
            # Older releases: one function makes the slots, and returns the trace id, then the inputs' and the outputs'
            # slots. The oldest put the first run's outputs after the id.
            returned = self._retain(self._call(capture, [item for _, item in given], depth, capturing=True))
            after_slots = 1 + _tensor_count(op)
            first = after_slots if len(returned) == after_slots + len(op.results) else 1
            return returned[first : first + len(op.results)]
        tensors = [(value.type, item) for value, item in given if isinstance(value.type, TensorType)]
        semaphores = [item for value, item in given if not isinstance(value.type, TensorType)]
        on_device = [item for type, item in tensors if not type.on_host]
        slots = self._retain(self._call(self._callee(op, "allocate_slots_callee"), on_device, depth))
        on_host = [item for type, item in tensors if type.on_host]
        self._call(capture, [*on_host, *slots, *semaphores], depth, capturing=True)
        return slots[len(tensors) :]

    def _retain(self, bound: tuple[Bound, ...]) -> tuple[Bound, ...]:
        for slot in _slots(bound):
            self.retained.setdefault(slot, len(self.steps))
        return bound

    def _callee(self, op: Op, attribute: str) -> Function:
        symbol = op.attributes.get(attribute)
        if not isinstance(symbol, Symbol) or symbol.name not in self.functions:
            written = op.attributes.texts.get(attribute, f"no {attribute}")
            raise TranslationError(f"'{op.name}' names {written}, which the module does not define", op.line)
        return self.functions[symbol.name]
