"""Decides which ops of a graph run on the simulator, and keeps the account of that.

Each distinct op runs once. Its other instances run too if its kernel departed from the emulation, or if there is none.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

from ..dialect.traits import traits_of
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.node import Node
from ..host.ops.registry import SEMANTICS
from ..host.semantics import OpRole
from ..model.failure import Failure
from ..model.kernels import KernelUse, OpValues, Reason, Tally
from ..model.types import TensorType
from .job import NoJob
from .runner import KernelResult, Launch, NodeRunner, job_count
from .work import work_of

_WITHOUT_A_KERNEL = frozenset(
    f"ttnn.{name}" for name in ("constant", "empty", "from_device", "load_tensor", "to_device", "write_tensor")
)


@dataclass(frozen=True, slots=True)
class _Excuse:
    """Why an op does not run."""

    reason: Reason
    detail: str


class KernelSource:
    """The real kernels behind one comparison."""

    def __init__(
        self,
        runner: NodeRunner,
        graphs: Iterable[Dataflow],
        *,
        budget: int,
        failed_steps: Collection[int],
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """`failed_steps` are those that the mock refused, or has no call for."""
        self.cores = runner.pool.cores
        self.faults: list[Failure] = []
        """Kernels that do not build, or never end."""
        self.suspects: dict[int, KernelResult] = {}
        """By step, the runs that went wrong in any way, from which reproducers can be made."""
        self._runner = runner
        self._budget = budget
        self._failed_steps = failed_steps
        self._progress = progress
        self._graphs = {node: graph for graph in graphs for node in graph.nodes if _has_a_kernel(graph, node)}
        self._rows: dict[Node, OpValues] = {}
        self._settled: dict[Hashable, _Excuse] = {}
        """For each distinct op that has been tried, why its other instances need not be."""
        self._departing: dict[Hashable, OpValues] = {}
        """For each distinct op whose other instances run too, the row of the first."""

    def earlier_instances(self, order: Iterable[Node]) -> dict[Node, Node]:
        """For each node that must wait to hear how an op like it fared, the last such op before it."""
        latest: dict[Hashable, Node] = {}
        earlier = {}
        for node in filter(self._graphs.__contains__, order):
            signature = _signature(node)
            if signature in latest:
                earlier[node] = latest[signature]
            latest[signature] = node
        return earlier

    def start(self, node: Node, operands: Mapping[int, Array]) -> Launch | None:
        """Starts the node's kernel, unless it is to stay emulated. `operands` are by value."""
        graph = self._graphs.get(node)
        if graph is None:
            return None
        excuse = self._excuse(graph, node, operands)
        if excuse is None:
            first_run = self._departing.get(_signature(node))
            chips = [first_run.chip] if first_run and first_run.chip else self._runner.chips
            try:
                return self._runner.start(graph, node, operands, chips)
            except NoJob as reason:
                excuse = _Excuse(Reason.REFUSED, str(reason))
        self._excused(node, excuse)
        return None

    def ran(self, node: Node, result: KernelResult, *, departs: bool, is_wrong: bool) -> None:
        """Takes note of how a started node fared. It `departs` if its kernel's error is not the emulation's."""
        signature = _signature(node)
        if result.fault or is_wrong:
            self.suspects[node.step] = replace(result, arrays=None)
        if result.fault:
            self.faults.append(result.fault)
            self._settled[signature] = _Excuse(Reason.FAILS, f"its kernel fails ({result.fault.kind})")
        elif result.chip is None:
            self._settled[signature] = _Excuse(Reason.REFUSED, result.refusals)
        if result.chip is None:
            self._excused(node, self._settled[signature])
            return
        first_run = self._departing.get(signature)
        self._add_row(node, chip=result.chip, detail=first_run.detail if first_run else result.refusals)
        if first_run:
            return
        if departs:
            self._departing[signature] = self._rows[node]
        else:
            detail = f"the same op ran on line {node.op.line}, and its kernel agreed with the emulation"
            self._settled[signature] = _Excuse(Reason.REPEAT, detail)

    def run_again(self, node: Node, operands: Mapping[int, Array]) -> list[Array] | None:
        """What a node's kernel makes of other operands. None unless the node has run."""
        row = self._rows.get(node)
        if row is None or row.chip is None:
            return None
        return self._runner.start(self._graphs[node], node, operands, [row.chip]).result().arrays

    def use(self) -> KernelUse:
        for node in self._graphs.keys() - self._rows.keys():
            self._excused(node, _Excuse(Reason.NO_OPERANDS, "an op before it has no values"))
        ops = sorted(self._rows.values(), key=lambda row: row.step)
        return KernelUse(
            chip=self._runner.board.arch,
            computing=Tally.of(row for row in ops if row.computes),
            moving=Tally.of(row for row in ops if not row.computes),
            ops=tuple(ops),
        )

    def _excuse(self, graph: Dataflow, node: Node, operands: Mapping[int, Array]) -> _Excuse | None:
        semantics = SEMANTICS.get(node.op.name)
        if node.step in self._failed_steps:
            return _Excuse(Reason.FAILS, "it did not run on the mock")
        if traits_of(node.op.name).spans_chips and graph.mesh != (1, 1):
            return _Excuse(Reason.SEVERAL_CHIPS, "it works across chips, and the simulator is one")
        if semantics and traits_of(node.op.name).is_random:
            return _Excuse(Reason.RANDOM, "the chip draws other random numbers than its golden")
        work = work_of(node.op) * job_count(graph, operands)
        if work > self._budget:
            return _Excuse(Reason.OVER_BUDGET, f"it needs --kernel-budget {work}")
        return self._settled.get(_signature(node))

    def _excused(self, node: Node, excuse: _Excuse) -> None:
        self._add_row(node, reason=excuse.reason, detail=excuse.detail)

    def _add_row(self, node: Node, *, detail: str, chip: str | None = None, reason: Reason | None = None) -> None:
        computes = node.role is OpRole.COMPUTE
        self._rows[node] = OpValues(node.step, node.op.place, computes, chip=chip, reason=reason, detail=detail)
        if self._progress:
            self._progress(len(self._rows), len(self._graphs))


def _has_a_kernel(graph: Dataflow, node: Node) -> bool:
    """Weights are prepared as part of the op that takes them."""
    if node.on_cpu or node.is_argument or node.op.name in _WITHOUT_A_KERNEL:
        return False
    types = [value.type for value in (*node.op.operands, *node.op.results)]
    is_on_device = any(isinstance(type, TensorType) and not type.on_host for type in types)
    return is_on_device and graph.prepared.isdisjoint(node.outputs)


def _signature(node: Node) -> Hashable:
    op = node.op
    # Attributes with a dialect's prefix are the compiler's notes to itself.
    attributes = frozenset(item for item in op.attributes.texts.items() if "." not in item[0])
    return op.name, attributes, tuple(value.type.text for value in (*op.operands, *op.results))
