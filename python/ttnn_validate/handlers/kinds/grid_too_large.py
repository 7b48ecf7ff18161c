"""The graph uses cores that this chip does not have."""

from __future__ import annotations

from collections.abc import Iterator

from ...device.boards import BOARDS
from ...model.attributes import Struct
from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import listed
from ..base import Diagnosis, Handler
from ..case import Case


class GridTooLarge(Handler):
    """It proposes nothing: the graph was compiled for another board, and one op is only where that shows first."""

    kind = Kind.GRID_TOO_LARGE
    pattern = (
        r"has no (L1|DRAM) bank|must fit within (the )?device grid|which is out of bounds|exceeds? (the )?device grid"
        r"|total number of L1 banks"
    )

    def explain(self, case: Case) -> Diagnosis:
        title, pool = "it uses cores that this chip does not have", case.failure.pool(Buffer.L1)
        here = f"{case.target.board} has {pool.banks} worker cores" if pool else f"{case.target.board} has fewer"
        grids = list(_grids(case))
        if not grids:
            return Diagnosis(title, here, ("compile the model for this board",))
        width, height = map(max, zip(*grids, strict=True))
        fitting = [board.name for board in BOARDS.values() if board.grid[0] >= height and board.grid[1] >= width]
        advice = "compile the model for this board"
        if others := [name for name in fitting if name != case.target.board]:
            advice += f"; by size alone, that grid fits {listed(others)}; that was not run (--board tries it)"
        return Diagnosis(title, f"needs a grid of {width} columns by {height} rows; {here}", (advice,))


def _grids(case: Case) -> Iterator[tuple[int, int]]:
    """Columns and rows that its shards and its program config span."""
    for type in (*case.operands.values(), *case.results.values()):
        yield from ((cores.x1 + 1, cores.y1 + 1) for cores in (type.shard.cores if type.shard else ()))
    for config in case.op.attributes.values():
        match config.fields.get("compute_with_storage_grid_size") if isinstance(config, Struct) else None:
            case Struct(args=(int(width), int(height))):
                yield width, height
