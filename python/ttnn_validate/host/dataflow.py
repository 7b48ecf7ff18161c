"""One entry function as a graph of pure nodes, so that any part of it can be evaluated, in any order.

A value is a slot of the schedule, or a number past those: what a slot holds once an op has overwritten it, or a value
inside a function that runs on the CPU.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..dialect.mesh import host_mesh
from ..dialect.views import is_view
from ..ir.attributes import make_attributes
from ..model.attributes import Symbol
from ..model.program import Function, Op, Program, Value
from ..model.schedule import ARGUMENT, DEALLOCATE, HOST_CALL, RETURN, Entry, Schedule, Step
from ..model.scheduler import STRUCTURAL_OPS, make_schedule
from ..model.types import TensorType, Type
from .ops.creation import PREPARATIONS
from .ops.registry import SEMANTICS
from .semantics import OpRole

_NO_VALUES = frozenset(
    {DEALLOCATE, RETURN, "ttir.dealloc", "ttnn.dump_tensor", "debug.breakpoint", "debug.memory_snapshot", "debug.print"}
)


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    step: int
    op: Op
    inputs: tuple[int, ...]
    """One for each of the op's operands."""
    outputs: tuple[int, ...]
    on_cpu: bool = False
    destinations: int = 0
    """Trailing operands that only lend their memory."""

    @property
    def role(self) -> OpRole:
        semantics = SEMANTICS.get(self.op.name)
        return OpRole.CREATE if self.is_argument else semantics.role if semantics else OpRole.COMPUTE

    @property
    def is_argument(self) -> bool:
        return self.op.name == ARGUMENT or self.op.name in STRUCTURAL_OPS - {HOST_CALL}


class Dataflow:
    def __init__(self, program: Program, schedule: Schedule, entry: Entry) -> None:
        self.entry, self.mesh = entry, host_mesh(program)
        self.nodes: list[Node] = []
        """In execution order."""
        self.types: dict[int, TensorType] = {}
        self.cpu_results: dict[int, list[int]] = {}
        """For each step that calls a function on the CPU."""
        self._program, self._next = program, len(schedule.types)
        held = self._add(schedule, entry, {}, None)
        self.arguments = tuple(slot for slot in entry.inputs if slot in self.types)
        self.results = tuple(held[slot] for slot in entry.outputs if slot in held)
        """What the function returns."""
        self.final_arguments = tuple(held[slot] for slot in self.arguments)
        """What each argument holds at the end."""
        self.updated = [at for at, value in enumerate(self.final_arguments) if value != self.arguments[at]]
        """The positions of the arguments that are written in place."""
        self.output_arguments = [at for at in self.updated if self.final_arguments[at] not in self.results]
        """The positions of the arguments that count as outputs. Pairing with a reference may change them."""
        self.producers = {value: node for node in self.nodes for value in node.outputs}

    @property
    def outputs(self) -> tuple[int, ...]:
        """All that the caller gets: the results, and then the arguments that are written in place."""
        return (*self.results, *(self.final_arguments[position] for position in self.output_arguments))

    def output_argument(self, index: int) -> int | None:
        """The position of the argument that this output is. None for a result."""
        return self.output_arguments[index - len(self.results)] if index >= len(self.results) else None

    @cached_property
    def users(self) -> dict[int, list[Node]]:
        users: dict[int, list[Node]] = {value: [] for value in self.types}
        for node in self.nodes:
            for value in self.operands(node):
                users[value].append(node)
        return users

    @cached_property
    def prepared(self) -> set[int]:
        """The weights that TT-NN has put in an order of its own."""
        found: set[int] = set()
        for node in self.nodes:
            if node.op.name in PREPARATIONS or (node.role is OpRole.STORE and found.intersection(node.inputs)):
                found.update(node.outputs)
        return found

    def slot(self, schedule: Schedule, value: int) -> int:
        """Where the runtime keeps a value, just after it is made."""
        node = self.producers[value]
        updates = SEMANTICS[node.op.name].updates if node.op.name in SEMANTICS else None
        return value if updates is None else schedule.steps[node.step].operands[updates]

    def operands(self, node: Node) -> list[int]:
        """The tensors that it reads, each once."""
        return [value for value in dict.fromkeys(node.inputs) if value in self.types]

    def is_lossless(self, node: Node) -> bool:
        """Whether it only moves elements, into a type that holds them as they are."""
        dtypes = {self.types[value].dtype for value in (*self.operands(node), *node.outputs)}
        if len(dtypes) != 1:
            return False
        # Elements that move join other blocks.
        return node.role is OpRole.STORE or (node.role is OpRole.MOVE and not dtypes.pop().is_block_float)

    def descendants(self, node: Node) -> set[int]:
        """The values that depend on it, its own included."""
        found, stack = set(node.outputs), list(node.outputs)
        while stack:
            new = {value for user in self.users[stack.pop()] for value in user.outputs} - found
            found |= new
            stack += new
        return found

    def ancestors(self, values: Iterable[int]) -> list[Node]:
        """The nodes that these values depend on, in execution order."""
        needed = set(self.on_demand(self.producers[value] for value in values))
        return [node for node in self.nodes if node in needed]

    def on_demand(self, targets: Iterable[Node] | None = None) -> Iterator[Node]:
        """An order in which a weight is made just before it is used, so that few values are held at once."""
        depths, seen = self._depths, set()
        if targets is None:
            targets = (node for node in self.nodes if not any(self.users[value] for value in node.outputs))
        stack = [(node, False) for node in reversed(list(targets))]
        while stack:
            node, ready = stack.pop()
            if ready:
                yield node
            elif node not in seen:
                seen.add(node)
                sources = sorted((self.producers[value] for value in self.operands(node)), key=depths.__getitem__)
                stack += [(node, True), *((source, False) for source in sources)]

    @cached_property
    def _depths(self) -> dict[Node, int]:
        depths: dict[Node, int] = {}
        for node in self.nodes:
            depths[node] = 1 + max((depths[self.producers[value]] for value in self.operands(node)), default=0)
        return depths

    def _add(self, schedule: Schedule, entry: Entry, held: dict[int, int], call: int | None) -> dict[int, int]:
        """Returns the value that each slot holds at the end. `call` is the step that calls a function on the CPU."""
        views: dict[int, list[int]] = {}
        for step in (schedule.steps[index] for index in entry.steps):
            if is_view(step.op):
                shared = views.setdefault(step.operands[0], [step.operands[0]])
                shared.append(step.results[0])
                views[step.results[0]] = shared
            op, inputs = step.op, tuple(held.get(slot, -1) for slot in step.operands)
            if op.name in _NO_VALUES or (call is not None and op.name == ARGUMENT):
                continue
            if call is None and (callee := self._cpu_function(op, len(inputs))):
                inner = make_schedule(self._program, [callee])
                (body,) = inner.entries
                returned = self._add(inner, body, dict(zip(body.inputs, inputs, strict=False)), step.index)
                self.cpu_results[step.index] = [returned[slot] for slot in body.outputs]
                held.update(zip(step.results, self.cpu_results[step.index], strict=False))
                continue
            updates = SEMANTICS[op.name].updates if op.name in SEMANTICS else None
            overwritten = [] if updates is None else list(step.operands[updates : updates + 1])
            written = [slot for slot in overwritten or step.results if isinstance(schedule.types[slot], TensorType)]
            if not written and (step.results or not any(value in self.types for value in inputs)):
                continue
            outputs = tuple(
                self._define(slot, schedule.types[slot], bool(overwritten) or call is not None) for slot in written
            )
            held.update(zip(written, outputs, strict=True))
            if overwritten and outputs:
                held.update(dict.fromkeys(step.results, outputs[0]))
            index = step.index if call is None else call
            self.nodes.append(
                Node(index, op, inputs, outputs, call is not None, _destinations(schedule, step.operands, op))
            )
            if overwritten and outputs:
                for slot in views.get(overwritten[0], ()):
                    if slot != overwritten[0]:
                        held[slot] = self._add_view(step, outputs[0], schedule.tensor(slot))
        return held

    def _add_view(self, step: Step, written: int, type: TensorType) -> int:
        """What another view of the buffer holds after this step's write. No op on the device makes it."""
        value = self._define(-1, type, fresh=True)
        shape = make_attributes({"shape": f"[{', '.join(f'{size} : i32' for size in type.shape)}]"})
        op = replace(
            step.op,
            name="ttnn.reshape",
            operands=(Value(written, self.types[written]),),
            results=(Value(value, type),),
            attributes=shape,
        )
        self.nodes.append(Node(step.index, op, (written,), (value,), on_cpu=True))
        return value

    def _define(self, slot: int, type: Type, fresh: bool) -> int:
        assert isinstance(type, TensorType)
        self._next += fresh
        value = self._next - 1 if fresh else slot
        self.types[value] = type
        return value

    def _cpu_function(self, op: Op, count: int) -> Function | None:
        callee = op.attributes.get("callee")
        if op.name != HOST_CALL or not isinstance(callee, Symbol):
            return None
        names = (callee.name, callee.name.removesuffix("_decl"))
        fitting = (
            f for f in self._program.functions if len(f.arguments) == count and len(f.results) == len(op.results)
        )
        return next((f for f in fitting if f.on_host and f.ops and f.name in names), None)


def _destinations(schedule: Schedule, operands: Sequence[int], op: Op) -> int:
    count = len(op.results)
    lent = [schedule.types[slot] for slot in operands[1:][-count:] if schedule.producer(slot).op.name == "ttir.empty"]
    return count if lent == [result.type for result in op.results] else 0
