"""An open device."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import ttnn

from ...model.chips import CHIP_NAMES
from ...model.errors import DeviceError
from ...model.types import TILE, Buffer
from ..boards import Grid
from ..environment import MOCK_DESCRIPTOR_VARIABLE, DeviceKind, library_variable
from ..messages import Complaint, exception_text
from ..opening import opening_calls
from ..simulator import INSTALL_COMMAND, SIMULATOR_VARIABLE
from ..target import DeviceSetup
from .blanks import Blanks
from .evaluate import compile_expression
from .inspect import POOLS, allocated_bytes, memory_view

_BFLOAT16_TILE_BYTES = 2 * TILE * TILE


class Session:
    """The one device that a process opens. Raises `DeviceError` if it cannot be opened, or could not be trusted."""

    def __init__(self, setup: DeviceSetup) -> None:
        self.setup = setup
        if setup.descriptor is not None:
            Path(os.environ[MOCK_DESCRIPTOR_VARIABLE]).write_text(setup.descriptor)
        if setup.kind is DeviceKind.SIMULATOR:
            _choose_simulator(setup)
        try:
            self.device: Any = _open(setup)
        except Exception as error:
            raise DeviceError(f"TT-NN cannot open the {setup.kind} device: {exception_text(error)}") from None
        self.device.enable_program_cache()
        self.blanks = Blanks(self.device)
        self._baseline = self._usage()
        if setup.kind is DeviceKind.MOCK:
            self._prove_buffer_checks()
            self.reset()

    @property
    def grid(self) -> Grid:
        size = self.device.compute_with_storage_grid_size()
        return size.y, size.x

    def reset(self) -> bool:
        """Forget every program, with the memory that they own. False if something still holds any."""
        self.device.clear_program_cache()
        return self._usage() == self._baseline

    def finish_op(self) -> None:
        """A simulator runs a kernel only once it is waited for, and would otherwise refuse it during a later op."""
        if self.setup.kind is DeviceKind.SIMULATOR:
            ttnn.synchronize_device(self.device)

    def close(self) -> None:
        ttnn.close_mesh_device(self.device)

    def _usage(self) -> list[int]:
        return [allocated_bytes(self.device, buffer) for buffer in POOLS]

    def _prove_buffer_checks(self) -> None:
        """Fills L1 and runs an op, which must then clash.

        Some wheels skip their buffer checks on a mock, and would pass anything.
        """
        view = memory_view(self.device, Buffer.L1)
        tiles_in_a_bank = view.largest_contiguous_bytes_free_per_bank // _BFLOAT16_TILE_BYTES
        try:
            filler = self._tiles(tiles_in_a_bank * view.num_banks, Buffer.L1)
            ttnn.neg(self._tiles(1, Buffer.DRAM))
        except RuntimeError as error:
            if Complaint.SCRATCH_CLASHES.is_in(str(error)):
                return
            raise DeviceError(f"TT-NN cannot run a first op on the mock device: {exception_text(error)}") from None
        del filler
        raise DeviceError("this TT-NN does not check buffers on a mock device, so nothing could be trusted to pass")

    def _tiles(self, count: int, buffer: Buffer) -> Any:
        config = getattr(ttnn, f"{buffer.name}_MEMORY_CONFIG")
        shape = ttnn.Shape([TILE * count, TILE])
        return ttnn.allocate_tensor_on_device(shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, self.device, config)


def _choose_simulator(setup: DeviceSetup) -> None:
    library = os.environ.get(library_variable(setup.arch))
    if library is None:
        raise DeviceError(f"there is no simulator of {CHIP_NAMES[setup.arch]}: run `{INSTALL_COMMAND}`")
    os.environ[SIMULATOR_VARIABLE] = library
    if setup.grid:
        rows, columns = setup.grid
        # It names the last core.
        os.environ.setdefault("TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE", f"{columns - 1},{rows - 1}")


def _open(setup: DeviceSetup) -> Any:
    *preparations, opening = opening_calls(setup)
    for preparation in preparations:
        compile_expression(preparation, device=None)(())
    return compile_expression(opening, device=None)(())
