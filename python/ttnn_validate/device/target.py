"""Which device to open for a program: what its module was compiled for, unless the user says otherwise."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..model.attributes import Struct
from ..model.errors import TranslationError, UsageError
from ..model.program import Program
from .boards import BOARDS, WORMHOLE, Board, Grid, cluster_descriptor
from .environment import DeviceKind

DEFAULT_L1_SMALL_SIZE = 1 << 16
FABRIC_CONFIGS = ("disabled", "fabric_1d", "fabric_1d_ring", "fabric_2d")
CUSTOM_BOARD = "custom"


@dataclass(frozen=True, slots=True)
class DeviceOptions:
    board: str | None = None
    cluster_descriptor: str | None = None
    """The text of the user's own."""
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE
    trace_region_size: int = 0
    fabric_config: str | None = None


@dataclass(frozen=True, slots=True)
class DeviceSetup:
    """All that opening a device takes. A process can open only one."""

    kind: DeviceKind
    descriptor: str | None
    mesh: tuple[int, ...]
    fabric: str
    l1_small_size: int
    trace_region_size: int


@dataclass(frozen=True, slots=True)
class Target:
    setup: DeviceSetup
    board: str
    arch: str
    compiled_grid: Grid | None


def choose_target(program: Program, kind: DeviceKind, options: DeviceOptions) -> Target:
    if options.cluster_descriptor is not None and not options.cluster_descriptor.strip():
        raise UsageError("the cluster descriptor is empty")
    chip, chip_count = _described_chips(program)
    mesh, grid = _mesh(program), _sizes(chip.get("grid")) or _worker_grid(program)
    compiled_grid = (grid[0], grid[1]) if len(grid) == 2 else None
    name, arch, descriptor = CUSTOM_BOARD, str(chip.get("arch", WORMHOLE)), options.cluster_descriptor
    if kind is DeviceKind.MOCK and descriptor is None:
        board = _named_board(options.board, mesh) if options.board else _described_board(chip, chip_count, mesh)
        fits = compiled_grid and not options.board and board.harvest_mask(compiled_grid) is not None
        descriptor = cluster_descriptor(board, compiled_grid if compiled_grid and fits else board.grid)
        name, arch = board.name, board.arch
    elif kind is not DeviceKind.MOCK:
        name, descriptor = str(kind), None
    elif descriptor and arch not in descriptor.lower():
        arch = "blackhole" if "blackhole" in descriptor.lower() else WORMHOLE
    fabric = options.fabric_config or _fabric(program, mesh)
    setup = DeviceSetup(kind, descriptor, mesh, fabric, options.l1_small_size, options.trace_region_size)
    return Target(setup, name, arch, compiled_grid)


def _named_board(name: str, mesh: tuple[int, ...]) -> Board:
    if name.lower() not in BOARDS:
        raise UsageError(f"there is no board '{name}'; choose from {', '.join(BOARDS)}")
    board = BOARDS[name.lower()]
    if board.chips < math.prod(mesh):
        raise UsageError(f"the module needs a mesh of {math.prod(mesh)} chips, and {board.name} has {board.chips}")
    return board


def _described_board(chip: dict[str, Any], chip_count: int, mesh: tuple[int, ...]) -> Board:
    arch, needed = chip.get("arch", WORMHOLE), math.prod(mesh)
    boards = [board for board in BOARDS.values() if board.arch == arch and board.chips >= needed]
    if not boards:
        raise TranslationError(f"no known board has {needed} {arch} chips; describe yours with --cluster-desc")
    return min(boards, key=lambda b: (b.chips != chip_count, b.chips, b.dram_banks != chip.get("num_dram_channels", 8)))


def _described_chips(program: Program) -> tuple[dict[str, Any], int]:
    match program.attributes.get("ttcore.system_desc"):
        case Struct(args=(_, (Struct(fields=chip), *_), tuple() as indices, *_)):
            return dict(chip), len(indices)
    return {}, 1


def _device_field(program: Program, name: str) -> Any:
    device = program.attributes.get("ttcore.device")
    return device.fields.get(name) if isinstance(device, Struct) else None


def _worker_grid(program: Program) -> tuple[int, ...]:
    return _sizes(_device_field(program, "workerGrid"))


def _mesh(program: Program) -> tuple[int, ...]:
    asked = (_sizes(op.attributes.get("mesh_shape")) for op in program.ops() if op.name == "ttnn.get_device")
    mesh = max([_sizes(_device_field(program, "meshShape")), *asked], key=math.prod)
    return (1,) * (2 - len(mesh)) + mesh


def _fabric(program: Program, mesh: tuple[int, ...]) -> str:
    if math.prod(mesh) == 1:
        return "disabled"
    topology = _device_field(program, "meshTopology")
    return "fabric_1d_ring" if isinstance(topology, tuple) and "ring" in topology else "fabric_1d"


def _sizes(value: Any) -> tuple[int, ...]:
    """`8x8`, alone or first in an attribute; empty if it is anything else."""
    value = value.args[0] if isinstance(value, Struct) and value.args else value
    return value if isinstance(value, tuple) and all(isinstance(size, int) and size > 0 for size in value) else ()
