"""Refuses a module in which an op would be neither run nor reported, or a name could mean two functions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from ..model.attributes import Symbol
from ..model.errors import TranslationError
from ..model.program import Function, Program
from ..model.prose import Line, Prose
from ..model.schedule import DEALLOCATE, Schedule
from ..model.scheduler import STRUCTURAL_OPS
from .builder import GET_DEVICE

# A trace's execute function is not run here, because it only replays. These are all that it may hold besides.
_REPLAY_OPS = frozenset({GET_DEVICE, DEALLOCATE})


def require_own_names(modules: Sequence[Sequence[Function]]) -> None:
    """Refuses modules that share a function's name, or call into each other: a `Program` has one namespace.

    `modules` holds the device functions of each module.
    """
    if len(modules) < 2:
        return
    owners: dict[str, Function] = {}
    for function in chain.from_iterable(modules):
        first = owners.setdefault(function.name, function)
        if first is not function:
            cause = Prose(
                f"@{function.name} is also the name of a function of another module, ",
                Line(first.line, "at"),
                "; check each module on its own, with its aliases",
            )
            raise TranslationError(cause, function.line)
    for module in modules:
        foreign = owners.keys() - {function.name for function in module}
        for function in module:
            for _, name in _references(function):
                if name in foreign:
                    raise TranslationError(f"@{function.name} names @{name}, of another module", function.line)


def require_all_reached(program: Program, schedule: Schedule) -> None:
    """Every TTNN op must be in a function that the schedule's entries lead to."""
    functions = {function.name: function for function in program.functions if not function.on_host}
    waiting = [entry.function.name for entry in schedule.entries]
    reached: set[str] = set()
    replaying: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in reached or name not in functions:
            continue
        reached.add(name)
        for attribute, callee in _references(functions[name]):
            if attribute == "execute_callee":
                replaying.add(callee)
            else:
                waiting.append(callee)
    for function in functions.values():
        if function.name in reached:
            continue
        harmless = STRUCTURAL_OPS | _REPLAY_OPS if function.name in replaying else frozenset()
        for op in function.ops:
            if op.name.startswith("ttnn.") and op.name not in harmless:
                raise TranslationError(f"'{op.name}' cannot be checked, as nothing runs @{function.name}", op.line)


def _references(function: Function) -> Iterator[tuple[str, str]]:
    """Each attribute of its calls and traces that names a function, and that name."""
    for op in function.ops:
        if op.name in STRUCTURAL_OPS:
            for attribute in op.attributes:
                value = op.attributes[attribute]
                if isinstance(value, Symbol):
                    yield attribute, value.name
