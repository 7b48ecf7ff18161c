"""Which device to open for a program: what its module was compiled for, unless the user says otherwise."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..dialect.mesh import device_field, device_mesh, grid_sizes
from ..model.attributes import Struct
from ..model.chips import BLACKHOLE, WORMHOLE
from ..model.errors import TranslationError, UsageError
from ..model.program import Program
from .boards import BOARDS, Board, Grid, cluster_descriptor, usual_grid
from .environment import DeviceKind
from .simulator import LIBRARY_NAMES, named_library, simulated_grid

DEFAULT_L1_SMALL_SIZE = 1 << 16
FABRIC_CONFIGS = ("disabled", "fabric_1d", "fabric_1d_ring", "fabric_2d")
CUSTOM_BOARD = "custom"
_DEFAULT_DRAM_BANKS = 8
"""For a module that does not say, so that a Blackhole is taken for a P150 and not a P100."""


@dataclass(frozen=True, slots=True)
class DeviceOptions:
    """What the user says about the device. What is None is taken from the module."""

    board: str | None = None
    cluster_descriptor: str | None = None
    """The text of the user's own descriptor, for a mock."""
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE
    trace_region_size: int = 0
    fabric_config: str | None = None


@dataclass(frozen=True, slots=True)
class DeviceSetup:
    """All that opening a device takes. A process can open only one."""

    kind: DeviceKind
    descriptor: str | None
    """A mock's cluster descriptor."""
    mesh: tuple[int, ...]
    fabric: str
    l1_small_size: int
    trace_region_size: int
    arch: str = WORMHOLE
    grid: Grid | None = None
    """The worker cores, if they are known. A simulator offers no more than these."""


@dataclass(frozen=True, slots=True)
class Target:
    """The device that was chosen for a program, and how a report names it."""

    setup: DeviceSetup
    board: str
    arch: str
    compiled_grid: Grid | None
    """The worker grid that the module was compiled for, if it says."""


def choose_target(program: Program, kind: DeviceKind, options: DeviceOptions) -> Target:
    if options.cluster_descriptor is not None and not options.cluster_descriptor.strip():
        raise UsageError("the cluster descriptor is empty")
    chip, chip_count = _described_chips(program)
    mesh = device_mesh(program)
    compiled_grid = _compiled_grid(program, chip)
    arch = str(chip.get("arch", WORMHOLE))

    grid = compiled_grid
    if kind is not DeviceKind.MOCK:
        name = str(kind)
        descriptor = None
        if kind is DeviceKind.SIMULATOR:
            arch = _simulated_chip(arch)
            grid = simulated_grid(arch, grid or usual_grid(arch))
    elif options.cluster_descriptor is not None:
        name = CUSTOM_BOARD
        descriptor = options.cluster_descriptor
        arch = _arch_of_descriptor(descriptor, compiled_for=arch)
    else:
        if options.board:
            board = _named_board(options.board, mesh)
            grid = board.grid
        else:
            board = _described_board(chip, chip_count, mesh)
            grid = _grid_to_mock(board, compiled_grid)
        name = board.name
        descriptor = cluster_descriptor(board, grid)
        arch = board.arch

    setup = DeviceSetup(
        kind=kind,
        descriptor=descriptor,
        mesh=mesh,
        fabric=options.fabric_config or _fabric(program, mesh),
        l1_small_size=options.l1_small_size,
        trace_region_size=options.trace_region_size,
        arch=arch,
        grid=grid,
    )
    return Target(setup=setup, board=name, arch=arch, compiled_grid=compiled_grid)


def simulator_setup(arch: str, grid: Grid | None, l1_small_size: int = DEFAULT_L1_SMALL_SIZE) -> DeviceSetup:
    """One simulated chip of this kind, with as much of the grid as it has."""
    return DeviceSetup(
        kind=DeviceKind.SIMULATOR,
        descriptor=None,
        mesh=(1, 1),
        fabric="disabled",
        l1_small_size=l1_small_size,
        trace_region_size=0,
        arch=arch,
        grid=simulated_grid(arch, grid),
    )


def simulator_like(board: DeviceSetup, arch: str) -> DeviceSetup:
    """One simulated chip of this kind, as like the board's as it can be."""
    return simulator_setup(arch, board.grid, board.l1_small_size)


def _simulated_chip(compiled_for: str) -> str:
    """The chip of the simulator that the user names, and otherwise the module's."""
    arch = next(iter(named_library()), compiled_for)
    if arch not in LIBRARY_NAMES:
        raise UsageError(f"there is no simulator of the chip '{arch}'")
    return arch


def _compiled_grid(program: Program, chip: dict[str, Any]) -> Grid | None:
    sizes = grid_sizes(chip.get("grid"))
    if not sizes:
        sizes = grid_sizes(device_field(program, "workerGrid"))
    if len(sizes) != 2:
        return None
    return sizes[0], sizes[1]


def _grid_to_mock(board: Board, compiled_grid: Grid | None) -> Grid:
    """The module's grid if a chip of this board can have it, and otherwise the board's usual one."""
    if compiled_grid and board.harvest_mask(compiled_grid) is not None:
        return compiled_grid
    return board.grid


def _arch_of_descriptor(descriptor: str, compiled_for: str) -> str:
    text = descriptor.lower()
    if compiled_for in text:
        return compiled_for
    return BLACKHOLE if BLACKHOLE in text else WORMHOLE


def _named_board(name: str, mesh: tuple[int, ...]) -> Board:
    if name.lower() not in BOARDS:
        raise UsageError(f"there is no board '{name}'; choose from {', '.join(BOARDS)}")
    board = BOARDS[name.lower()]
    if board.chips < math.prod(mesh):
        raise UsageError(f"the module needs a mesh of {math.prod(mesh)} chips, and {board.name} has {board.chips}")
    return board


def _described_board(chip: dict[str, Any], chip_count: int, mesh: tuple[int, ...]) -> Board:
    """The board that is most like the module's system, of those that have enough chips."""
    arch = chip.get("arch", WORMHOLE)
    needed = math.prod(mesh)
    boards = [board for board in BOARDS.values() if board.arch == arch and board.chips >= needed]
    if not boards:
        raise TranslationError(f"no known board has {needed} {arch} chips; describe yours with --cluster-desc")
    dram_banks = chip.get("num_dram_channels", _DEFAULT_DRAM_BANKS)

    def unlikeness(board: Board) -> tuple[bool, int, bool]:
        return board.chips != chip_count, board.chips, board.dram_banks != dram_banks

    return min(boards, key=unlikeness)


def _described_chips(program: Program) -> tuple[dict[str, Any], int]:
    """The fields of the first chip in the module's system descriptor, and the number of chips."""
    match program.attributes.get("ttcore.system_desc"):
        case Struct(args=(_, (Struct(fields=chip), *_), tuple() as indices, *_)):
            return dict(chip), len(indices)
    return {}, 1


def _fabric(program: Program, mesh: tuple[int, ...]) -> str:
    if math.prod(mesh) == 1:
        return "disabled"
    topology = device_field(program, "meshTopology")
    if isinstance(topology, tuple) and "ring" in topology:
        return "fabric_1d_ring"
    return "fabric_1d"
