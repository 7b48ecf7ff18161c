"""Builds a `Schedule`, treating calls, `load_cached` and traces as tt-mlir's runtime does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from .attributes import Symbol
from .constant_cache import ConstantCache
from .errors import TranslationError
from .limits import MAX_NESTING, MAX_OPS
from .program import Function, Op, Program, Value
from .schedule import ARGUMENT, DEALLOCATE, Entry, Schedule, Stale, Step, Tracing
from .types import TensorType, TupleType, Type
from .whole_tensors import mark_whole_tensors


@dataclass(frozen=True, slots=True)
class _Freed:
    """What a value stands for once its function has deallocated it."""

    slot: int
    step: int


Bound = int | _Freed | tuple["Bound", ...]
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
    scheduler.release_constants()
    schedule = Schedule(
        tuple(scheduler.steps),
        tuple(scheduler.types),
        tuple(scheduler.producers),
        scheduler.retained,
        entries,
        scheduler.traced,
        frozenset(scheduler.spared),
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


def _leaves(bound: Iterable[Bound]) -> Iterator[int | _Freed]:
    for item in bound:
        if isinstance(item, tuple):
            yield from _leaves(item)
        else:
            yield item


def _slots(bound: Iterable[Bound]) -> tuple[int, ...]:
    return tuple([leaf if isinstance(leaf, int) else leaf.slot for leaf in _leaves(bound)])


def _stale(operands: Iterable[Bound]) -> Stale | None:
    for position, leaf in enumerate(_leaves(operands)):
        if isinstance(leaf, _Freed):
            return Stale(position, leaf.step)
    return None


def _call_signature(op: Op) -> Hashable:
    return op.attributes.get("callee"), op.operands


def _warm_up_results(capture: Function) -> set[int]:
    """The ids of the values that a call returns, where the same call is made again."""
    calls = [op for op in capture.ops if op.name == "func.call"]
    to_come = Counter(map(_call_signature, calls))
    found: set[int] = set()
    for call in calls:
        to_come[_call_signature(call)] -= 1
        if to_come[_call_signature(call)]:
            found.update(value.id for value in call.results)
    return found


@dataclass(frozen=True, slots=True)
class _WarmUp:
    """The first of a capture function's calls of the traced one."""

    steps: range
    results: tuple[Bound, ...]


class _Scheduler:
    def __init__(self, program: Program) -> None:
        self.functions = {f.name: f for f in program.functions if f.ops and not f.on_host}
        self.steps: list[Step] = []
        self.types: list[Type] = []
        self.producers: list[int] = []
        self.retained: dict[int, int] = {}
        self.traced = False
        self.spared: set[int] = set()
        self._tracing = Tracing.OUTSIDE
        self._sizes: dict[str, int] = {}
        self._constants = ConstantCache()
        self._cached: dict[Hashable, tuple[Bound, ...]] = {}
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
        first_step = len(self.steps)
        first_slot = len(self.types)
        self._cached.clear()
        self._globals.clear()
        self._tracing = Tracing.OUTSIDE
        arguments = []
        for position, argument in enumerate(function.arguments):
            op = Op(-1, ARGUMENT, (), (argument.value,), argument.attributes, argument.location, function.line)
            bound = self._add_input(op, function, argument.value.type)
            arguments.append(bound)
            if isinstance(bound, int):
                self._constants.add_argument(bound, position, argument)
        outputs = self._inline(function, arguments)
        self._add_step(function.ops[-1], function, outputs)
        lasting = self._constants.lasting_slots()
        self._release(slot for slot in range(first_slot, len(self.types)) if slot not in lasting)
        return Entry(function, range(first_step, len(self.steps)), _slots(arguments), _slots(outputs))

    def release_constants(self) -> None:
        """After the last program."""
        self._release(sorted(self._constants.lasting_slots()))

    def _release(self, slots: Iterable[int]) -> None:
        """Let these go out of scope after the latest step."""
        if ended := tuple(slots):
            latest = self.steps[-1]
            self.steps[-1] = replace(latest, releases=tuple(dict.fromkeys(latest.releases + ended)))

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
        step = Step(index, op, function.name, _slots(operands), results, stale=_stale(operands), tracing=self._tracing)
        self.steps.append(step)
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
        warm_ups: dict[Hashable, _WarmUp] = {}
        warm_up_results = _warm_up_results(function) if capturing else set()
        for op in function.ops[:-1]:
            operands = [bound[operand.id] for operand in op.operands]
            results: Sequence[Bound]
            if op.name not in STRUCTURAL_OPS:
                results = self._add_step(op, function, operands)
            elif capturing and op.name == "func.call":
                results = self._call_once(op, function, operands, depth=depth, warm_ups=warm_ups)
            else:
                results = self._resolve(op, function, operands, depth)
            if op.name == DEALLOCATE and op.operands and isinstance(operands[0], int):
                bound[op.operands[0].id] = _Freed(operands[0], len(self.steps) - 1)
                if op.operands[0].id in warm_up_results:
                    self.spared.add(len(self.steps) - 1)
            if len(results) != len(op.results):
                raise TranslationError(f"'{op.name}' has {len(op.results)} results, not {len(results)}", op.line)
            for result, item in zip(op.results, results, strict=True):
                bound[result.id] = item
        return tuple(bound[value.id] for value in function.results)

    def _call_once(
        self, op: Op, function: Function, operands: list[Bound], depth: int, warm_ups: dict[Hashable, _WarmUp]
    ) -> tuple[Bound, ...]:
        """A capture function calls the traced one twice, to warm up and to record. It takes effect once."""
        key = (op.attributes.get("callee"), tuple(operands))
        if key not in warm_ups:
            first_step = len(self.steps)
            results = self._resolve(op, function, operands, depth)
            warm_ups[key] = _WarmUp(range(first_step, len(self.steps)), results)
        elif self._tracing is not Tracing.OUTSIDE:
            self._mark_as_captured(warm_ups[key].steps)
        return warm_ups[key].results

    def _mark_as_captured(self, steps: range) -> None:
        for index in steps:
            if self.steps[index].tracing is Tracing.OUTSIDE:
                self.steps[index] = replace(self.steps[index], tracing=Tracing.WARM)

    def _load_cached(self, op: Op, operands: list[Bound], depth: int) -> tuple[Bound, ...]:
        callee = self._callee(op, "callee")
        key = self._constants.key(callee, _slots(operands))
        if key in self._cached and not _stale(operands):
            return self._cached[key]
        # Any program may be the first to run, so each makes its constants. They take the place of an earlier one's.
        self._release(self._constants.take_earlier(key))
        results = self._retain(self._call(callee, operands, depth))
        self._cached[key] = results
        self._constants.store(key, _slots(operands), _slots(results))
        return results

    def _resolve(self, op: Op, function: Function, operands: list[Bound], depth: int) -> tuple[Bound, ...]:
        match op.name:
            case "func.call" if not any(name in self.functions for name in _callees(op)):
                return self._add_step(op, function, operands)
            case "func.call":
                return self._call(self._callee(op, "callee"), operands, depth)
            case "ttcore.load_cached":
                return self._load_cached(op, operands, depth)
            case "ttnn.capture_or_execute_trace":
                return self._trace(op, operands, depth)
            case "ttnn.trace":
                # The oldest form of a trace: little more than a call.
                self.traced = True
                first_step = len(self.steps)
                results = self._call(self._callee(op, "callee"), operands[len(operands) - _tensor_count(op) :], depth)
                self._mark_as_captured(range(first_step, len(self.steps)))
                return results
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
        if op.name == "ttnn.end_trace_capture":
            self._tracing = Tracing.OUTSIDE
        results = self._add_step(op, function, ())
        if op.name == "ttnn.begin_trace_capture":
            self._tracing = Tracing.COLD
        return results

    def _call(self, callee: Function, operands: list[Bound], depth: int, capturing: bool = False) -> tuple[Bound, ...]:
        first_slot = len(self.types)
        results = self._inline(callee, operands, depth + 1, capturing)
        kept = set(_slots(results))
        self._release(
            slot for slot in range(first_slot, len(self.types)) if slot not in kept and slot not in self.retained
        )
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
