"""Splices edits into a module's own text, changing only the lines that they must."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.edits import Edit, Insert, Remove
from ..model.program import Op
from .module import Module
from .op_index import OpIndex
from .splices import splices_for


@dataclass(frozen=True, slots=True)
class Lineage:
    """How the ops of a module after some edits relate to those before."""

    origins: tuple[int, ...]
    """For each new op id, the id of the op that it was, or that it was inserted before."""
    inserted: frozenset[int]
    """The ids of the ops that are new. One that replaces an op of its own type counts as that op."""


def lineage_of(ops: Sequence[Op], edits: Sequence[Edit]) -> Lineage:
    removed = {edit.op_id for edit in edits if isinstance(edit, Remove)}
    insertions: dict[int, list[str]] = defaultdict(list)
    for edit in edits:
        if isinstance(edit, Insert):
            insertions[edit.before].append(edit.op.name)
    origins: list[int] = []
    inserted = set()
    for op in ops:
        for name in insertions.get(op.id, ()):
            if op.id not in removed or name != op.name:
                inserted.add(len(origins))
            origins.append(op.id)
        if op.id not in removed:
            origins.append(op.id)
    return Lineage(tuple(origins), frozenset(inserted))


class Editor:
    """Applies any number of edit lists, each to the original. A value's users follow a change of its type."""

    def __init__(self, module: Module) -> None:
        self._index = OpIndex(module)
        self.ops = self._index.ops

    def apply(self, edits: Sequence[Edit]) -> str:
        """The edited text."""
        original = self._index.module.text
        pieces = []
        copied = 0
        # Insertions at one place keep their order.
        for splice in sorted(splices_for(self._index, edits), key=lambda splice: (splice.start, splice.end)):
            pieces += [original[copied : splice.start], splice.text]
            copied = max(copied, splice.end)
        return "".join([*pieces, original[copied:]])
