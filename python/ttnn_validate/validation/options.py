"""Everything that a user can ask of a validation."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..device.boards import BOARDS
from ..device.environment import DeviceKind
from ..device.target import DEFAULT_L1_SMALL_SIZE, FABRIC_CONFIGS, DeviceOptions
from ..model.errors import UsageError
from .inputs.sources import read_bytes

if TYPE_CHECKING:
    from ..handlers import Handler

PathLike = str | os.PathLike[str]
_LARGEST_REGION = (1 << 32) - 1


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command's flag of the same name. Values that make no sense raise `UsageError`."""

    board: str | None = None
    """By default, what the module's system description says, or else N150."""
    cluster_desc: PathLike | None = None
    device: str = "mock"
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE
    trace_region_size: int = 0
    fabric_config: str | None = None
    retain_inputs: bool = False
    op_timeout: float = 120.0
    functions: tuple[str, ...] = ()
    """By default, every public function."""
    loops: int = 1

    strict: bool = False
    fix: bool = False
    """Fill in `Report.repair`."""
    fix_budget: int | None = None
    """How many trial runs fixes may take. By default 200 with `fix`, and otherwise a few."""
    repro: bool = False
    """Fill in `Report.reproducers`."""
    handlers: tuple[Handler, ...] = ()
    cache: bool = True
    memory: bool = False
    """Fill in `Report.memory`."""
    check_memory_leak: bool = False

    enable_golden: bool = False
    inputs: Any = None
    """A path, or arrays: a sequence by position, or a mapping by name."""
    golden: Any = None
    reference: PathLike | None = None
    pcc: float = 0.99
    rel_rms: float = 0.1
    atol: float = 1e-8
    rtol: float = 1e-5
    seed: int = 0
    init: str = "randn"

    def __post_init__(self) -> None:
        _require_choice("board", self.board and self.board.lower(), tuple(BOARDS))
        _require_choice("device", self.device, tuple(DeviceKind))
        _require_choice("fabric config", self.fabric_config, FABRIC_CONFIGS)
        if self.board and self.cluster_desc:
            raise UsageError("give a board or a cluster descriptor, not both")
        if (self.board or self.cluster_desc) and self.device != DeviceKind.MOCK:
            raise UsageError(f"a board or a cluster descriptor describes a mock, not the {self.device} device")
        for name, least, most in (
            ("l1_small_size", 0, _LARGEST_REGION),
            ("trace_region_size", 0, _LARGEST_REGION),
            ("op_timeout", 0.001, math.inf),
            ("loops", 1, _LARGEST_REGION),
            ("fix_budget", 0, math.inf),
            ("pcc", -1, 1),
            ("rel_rms", 0, math.inf),
            ("atol", 0, math.inf),
            ("rtol", 0, math.inf),
            ("seed", 0, math.inf),
        ):
            value = getattr(self, name)
            if value is not None and not (least <= value <= most and value < math.inf):
                allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise UsageError(f"{name.replace('_', '-')} must be {allowed}, not {value}")

    @property
    def compares_goldens(self) -> bool:
        return self.enable_golden or any(given is not None for given in (self.inputs, self.golden, self.reference))

    def device_options(self) -> DeviceOptions:
        descriptor = None if self.cluster_desc is None else read_bytes(self.cluster_desc).decode(errors="replace")
        if descriptor is not None and not descriptor.strip():
            raise UsageError(f"{self.cluster_desc}: the cluster descriptor is empty")
        return DeviceOptions(self.board, descriptor, self.l1_small_size, self.trace_region_size, self.fabric_config)


def _require_choice(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise UsageError(f"there is no {what} '{value}'; choose from {', '.join(choices)}")
