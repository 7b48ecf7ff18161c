"""Sets up the real kernels of `--kernels` for one graph, and keeps the ops on which they failed."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import safetensors.numpy

from ....device.simulator import Simulator
from ....golden.setup import GoldenSetup
from ....ir.printer import print_program
from ....kernels.runner import KernelResult, NodeRunner
from ....kernels.source import KernelSource
from ....model.report import Reproducer
from ....runtime.protocol import Outcome
from ..base import Subject

_SMALLEST_GRID = (8, 8)
"""For a run on the mock that was given up before it named its own."""


def kernel_source(subject: Subject, setup: GoldenSetup, simulator: Simulator, outcome: Outcome) -> KernelSource:
    """`outcome` is that of the mock."""
    assert subject.kernel_pool
    options = subject.options
    runner = NodeRunner(
        pool=subject.kernel_pool,
        simulator=simulator,
        schedule=setup.schedule,
        board=subject.target.setup,
        grid=outcome.grid if all(outcome.grid) else _SMALLEST_GRID,
        timeout=options.op_timeout,
        cached=options.cache,
    )
    return KernelSource(
        runner,
        [inputs.graph for inputs in setup.functions],
        budget=options.kernel_budget,
        failed_steps={failure.step for failure in outcome.failures if failure.spoils_results},
        progress=subject.progress,
    )


def kernel_cases(source: KernelSource, steps: Collection[int], own_chip: str) -> dict[int, Reproducer]:
    """For each of these steps whose kernel went wrong, its job as a module and its data."""
    return {step: _case(result, own_chip) for step, result in source.suspects.items() if step in steps}


def _case(result: KernelResult, own_chip: str) -> Reproducer:
    job = result.job
    arrays = {f"arg{position}": np.array(array, order="C") for position, array in enumerate(job.arguments)}
    return Reproducer(
        finding=0,
        text=print_program(job.program),
        op_count=len(job.program.functions[0].ops) - 1,
        chip=result.chip or own_chip,
        data=safetensors.numpy.save(arrays),
    )
