"""The runtime's cache of the results of `load_cached`.

It is keyed by the body of the function, whatever its name, and by the tensors that it is given. An entry lasts as long
as those do, so one that is made from weights, or from nothing, outlives its program.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from .attributes import Dense
from .program import Argument, Function

_WEIGHT_KINDS = ("parameter", "constant")


class ConstantCache:
    """Tracks which cached constants last from one entry function to the next, as those are scheduled in turn."""

    def __init__(self) -> None:
        self._body_numbers: dict[Hashable, int] = {}
        """A body is slow to hash, so each different one gets a number."""
        self._body_number_of: dict[str, int] = {}
        """By the function's name."""
        self._lasting_identities: dict[int, Hashable] = {}
        """For each slot whose tensor outlives the program, what it is known by in any other."""
        self._lasting_results: dict[Hashable, tuple[int, ...]] = {}
        """For the key of each entry that outlives its program, the slots that hold it."""

    def add_argument(self, slot: int, position: int, argument: Argument) -> None:
        """The caller keeps a model's weights, and hands the same ones to each of its programs."""
        if is_weight(argument):
            self._lasting_identities[slot] = (argument.name or position, argument.value.type)

    def key(self, function: Function, operands: Iterable[int]) -> Hashable:
        """What the runtime would know this call by."""
        if function.name not in self._body_number_of:
            number = self._body_numbers.setdefault(function_body(function), len(self._body_numbers))
            self._body_number_of[function.name] = number
        identities = tuple(self._lasting_identities.get(slot, slot) for slot in operands)
        return self._body_number_of[function.name], identities

    def take_earlier(self, key: Hashable) -> tuple[int, ...]:
        """Forgets the entry that an earlier program left under this key, and returns its slots, if any."""
        return self._lasting_results.pop(key, ())

    def store(self, key: Hashable, operands: Sequence[int], results: Sequence[int]) -> None:
        """Keeps an entry for later programs, if all that it is made from lasts that long."""
        if not all(slot in self._lasting_identities for slot in operands):
            return
        made = tuple(slot for slot in results if slot not in operands)
        self._lasting_results[key] = made
        for position, slot in enumerate(made):
            self._lasting_identities[slot] = (key, position)

    def lasting_slots(self) -> set[int]:
        return {slot for slots in self._lasting_results.values() for slot in slots}


def is_weight(argument: Argument) -> bool:
    return argument.attributes.get("ttcore.argument_type") in _WEIGHT_KINDS


def function_body(function: Function) -> Hashable:
    """All of a function but its name and its locations."""
    numbers = {argument.value.id: number for number, argument in enumerate(function.arguments)}
    parts: list[Hashable] = [function.public, function.attributes]
    parts += [(argument.value.type, argument.attributes) for argument in function.arguments]
    for op in function.ops:
        if any(isinstance(value, Dense) and value.literal is None for value in op.attributes.values()):
            # Constants whose elements were left out of the text may well differ.
            return object()
        operands = tuple(numbers[value.id] for value in op.operands)
        result_types = tuple(value.type for value in op.results)
        parts.append((op.name, op.attributes, operands, result_types))
        for value in op.results:
            numbers[value.id] = len(numbers)
    return tuple(parts)
