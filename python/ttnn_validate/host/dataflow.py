"""One entry function as a graph of pure nodes, so that any part of it can be evaluated, in any order.

A value is a slot of the schedule, or a number past those: what a slot holds once an op has overwritten it, or a value
inside a function that runs on the CPU.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from ..dialect.mesh import host_mesh
from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..model.chips import WORMHOLE
from ..model.program import Program
from ..model.schedule import Entry, Schedule
from .node import Node
from .node_builder import NodeBuilder
from .notes import with_draws, with_preparations
from .semantics import OpRole


class Dataflow:
    """The nodes and values of one entry function, and the ways to walk them."""

    def __init__(
        self, program: Program, schedule: Schedule, entry: Entry, arch: str = WORMHOLE, *, draws: bool = False
    ) -> None:
        """With `draws`, the host draws the numbers of random ops. Those are not the numbers that anyone else draws."""
        self.entry = entry
        self.arch = arch
        """The chip whose arithmetic an emulation follows."""
        self.mesh = host_mesh(program)
        builder = NodeBuilder(program, schedule)
        held = builder.add_entry(entry)
        self.types = builder.types
        """The type of each value."""
        self.cpu_results = builder.cpu_results
        """For each step that calls a function on the CPU, the values that it returns."""
        self.arguments = tuple(slot for slot in entry.inputs if slot in self.types)
        self.results = tuple(held[slot] for slot in entry.outputs if slot in held)
        """What the function returns."""
        self.final_arguments = tuple(held[slot] for slot in self.arguments)
        """What each argument holds at the end."""
        self.updated = [at for at, value in enumerate(self.final_arguments) if value != self.arguments[at]]
        """The positions of the arguments that are written in place."""
        self.output_arguments = [at for at in self.updated if self.final_arguments[at] not in self.results]
        """The positions of the arguments that count as outputs. Pairing with a reference may change them."""
        self.nodes = list(with_preparations(builder.nodes))
        """In execution order."""
        if draws:
            self.nodes = list(with_draws(self.nodes, self.types, (*self.results, *self.final_arguments)))
        self.producers = {value: node for node in self.nodes for value in node.outputs}

    @property
    def outputs(self) -> tuple[int, ...]:
        """All that the caller gets: the results, and then the arguments that are written in place."""
        return (*self.results, *(self.final_arguments[position] for position in self.output_arguments))

    def output_argument(self, index: int) -> int | None:
        """The position of the argument that this output is. None for a result."""
        if index < len(self.results):
            return None
        return self.output_arguments[index - len(self.results)]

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
            traits = traits_of(node.op.name)
            prepares = traits.family is Family.WEIGHT_PREPARATION or traits.packs_experts
            passes_one_on = node.role is OpRole.STORE and not found.isdisjoint(node.inputs)
            if prepares or passes_one_on:
                found.update(node.outputs)
        return found

    def slot(self, schedule: Schedule, value: int) -> int:
        """Where the runtime keeps a value, just after it is made."""
        node = self.producers[value]
        position = node.overwritten.get(value)
        return value if position is None else schedule.steps[node.step].operands[position]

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
        found = set(node.outputs)
        stack = list(node.outputs)
        while stack:
            users = self.users[stack.pop()]
            new = {value for user in users for value in user.outputs} - found
            found |= new
            stack += new
        return found

    def ancestors(self, values: Iterable[int]) -> list[Node]:
        """The nodes that these values depend on, in execution order."""
        needed = set(self.on_demand(self.producers[value] for value in values))
        return [node for node in self.nodes if node in needed]

    def on_demand(self, targets: Iterable[Node] | None = None) -> Iterator[Node]:
        """The nodes that `targets` need, each just before its first use, so that few values are held at once.

        By default the targets are the nodes whose values no other node reads.
        """
        if targets is None:
            targets = (node for node in self.nodes if not any(self.users[value] for value in node.outputs))
        depths = self._depths
        seen = set()
        stack = [(node, False) for node in reversed(list(targets))]
        while stack:
            node, sources_are_done = stack.pop()
            if sources_are_done:
                yield node
            elif node not in seen:
                seen.add(node)
                stack.append((node, True))
                # The deepest source goes on top, so a weight is made only after the activation that it meets.
                for source in sorted(self._sources(node), key=depths.__getitem__):
                    stack.append((source, False))

    def _sources(self, node: Node) -> list[Node]:
        return [self.producers[value] for value in self.operands(node)]

    @cached_property
    def _depths(self) -> dict[Node, int]:
        """For each node, the length of the longest chain of nodes that ends in it."""
        depths: dict[Node, int] = {}
        for node in self.nodes:
            depths[node] = 1 + max((depths[source] for source in self._sources(node)), default=0)
        return depths
