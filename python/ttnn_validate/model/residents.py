"""What a graph leaves on the device for as long as its model is loaded: its weights and its cached constants."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .call_graph import Callees, entry_functions
from .constant_cache import function_body, is_weight
from .program import Function, Op, Program, Value
from .types import Resident, TensorType


@dataclass(frozen=True, slots=True)
class _Lasting:
    """A value that outlives its program."""

    identity: Hashable
    """What any graph of the model knows it by. Weights without names can share one."""
    name: str


Holdings = Mapping[Hashable, Sequence[Resident]]
"""A graph's residents, by their identity."""


class Residents:
    """Works out the holdings of a model's graphs, so that a tensor which two of them share has one identity."""

    def __init__(self) -> None:
        self._body_numbers: dict[Hashable, int] = {}

    def holdings(self, graph_name: str, program: Program) -> Holdings:
        by_function = [self._of_function(graph_name, program, function) for function in entry_functions(program)]
        return _union(by_function)

    def _of_function(self, graph_name: str, program: Program, function: Function) -> Holdings:
        holdings: dict[Hashable, list[Resident]] = {}
        for value, lasting in self._lasting_values(function, Callees(program)):
            if isinstance(value.type, TensorType) and not value.type.on_host:
                resident = Resident(f"{lasting.name}, kept for {graph_name}", value.type)
                holdings.setdefault(lasting.identity, []).append(resident)
        return holdings

    def _lasting_values(self, function: Function, callees: Callees) -> Iterator[tuple[Value, _Lasting]]:
        known: dict[int, _Lasting] = {}
        for position, argument in enumerate(function.arguments):
            value = argument.value
            if is_weight(argument) and isinstance(value.type, TensorType):
                # tt-xla converts a weight in place for the graph that runs, so its layout makes no second one.
                known[value.id] = _Lasting((argument.name, value.type.shape), argument.name or f"weight {position}")
                yield value, known[value.id]

        calls: set[Hashable] = set()
        for op in function.ops:
            if op.name != "ttcore.load_cached" or not all(operand.id in known for operand in op.operands):
                continue
            callee = callees.callee(op)
            body = self._body_numbers.setdefault(function_body(callee), len(self._body_numbers))
            key = (body, tuple(known[operand.id].identity for operand in op.operands))
            for position, result in enumerate(op.results):
                known[result.id] = _Lasting((key, position), _constant_name(op, callee, known))
            if (body, op.operands) not in calls:
                calls.add((body, op.operands))
                yield from ((result, known[result.id]) for result in _new_tensors(op, callee))


def left_by_others(own: Holdings, others: Sequence[Holdings]) -> tuple[Resident, ...]:
    """What the other graphs keep on the device, each tensor once, but for what this one has too."""
    residents: list[Resident] = []
    for identity, alike in _union(others).items():
        residents += alike[len(own.get(identity, ())) :]
    return tuple(residents)


def _union(holdings: Sequence[Holdings]) -> Holdings:
    union: dict[Hashable, Sequence[Resident]] = {}
    for each in holdings:
        for identity, alike in each.items():
            union[identity] = max(union.get(identity, ()), alike, key=len)
    return union


def _constant_name(call: Op, callee: Function, known: Mapping[int, _Lasting]) -> str:
    if not call.operands:
        return f"@{callee.name}"
    return f"{known[call.operands[0].id].name} through @{callee.name}"


def _new_tensors(call: Op, callee: Function) -> Iterator[Value]:
    """The call's results, but for those that are one of its operands."""
    arguments = {argument.value.id for argument in callee.arguments}
    for result, returned in zip(call.results, callee.results, strict=True):
        if returned.id not in arguments:
            yield result
