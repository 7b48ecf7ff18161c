"""Takes nodes in order, and goes on with later ones while earlier ones wait for the simulator."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from ..host.dataflow import Dataflow
from ..host.node import Node

# Whatever is begun early is held until its turn, so the look ahead is limited.
_NODES_AHEAD = 256
_ELEMENTS_AHEAD = 1 << 27


@dataclass(frozen=True, slots=True)
class Begun:
    """A node whose work has started."""

    end: Callable[[], None]
    waits_for: Sequence[Future[Any]] = ()

    @property
    def next_future(self) -> Future[Any]:
        """One that is not done, unless all are."""
        return next((future for future in self.waits_for if not future.done()), self.waits_for[0])


class Overlap:
    """One pass over the nodes. If none has to wait, they are begun and ended strictly in order."""

    def __init__(self, graph: Dataflow, order: Sequence[Node], *, width: int, after: Mapping[Node, Node]) -> None:
        """At most `width` nodes wait at once. `after` names a node that must end first, besides the operands'."""
        self._graph = graph
        self._order = order
        self._width = width
        self._after = after
        self._first_open = 0
        self._ended: set[Node] = set()
        self._waiting: dict[Node, Begun] = {}

    def run(self, begin: Callable[[Node], Begun]) -> None:
        while self._first_open < len(self._order):
            node = self._next_ready()
            if node:
                self._waiting[node] = begin(node)
            else:
                wait([begun.next_future for begun in self._waiting.values()], return_when=FIRST_COMPLETED)
            self._end_those_that_are_done()

    def _end_those_that_are_done(self) -> None:
        for node, begun in list(self._waiting.items()):
            if all(future.done() for future in begun.waits_for):
                self._waiting.pop(node).end()
                self._ended.add(node)
        while self._first_open < len(self._order) and self._order[self._first_open] in self._ended:
            self._first_open += 1

    def _next_ready(self) -> Node | None:
        if not self._waiting:
            return self._order[self._first_open]
        if len(self._waiting) >= self._width:
            return None
        elements = 0
        for node in self._order[self._first_open : self._first_open + _NODES_AHEAD]:
            elements += sum(self._graph.types[value].volume for value in node.outputs)
            if elements > _ELEMENTS_AHEAD:
                return None
            if node not in self._ended and node not in self._waiting and self._is_ready(node):
                return node
        return None

    def _is_ready(self, node: Node) -> bool:
        needed = [self._graph.producers[value] for value in self._graph.operands(node)]
        if node in self._after:
            needed.append(self._after[node])
        return self._ended.issuperset(needed)
