"""Schedules traces. A trace is a recording of device commands, which the runtime captures once and then replays.

tt-mlir moves the traced ops into a function, and writes a *capture function* that calls it twice: first to warm up the
program cache, and then between `begin_trace_capture` and `end_trace_capture`. The two calls take effect once, so the
ops are scheduled once, and marked as running during the capture.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from .call_graph import CallGraph
from .program import Function, Op
from .schedule import Tracing
from .schedule_draft import Bound, ScheduleDraft
from .types import TensorType

_BEGIN = "ttnn.begin_trace_capture"
_END = "ttnn.end_trace_capture"
TRACE_COMMANDS = frozenset({_BEGIN, _END, "ttnn.execute_trace"})


class Caller(Protocol):
    """Schedules one call of a function, and returns its results. `capturing` says that it is a capture function."""

    def __call__(
        self, callee: Function, operands: Sequence[Bound], *, capturing: bool = False
    ) -> tuple[Bound, ...]: ...


@dataclass(frozen=True, slots=True)
class TraceScheduler:
    """Adds the steps of the ops that capture and replay traces."""

    draft: ScheduleDraft
    functions: CallGraph
    call: Caller

    def add_command(self, op: Op, function: Function) -> tuple[Bound, ...]:
        """One of `TRACE_COMMANDS`. Neither the beginning nor the end of a capture counts as inside it."""
        self.draft.traced = True
        if op.name == _END:
            self.draft.tracing = Tracing.OUTSIDE
        results = self.draft.add_step(op, function, ())
        if op.name == _BEGIN:
            self.draft.tracing = Tracing.COLD
        return results

    def add_capture(self, op: Op, operands: Sequence[Bound]) -> tuple[Bound, ...]:
        """A `capture_or_execute_trace`, on the run in which it captures.

        A trace reads and writes fixed device tensors, its slots: one for each input, and then one for each output.
        """
        capture = self.functions.callee(op, "capture_callee")
        if "allocate_slots_callee" not in op.attributes:
            return self._add_older_capture(op, capture, operands)

        on_device = []
        on_host = []
        semaphores = []
        # The first operand is the device.
        for value, operand in zip(op.operands[1:], operands[1:], strict=True):
            if not isinstance(value.type, TensorType):
                semaphores.append(operand)
            elif value.type.on_host:
                on_host.append(operand)
            else:
                on_device.append(operand)
        trace_slots = self.call(self.functions.callee(op, "allocate_slots_callee"), on_device)
        self.draft.retain(trace_slots)
        self.call(capture, [*on_host, *trace_slots, *semaphores], capturing=True)
        return trace_slots[len(on_device) + len(on_host) :]

    def _add_older_capture(self, op: Op, capture: Function, operands: Sequence[Bound]) -> tuple[Bound, ...]:
        """In older releases the capture function makes the slots itself.

        It returns the trace's id, the inputs' slots and the outputs' slots. The oldest put the first run's outputs
        straight after the id.
        """
        returned = self.call(capture, operands[1:], capturing=True)
        self.draft.retain(returned)
        after_inputs = 1 + _tensor_count(op)
        first_output = after_inputs if len(returned) == after_inputs + len(op.results) else 1
        return returned[first_output : first_output + len(op.results)]

    def add_oldest_trace(self, op: Op, operands: Sequence[Bound]) -> tuple[Bound, ...]:
        """A `ttnn.trace`, which is little more than a call. Its tensors are its last operands."""
        self.draft.traced = True
        first_step = self.draft.next_step
        tensors = operands[len(operands) - _tensor_count(op) :]
        results = self.call(self.functions.callee(op), tensors)
        _mark_as_captured(self.draft, range(first_step, self.draft.next_step))
        return results


@dataclass(frozen=True, slots=True)
class _WarmUp:
    """The first of a capture function's calls of the traced one."""

    steps: range
    results: tuple[Bound, ...]


class CaptureCalls:
    """The calls in one run of a capture function. A call that repeats an earlier one adds no steps."""

    def __init__(self, draft: ScheduleDraft, capture: Function) -> None:
        self._draft = draft
        self._warm_ups: dict[Hashable, _WarmUp] = {}
        self._warm_up_results = _results_of_repeated_calls(capture)

    def add_call(
        self, op: Op, operands: Sequence[Bound], schedule_call: Callable[[], tuple[Bound, ...]]
    ) -> tuple[Bound, ...]:
        key = (op.attributes.get("callee"), tuple(operands))
        if key not in self._warm_ups:
            first_step = self._draft.next_step
            results = schedule_call()
            self._warm_ups[key] = _WarmUp(range(first_step, self._draft.next_step), results)
        elif self._draft.tracing is not Tracing.OUTSIDE:
            _mark_as_captured(self._draft, self._warm_ups[key].steps)
        return self._warm_ups[key].results

    def note_deallocation(self, op: Op, step: int) -> None:
        """A warm-up's result shares its slot with the captured call's, so freeing the one must spare the other."""
        if op.operands[0].id in self._warm_up_results:
            self._draft.spared.add(step)


def _mark_as_captured(draft: ScheduleDraft, steps: range) -> None:
    """Records that these steps, which have run once, run again during a capture."""
    for index in steps:
        if draft.steps[index].tracing is Tracing.OUTSIDE:
            draft.steps[index] = replace(draft.steps[index], tracing=Tracing.WARM)


def _results_of_repeated_calls(capture: Function) -> set[int]:
    """The ids of the values that a call returns, where the same call is made again later."""
    calls = [op for op in capture.ops if op.name == "func.call"]
    to_come = Counter(_call_signature(call) for call in calls)
    found: set[int] = set()
    for call in calls:
        signature = _call_signature(call)
        to_come[signature] -= 1
        if to_come[signature]:
            found.update(value.id for value in call.results)
    return found


def _call_signature(op: Op) -> Hashable:
    return op.attributes.get("callee"), op.operands


def _tensor_count(op: Op) -> int:
    return sum(isinstance(value.type, TensorType) for value in op.operands)
