"""Tenstorrent's boards, and the cluster descriptor that makes a mock of each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

WORMHOLE, BLACKHOLE = "wormhole_b0", "blackhole"

Grid = tuple[int, int]
"""Worker cores, y by x, as the IR writes it."""
Link = tuple[int, int, int, int, int]
"""A chip and its first channel, the same of its peer, and the number of channels."""


@dataclass(frozen=True, slots=True)
class Board:
    name: str
    arch: str
    chips: int
    grid: Grid
    dram_banks: int
    card: str
    """The kind of card that its chips sit on."""
    card_code: int
    links: tuple[Link, ...] = ()
    positions: tuple[tuple[int, int], ...] = ()
    """x and y of each chip, where chips are reached through each other."""

    @property
    def dram_bytes(self) -> int:
        """Of one chip."""
        return self.dram_banks * (1 << 30 if self.arch == WORMHOLE else 4 << 30)

    def harvest_mask(self, grid: Grid) -> int | None:
        """What to switch off so that `grid` is left for workers, after dispatch has taken its row or column."""
        if self.arch == WORMHOLE:
            return {(9, 8): 0, (8, 8): 0b1, (7, 8): 0b11}.get(grid)
        return {(10, 13): 0, (10, 12): 0b1000000, (10, 11): 0b11000000}.get(grid)


def _galaxy_links() -> Iterator[Link]:
    """A torus of four trays, each two rows of four chips. The chip at `seat` of `tray` has the id 4 * seat + tray."""
    for tray in range(4):
        for seat in range(8):
            chip = 4 * seat + tray
            if seat % 4 < 3:
                yield chip, 8, chip + 4, 4, 4
            elif tray % 2 == 0:
                yield chip, 8, chip + 1, 8, 4
            if seat % 4 == 0 and tray % 2 == 0:
                yield chip, 4, chip + 1, 4, 4
            if seat < 4 and tray < 2:
                yield chip, 0, chip + 2, 0, 4
            if seat < 4:
                yield chip, 12, chip + 16, 0, 4
            elif tray < 2:
                yield chip, 12, chip + 2, 12, 4


_T3K_LINKS = (
    *((chip, 8, chip + 4, 0, 2) for chip in range(4)),
    *((chip, 6, peer, 6, 2) for chip, peer in ((0, 2), (4, 5), (6, 7))),
    *((chip, 14, chip + 1, 14, 2) for chip in (0, 2)),
    (1, 0, 3, 0, 2),
)
_T3K_POSITIONS = ((1, 0), (1, 1), (2, 0), (2, 1), (0, 0), (0, 1), (3, 0), (3, 1))
_GALAXY_BUSES = (0xC0, 0x40, 0x00, 0x80)

BOARDS = MappingProxyType(
    {
        board.name: board
        for board in (
            Board("n150", WORMHOLE, 1, (8, 8), 12, "n150", 0x18, positions=((0, 0),)),
            Board("n300", WORMHOLE, 2, (8, 8), 12, "n300", 0x14, ((0, 8, 1, 0, 2),), ((0, 0), (1, 0))),
            Board("t3k", WORMHOLE, 8, (8, 8), 12, "n300", 0x14, _T3K_LINKS, _T3K_POSITIONS),
            Board("galaxy", WORMHOLE, 32, (9, 8), 12, "ubb", 0x35, tuple(_galaxy_links())),
            Board("p150", BLACKHOLE, 1, (10, 11), 8, "p150", 0x40),
            Board("p100", BLACKHOLE, 1, (10, 11), 7, "p100", 0x43),
            Board("p300", BLACKHOLE, 2, (10, 11), 8, "p300", 0x45, ((0, 2, 1, 9, 1), (0, 3, 1, 8, 1))),
        )
    }
)


def cluster_descriptor(board: Board, grid: Grid) -> str:
    """As JSON, which is YAML too."""
    chips = range(board.chips)
    # The second chip of an N300 card is reached through the first.
    hosted = range(board.chips // 2) if board.card == "n300" else chips
    cards = [[chip, chip + len(hosted)] for chip in hosted] if board.card == "n300" else [list(chips)]
    descriptor: dict[str, Any] = {
        "arch": dict.fromkeys(chips, board.arch),
        "chips": {chip: [x, y, 0, 0] for chip, (x, y) in enumerate(board.positions)},
        "chip_unique_ids": {chip: chip + 1 for chip in chips},
        "ethernet_connections": [
            [{"chip": chip, "chan": channel + i}, {"chip": peer, "chan": peer_channel + i}]
            for chip, channel, peer, peer_channel, count in board.links
            for i in range(count)
        ],
        "chips_with_mmio": [{chip: chip} for chip in hosted],
        "harvesting": {chip: _harvesting(board, chip, grid) for chip in chips},
        "boards": [
            [{"board_id": board.card_code << 36 | serial}, {"board_type": board.card}, {"chips": on_card}]
            for serial, on_card in enumerate(cards)
        ],
    }
    if board.card == "ubb":
        descriptor["chip_to_bus_id"] = {chip: f"0x{_GALAXY_BUSES[chip % 4] + chip // 4 + 1:04x}" for chip in chips}
    if board.arch == BLACKHOLE:
        descriptor["asic_locations"] = {chip: chip for chip in chips}
    return json.dumps(descriptor)


def _harvesting(board: Board, chip: int, grid: Grid) -> dict[str, Any]:
    masks = {"noc_translation": True, "harvest_mask": board.harvest_mask(grid)}
    if board.arch == BLACKHOLE:
        masks["dram_harvesting_mask"] = 8 if board.dram_banks == 7 else 0
        masks["eth_harvesting_mask"] = 0x3FFF if board.name == "p100" else 288
        masks["pcie_harvesting_mask"] = 2 - chip
    return masks
