"""Which core holds which part of a buffer in L1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import ttnn


class Chunk(NamedTuple):
    """The pages of one buffer on one core."""

    bank: int
    x: int
    y: int
    offset: int
    """From the buffer's address."""
    size: int
    page_size: int
    pages: int
    buffer_type: int


def read_chunks(device: Any, addresses: Collection[int]) -> dict[int, list[Chunk]]:
    """The chunks of the buffers at these addresses. It walks every page in L1, so keep what it gives."""
    on_core: dict[tuple[int, int, int, int], list[Any]] = defaultdict(list)
    for page in ttnn._ttnn.reports.get_buffer_pages([device]):
        if page.address in addresses:
            on_core[page.address, page.bank_id, page.core_x, page.core_y].append(page)
    chunks: dict[int, list[Chunk]] = {address: [] for address in addresses}
    for (address, bank, x, y), pages in on_core.items():
        starts = [page.page_address for page in pages]
        page_size = pages[0].page_size
        chunk = Chunk(
            bank=bank,
            x=x,
            y=y,
            offset=min(starts) - address,
            size=max(starts) + page_size - min(starts),
            page_size=page_size,
            pages=len(pages),
            buffer_type=int(pages[0].buffer_type.value),
        )
        chunks[address].append(chunk)
    return chunks
