"""The one op loop. It runs in the worker."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from ...device.calls import Expression
from ...device.live.capture import Node, failed_device_op
from ...device.live.evaluate import NotTaken, Refused, compile_expression
from ...device.live.inspect import POOLS, read_pool
from ...device.messages import Complaint
from ...device.plan import Plan
from ...device.tensors import Unbound
from ...ir.type_builder import interleaved_like
from ...model.bugs import Bug
from ...model.deallocation import Effect, effect_of
from ...model.failure import Failure, Kind, Pool
from ...model.schedule import DEALLOCATE, RETURN, Step
from ...model.types import Buffer, TensorType, Type
from .assignment import Assignment
from .calling import Caller
from .failure_log import FailureLog
from .records.caller import Recollection, RememberingCaller
from .results import ResultCheck
from .trace_check import TraceCheck
from .values import Values

_log = logging.getLogger(__name__)


class Observer:
    """Looks on while the executor runs. A run without observers pays nothing for them."""

    def before(self, executor: Executor, step: Step) -> None:
        pass

    def after(self, executor: Executor, step: Step) -> None:
        """The step's results are live, and what it releases is not yet gone."""


class Executor:
    """Runs steps on a device. When one fails, it logs that, puts blank tensors in place of its results and goes on."""

    def __init__(
        self,
        assignment: Assignment,
        *,
        observers: Sequence[Observer] = (),
        overrides: Mapping[int, Expression] | None = None,
        recollection: Recollection | None = None,
    ) -> None:
        """`overrides` gives, by step, an expression to use instead of the planned one: an argument's real elements."""
        session = assignment.session
        schedule = assignment.schedule
        request = assignment.request
        self.session = session
        self.schedule = schedule
        self.plan = assignment.planner
        self.values = Values(len(schedule.types))
        self.steps_run = 0
        self.bugs: list[Bug] = []
        self._log = FailureLog(self.values)
        self._results = ResultCheck(schedule, self.plan, self.values, self._log)
        # A run that measures memory gives no verdict, and has a capture of its own open.
        checks_traces = schedule.traced and not request.options.memory
        self._traces = TraceCheck(session.device) if checks_traces else None
        self.caller = Caller(session, capturing=request.env.use_graph_capture, traced=checks_traces)
        if recollection:
            measuring = request.options.memory
            self.caller = RememberingCaller(session, self.values, recollection, measuring=measuring)
        self._retain_inputs = request.options.retain_inputs
        self._announce = assignment.announce
        self._observers = observers
        self._overrides = {step: Plan(expression) for step, expression in (overrides or {}).items()}
        self._fatal = {self.plan(schedule.steps[failure.step].op): failure for failure in request.fatal}
        """Calls that killed an earlier worker, and are not made again."""

    @property
    def failures(self) -> list[Failure]:
        return self._log.failures

    def run(self, steps: range) -> None:
        for index in steps:
            step = self.schedule.steps[index]
            self._announce(index)
            _log.debug("step %d: %r on line %d", index, step.op.name, step.op.line)
            for observer in self._observers:
                observer.before(self, step)
            if not self._run_step(step):
                self._stand_in(step, step.results)
            for observer in self._observers:
                observer.after(self, step)
            for slot in step.releases:
                self.values.release(slot)
            self.steps_run += 1
            if self.caller.has_given_up:
                return

    def pools(self, buffers: Sequence[Buffer] = POOLS) -> tuple[Pool, ...]:
        return tuple(self.values.with_owners(read_pool(self.session.device, buffer)) for buffer in buffers)

    def failure_at(self, step: Step) -> Failure | None:
        """The failure of the step that has just run, if it had one."""
        if self.failures and self.failures[-1].step == step.index:
            return self.failures[-1]
        return None

    def _run_step(self, step: Step) -> bool:
        """Runs one step, and says whether it made its results. An exception of ours is recorded as a bug."""
        try:
            if step.op.name != DEALLOCATE:
                return self._execute(step)
            self._deallocate(step)
            return True
        except Exception as error:
            bug = Bug.of("the executor", error)
        self.bugs.append(bug)
        self._log.add(step, str(bug), Kind.UNCHECKED)
        return False

    def _deallocate(self, step: Step) -> None:
        (slot,) = step.operands
        if step.stale:
            message = "it deallocates a tensor twice"
            self._log.add(step, message, Kind.USE_AFTER_FREE, position=0, culprit=step.stale.freed_by)
        effect = effect_of(self.schedule, step, retain_inputs=self._retain_inputs)
        if effect is not Effect.RETAINED:
            self.values.deallocate(slot, step.index, effect is Effect.BUFFER_FREED)

    def _execute(self, step: Step) -> bool:
        plan = self._overrides.get(step.index) or self.plan(step.op)
        if not self._operands_are_usable(step):
            return False
        if plan.host_operand is not None:
            message = f"operand {plan.host_operand} is on the host, and the op takes only tensors on the device"
            self._log.add(step, message, Kind.HOST_OPERAND, position=plan.host_operand)
            return False
        if plan.unchecked:
            self._log.add(step, plan.unchecked, Kind.UNCHECKED)
        fatal = self._fatal.get(plan)
        if fatal:
            self._log.add(step, fatal.message, fatal.kind)
            return False
        if self._traces:
            self._traces.before(step)
        made = plan.runnable if plan.expression is None else self._call_ttnn(step, plan)
        if made and self._traces:
            trace_failure = self._traces.failure(step, self.caller.transfers.get(plan))
            if trace_failure:
                self.failures.append(trace_failure)
        return made

    def _call_ttnn(self, step: Step, plan: Plan) -> bool:
        """Makes the call, and keeps its results or logs its refusal. Says whether there are results."""
        nodes: list[Node] = []
        try:
            results = self.caller.call(step, plan, [self.values.handles[slot] for slot in step.operands], nodes)
        except NotTaken as error:
            self._log.add(step, f"this TT-NN does not take the call that is known for it: {error}", Kind.UNCHECKED)
            return False
        except Refused as error:
            message = str(error)
        else:
            self.values.note_consumed(step.operands, step.index)
            return self._accept(step, plan, results)
        # Only now is the exception gone, and with it the tensors that its traceback held.
        pools = self.pools(_pools_that_explain(message))
        self.values.note_consumed(step.operands, step.index)
        if plan.unchecked:
            return False
        if self._can_restore_shapes(step):
            return self._retry_with_declared_shapes(step, plan)
        self._log.add(step, message, None, device_op=failed_device_op(nodes), pools=pools)
        return False

    def _can_restore_shapes(self, step: Step) -> bool:
        has_another_shape = self.values.reshaped_origin(step.operands) is not None
        return has_another_shape and not any(slot in self.values.freed_by for slot in step.operands)

    def _retry_with_declared_shapes(self, step: Step, plan: Plan) -> bool:
        """Calls the op again on blank operands of the shapes that the IR declares.

        If it takes those, the error is that of the op whose result had another shape.
        """
        origins = []
        for slot in dict.fromkeys(step.operands):
            if slot in self.values.reshaped:
                origin = self.values.reshaped.pop(slot)
                origins.append(origin)
                self.values.substitutes.pop(slot, None)
                self._replace_with_blank(slot, origin)
        made = self._operands_are_usable(step) and self._call_ttnn(step, plan)
        if made:
            for origin in origins:
                self._log.make_mismatch_an_error(origin)
        return made

    def _operands_are_usable(self, step: Step) -> bool:
        for position, slot in enumerate(step.operands):
            freed_by = self.values.freed_by.get(slot)
            if freed_by is None and step.stale and step.stale.position == position:
                freed_by = step.stale.freed_by
            if freed_by is not None:
                message = f"operand {position} is not allocated any more"
                self._log.add(step, message, Kind.USE_AFTER_FREE, position=position, culprit=freed_by)
                return False
            if slot in self.values.absent and step.op.name != RETURN:
                message = "it was not run, because one of its operands could not be made"
                self._log.add(step, message, Kind.UNCHECKED, follows=self.values.absent[slot])
                return False
        return True

    def _accept(self, step: Step, plan: Plan, results: list[Any]) -> bool:
        if len(results) < len(step.results):
            self._log.add(step, f"TT-NN returned {len(results)} results, not {len(step.results)}", Kind.UNCHECKED)
            return False
        rejected = []
        for position, slot in enumerate(step.results):
            if not self._results.keep(step, plan, slot, results[position]):
                rejected.append(slot)
        # A result that is not kept must be gone before its stand-in is made.
        results.clear()
        self._stand_in(step, rejected)
        return True

    def _stand_in(self, step: Step, slots: Sequence[int]) -> None:
        """Puts blank values in place of these results of a step that has just failed."""
        for slot in slots:
            self._replace_with_blank(slot, self._log.origin(step))

    def _replace_with_blank(self, slot: int, origin: int) -> None:
        """Go on with a value of the declared type; failing that, with one in DRAM."""
        self.values.release(slot)
        declared = self.schedule.types[slot]
        if self._allocate(slot, declared):
            return
        if isinstance(declared, TensorType) and self._allocate(slot, interleaved_like(declared)):
            self.values.substitutes[slot] = origin
        else:
            self.values.absent[slot] = origin

    def _allocate(self, slot: int, type: Type) -> bool:
        try:
            handle = compile_expression(self.plan.blank(type), self.session.device)(())
        except (Refused, NotTaken, Unbound):
            return False
        buffer = type.buffer if isinstance(type, TensorType) else Buffer.HOST
        self.values.define(slot, handle, buffer)
        return handle is not None or self.plan.is_virtual(type)


def _pools_that_explain(message: str) -> Sequence[Buffer]:
    """DRAM may hold thousands of blocks, and only a lack of it needs them."""
    lacks_dram = Complaint.DRAM_FULL.is_in(message) or Complaint.ANY_MEMORY_FULL.is_in(message)
    return POOLS if lacks_dram else (Buffer.L1, Buffer.L1_SMALL)
