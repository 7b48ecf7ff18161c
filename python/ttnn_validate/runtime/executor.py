"""The one op loop. It runs in the worker."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..device.calls import Expression
from ..device.environment import DeviceKind
from ..device.live.capture import Node, exception_text, failed_device_op, graph_capture
from ..device.live.evaluate import Thunk, compile_expression
from ..device.live.inspect import POOLS, is_tensor, read_pool, tensor_spec
from ..device.live.session import Session
from ..device.plan import Plan, Planner
from ..device.tensors import Unbound
from ..ir.type_builder import interleaved_like
from ..model.failure import Failure, Kind, Pool, Severity, TensorSpec
from ..model.schedule import ARGUMENT, DEALLOCATE, RETURN, Schedule, Step
from ..model.types import Buffer, TensorType, Type
from .declared import differences, same_shape
from .protocol import Request
from .values import Values

# Python refused the call before TT-NN saw it, so the fault is in our binding or in the wheel's API, not in the graph.
_NOT_TTNNS_VERDICT = (TypeError, AttributeError, ImportError)


class Observer:
    """Looks on while the executor runs. A run without observers pays nothing for them."""

    def before(self, executor: Executor, step: Step) -> None:
        pass

    def after(self, executor: Executor, step: Step) -> None:
        """The step's results are live, and what it releases is not yet gone."""


class Executor:
    def __init__(
        self,
        session: Session,
        schedule: Schedule,
        request: Request,
        announce: Callable[[int], None],
        observers: Sequence[Observer] = (),
        overrides: Mapping[int, Expression] | None = None,
    ) -> None:
        """`overrides` gives, by step, an expression to use instead of the planned one: an argument's real elements."""
        self.session, self.schedule = session, schedule
        self.plan = Planner(lean=session.setup.kind is DeviceKind.MOCK)
        self.values = Values(len(schedule.types))
        self.failures: list[Failure] = []
        self.capturing = request.env.use_graph_capture
        """Whether the first op of each signature runs in a capture of its own."""
        self._retain_inputs = request.options.retain_inputs
        self._announce, self._observers = announce, observers
        self._overrides = {step: Plan(expression) for step, expression in (overrides or {}).items()}
        self._fatal = {self.plan(schedule.steps[failure.step].op): failure for failure in request.fatal}
        self._thunks: dict[Plan, Thunk] = {}
        self._conforming: dict[Type, tuple[Any, Any]] = {}

    def run(self, steps: range) -> None:
        for index in steps:
            step = self.schedule.steps[index]
            self._announce(index)
            for observer in self._observers:
                observer.before(self, step)
            if step.op.name == DEALLOCATE:
                self._deallocate(step)
            elif not self._execute(step):
                self._stand_in(step, step.results)
            for observer in self._observers:
                observer.after(self, step)
            for slot in step.releases:
                self.values.release(slot)

    def pools(self) -> tuple[Pool, ...]:
        return tuple(self.values.with_owners(read_pool(self.session.device, buffer)) for buffer in POOLS)

    def failure_at(self, step: Step) -> Failure | None:
        """For observers, of the step that has just run."""
        return next((last for last in self.failures[-1:] if last.step == step.index), None)

    def _deallocate(self, step: Step) -> None:
        for slot in step.operands:
            earlier = self.values.freed_by.get(slot)
            freeing = self.schedule.steps[earlier] if earlier is not None else None
            # The runtime no longer knows a value that its own function has deallocated.
            if freeing and freeing.op.name == DEALLOCATE and freeing.op.operands == step.op.operands:
                self._fail(step, "it deallocates a tensor twice", Kind.USE_AFTER_FREE, position=0, culprit=earlier)
            kept = self._retain_inputs and self.schedule.producer(slot).op.name == ARGUMENT
            if not kept and not self.schedule.is_retained(slot, step.index):
                self.values.deallocate(slot, step.index, bool(step.op.attributes.get("force")))

    def _execute(self, step: Step) -> bool:
        """Whether the step made its results."""
        plan = self._overrides.get(step.index) or self.plan(step.op)
        if not self._operands_are_usable(step):
            return False
        if plan.host_operand is not None:
            message = f"operand {plan.host_operand} is on the host, and the op takes only tensors on the device"
            return self._fail(step, message, Kind.HOST_OPERAND, position=plan.host_operand)
        if plan.unchecked:
            self._fail(step, plan.unchecked, Kind.UNCHECKED)
        if fatal := self._fatal.get(plan):
            return self._fail(step, fatal.message, fatal.kind)
        if plan.expression is None:
            return plan.runnable
        trace: list[Node] = []
        try:
            returned = self._call(plan, [self.values.handles[slot] for slot in step.operands], trace)
        except _NOT_TTNNS_VERDICT as error:
            refusal = exception_text(error).partition("\n")[0]
            return self._fail(
                step, f"this TT-NN does not take the call that is known for it: {refusal}", Kind.UNCHECKED
            )
        except Exception as error:
            message = exception_text(error)
        else:
            self.values.note_consumed(step.operands, step.index)
            return self._accept(step, returned)
        # Only now is the exception gone, and with it the tensors that its traceback held.
        pools = self.pools()
        self.values.note_consumed(step.operands, step.index)
        if plan.unchecked:
            return False
        return self._fail(step, message, None, device_op=failed_device_op(trace), pools=pools)

    def _call(self, plan: Plan, operands: list[Any], trace: list[Node]) -> Any:
        if thunk := self._thunks.get(plan):
            return thunk(operands)
        if plan.rehearsal and self.capturing:
            with graph_capture(trace, dispatch=False):
                compile_expression(plan.rehearsal, self.session.device)(operands)
        thunk = compile_expression(plan.expression, self.session.device)
        if self.capturing:
            with graph_capture(trace):
                returned = thunk(operands)
        else:
            returned = thunk(operands)
        self._thunks[plan] = thunk
        return returned

    def _operands_are_usable(self, step: Step) -> bool:
        values = self.values
        for position, slot in enumerate(step.operands):
            if slot in values.freed_by:
                message = f"operand {position} is not allocated any more"
                return self._fail(step, message, Kind.USE_AFTER_FREE, position=position, culprit=values.freed_by[slot])
            if slot in values.absent and step.op.name != RETURN:
                message = "it was not run, because one of its operands could not be made"
                return self._fail(step, message, Kind.UNCHECKED, follows=values.absent[slot])
        return True

    def _accept(self, step: Step, returned: Any) -> bool:
        results = returned if isinstance(returned, list | tuple) else [returned]
        if len(results) < len(step.results):
            return self._fail(step, f"TT-NN returned {len(results)} results, not {len(step.results)}", Kind.UNCHECKED)
        misshapen = [
            slot for slot, handle in zip(step.results, results, strict=False) if not self._keep(step, slot, handle)
        ]
        if misshapen:
            del returned, results
            self._stand_in(step, misshapen)
        return True

    def _keep(self, step: Step, slot: int, handle: Any) -> bool:
        declared = self.schedule.types[slot]
        if self.plan.is_virtual(declared) and not (is_tensor(handle) and handle.device()):
            return True
        if not isinstance(declared, TensorType) or not is_tensor(handle):
            self.values.handles[slot] = handle
            return True
        buffer, identity = declared.buffer, (handle.storage_type(), handle.spec)
        if identity != self._conforming.get(declared):
            actual = tensor_spec(handle)
            if not differences(actual, declared):
                self._conforming[declared] = identity
            elif not self._mismatch(step, slot, actual):
                return False
            buffer = actual.layout.buffer
        self.values.define(slot, handle, buffer, step.operands)
        return True

    def _mismatch(self, step: Step, slot: int, actual: TensorSpec) -> bool:
        """Whether the run can go on with the tensor, as tt-mlir's runtime would."""
        declared = self.schedule.tensor(slot)
        usable = same_shape(actual, declared)
        self._fail(
            step,
            f"TT-NN returned {' and '.join(differences(actual, declared))}",
            Kind.RESULT_MISMATCH,
            severity=Severity.WARNING if usable else Severity.ERROR,
            position=step.results.index(slot),
            actual=actual,
        )
        if usable:
            origin = self.failures[-1].follows
            self.values.substitutes[slot] = step.index if origin is None else origin
        return usable

    def _stand_in(self, step: Step, slots: Sequence[int]) -> None:
        """Go on with the declared result; failing that, with one in DRAM."""
        last = self.failures[-1]
        origin = step.index if last.follows is None else last.follows
        for slot in slots:
            declared = self.schedule.types[slot]
            if self._allocate(slot, declared):
                continue
            if isinstance(declared, TensorType) and self._allocate(slot, interleaved_like(declared)):
                self.values.substitutes[slot] = origin
            else:
                self.values.absent[slot] = origin

    def _allocate(self, slot: int, type: Type) -> bool:
        try:
            handle = compile_expression(self.plan.blank(type), self.session.device)(())
        except (RuntimeError, Unbound, TypeError, ValueError, IndexError, MemoryError):
            return False
        self.values.define(slot, handle, type.buffer if isinstance(type, TensorType) else Buffer.HOST)
        return handle is not None or self.plan.is_virtual(type)

    def _fail(self, step: Step, message: str, kind: Kind | None, **details: Any) -> bool:
        substitutes = self.values.substitutes
        follows = next((substitutes[slot] for slot in step.operands if slot in substitutes), None)
        severity = Severity.WARNING if kind is Kind.UNCHECKED else Severity.ERROR
        self.failures.append(replace(Failure(step.index, message, kind, severity, follows=follows), **details))
        return False
