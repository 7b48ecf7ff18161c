"""Everything that a user can ask of a validation. Each option is declared once: here, or in `WorkerOptions`."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..device.boards import BOARDS
from ..device.environment import DeviceKind
from ..device.target import DEFAULT_L1_SMALL_SIZE, FABRIC_CONFIGS, DeviceOptions, Target, choose_target
from ..model.accuracy import Tolerance
from ..model.errors import UsageError
from ..model.files import array_files
from ..model.kernels import DEFAULT_KERNEL_BUDGET
from ..model.option import (
    BYTES,
    COUNT,
    FILE,
    NAME,
    NAME_IN_ANY_CASE,
    NUMBER,
    Form,
    Group,
    Offered,
    declared_options,
    option,
    switch,
)
from ..runtime.worker_options import WorkerOptions
from .inputs.sources import read_bytes
from .user_handlers import handler_files, load_handler

if TYPE_CHECKING:
    from ..handlers import Handler
    from ..model.program import Program
    from ..runtime.protocol import RunOptions

PathLike = str | os.PathLike[str]

_LARGEST_REGION = (1 << 32) - 1
_HANDLER = Form("MODULE:NAME", load_handler)
_PYTHON = Form("PATH", NAME.read)
_TOLERANCE = Tolerance()


@dataclass(frozen=True, kw_only=True)
class Options(WorkerOptions):
    """What to check, on what, and how strictly.

    Each field is the command's flag of the same name. Values that make no sense raise `UsageError`.
    """

    strict: bool = switch("make warnings errors, and so fail on whatever was not checked")
    cache: bool = switch(
        "neither read nor store cached reports, records of ops and kernel results",
        default=True,
    )
    list_steps: bool = switch("fill in `Report.steps`, even if no analysis does", offered=Offered.NOWHERE)

    # The command's --fix and --repro name outputs, and turn these on.
    fix: bool = switch(
        "repair the module, if verified fixes can make it validate", group=Group.REPAIR, offered=Offered.PASS
    )
    repro: bool = switch("fill in `Report.reproducers`", group=Group.REPAIR, offered=Offered.NOWHERE)
    fix_budget: int | None = option(
        None,
        COUNT,
        "trial runs for fixes",
        unless_given="200 when repairing, else up to 8",
        group=Group.REPAIR,
        least=0,
    )
    handlers: tuple[Handler, ...] = option(
        (), _HANDLER, "use your own handlers", group=Group.REPAIR, flag="--handler", repeats=True
    )

    memory: bool = switch("measure every op, and show the peaks", group=Group.MEMORY)
    check_memory_leak: bool = switch("make it an error to leave a tensor allocated", group=Group.MEMORY)

    enable_golden: bool = switch(
        "use goldens, to check the numbers too; the next four imply it",
        group=Group.ACCURACY,
        offered=Offered.EVERYWHERE,
    )
    kernels: bool = switch("run each distinct op as real kernels on the simulator", group=Group.ACCURACY)
    inputs: Any = option(
        None,
        FILE,
        "the arguments, as argN, input_N or by name",
        unless_given="made up",
        group=Group.ACCURACY,
        offered=Offered.EVERYWHERE,
    )
    """In Python, also arrays: a sequence by position, or a mapping by name. So is `golden`."""
    exported_inputs: PathLike | None = option(
        None, FILE, "a folder of tt-xla's `argN.tensorbin`, for use if they fit every argument", offered=Offered.NOWHERE
    )
    golden: Any = option(
        None,
        FILE,
        "expected values, as resultN, output_N or by an op's location",
        group=Group.ACCURACY,
        offered=Offered.EVERYWHERE,
    )
    reference: PathLike | None = option(
        None,
        FILE,
        "the TTIR before lowering, which says what is to be computed",
        group=Group.ACCURACY,
        offered=Offered.EVERYWHERE,
    )
    seed: int = option(0, COUNT, "for random inputs", group=Group.ACCURACY, offered=Offered.EVERYWHERE, least=0)
    init: str = option(
        "randn",
        NAME,
        "how to make up inputs: randn, arange, ones or zeros",
        group=Group.ACCURACY,
        offered=Offered.EVERYWHERE,
    )
    pcc: float = option(
        _TOLERANCE.pcc, NUMBER, "the least correlation that passes", group=Group.ACCURACY, least=-1, most=1
    )
    rel_rms: float = option(
        _TOLERANCE.rel_rms, NUMBER, "the greatest relative RMS error that passes", group=Group.ACCURACY, least=0
    )
    atol: float = option(
        _TOLERANCE.atol, NUMBER, "a tensor within this and rtol of its golden passes", group=Group.ACCURACY, least=0
    )
    rtol: float = option(
        _TOLERANCE.rtol, NUMBER, "the share of a golden's size that is added to atol", group=Group.ACCURACY, least=0
    )
    min_agreement: float = option(
        _TOLERANCE.min_agreement,
        NUMBER,
        "the least share of an op's choices, as by argmax, that must be the golden's",
        group=Group.ACCURACY,
        least=0,
        most=1,
    )
    kernel_budget: int = option(
        DEFAULT_KERNEL_BUDGET,
        COUNT,
        "the most work, in elements, for one op on the simulator",
        group=Group.ACCURACY,
        least=0,
    )

    board: str | None = option(
        None,
        NAME,
        "the board to mock",
        unless_given="what the module was compiled for, else n150",
        group=Group.DEVICE,
        choices=tuple(BOARDS),
        ignores_case=True,
    )
    cluster_desc: PathLike | None = option(None, FILE, "mock the cluster of this descriptor", group=Group.DEVICE)
    device: str = option("mock", NAME, "what runs the ops", group=Group.DEVICE, choices=tuple(map(str, DeviceKind)))
    ttnn_python: PathLike | None = option(
        None,
        _PYTHON,
        "run the TT-NN that this Python, or this environment, has",
        unless_given="the one installed with this tool",
        group=Group.DEVICE,
    )
    l1_small_size: int = option(
        DEFAULT_L1_SMALL_SIZE, BYTES, "L1_SMALL per core", group=Group.DEVICE, least=0, most=_LARGEST_REGION
    )
    trace_region_size: int = option(
        0, BYTES, "DRAM set aside for traces", group=Group.DEVICE, least=0, most=_LARGEST_REGION
    )
    fabric_config: str | None = option(
        None,
        NAME_IN_ANY_CASE,
        "the fabric between chips",
        unless_given="by the mesh",
        group=Group.DEVICE,
        choices=FABRIC_CONFIGS,
    )

    def __post_init__(self) -> None:
        for declared in declared_options(self):
            declared.check(getattr(self, declared.name))
        if self.board and self.cluster_desc:
            raise UsageError("give a board or a cluster descriptor, not both")
        if (self.board or self.cluster_desc) and self.device != DeviceKind.MOCK:
            raise UsageError(f"a board or a cluster descriptor describes a mock, not the {self.device} device")
        if self.kernels and self.device != DeviceKind.MOCK:
            raise UsageError(f"kernels is for a mock; the {self.device} device runs real kernels anyway")

    @property
    def compares_goldens(self) -> bool:
        has_values = any(given is not None for given in (self.inputs, self.golden, self.reference))
        return self.enable_golden or self.kernels or has_values

    @property
    def needs_simulator(self) -> bool:
        return self.kernels or self.device == DeviceKind.SIMULATOR

    def without_goldens(self) -> Options:
        return replace(
            self, enable_golden=False, kernels=False, inputs=None, exported_inputs=None, golden=None, reference=None
        )

    def device_options(self) -> DeviceOptions:
        descriptor = None
        if self.cluster_desc is not None:
            descriptor = read_bytes(self.cluster_desc).decode(errors="replace")
            if not descriptor.strip():
                raise UsageError(f"{self.cluster_desc}: the cluster descriptor is empty")
        return DeviceOptions(
            board=self.board,
            cluster_descriptor=descriptor,
            l1_small_size=self.l1_small_size,
            trace_region_size=self.trace_region_size,
            fabric_config=self.fabric_config,
        )


def target_for(program: Program, options: Options) -> Target:
    """The device on which the program is to run."""
    return choose_target(program, DeviceKind(options.device), options.device_options())


def run_options(options: Options, **changes: Any) -> RunOptions:
    """What the worker is told. `changes` are further fields of `RunOptions`."""
    from ..runtime.protocol import RunOptions

    shared = {member.name: getattr(options, member.name) for member in fields(WorkerOptions)}
    return RunOptions(**{**shared, "check_leaks": options.check_memory_leak, **changes})


def named_paths(options: Options) -> dict[str, PathLike]:
    """The files and folders that the options name, by the option."""
    values = {each.name: getattr(options, each.name) for each in declared_options(options) if each.form is FILE}
    return {name: value for name, value in values.items() if isinstance(value, str | os.PathLike)}


def input_files(options: Options) -> list[PathLike]:
    """Every file that is read because of the options, and that no output may replace."""
    files: list[PathLike] = [*handler_files(options.handlers)]
    for path in named_paths(options).values():
        files.append(path)
        if os.path.isdir(path):
            files.extend(array_files(Path(path)))
    return files
