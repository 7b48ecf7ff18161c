"""`memory_results.json`, in the shape that tt-mlir's ttrt gives it and tt-explorer reads."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...model.memory import MAX_LISTED_BLOCKS, Allocation, MemoryProfile, Region
from ...model.schedule import ARGUMENT, RETURN

_NO_BLOCK = (1 << 64) - 1
"""The allocator's mark for the ends of its list."""


@dataclass(frozen=True, slots=True)
class _Block:
    """A stretch of a region, as the allocator lists it."""

    offset: int
    size: int
    is_allocated: bool


def memory_results(profile: MemoryProfile) -> str:
    """The memory after each op, numbered from 1. Past the limit on listed blocks, every block table is empty."""
    with_tables = profile.listed_blocks() <= MAX_LISTED_BLOCKS
    entries: list[str] = []
    for op, live in zip(profile.ops, profile.live(), strict=True):
        if op.place.op not in (ARGUMENT, RETURN):
            views = {str(region.buffer): _view(region, live, with_tables) for region in profile.regions}
            entry = json.dumps({"loc": op.place.location, "debug_str": op.ir, **views})
            entries.append(f'"{len(entries) + 1}": {entry}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _view(region: Region, live: Sequence[Allocation], with_table: bool) -> dict[str, Any]:
    blocks = list(_blocks(region, live))
    free = [block.size for block in blocks if not block.is_allocated]
    return {
        "num_banks": region.banks,
        "total_bytes_per_bank": region.capacity,
        "total_bytes_allocated_per_bank": region.capacity - sum(free),
        "total_bytes_free_per_bank": sum(free),
        "largest_contiguous_bytes_free_per_bank": max(free, default=0),
        "block_table": _block_table(blocks) if with_table else [],
    }


def _blocks(region: Region, live: Sequence[Allocation]) -> Iterator[_Block]:
    """They cover the whole region."""
    end = 0
    for address, size in sorted((each.address, each.size) for each in live if each.buffer is region.buffer):
        offset = address - region.base
        if offset > end:
            yield _Block(end, offset - end, is_allocated=False)
        yield _Block(offset, size, is_allocated=True)
        end = offset + size
    if end < region.capacity:
        yield _Block(end, region.capacity - end, is_allocated=False)


def _block_table(blocks: Sequence[_Block]) -> list[dict[str, str]]:
    return [
        {
            "blockID": str(number),
            "address": str(block.offset),
            "size": str(block.size),
            "prevID": str(number - 1 if number else _NO_BLOCK),
            "nextID": str(number + 1 if number + 1 < len(blocks) else _NO_BLOCK),
            "allocated": "yes" if block.is_allocated else "no",
        }
        for number, block in enumerate(blocks)
    ]
