"""Runs one op on each chip's simulator, as `--kernels` would, and checks its values."""

from __future__ import annotations

from concurrent.futures import Future, wait

import numpy as np

from ..device.simulator import Simulator
from ..device.target import simulator_setup
from ..host.exact import Array
from ..ir.builder import ProgramBuilder
from ..ir.type_builder import tensor_type
from ..kernels.job import Answer, Job
from ..kernels.pool import KernelPool
from ..model.chips import CHIP_NAMES
from ..model.errors import DeviceError
from ..model.types import TILE, DType
from .base import InstallError, Listener

_OP = "ttnn.add"
_GRID = (8, 8)
"""That of most Wormhole graphs, which then find their firmware compiled."""
_TIMEOUT_SECONDS = 120.0
_REDRAW_SECONDS = 0.5


def prove(simulator: Simulator, listener: Listener) -> None:
    """Raises `InstallError` unless every chip gives the right values. `simulator` is the one that is found."""
    job = _addition()
    expected = job.arguments[0] + job.arguments[1]
    listener.say(f"running {_OP} on each chip; the first time, that compiles their firmware")
    with KernelPool() as pool:
        runs = {
            arch: pool.submit(job, simulator, [simulator_setup(arch, _GRID)], timeout=_TIMEOUT_SECONDS, cached=False)
            for arch in simulator.libraries
        }
        for done, (arch, run) in enumerate(runs.items()):
            while wait([run], _REDRAW_SECONDS).not_done:
                listener.progress("chips", done, len(runs))
            if fault := _fault(run, expected):
                raise InstallError(f"the simulator of {CHIP_NAMES[arch]} does not work: {fault}")
            listener.say(f"{CHIP_NAMES[arch]}: all {expected.size:,} values are right")


def _addition() -> Job:
    """Of integers so small that bf16 holds them and their sums. No sum is zero, as all are on a mock."""
    builder = ProgramBuilder()
    tile = tensor_type((TILE, TILE), DType.BF16)
    total = builder.op(_OP, builder.argument(tile), builder.argument(tile))
    rows, columns = np.indices(tile.shape, dtype=np.float32)
    return Job(builder.finish(total), (3 * rows + 1, columns + 1))


def _fault(run: Future[list[Answer]], expected: Array) -> str | None:
    try:
        (answer,) = run.result()
    except DeviceError as error:
        return str(error)
    if not answer.results:
        return answer.cause or f"{_OP} gives no result"
    if not np.array_equal(answer.results[0].array(), expected):
        return f"{_OP} gives wrong values"
    return None
