"""A graph as a script that makes the same TT-NN calls, with nothing but `ttnn`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..device.bindings.registry import BINDINGS
from ..device.bindings.view import OpView
from ..device.calls import Expression, Operand, with_operands
from ..device.environment import DeviceKind
from ..device.plan import Planner
from ..device.target import choose_target
from ..device.tensors import Unbound, blank_tensor, data_type, memory_config, page_layout
from ..model.failure import Kind
from ..model.report import Finding
from ..model.schedule import ARGUMENT, DEALLOCATE, RETURN, Schedule, Step
from ..reports.diagnostics import headline
from ..validation.inputs.graph import Graph
from ..validation.options import Options
from .frame import FRAME_IMPORTS, device_prelude
from .python_source import SourcePrinter, comment

_ENDING = """

device = open_device()
try:
    run(device)
finally:
    ttnn.close_mesh_device(device)
"""


def graph_script(name: str, graph: Graph, options: Options, finding: Finding | None = None) -> str:
    """With `finding`, the graph's last op is to fail so; where TT-NN would say nothing, the script asserts."""
    graph = graph.only(() if finding else options.functions)
    target = choose_target(graph.program, DeviceKind(options.device), options.device_options())
    writer = _Writer(graph.schedule, options.retain_inputs, finding)
    body = [f"    {line}" for step in graph.schedule.steps for line in writer.lines(step)]
    remarks = [f"The TT-NN calls of {name}, for {target.board}. Tensors have the right types, and any contents."]
    if finding:
        remarks += [f"Expected: {headline(finding)}", " ".join(finding.message.split())]
    imports = [f"import {module}" for module in FRAME_IMPORTS] + ["", "import numpy as np"] * writer.source.uses_numpy
    # Python obeys "coding:" in a comment on the first two lines, so no text of the user's stands there.
    head = ["#!/usr/bin/env python3", '"""Written by ttnn-validate. Needs only the ttnn package."""', ""]
    head += [*map(comment, remarks), "", *imports, "", "", "def run(device):"]
    return "\n".join([*head, *(body or ["    pass"]), "", "", device_prelude(target.setup)]) + _ENDING


class _Writer:
    def __init__(self, schedule: Schedule, retain_inputs: bool, finding: Finding | None) -> None:
        self._schedule, self._retain_inputs, self._finding = schedule, retain_inputs, finding
        self._plan, self.source = Planner(skips_host_data=True), SourcePrinter()
        self._bound: set[int] = set()
        self._forced: list[int] = []

    def lines(self, step: Step) -> Iterator[str]:
        failing = self._finding.kind if self._finding and step.index == self._failing_step() else None
        if failing is Kind.USE_AFTER_FREE:
            for slot in dict.fromkeys((*self._forced, *step.operands)):
                yield f'assert t{slot}.is_allocated(), "the next op uses a buffer that is not allocated any more"'
        if step.op.name == DEALLOCATE:
            yield from self._deallocation(step)
        elif step.op.name != RETURN:
            yield from self._call(step)
        if failing is Kind.RESULT_MISMATCH:
            yield from self._comparisons(step)
        if ended := [slot for slot in step.releases if slot in self._bound]:
            self._bound.difference_update(ended)
            yield f"del {_names(ended)}"

    def _failing_step(self) -> int:
        assert self._finding
        return len(self._schedule.steps) - (1 if self._finding.op == RETURN else 2)

    def _call(self, step: Step) -> Iterator[str]:
        op, plan = step.op, self._plan(step.op)
        place = op.location.name if op.name == ARGUMENT else f"line {op.line}: {op.location.name}"
        expression, remark = plan.expression, place.removesuffix("unknown").removesuffix(": ")
        try:
            if plan.host_operand is not None:
                expression = with_operands(BINDINGS[op.name].make(OpView(op)), lambda o: self._real(step, o))
            elif not plan.runnable:
                remark += f"; {op.name} is left out, because {plan.unchecked}"
                expression = [self._plan.blank(value.type) for value in op.results] or None
        except Unbound:
            expression = None
        call = self.source(expression, [_name(slot) for slot in step.operands])
        self._bound.update(step.results)
        yield from self.source.take_definitions()
        suffix = f"  {comment(remark[:200])}" if remark else ""
        if len(step.results) > 1:
            yield f"{_names(step.results)}, *_ = {call if expression else [None] * len(step.results)}{suffix}"
        elif step.results:
            yield f"{_name(step.results[0])} = {call}{'[0]' * isinstance(expression, list)}{suffix}"
        else:
            yield f"{call if expression else 'pass'}{suffix}"

    def _real(self, step: Step, operand: Operand) -> Expression:
        value = step.op.operands[operand.position]
        return blank_tensor(value.tensor) if self._plan.is_virtual(value.type) else operand

    def _deallocation(self, step: Step) -> Iterator[str]:
        schedule, force = self._schedule, bool(step.op.attributes.get("force"))
        for slot in step.operands:
            kept = self._retain_inputs and schedule.producer(slot).op.name == ARGUMENT
            if kept or schedule.is_retained(slot, step.index) or slot not in self._bound:
                continue
            used_again = schedule.users[slot][-1] > step.index
            watched = force and self._finding is not None
            if (force or used_again) and not self._plan.is_virtual(schedule.types[slot]):
                yield f"ttnn.deallocate(t{slot}, force={force})"
                self._forced += [slot] * watched
            if not used_again and not watched:
                # TT-NN frees a buffer with the last handle on it.
                self._bound.remove(slot)
                yield f"del t{slot}"

    def _comparisons(self, step: Step) -> Iterator[str]:
        for slot in step.results:
            type, name = self._schedule.tensor(slot), _name(slot)
            expected = {f"list({name}.shape)": list(type.shape), f"{name}.dtype": data_type(type.dtype)}
            expected[f"{name}.layout"] = page_layout(type.tiled)
            if not type.on_host:
                expected[f"{name}.memory_config()"] = memory_config(type.layout)
            for actual, declared in expected.items():
                wanted = self.source(declared)
                yield from self.source.take_definitions()
                yield f'assert {actual} == {wanted}, f"TT-NN returned {{{actual}}}, not what the IR declares"'


def _name(slot: int) -> str:
    return f"t{slot}"


def _names(slots: Sequence[int]) -> str:
    return ", ".join(map(_name, slots))
