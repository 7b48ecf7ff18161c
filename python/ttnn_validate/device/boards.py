"""Tenstorrent's boards, and the cluster descriptor that makes a mock of each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from ..model.chips import BLACKHOLE, WORMHOLE

Grid = tuple[int, int]
"""Worker cores, y by x, as the IR writes it."""

_DRAM_BANK_BYTES = MappingProxyType({WORMHOLE: 1 << 30, BLACKHOLE: 4 << 30})
_HARVEST_MASKS = MappingProxyType(
    {
        WORMHOLE: {(9, 8): 0, (8, 8): 0b1, (7, 8): 0b11},
        BLACKHOLE: {(10, 13): 0, (10, 12): 0b1000000, (10, 11): 0b11000000},
    }
)

# Each bit of a Blackhole's other masks switches off one DRAM bank or one Ethernet core.
_BLACKHOLE_DRAM_BANKS = 8
_ONE_DRAM_BANK = 0b1000
_TWO_ETHERNET_CORES = 0b100100000
_ALL_ETHERNET_CORES = 0x3FFF

_CARD_CODE_SHIFT = 36
"""A card's id has its code above its serial number."""
_GALAXY_TRAYS = 4
_SEATS_IN_A_ROW = 4
_GALAXY_BUSES = (0xC0, 0x40, 0x00, 0x80)
"""For each tray."""


class Link(NamedTuple):
    """Neighbouring Ethernet channels that join two chips. `channel` and `peer_channel` are the first on each."""

    chip: int
    channel: int
    peer: int
    peer_channel: int
    channels: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Board:
    """A product that the mock can stand for: one or more cards, with their chips."""

    name: str
    arch: str
    chips: int
    grid: Grid
    dram_banks: int
    card: str
    """The kind of card that its chips sit on."""
    card_code: int
    """The number by which TT-NN knows that kind."""
    links: tuple[Link, ...] = ()
    positions: tuple[tuple[int, int], ...] = ()
    """x and y of each chip, where chips are reached through each other."""

    @property
    def dram_bytes(self) -> int:
        """The DRAM of one chip."""
        return self.dram_banks * _DRAM_BANK_BYTES[self.arch]

    def harvest_mask(self, grid: Grid) -> int | None:
        """The rows or columns to switch off so that `grid` is left for workers, after dispatch has taken one more.

        None if no chip of this kind has that grid.
        """
        return _HARVEST_MASKS[self.arch].get(grid)


def _galaxy_links() -> Iterator[Link]:
    """A torus of four trays, each two rows of four chips. Trays 0 and 1 stand side by side, above 2 and 3."""
    for tray in range(_GALAXY_TRAYS):
        is_left = tray % 2 == 0
        is_upper = tray < 2
        for seat in range(2 * _SEATS_IN_A_ROW):
            row, column = divmod(seat, _SEATS_IN_A_ROW)
            chip = _galaxy_chip(tray, seat)
            beside = _galaxy_chip(tray + 1, seat)
            below = _galaxy_chip(tray + 2, seat)
            # Along a row, and from both of its ends to the next tray.
            if column < _SEATS_IN_A_ROW - 1:
                yield Link(chip, channel=8, peer=_galaxy_chip(tray, seat + 1), peer_channel=4, channels=4)
            elif is_left:
                yield Link(chip, channel=8, peer=beside, peer_channel=8, channels=4)
            if column == 0 and is_left:
                yield Link(chip, channel=4, peer=beside, peer_channel=4, channels=4)
            # Along a column, likewise.
            if row == 0 and is_upper:
                yield Link(chip, channel=0, peer=below, peer_channel=0, channels=4)
            if row == 0:
                in_next_row = _galaxy_chip(tray, seat + _SEATS_IN_A_ROW)
                yield Link(chip, channel=12, peer=in_next_row, peer_channel=0, channels=4)
            elif is_upper:
                yield Link(chip, channel=12, peer=below, peer_channel=12, channels=4)


def _galaxy_chip(tray: int, seat: int) -> int:
    return _GALAXY_TRAYS * seat + tray


def _t3k_links() -> Iterator[Link]:
    # Within each of the four N300 cards.
    for chip in range(4):
        yield Link(chip, channel=8, peer=chip + 4, peer_channel=0, channels=2)
    # Between cards, where both ends use the same channels.
    for chip, peer, channel in ((0, 2, 6), (4, 5, 6), (6, 7, 6), (0, 1, 14), (2, 3, 14), (1, 3, 0)):
        yield Link(chip, channel=channel, peer=peer, peer_channel=channel, channels=2)


_BOARDS = (
    Board(
        name="n150",
        arch=WORMHOLE,
        chips=1,
        grid=(8, 8),
        dram_banks=12,
        card="n150",
        card_code=0x18,
        positions=((0, 0),),
    ),
    Board(
        name="n300",
        arch=WORMHOLE,
        chips=2,
        grid=(8, 8),
        dram_banks=12,
        card="n300",
        card_code=0x14,
        links=(Link(chip=0, channel=8, peer=1, peer_channel=0, channels=2),),
        positions=((0, 0), (1, 0)),
    ),
    Board(
        name="t3k",
        arch=WORMHOLE,
        chips=8,
        grid=(8, 8),
        dram_banks=12,
        card="n300",
        card_code=0x14,
        links=tuple(_t3k_links()),
        positions=((1, 0), (1, 1), (2, 0), (2, 1), (0, 0), (0, 1), (3, 0), (3, 1)),
    ),
    Board(
        name="galaxy",
        arch=WORMHOLE,
        chips=32,
        grid=(9, 8),
        dram_banks=12,
        card="ubb",
        card_code=0x35,
        links=tuple(_galaxy_links()),
    ),
    Board(name="p150", arch=BLACKHOLE, chips=1, grid=(10, 11), dram_banks=8, card="p150", card_code=0x40),
    Board(name="p100", arch=BLACKHOLE, chips=1, grid=(10, 11), dram_banks=7, card="p100", card_code=0x43),
    Board(
        name="p300",
        arch=BLACKHOLE,
        chips=2,
        grid=(10, 11),
        dram_banks=8,
        card="p300",
        card_code=0x45,
        links=(
            Link(chip=0, channel=2, peer=1, peer_channel=9, channels=1),
            Link(chip=0, channel=3, peer=1, peer_channel=8, channels=1),
        ),
    ),
)
BOARDS = MappingProxyType({board.name: board for board in _BOARDS})


def cluster_descriptor(board: Board, grid: Grid) -> str:
    """The text that makes TT-NN mock this board with this grid. It is JSON, which is YAML too."""
    chips = range(board.chips)
    if board.card == "n300":
        # The second chip of an N300 card is reached through the first.
        on_pcie = range(board.chips // 2)
        cards = [[chip, chip + len(on_pcie)] for chip in on_pcie]
    else:
        on_pcie = chips
        cards = [list(chips)]

    descriptor: dict[str, Any] = {
        "arch": dict.fromkeys(chips, board.arch),
        "chips": {chip: [x, y, 0, 0] for chip, (x, y) in enumerate(board.positions)},
        "chip_unique_ids": {chip: chip + 1 for chip in chips},
        "ethernet_connections": list(_connections(board)),
        "chips_with_mmio": [{chip: chip} for chip in on_pcie],
        "harvesting": {chip: _harvesting(board, chip, grid) for chip in chips},
        "boards": [_card(board, serial, on_card) for serial, on_card in enumerate(cards)],
    }
    if board.card == "ubb":
        descriptor["chip_to_bus_id"] = {chip: _galaxy_bus_id(chip) for chip in chips}
    if board.arch == BLACKHOLE:
        descriptor["asic_locations"] = {chip: chip for chip in chips}
    return json.dumps(descriptor)


def _connections(board: Board) -> Iterator[list[dict[str, int]]]:
    for link in board.links:
        for offset in range(link.channels):
            near_end = {"chip": link.chip, "chan": link.channel + offset}
            far_end = {"chip": link.peer, "chan": link.peer_channel + offset}
            yield [near_end, far_end]


def _card(board: Board, serial: int, chips: list[int]) -> list[dict[str, Any]]:
    card_id = board.card_code << _CARD_CODE_SHIFT | serial
    return [{"board_id": card_id}, {"board_type": board.card}, {"chips": chips}]


def _galaxy_bus_id(chip: int) -> str:
    seat, tray = divmod(chip, _GALAXY_TRAYS)
    return f"0x{_GALAXY_BUSES[tray] + seat + 1:04x}"


def _harvesting(board: Board, chip: int, grid: Grid) -> dict[str, Any]:
    """Which parts of a chip are switched off."""
    masks = {"noc_translation": True, "harvest_mask": board.harvest_mask(grid)}
    if board.arch == BLACKHOLE:
        masks["dram_harvesting_mask"] = _ONE_DRAM_BANK if board.dram_banks < _BLACKHOLE_DRAM_BANKS else 0
        masks["eth_harvesting_mask"] = _ALL_ETHERNET_CORES if board.name == "p100" else _TWO_ETHERNET_CORES
        masks["pcie_harvesting_mask"] = 0b10 if chip == 0 else 0b01
    return masks


def usual_grid(arch: str) -> Grid:
    """That of the first board with this chip."""
    return next(board.grid for board in BOARDS.values() if board.arch == arch)
