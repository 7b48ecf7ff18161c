"""Matches the values of a lowered graph with those of its reference.

Lowering renames, fuses and splits ops, so names cannot do this. Values are matched by content: a value's *counterpart*
is a value of the other graph that holds the same elements, in any order.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..host.dataflow import Dataflow
from ..host.node import Node
from ..host.semantics import OpRole
from .fingerprint import Catalogue, Fingerprint


class Side:
    """One of the two graphs, with a fingerprint of each value that it computed in exact arithmetic."""

    def __init__(self, graph: Dataflow, fingerprints: dict[int, Fingerprint]) -> None:
        self.graph = graph
        self.fingerprints = fingerprints
        self.catalogue = Catalogue(fingerprints)

    def node(self, value: int) -> Node:
        return self.graph.producers[value]

    def role(self, value: int) -> OpRole:
        return self.node(value).role

    def location(self, value: int) -> str:
        return self.node(value).op.location.name

    def size(self, value: int) -> int:
        return self.graph.types[value].volume

    def operands(self, value: int) -> list[int]:
        """The values that its op reads."""
        return self.graph.operands(self.node(value))

    def is_computed(self, value: int) -> bool:
        """Whether its op does arithmetic, as opposed to creating, moving or storing elements."""
        return self.role(value) is OpRole.COMPUTE

    def up_to(self, value: int) -> list[int]:
        """The value and all that it depends on, in execution order."""
        return [output for node in self.graph.ancestors([value]) for output in node.outputs]

    def has_counterpart(self, value: int, other: Side) -> bool:
        if value not in self.fingerprints:
            return False
        matches = other.catalogue.in_any_order(self.fingerprints[value])
        if value in self.variable:
            # A mistake can turn a value into zeros or infinities, which some constant also holds.
            return any(match in other.variable for match in matches)
        return bool(matches)

    def unmatched_before(self, output: int, other: Side) -> list[int]:
        """The output and the values that lead to it, back to those that have a counterpart. In execution order."""
        while self.role(output) is OpRole.STORE and self.operands(output):
            output = self.operands(output)[0]
        found = {output}
        stack = [output]
        while stack:
            for operand in self.operands(stack.pop()):
                if operand not in found and not self.has_counterpart(operand, other):
                    found.add(operand)
                    stack.append(operand)
        return sorted(found, key=lambda value: (self.node(value).step, value))

    @cached_property
    def variable(self) -> set[int]:
        """The values that depend on an argument. Constants are folded so freely that few have counterparts."""
        found = set(self.graph.arguments)
        for node in self.graph.nodes:
            if found.intersection(node.inputs):
                found.update(node.outputs)
        return found


@dataclass(frozen=True, slots=True)
class Pairing:
    """A lowered graph beside its reference."""

    lowered: Side
    reference: Side

    def counterpart(self, value: int) -> Node | None:
        """The reference's op that makes the same content as this value of the lowered graph."""
        matches = self.reference.catalogue.in_any_order(self.lowered.fingerprints[value])
        if not matches:
            return None
        location = self.lowered.location(value)

        def preference(match: int) -> tuple[bool, bool]:
            return self.reference.location(match) == location, self.reference.is_computed(match)

        return self.reference.node(max(matches, key=preference))
