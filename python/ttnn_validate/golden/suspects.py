"""Lists the ops at which a lowered graph may have parted from its reference. `lowering` puts each to the test.

Before a mistake, the values of the two graphs have counterparts in each other. After it, they have none. So the search
walks back from a wrong output through the values without a counterpart, and suspects the earliest. That alone is not
enough, since a fused op has no counterpart although it is right, and a wrong permutation has one although it is wrong.
Each such case adds a few suspects of its own.

Throughout, `value` belongs to the lowered graph, and `expected` to the reference.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..host.node import Node
from ..host.semantics import OpRole
from .fingerprint import same_order
from .pairing import Pairing

# Each suspect costs a run of the graph, so every search is cut short.
_MOST_STARTING_POINTS = 3
_MOST_CANDIDATES = 8
_LONGEST_WALK = _MOST_STARTING_POINTS * _MOST_CANDIDATES

_ANY_ROLE = frozenset(OpRole)
_MOVES_AND_STORES = frozenset({OpRole.MOVE, OpRole.STORE})


class Suspect(NamedTuple):
    """A value of the lowered graph, and the value of the reference that it may have been meant to equal."""

    value: int
    expected: int


class SuspectFinder:
    """Searches one pair of graphs for suspects. `position` is that of an output, which both graphs share."""

    def __init__(self, pairing: Pairing) -> None:
        self._lowered = pairing.lowered
        self._reference = pairing.reference

    def for_wrong_output(self, position: int) -> list[Suspect]:
        """The suspects for an output that is far off, the likeliest first. There is at least one."""
        lowered = self._lowered
        reference = self._reference
        unmatched = lowered.unmatched_before(lowered.graph.outputs[position], reference)
        missing = reference.unmatched_before(reference.graph.outputs[position], lowered)

        origins = self._possible_origins(unmatched)
        missing_results = [expected for expected in missing if reference.is_computed(expected)]
        if not missing_results:
            missing_results = missing
        likeliest = self._first_that_corresponds(origins, missing)
        if likeliest is None:
            likeliest = Suspect(origins[0], missing_results[0])

        first_origins = origins[:_MOST_STARTING_POINTS]
        index = unmatched.index(likeliest.value)
        others = list(self._differing_up_to(likeliest))
        for value in first_origins:
            # A fused op has the location of one of its parts, and the content of the last.
            others += self._of_the_same_size(value, missing_results)
        for value in dict.fromkeys([*first_origins, likeliest.value]):
            others += self._moves_that_feed(value, near=likeliest.expected)
        others += self._of_the_same_op(unmatched[: index + 1], missing_results)
        # One op of the reference may have become several, which share its location.
        location = lowered.location(likeliest.value)
        later_parts = [value for value in unmatched[index:] if lowered.location(value) == location]
        others += self._differing_at_their_location(later_parts, near=likeliest.expected)

        others = [suspect for suspect in others if not self._could_hide_the_mistake(suspect.value)]
        return list(dict.fromkeys([likeliest, *others]))

    def for_faded_mistake(self, position: int) -> Iterator[Suspect]:
        """The suspects for a mistake that shrinks on its way to the output, so that later values match again."""
        for suspect in islice(self._unmatched_on_both_sides(position), _MOST_STARTING_POINTS):
            yield from self._differing_up_to(suspect)

    def _possible_origins(self, unmatched: list[int]) -> list[int]:
        """Those of the unmatched values at which the mistake may begin.

        Folded constants and ops that the compiler merged are unmatched, and yet right. A merged op shows in that some
        value made from it has a counterpart.
        """
        variable = [value for value in unmatched if value in self._lowered.variable]
        origins = [value for value in variable if not self._leads_to_a_counterpart(value, through=_ANY_ROLE)]
        return origins if origins else unmatched

    def _first_that_corresponds(self, values: list[int], candidates: list[int]) -> Suspect | None:
        for value in values:
            for expected in candidates:
                if self._corresponds(value, expected):
                    return Suspect(value, expected)
        return None

    def _unmatched_on_both_sides(self, position: int) -> Iterator[Suspect]:
        """Values before the output that correspond to one of the reference, where neither has a counterpart."""
        lowered = self._lowered
        for value in lowered.up_to(lowered.graph.outputs[position]):
            if lowered.has_counterpart(value, self._reference):
                continue
            if self._leads_to_a_counterpart(value, through=_MOVES_AND_STORES):
                continue
            for expected in self._corresponding(value):
                if not self._reference.has_counterpart(expected, lowered):
                    yield Suspect(value, expected)
                    break

    def _leads_to_a_counterpart(self, value: int, through: Collection[OpRole]) -> bool:
        """Whether a value that is made from this one alone, by ops of these roles, has a counterpart."""
        graph = self._lowered.graph
        made: list[int] = []
        for user in graph.users[value]:
            if user.role in through and len(graph.operands(user)) == 1:
                made += user.outputs
        if any(self._lowered.has_counterpart(output, self._reference) for output in made):
            return True
        moved = [output for output in made if not self._lowered.is_computed(output)]
        return any(self._leads_to_a_counterpart(output, through) for output in moved[:_MOST_CANDIDATES])

    def _differing_up_to(self, suspect: Suspect) -> list[Suspect]:
        """Looks back from a suspect for values that differ from the reference's at their location.

        The mistake may lie before the first unmatched value: a wrong permutation keeps its content, and a wrong slice
        may have the content of another.
        """
        latest_first = reversed(self._lowered.up_to(suspect.value))
        return self._differing_at_their_location(latest_first, near=suspect.expected)

    def _differing_at_their_location(self, values: Iterable[int], near: int) -> list[Suspect]:
        """Those that correspond to values of the reference, but equal none of them element by element."""
        found: list[Suspect] = []
        for value in values:
            candidates = self._corresponding(value)
            if not candidates or any(self._equal_in_order(value, expected) for expected in candidates):
                continue
            found.append(Suspect(value, self._likeliest_first(candidates, near)[0]))
            if len(found) == _MOST_CANDIDATES:
                break
        return found

    def _moves_that_feed(self, value: int, near: int) -> Iterator[Suspect]:
        """The reshapes, permutes and slices before a value's op, each with the reference's values that it may be."""
        candidates = self._likeliest_first(self._missing_in_order, near)
        queue = [value]
        for current in islice(queue, _LONGEST_WALK):
            for operand in self._lowered.operands(current):
                role = self._lowered.role(operand)
                if role in _MOVES_AND_STORES:
                    queue.append(operand)
                if role is OpRole.MOVE:
                    yield from self._of_the_same_size(operand, candidates)

    def _of_the_same_size(self, value: int, candidates: Iterable[int]) -> list[Suspect]:
        size = self._lowered.size(value)
        fitting = (expected for expected in candidates if self._reference.size(expected) == size)
        return [Suspect(value, expected) for expected in islice(fitting, _MOST_CANDIDATES)]

    def _of_the_same_op(self, values: list[int], candidates: list[int]) -> list[Suspect]:
        """Pairs of one shape whose ops have one name, for graphs whose locations say nothing."""
        found = []
        for value in values:
            for expected in candidates[:_MOST_CANDIDATES]:
                same_name = _short_name(self._lowered.node(value)) == _short_name(self._reference.node(expected))
                same_shape = self._lowered.graph.types[value].shape == self._reference.graph.types[expected].shape
                if same_name and same_shape:
                    found.append(Suspect(value, expected))
        return found[:_MOST_CANDIDATES]

    def _could_hide_the_mistake(self, value: int) -> bool:
        """Whether this is an innocent move, in whose place other elements would undo a later op's mistake."""
        node = self._lowered.node(value)
        if node.role is not OpRole.MOVE:
            return False
        if any(_reads_transposed(user, value) for user in self._lowered.graph.users[value]):
            return True
        # A reshape has no order to get wrong.
        return node.op.name == "ttnn.reshape" and self._lowered.has_counterpart(value, self._reference)

    def _likeliest_first(self, candidates: Iterable[int], near: int) -> list[int]:
        """Sorts the reference's values: first those that the lowered graph lacks, then those made close to `near`."""
        step = self._reference.node(near).step

        def unlikeliness(expected: int) -> tuple[bool, int]:
            distance = abs(self._reference.node(expected).step - step)
            return expected not in self._missing_in_order, distance

        return sorted(candidates, key=unlikeliness)

    def _equal_in_order(self, value: int, expected: int) -> bool:
        return same_order(self._lowered.fingerprints[value], self._reference.fingerprints[expected])

    def _corresponding(self, value: int) -> list[int]:
        at_its_location = self._reference_by_location.get(self._lowered.location(value), [])
        return [expected for expected in at_its_location if self._corresponds(value, expected)]

    def _corresponds(self, value: int, expected: int) -> bool:
        """Whether the one seems to be lowered from the other, by location and size, whatever they hold."""
        if OpRole.STORE in (self._lowered.role(value), self._reference.role(expected)):
            return False
        if self._lowered.location(value) != self._reference.location(expected):
            return False
        return self._lowered.size(value) == self._reference.size(expected)

    @cached_property
    def _missing_in_order(self) -> set[int]:
        """The reference's values that no value of the lowered graph equals element by element."""
        missing = set()
        for expected, fingerprint in self._reference.fingerprints.items():
            if self._reference.role(expected) is not OpRole.STORE and not self._lowered.catalogue.in_order(fingerprint):
                missing.add(expected)
        return missing

    @cached_property
    def _reference_by_location(self) -> dict[str, list[int]]:
        by_location: dict[str, list[int]] = {}
        for expected in self._reference.fingerprints:
            by_location.setdefault(self._reference.location(expected), []).append(expected)
        return by_location


def _short_name(node: Node) -> str:
    """The op's name without its dialect."""
    return node.op.name.partition(".")[2]


def _reads_transposed(user: Node, value: int) -> bool:
    """Whether it is a matrix product that transposes this operand."""
    flag = "transpose_a" if user.inputs[0] == value else "transpose_b"
    return bool(user.op.attributes.get(flag))
