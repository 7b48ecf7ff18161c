"""What the runtime and its worker say to each other."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field

from ..device.boards import Grid
from ..device.environment import DeviceKind
from ..device.target import DeviceSetup
from ..model.bugs import Bug
from ..model.failure import Failure
from ..model.schedule import Schedule, Tracing
from .debug_env import DebugEnv
from .measurements import Measurements
from .tensor_io import Elements, TensorIO
from .worker_options import WorkerOptions

POSITION = struct.Struct("qqq")
"""In memory that both share, to outlive a crash: the running step, how many have begun, and the process's id."""
NO_STEP = -1


@dataclass(frozen=True, slots=True)
class RecordStore:
    """Where the records of ops are kept."""

    folder: str
    """The user's cache."""
    stamp: str
    """Changes with all that a record depends on, but the call and the device."""


@dataclass(frozen=True)
class RunOptions(WorkerOptions):
    """What to do in one run of a binary."""

    # These four are named again so that they can be given by position. Further worker options are keywords.
    retain_inputs: bool = WorkerOptions.retain_inputs
    op_timeout: float = WorkerOptions.op_timeout
    loops: int = WorkerOptions.loops
    functions: tuple[str, ...] = WorkerOptions.functions

    keep_programs: bool = False
    """Reuse the programs that the last run built, where that cannot change the outcome."""
    check_leaks: bool = False
    memory: bool = False
    """Measure `Outcome.memory`. Such a run gives failures only if `Outcome.is_verdict`."""
    visualizer: str | None = None
    """With `memory`, a folder to write ttnn-visualizer's database into."""
    exchange: TensorIO | None = None
    """Run on real inputs, and fill in `Outcome.readings`."""
    records: RecordStore | None = None
    """On a mock, replay what is known of the calls, where that cannot change the outcome."""
    rehearsed: tuple[int, int] | None = None
    """Give no outcome, and only make the records of the steps from the first of these up to the second."""


@dataclass(frozen=True, slots=True)
class Request:
    """What the parent sends: a binary to run, on what and how."""

    binary: bytes
    env: DebugEnv
    setup: DeviceSetup
    options: RunOptions
    fatal: tuple[Failure, ...] = ()
    """Steps that killed an earlier worker. They and their like are not run again."""

    def may_replay(self, schedule: Schedule) -> bool:
        """False if it has no records, or needs more of its calls than records hold."""
        options = self.options
        if not options.records or self.setup.kind is not DeviceKind.MOCK:
            return False
        counts_programs = any(step.tracing is Tracing.COLD for step in schedule.steps)
        return not (counts_programs or self.fatal or options.exchange or options.visualizer)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the worker answers: all that happened in one run."""

    failures: tuple[Failure, ...] = ()
    grid: Grid = (0, 0)
    memory: Measurements | None = None
    device_error: str | None = None
    reusable: bool = True
    """The worker can take another program, with the result that a new one would give."""
    readings: dict[int, tuple[Elements, ...]] = field(default_factory=dict)
    steps_run: int = 0
    """The proof that a run without failures was a run at all."""
    bugs: tuple[Bug, ...] = ()
    replayed: int = 0
    """How many calls were replayed from their records."""
    is_verdict: bool = False
    """It measured memory, and yet has the failures that a plain run would have."""
