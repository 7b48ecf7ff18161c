"""Pairs the values of a lowered graph with its reference's by content, and names the suspects where that fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from ..host.dataflow import Dataflow, Node
from ..host.semantics import OpRole
from .fingerprint import Catalogue, Fingerprint, same_order

Pair = tuple[int, int]
"""A value of the lowered graph, and the one of the reference that it may have been meant to equal."""

_FEW, _SEVERAL = 3, 8


class Side:
    def __init__(self, graph: Dataflow, fingerprints: dict[int, Fingerprint]) -> None:
        self.graph, self.fingerprints, self.catalogue = graph, fingerprints, Catalogue(fingerprints)

    def node(self, value: int) -> Node:
        return self.graph.producers[value]

    def location(self, value: int) -> str:
        return self.node(value).op.location.name

    def computes(self, value: int) -> bool:
        return self.node(value).role is OpRole.COMPUTE

    def before(self, value: int) -> list[int]:
        """It and the values that it depends on, in execution order."""
        return [output for node in self.graph.ancestors([value]) for output in node.outputs]

    def is_paired(self, value: int, other: Side) -> bool:
        found = other.catalogue.in_any_order(self.fingerprints[value]) if value in self.fingerprints else []
        # A mistake can turn a value into zeros or infinities, which some constant also holds.
        return any(twin in other.variable or value not in self.variable for twin in found)

    def unpaired(self, output: int, other: Side) -> list[int]:
        """The output, and the values before it back to those with a counterpart, in execution order."""
        while self.node(output).role is OpRole.STORE and self.graph.operands(self.node(output)):
            output = self.graph.operands(self.node(output))[0]
        found, stack = {output}, [output]
        while stack:
            operands = self.graph.operands(self.node(stack.pop()))
            new = [value for value in operands if value not in found and not self.is_paired(value, other)]
            found.update(new)
            stack += new
        return sorted(found, key=lambda value: (self.node(value).step, value))

    @cached_property
    def variable(self) -> set[int]:
        """The values that depend on an argument. Constants are folded so freely that few have counterparts."""
        found = set(self.graph.arguments)
        for node in self.graph.nodes:
            if found.intersection(node.inputs):
                found.update(node.outputs)
        return found


class Pairing:
    def __init__(self, ours: Side, theirs: Side) -> None:
        self.ours, self.theirs = ours, theirs

    def counterpart(self, value: int) -> Node | None:
        """The reference's op with the same content, at the same location if there is one."""
        theirs, name = self.theirs, self.ours.location(value)
        found = theirs.catalogue.in_any_order(self.ours.fingerprints[value])
        best = min(found, key=lambda twin: (theirs.location(twin) != name, not theirs.computes(twin)), default=None)
        return None if best is None else theirs.node(best)

    def faded_suspects(self, position: int) -> Iterator[Pair]:
        """For a mistake that fades on its way to an output, until the values have counterparts again."""
        ours, theirs = self.ours, self.theirs
        orphans = (
            (value, twin)
            for value in ours.before(ours.graph.outputs[position])
            if not ours.is_paired(value, theirs) and not self._leads_to_a_pair(value, OpRole.MOVE)
            for twin in [t for t in self._at_its_location(value) if not theirs.is_paired(t, ours)][:1]
        )
        for value, twin in islice(orphans, _FEW):
            yield from self._at_or_before(value, twin)

    def suspects(self, position: int) -> list[Pair]:
        """For an output that is far off. The likeliest come first."""
        ours = self.ours.unpaired(self.ours.graph.outputs[position], self.theirs)
        theirs = self.theirs.unpaired(self.theirs.graph.outputs[position], self.ours)
        # Ops that the compiler merged have no counterpart, but some of the values made from them do.
        roots = [v for v in ours if v in self.ours.variable and not self._leads_to_a_pair(v, *OpRole)] or ours
        lost = [twin for twin in theirs if self.theirs.computes(twin)] or theirs
        expected = ((value, twin) for value in roots for twin in theirs if self._alike(value, twin))
        first, twin = next(expected, (roots[0], lost[0]))
        # A fused op has the location of one of its parts, and the value of the last.
        sized = (pair for value in roots[:_FEW] for pair in islice(self._of_its_size(value, lost), _SEVERAL))
        moved = (pair for value in dict.fromkeys([*roots[:_FEW], first]) for pair in self._wrong_moves(value, twin))
        kin = ((a, b) for a in ours[: ours.index(first) + 1] for b in lost[:_SEVERAL] if self._same_kind(a, b))
        later = (v for v in ours[ours.index(first) :] if self.ours.location(v) == self.ours.location(first))
        groups = (self._at_or_before(first, twin), sized, moved, islice(kin, _SEVERAL), self._missing(later, twin))
        others = (pair for group in groups for pair in group if not self._only_compensates(pair[0]))
        return list(dict.fromkeys([(first, twin), *others]))

    def _only_compensates(self, value: int) -> bool:
        """Other values in a move's place can undo a later transposition, and a reshape has no order to get wrong."""
        node, users = self.ours.node(value), self.ours.graph.users[value]
        if node.role is not OpRole.MOVE:
            return False
        flags = (user.op.attributes.get(f"transpose_{'ab'[user.inputs[0] != value]}") for user in users)
        return any(flags) or (node.op.name == "ttnn.reshape" and self.ours.is_paired(value, self.theirs))

    def _leads_to_a_pair(self, value: int, *through: OpRole) -> bool:
        """Whether a value that is made from it alone, by ops of these roles, has a counterpart."""
        graph = self.ours.graph
        users = (user for user in graph.users[value] if user.role in (OpRole.STORE, *through))
        made = [output for user in users if len(graph.operands(user)) == 1 for output in user.outputs]
        moved = (output for output in made if not self.ours.computes(output))
        return any(self.ours.is_paired(output, self.theirs) for output in made) or any(
            self._leads_to_a_pair(output, *through) for output in islice(moved, _SEVERAL)
        )

    def _at_or_before(self, value: int, near: int) -> Iterator[Pair]:
        """A wrong permutation keeps the content, and a wrong slice may have another's, so look further back too."""
        return self._missing(reversed(self.ours.before(value)), near)

    def _missing(self, values: Iterable[int], near: int) -> Iterator[Pair]:
        """Those that have none of the reference's values at their location, each with the likeliest of these."""
        differing = (
            (value, min(twins, key=lambda twin: self._rank(twin, near)))
            for value in values
            if (twins := self._at_its_location(value))
            and not any(same_order(self.ours.fingerprints[value], self.theirs.fingerprints[twin]) for twin in twins)
        )
        return islice(differing, _SEVERAL)

    def _wrong_moves(self, value: int, near: int) -> Iterator[Pair]:
        """The moves that feed an op, each with the values of its size that the lowered graph lacks in that order."""
        graph, queue = self.ours.graph, [value]
        lost = sorted(self._lost_in_order, key=lambda twin: self._rank(twin, near))
        for current in islice(queue, _SEVERAL * _FEW):
            for operand in graph.operands(self.ours.node(current)):
                if (role := self.ours.node(operand).role) in (OpRole.MOVE, OpRole.STORE):
                    queue.append(operand)
                    yield from islice(self._of_its_size(operand, lost), _SEVERAL * (role is OpRole.MOVE))

    def _of_its_size(self, value: int, twins: Iterable[int]) -> Iterator[Pair]:
        size = self.ours.graph.types[value].volume
        return ((value, twin) for twin in twins if self.theirs.graph.types[twin].volume == size)

    def _rank(self, twin: int, near: int) -> tuple[bool, int]:
        return twin not in self._lost_in_order, abs(self.theirs.node(twin).step - self.theirs.node(near).step)

    @cached_property
    def _lost_in_order(self) -> set[int]:
        fingerprints = self.theirs.fingerprints
        made = (twin for twin in fingerprints if self.theirs.node(twin).role is not OpRole.STORE)
        return {twin for twin in made if not self.ours.catalogue.in_order(fingerprints[twin])}

    def _at_its_location(self, value: int) -> list[int]:
        return [twin for twin in self._by_location.get(self.ours.location(value), ()) if self._alike(value, twin)]

    @cached_property
    def _by_location(self) -> dict[str, list[int]]:
        twins: dict[str, list[int]] = {}
        for twin in self.theirs.fingerprints:
            twins.setdefault(self.theirs.location(twin), []).append(twin)
        return twins

    def _alike(self, value: int, twin: int) -> bool:
        stores = OpRole.STORE in (self.ours.node(value).role, self.theirs.node(twin).role)
        same_place = self.ours.location(value) == self.theirs.location(twin)
        return same_place and not stores and any(self._of_its_size(value, [twin]))

    def _same_kind(self, value: int, twin: int) -> bool:
        a, b = (node.op.name.partition(".")[2] for node in (self.ours.node(value), self.theirs.node(twin)))
        return a == b and self.ours.graph.types[value].shape == self.theirs.graph.types[twin].shape
