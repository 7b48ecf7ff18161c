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
    """Slots are those of the program that is being scheduled, unless they are called earlier ones."""

    def __init__(self) -> None:
        self._bodies: dict[Hashable, int] = {}
        self._body_of: dict[str, int] = {}
        self._lasting_identities: dict[int, Hashable] = {}
        """For each slot whose tensor outlives the program, what it is known by in any other."""
        self._lasting_results: dict[Hashable, tuple[int, ...]] = {}

    def add_argument(self, slot: int, position: int, argument: Argument) -> None:
        """The caller keeps a model's weights, and hands the same ones to each of its programs."""
        if argument.attributes.get("ttcore.argument_type") in _WEIGHT_KINDS:
            self._lasting_identities[slot] = (argument.name or position, argument.value.type)

    def key(self, function: Function, operands: Iterable[int]) -> Hashable:
        if function.name not in self._body_of:
            self._body_of[function.name] = self._bodies.setdefault(_body(function), len(self._bodies))
        identities = tuple(self._lasting_identities.get(slot, slot) for slot in operands)
        return self._body_of[function.name], identities

    def take_earlier(self, key: Hashable) -> tuple[int, ...]:
        """The slots in which an earlier program left this entry, if one did."""
        return self._lasting_results.pop(key, ())

    def store(self, key: Hashable, operands: Sequence[int], results: Sequence[int]) -> None:
        if all(slot in self._lasting_identities for slot in operands):
            made = tuple(slot for slot in results if slot not in operands)
            self._lasting_results[key] = made
            self._lasting_identities.update({slot: (key, position) for position, slot in enumerate(made)})

    def lasting_slots(self) -> set[int]:
        return {slot for slots in self._lasting_results.values() for slot in slots}


def _body(function: Function) -> Hashable:
    """All of a function but its name and its locations."""
    numbers = {argument.value.id: number for number, argument in enumerate(function.arguments)}
    parts: list[Hashable] = [function.public, function.attributes]
    parts += [(argument.value.type, argument.attributes) for argument in function.arguments]
    for op in function.ops:
        if any(isinstance(value, Dense) and value.literal is None for value in op.attributes.values()):
            # Constants whose elements were left out of the text may well differ.
            return function.name
        operands = tuple(numbers[value.id] for value in op.operands)
        parts.append((op.name, op.attributes, operands, tuple(value.type for value in op.results)))
        for value in op.results:
            numbers[value.id] = len(numbers)
    return tuple(parts)
