"""A graph as a script that makes the same TT-NN calls, with nothing but `ttnn`."""

from __future__ import annotations

from collections.abc import Iterator

from ..device.bindings.registry import BINDINGS
from ..device.bindings.view import OpView
from ..device.calls import Expression, Operand, with_operands
from ..device.plan import Planner
from ..device.tensors import Unbound, blank_tensor, data_type, memory_config, page_layout
from ..model.failure import Kind
from ..model.location import UNKNOWN_LOCATION
from ..model.program import Op
from ..model.report import Finding
from ..model.schedule import ARGUMENT, DEALLOCATE, RETURN, Schedule, Step
from ..reports.diagnostics import headline
from ..validation.inputs.graph import Graph
from ..validation.options import Options, target_for
from .deallocation import scripted_deallocation
from .frame import FRAME_IMPORTS, device_prelude, opening_lines
from .python_source import SourcePrinter, assignment, comment, deletion, indented, tensor_name, trailing_comment

_ENDING = """

device = open_device()
try:
    run(device)
finally:
    ttnn.close_mesh_device(device)
"""


def graph_script(name: str, graph: Graph, options: Options, finding: Finding | None = None) -> str:
    """The script's source.

    With `finding`, the graph's last op is meant to fail in that way. Where TT-NN would say nothing, the script asserts.
    """
    if not finding:
        graph = graph.only(options.functions)
    target = target_for(graph.program, options)
    writer = _Writer(graph.schedule, options.retain_inputs, finding)
    body = [line for step in graph.schedule.steps for line in writer.lines(step)]

    remarks = [f"The TT-NN calls of {name}, for {target.board}. Tensors have the right types, and any contents."]
    if finding:
        remarks += [f"Expected: {headline(finding)}", " ".join(finding.message.split())]
    imports = list(FRAME_IMPORTS)
    if writer.source.uses_numpy:
        imports += ["", "import numpy as np"]
    lines = [
        *opening_lines(needs="the ttnn package"),
        *map(comment, remarks),
        "",
        *imports,
        "",
        "",
        "def run(device):",
        *indented(body or ["pass"]),
        "",
        "",
        device_prelude(target.setup),
    ]
    return "\n".join(lines) + _ENDING


class _Writer:
    """Writes the body of the script's `run`, one step at a time."""

    def __init__(self, schedule: Schedule, retain_inputs: bool, finding: Finding | None) -> None:
        self.source = SourcePrinter()
        self._schedule = schedule
        self._retain_inputs = retain_inputs
        self._finding = finding
        self._plan = Planner(skips_host_data=True)
        self._bound: set[int] = set()
        """The slots whose variables exist."""
        self._freed_by_force: list[int] = []
        """Their variables stay in a reproducer, since TT-NN cannot tell that a view of them has lost its buffer."""

    def lines(self, step: Step) -> Iterator[str]:
        expected = self._expected_failure(step)
        if expected is Kind.USE_AFTER_FREE:
            yield from self._allocation_asserts(step)
        if step.op.name == DEALLOCATE:
            yield from self._deallocation(step)
        elif step.op.name != RETURN:
            yield from self._call(step)
        if expected is Kind.RESULT_MISMATCH:
            yield from self._result_asserts(step)
        ended = [slot for slot in step.releases if slot in self._bound]
        if ended:
            self._bound.difference_update(ended)
            yield deletion(ended)

    def _expected_failure(self, step: Step) -> Kind | None:
        if not self._finding:
            return None
        return_step = len(self._schedule.steps) - 1
        failing_step = return_step if self._finding.op == RETURN else return_step - 1
        return self._finding.kind if step.index == failing_step else None

    def _call(self, step: Step) -> Iterator[str]:
        expression = self._expression(step)
        call = self.source(expression, [tensor_name(slot) for slot in step.operands])
        self._bound.update(step.results)
        yield from self.source.take_definitions()
        if not step.results:
            statement = call if expression else "pass"
        elif len(step.results) > 1:
            statement = assignment(step.results, call if expression else str([None] * len(step.results)))
        elif isinstance(expression, list):
            statement = assignment(step.results, f"{call}[0]")
        else:
            statement = assignment(step.results, call)
        yield statement + trailing_comment(self._remark(step.op))

    def _expression(self, step: Step) -> Expression:
        """The step's call, or blank results for an op that cannot be called. None if there are not even those."""
        op = step.op
        plan = self._plan(op)
        try:
            if plan.host_operand is not None:
                # The worker refuses this call by itself. The script lets TT-NN do so.
                call = BINDINGS[op.name].make(OpView(op))
                return with_operands(call, lambda operand: self._allocated(step, operand))
            if not plan.runnable:
                return [self._plan.blank(value.type) for value in op.results] or None
        except Unbound:
            return None
        return plan.expression

    def _remark(self, op: Op) -> str:
        place = op.location.name if op.name == ARGUMENT else f"line {op.line}: {op.location.name}"
        remark = place.removesuffix(UNKNOWN_LOCATION.name).removesuffix(": ")
        plan = self._plan(op)
        if plan.host_operand is None and not plan.runnable:
            remark += f"; {op.name} is left out, because {plan.unchecked}"
        return remark

    def _allocated(self, step: Step, operand: Operand) -> Expression:
        """The operand, or a blank tensor for one that is too large to have been made."""
        value = step.op.operands[operand.position]
        return blank_tensor(value.tensor) if self._plan.is_virtual(value.type) else operand

    def _deallocation(self, step: Step) -> Iterator[str]:
        (slot,) = step.operands
        if slot not in self._bound:
            return
        scripted = scripted_deallocation(self._schedule, step, tensor_name(slot), retain_inputs=self._retain_inputs)
        is_asserted_later = scripted.is_forced and self._finding is not None
        if scripted.call and not self._plan.is_virtual(self._schedule.types[slot]):
            yield scripted.call
            if is_asserted_later:
                self._freed_by_force.append(slot)
        if scripted.deletes_variable and not is_asserted_later:
            self._bound.remove(slot)
            yield deletion([slot])

    def _allocation_asserts(self, step: Step) -> Iterator[str]:
        message = "the next op uses a buffer that is not allocated any more"
        for slot in dict.fromkeys((*self._freed_by_force, *step.operands)):
            yield f'assert {tensor_name(slot)}.is_allocated(), "{message}"'

    def _result_asserts(self, step: Step) -> Iterator[str]:
        for slot in step.results:
            type = self._schedule.tensor(slot)
            name = tensor_name(slot)
            expected = {
                f"list({name}.shape)": list(type.shape),
                f"{name}.dtype": data_type(type.dtype),
                f"{name}.layout": page_layout(type.tiled),
            }
            if not type.on_host:
                expected[f"{name}.memory_config()"] = memory_config(type.layout)
            for actual, declared in expected.items():
                wanted = self.source(declared)
                yield from self.source.take_definitions()
                yield f'assert {actual} == {wanted}, f"TT-NN returned {{{actual}}}, not what the IR declares"'
