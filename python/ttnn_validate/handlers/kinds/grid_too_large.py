"""The graph uses cores that this chip does not have."""

from __future__ import annotations

from collections.abc import Iterator

from ...device.boards import BOARDS
from ...device.messages import Complaint
from ...model.attributes import Struct
from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import listed
from ..base import Diagnosis, Handler
from ..case import Case, all_tensors

_TITLE = "it uses cores that this chip does not have"


class GridTooLarge(Handler):
    """Names the boards that fit. It proposes nothing: the whole graph was compiled for another board."""

    kind = Kind.GRID_TOO_LARGE
    pattern = Complaint.GRID.pattern

    def explain(self, case: Case) -> Diagnosis:
        board = case.target.board
        pool = case.failure.pool(Buffer.L1)
        here = f"{board} has {pool.banks} worker cores" if pool else f"{board} has fewer"
        advice = "compile the model for this board"
        grids = list(_grids(case))
        if not grids:
            return Diagnosis(_TITLE, here, (advice,))
        width = max(columns for columns, _ in grids)
        height = max(rows for _, rows in grids)
        if others := [name for name in _boards_with(width, height) if name != board]:
            advice += f"; by size alone, that grid fits {listed(others)}; that was not run (--board tries it)"
        return Diagnosis(_TITLE, f"needs a grid of {width} columns by {height} rows; {here}", (advice,))


def _boards_with(width: int, height: int) -> Iterator[str]:
    for board in BOARDS.values():
        rows, columns = board.grid
        if rows >= height and columns >= width:
            yield board.name


def _grids(case: Case) -> Iterator[tuple[int, int]]:
    """Columns and rows that its shards and its program config span."""
    for type in all_tensors(case):
        if type.shard:
            yield from ((cores.x1 + 1, cores.y1 + 1) for cores in type.shard.cores)
    for config in case.op.attributes.values():
        if not isinstance(config, Struct):
            continue
        match config.fields.get("compute_with_storage_grid_size"):
            case Struct(args=(int(width), int(height))):
                yield width, height
