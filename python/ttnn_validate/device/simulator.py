"""Finds ttsim, Tenstorrent's simulator, and sfpi, the compiler of the kernels that run on it."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from ..model.chips import BLACKHOLE, WORMHOLE
from ..model.errors import DeviceError
from ..model.files import data_folder
from .boards import Grid
from .wheel import wheel_folder

INSTALL_COMMAND = "ttnn-validate --install-simulator"
SIMULATOR_VARIABLE = "TT_METAL_SIMULATOR"
ROOT_VARIABLES = ("TT_METAL_RUNTIME_ROOT", "TT_METAL_HOME")
SYSTEM_SFPI = "/opt/tenstorrent/sfpi"
SFPI_IN_A_ROOT = "runtime/sfpi"
COMPILER_IN_SFPI = "compiler/bin/riscv-tt-elf-g++"
SOC_DESCRIPTOR = "soc_descriptor.yaml"
"""TT-NN looks for this beside the simulator's library."""

LIBRARY_NAMES = MappingProxyType({WORMHOLE: "libttsim_wh.so", BLACKHOLE: "libttsim_bh.so"})
WHEELS_SOC_DESCRIPTORS = MappingProxyType(
    {
        WORMHOLE: "tt_metal/soc_descriptors/wormhole_b0_80_arch.yaml",
        BLACKHOLE: "tt_metal/soc_descriptors/blackhole_140_arch.yaml",
    }
)
SETTINGS = MappingProxyType(
    {
        "TT_METAL_SLOW_DISPATCH_MODE": "1",
        # Without this, ttsim refuses sums, softmaxes and `where`.
        "TT_METAL_DISABLE_SFPLOADMACRO": "1",
    }
)
_WHOLE_GRIDS = MappingProxyType({WORMHOLE: (9, 8), BLACKHOLE: (10, 13)})


@dataclass(frozen=True, slots=True)
class Simulator:
    """Where its parts are."""

    sfpi: Path
    libraries: Mapping[str, Path]
    """By chip. There is at least one."""


def install_folder() -> Path:
    """Holds `sfpi/` and the libraries, once they are installed. Raises OSError if the user has no home."""
    return data_folder() / "simulator"


def find_simulator() -> Simulator:
    """What the user names comes first, and then what is installed. Raises `DeviceError` if a part is missing."""
    sfpi = named_sfpi()
    libraries = {}
    with contextlib.suppress(OSError):
        installed = install_folder()
        if sfpi is None and is_sfpi(installed / "sfpi"):
            sfpi = installed / "sfpi"
        libraries = {arch: installed / name for arch, name in LIBRARY_NAMES.items() if (installed / name).is_file()}
    libraries.update(named_library())
    if not libraries:
        raise DeviceError(f"there is no simulator: run `{INSTALL_COMMAND}`, or point {SIMULATOR_VARIABLE} at yours")
    sfpi = sfpi or system_sfpi()
    if sfpi is None:
        raise DeviceError(f"there is no sfpi to compile the simulator's kernels with: run `{INSTALL_COMMAND}`")
    return Simulator(sfpi.resolve(), libraries)


def is_sfpi(folder: Path) -> bool:
    return os.access(folder / COMPILER_IN_SFPI, os.X_OK)


def named_sfpi() -> Path | None:
    """The one in the TT-Metal tree that the user's environment names."""
    roots = [os.environ[name] for name in ROOT_VARIABLES if os.environ.get(name)]
    return next(filter(is_sfpi, (Path(root, SFPI_IN_A_ROOT) for root in roots)), None)


def system_sfpi() -> Path | None:
    """The one that TT-NN would find by itself."""
    return next(filter(is_sfpi, (wheel_folder() / SFPI_IN_A_ROOT, Path(SYSTEM_SFPI))), None)


def named_library() -> dict[str, Path]:
    """The library that the user's environment names, by its chip. Raises `DeviceError` if it is of no use."""
    named = os.environ.get(SIMULATOR_VARIABLE)
    if not named:
        return {}
    library = Path(named).absolute()
    if not library.exists():
        raise DeviceError(f"{SIMULATOR_VARIABLE} names {named}, which does not exist; unset it, or correct it")
    return {_chip_of(library): library}


def _chip_of(library: Path) -> str:
    with contextlib.suppress(OSError):
        described = descriptor_beside(library).read_text(errors="replace").lower()
        for arch in LIBRARY_NAMES:
            if re.search(rf"^arch_name:\s*{arch}", described, re.MULTILINE):
                return arch
    for arch, name in LIBRARY_NAMES.items():
        if library.name == name:
            return arch
    raise DeviceError(
        f"cannot tell which chip {library} simulates; put its {SOC_DESCRIPTOR} beside it, "
        f"or name it {' or '.join(LIBRARY_NAMES.values())}"
    )


def descriptor_beside(library: Path) -> Path:
    return (library if library.is_dir() else library.parent) / SOC_DESCRIPTOR


def simulated_grid(arch: str, wanted: Grid | None) -> Grid:
    """As much of a board's grid as this chip's simulator has. Ops choose their programs by it."""
    rows, columns = _WHOLE_GRIDS[arch]
    if wanted is None:
        return rows, columns
    return min(rows, wanted[0]), min(columns, wanted[1])
