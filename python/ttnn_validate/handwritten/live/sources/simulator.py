"""A call's values from its real kernels: the very same call, alone on a simulator."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ....device.recorded_calls import NOT_WRITTEN, call_attributes, call_text, op_name
from ....device.simulator import find_simulator
from ....device.target import simulator_like
from ....host.exact import Array, NotComputable
from ....host.interpreter import as_held
from ....ir.builder import ProgramBuilder
from ....kernels.job import Job
from ....kernels.pool import KernelPool
from ....kernels.work import work_of
from ....model.failure import Kind
from ....model.program import Op
from ...settings import Settings
from ..calls import ScriptCall


class KernelDoesNotBuild(NotComputable):
    """That is the call's own fault, and not the simulator's."""


class Simulator:
    """Starts a simulator when the first call needs one."""

    def __init__(self, settings: Settings) -> None:
        self.board = settings.board
        self._settings = settings
        self._pool = KernelPool(cores=1)

    def values(self, call: ScriptCall, operands: Sequence[Array], written: Sequence[int], op: Op | None) -> list[Array]:
        """The results, and then the operands that are written. `op` tells what it costs. Raises `NotComputable`."""
        job = _job(call, operands, written)
        if work_of(op or job.program.functions[0].ops[0]) > self._settings.kernel_budget:
            raise NotComputable("it is over the budget of --kernel-budget")
        with _environment(self._settings.users_environment):
            simulator = find_simulator()
            chips = sorted(simulator.libraries, key=lambda arch: arch != self.board.arch)
            setups = [simulator_like(self.board, arch) for arch in chips]
            limits = {"timeout": self._settings.op_timeout, "cached": self._settings.cache}
            answer = self._pool.submit(job, simulator, setups, **limits).result()[-1]  # type: ignore[arg-type]
        if answer.fault is Kind.KERNEL_BUILD and answer.chip == self.board.arch:
            raise KernelDoesNotBuild(answer.cause)
        if answer.results is None:
            raise NotComputable(answer.cause.partition("\n")[0])
        types = [*call.results, *(call.operands[position] for position in written)]
        given = zip(answer.results, types, strict=True)
        return [as_held(elements.array(), type).reshape(type.shape) for elements, type in given]

    def opened(self, grid: tuple[int, int], l1_small_size: int) -> None:
        self.board = replace(self.board, grid=grid, l1_small_size=l1_small_size)

    def close(self) -> None:
        self._pool.close()


def _job(call: ScriptCall, operands: Sequence[Array], written: Sequence[int]) -> Job:
    text = call_text(call.expression)
    if call.mesh != (1, 1):
        raise NotComputable("it runs on a mesh")
    if text == NOT_WRITTEN or not call.is_described or call.prepared:
        raise NotComputable("one of its arguments exists only in the script")
    builder = ProgramBuilder()
    arguments = [builder.argument(type) for type in call.operands]
    results = builder.add(op_name(call.name), arguments, call.results, attributes=call_attributes(text))
    return Job(builder.finish(*results, *(arguments[position] for position in written)), tuple(operands))


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """The mock has read its own by now."""
    mocks = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(mocks)
