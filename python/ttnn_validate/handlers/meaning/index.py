"""What is looked up in a program for each proposal, worked out once for all of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ...ir.conversions import restates_types
from ...ir.type_builder import DEVICE_TYPE
from ...model.program import Argument, Function, Op, Program, Value
from .writes import WriteTrace, trace_writes


class ProgramIndex:
    """A program's ops by id, who makes and uses each value, and who sees which writes."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.ops = list(program.ops())

    def function_of(self, op_id: int) -> Function:
        return self._functions[op_id]

    def maker(self, value: Value) -> Op | None:
        """None for an argument, and for a value that an edit makes."""
        return self._makers.get(value.id)

    def users(self, value: Value) -> Sequence[Op]:
        """In order, `deallocate` included."""
        return self._users.get(value.id, ())

    def named(self, name: str) -> Sequence[Op]:
        """The ops whose location has this name."""
        return self._by_name.get(name, ())

    def argument(self, function: Function, value: Value) -> Argument | None:
        return self._arguments.get((function.name, value.id))

    def device_before(self, op: Op) -> Value | None:
        """The first device that the op's function has defined by then."""
        defined_at, device = self._first_devices.get(self.function_of(op.id).name, (op.id, None))
        return device if defined_at < op.id else None

    @cached_property
    def writes(self) -> WriteTrace:
        return trace_writes(self.program)

    @cached_property
    def restates_types(self) -> bool:
        return restates_types(self.ops)

    @cached_property
    def _functions(self) -> dict[int, Function]:
        return {op.id: function for function in self.program.functions for op in function.ops}

    @cached_property
    def _makers(self) -> dict[int, Op]:
        return {value.id: op for op in self.ops for value in op.results}

    @cached_property
    def _users(self) -> dict[int, list[Op]]:
        users = defaultdict(list)
        for op in self.ops:
            for value_id in {value.id for value in op.operands}:
                users[value_id].append(op)
        return users

    @cached_property
    def _by_name(self) -> dict[str, list[Op]]:
        by_name = defaultdict(list)
        for op in self.ops:
            by_name[op.location.name].append(op)
        return by_name

    @cached_property
    def _arguments(self) -> dict[tuple[str, int], Argument]:
        functions = self.program.functions
        return {(function.name, each.value.id): each for function in functions for each in function.arguments}

    @cached_property
    def _first_devices(self) -> dict[str, tuple[int, Value]]:
        """By function, each with the id of the op that makes it. That of an argument is -1."""
        first: dict[str, tuple[int, Value]] = {}
        for function in self.program.functions:
            defined = [(-1, argument.value) for argument in function.arguments]
            defined += [(op.id, value) for op in function.ops for value in op.results]
            for op_id, value in defined:
                if value.type == DEVICE_TYPE:
                    first.setdefault(function.name, (op_id, value))
        return first
