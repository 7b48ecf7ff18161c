"""What a script's process is told, and the environment that it gets."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..device.environment import MOCK_DESCRIPTOR_VARIABLE, DeviceKind, prepare
from ..device.target import DeviceSetup
from ..model.accuracy import Tolerance
from ..model.errors import UsageError
from ..model.program import Program
from ..validation.options import Options, target_for

_NOT_FOR_SCRIPTS = (
    "check_memory_leak",
    "fabric_config",
    "fix",
    "fix_budget",
    "functions",
    "golden",
    "init",
    "inputs",
    "l1_small_size",
    "loops",
    "min_agreement",
    "reference",
    "retain_inputs",
    "seed",
    "trace_region_size",
)
"""The script decides these itself, or they need a module to edit."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options that bear on a script's own process."""

    folder: str
    board: DeviceSetup
    """The script opens the device, so only the chip counts."""
    goldens: bool
    tolerance: Tolerance
    kernels: bool
    kernel_budget: int
    op_timeout: float
    cache: bool
    users_environment: dict[str, str]
    """A simulator is started from it, and not from the mock's."""


def require_suitable(options: Options) -> None:
    defaults = Options()
    for name in _NOT_FOR_SCRIPTS:
        if getattr(options, name) != getattr(defaults, name):
            raise UsageError(f"the option {name.replace('_', '-')} is for a compiled graph, and not for a script")
    if options.device != DeviceKind.MOCK:
        raise UsageError("a script is checked on a mock; for a card or a simulator, run it by itself")
    if options.ttnn_python is not None:
        raise UsageError("a script runs in this tool's own Python; install the tool in the other one")


def set_up(folder: Path, options: Options) -> tuple[Settings, dict[str, str]]:
    """Makes a mock in the folder. Returns the settings, and the environment in which TT-NN finds that mock."""
    board = target_for(Program(()), options).setup
    environment = prepare(DeviceKind.MOCK, folder)
    Path(environment[MOCK_DESCRIPTOR_VARIABLE]).write_text(board.descriptor or "")
    # The script may need the user's files, such as a cache of weights.
    environment["HOME"] = os.environ.get("HOME", environment["HOME"])
    # The bundled MPI would print a page of addresses at a crash, which the report explains.
    environment["OMPI_MCA_opal_signal"] = ""
    settings = Settings(
        folder=str(folder),
        board=board,
        goldens=options.compares_goldens,
        tolerance=Tolerance(options.pcc, options.rel_rms, options.atol, options.rtol),
        kernels=options.kernels,
        kernel_budget=options.kernel_budget,
        op_timeout=options.op_timeout,
        cache=options.cache,
        users_environment=dict(os.environ) if options.kernels else {},
    )
    return settings, environment
