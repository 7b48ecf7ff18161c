"""Changes to a program, as data. `ir.editor` splices them into the text."""

from dataclasses import dataclass

from .program import Op
from .types import TensorType


@dataclass(frozen=True, slots=True)
class Insert:
    """Put a new op before the op with this id. Insertions at one place keep their order."""

    before: int
    op: Op


@dataclass(frozen=True, slots=True)
class Rewrite:
    """Give the op with this one's id these operands, results and attributes."""

    op: Op


@dataclass(frozen=True, slots=True)
class Remove:
    """Take the op with this id out."""

    op_id: int


@dataclass(frozen=True, slots=True)
class Redefine:
    """Spell the layout of `new` wherever the text has that of `old`, which is usually in one alias."""

    old: TensorType
    new: TensorType


Edit = Insert | Rewrite | Remove | Redefine
