"""Finds a module's ops and values in its text."""

from __future__ import annotations

from ..model.errors import TranslationError
from ..model.program import Op, Value
from .module import Module
from .op_text import OpText, read_op_text
from .reader import read_program_and_sites


class OpIndex:
    """A module's ops by id, with where each stands, and with the op that makes each value and those that use it."""

    def __init__(self, module: Module) -> None:
        self.module = module
        program, self._sites = read_program_and_sites(module)
        self.ops = list(program.ops())
        self._definers = {value.id: op for op in self.ops for value in op.results}
        self._users: dict[int, list[Op]] = {}
        for op in self.ops:
            for value in op.operands:
                self._users.setdefault(value.id, []).append(op)

    def users(self, value: Value) -> list[Op]:
        return self._users.get(value.id, [])

    def op_text(self, op_id: int) -> OpText:
        site = self._sites[op_id]
        if site is None:
            op = self.ops[op_id]
            raise TranslationError(f"cannot find '{op.name}' in the text", op.line)
        return read_op_text(self.module.code, site)

    def name(self, value: Value) -> str | None:
        """What the text calls a value; None for one that an edit makes."""
        definer = self._definers.get(value.id)
        if definer:
            return self.op_text(definer.id).result_names[value_ids(definer.results).index(value.id)]
        if not self.users(value):
            return None
        # An argument's name is read where it is used.
        user = self.users(value)[0]
        start, end = self.op_text(user.id).operands[value_ids(user.operands).index(value.id)]
        return "".join(self.module.code[start:end].split())


def value_ids(values: tuple[Value, ...]) -> list[int]:
    return [value.id for value in values]
