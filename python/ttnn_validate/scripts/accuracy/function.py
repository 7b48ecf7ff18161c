"""One function of a standalone accuracy script: reference ops and TT-NN calls in turn."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...device.plan import Planner
from ...device.tensors import tensor_of
from ...dialect.traits import traits_of
from ...golden.checkpoints import checkpoints
from ...golden.goldens import Golden, output_key
from ...golden.inputs import Inputs
from ...host.exact import NotComputable
from ...host.interpreter import run
from ...model.accuracy import Accuracy
from ...model.schedule import DEALLOCATE, RETURN, Schedule, Step
from ..deallocation import scripted_deallocation
from ..python_source import assignment, deletion, tensor_name
from .data import DataPrinter
from .frame import check_statement
from .library import Library
from .reference import ReferenceWriter, reference_name


class FunctionWriter:
    """Writes the body of the script's function for one function of the module."""

    def __init__(
        self, schedule: Schedule, inputs: Inputs, *, library: Library, printer: DataPrinter, retain_inputs: bool
    ) -> None:
        self._schedule = schedule
        self._inputs = inputs
        self._graph = inputs.graph
        self._print = printer
        self._retain_inputs = retain_inputs
        self._reference = ReferenceWriter(inputs, library, printer)
        self._plan = Planner(skips_host_data=False)
        self._bound: set[int] = set()
        """The slots whose variables exist."""

    def lines(self, goldens: dict[int, list[Golden]], accuracy: Accuracy, *, qualified: bool) -> Iterator[str]:
        """Groups of reference ops, TT-NN calls and checks. If `qualified`, outputs have the function in their names."""
        graph = self._graph
        points = checkpoints(self._inputs, accuracy.blames)
        # First, so that the data file knows them by these keys.
        for position, value in enumerate(graph.arguments):
            self._print.stored(self._inputs.exact(value), f"arg{position}")
        outputs_of_step = {node.step: node.outputs for node in graph.nodes if not node.on_cpu}
        may_tie = self._ranked_indices()

        calls: list[str] = []
        for index in graph.entry.steps:
            step = self._schedule.steps[index]
            calls += self._ttnn(step)
            for value in outputs_of_step.get(index, ()):
                paired = [points.pairs[value]] if value in points.pairs else []
                expected = [reference_name(reference) for reference in paired]
                expected += [self._print.stored(golden.stored.load(), "golden") for golden in goldens.get(value, ())]
                if not expected:
                    continue
                yield from self._reference.lines(paired)
                yield from calls
                calls = []
                actual = tensor_name(graph.slot(self._schedule, value))
                for golden in expected:
                    yield check_statement(str(step.op.place), actual, golden, may_tie=value in may_tie)
                yield ""
        yield from calls
        yield from self._return(points.computable, qualified)

    def _ranked_indices(self) -> set[int]:
        """Integers that come from a ranking. Where elements tie, more than one answer is right."""
        graph = self._graph
        indices: set[int] = set()
        for node in graph.nodes:
            if traits_of(node.op.name).ranked_result is not None:
                indices.update(value for value in graph.descendants(node) if not graph.types[value].dtype.is_float)
        return indices

    def _return(self, computable: Collection[int], qualified: bool) -> Iterator[str]:
        reference = self._reference.graph
        outputs = {position: value for position, value in enumerate(reference.outputs) if value in computable}
        yield from self._reference.lines(list(outputs.values()))
        prefix = f"{self._graph.entry.function.name}/" if qualified else ""
        entries = []
        for position, value in outputs.items():
            key = prefix + output_key(reference, position)
            entries.append(f"{key!a}: {reference_name(value)}")
        yield f"return {{{', '.join(entries)}}}"

    def _ttnn(self, step: Step) -> Iterator[str]:
        if step.op.name == RETURN:
            return
        ended = list(step.releases)
        if step.op.name == DEALLOCATE:
            (slot,) = step.operands
            scripted = scripted_deallocation(self._schedule, step, tensor_name(slot), retain_inputs=self._retain_inputs)
            if scripted.call and slot in self._bound:
                yield scripted.call
            if scripted.deletes_variable:
                ended.append(slot)
        else:
            call = self._call(step)
            yield from self._print.take_definitions()
            self._bound.update(step.results)
            if step.results:
                yield assignment(step.results, call)
            elif call != "None":
                yield call
        deleted = [slot for slot in dict.fromkeys(ended) if slot in self._bound]
        if deleted:
            self._bound.difference_update(deleted)
            yield deletion(deleted)

    def _call(self, step: Step) -> str:
        """The step's TT-NN call. Arguments, and what runs on the CPU, are uploads of their values."""
        graph = self._graph
        plan = self._plan(step.op)
        if step.results and step.results[0] in graph.arguments:
            arrays = [self._inputs.exact(step.results[0])]
        elif step.index in graph.cpu_results:
            arrays = run(graph, self._inputs.exact, graph.cpu_results[step.index])
        elif plan.runnable:
            return self._print(plan.expression, [tensor_name(slot) for slot in step.operands])
        else:
            cause = plan.unchecked or "an operand is on the host"
            raise NotComputable(f"{step.op.place} cannot be called: {cause}")
        types = [self._schedule.tensor(slot) for slot in step.results]
        uploads = [tensor_of(array, type) for array, type in zip(arrays, types, strict=True)]
        return self._print(uploads[0] if len(uploads) == 1 else uploads)
