"""Sets up the real kernels of `--kernels` for one graph, and keeps the ops on which they failed."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import safetensors.numpy

from ....device.simulator import Simulator
from ....golden.comparison import Comparison
from ....golden.setup import GoldenSetup
from ....ir.printer import print_program
from ....kernels.job import Job
from ....kernels.runner import KernelResult, NodeRunner
from ....kernels.source import KernelSource
from ....model.accuracy import Cause
from ....model.report import Reproducer
from ....runtime.protocol import Outcome
from ..base import Subject


def kernel_source(subject: Subject, setup: GoldenSetup, simulator: Simulator, outcome: Outcome) -> KernelSource:
    """`outcome` is that of the mock."""
    assert subject.kernel_pool
    options = subject.options
    runner = NodeRunner(
        pool=subject.kernel_pool,
        simulator=simulator,
        schedule=setup.schedule,
        board=subject.target.setup,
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


def kernel_faults(subject: Subject, source: KernelSource, comparison: Comparison) -> dict[int, Reproducer]:
    """For each step at which a kernel is at fault, its job as a module, and with `repro` its data."""
    steps = {fault.step for fault in source.faults}
    steps.update(blame.step for blame in comparison.accuracy.blames if blame.cause is Cause.DEVICE)
    return {step: _case(subject, result) for step, result in source.suspects.items() if step in steps}


def _case(subject: Subject, result: KernelResult) -> Reproducer:
    job = result.job
    program = job.program
    if math.prod(subject.target.setup.mesh) == 1:
        # They say which board it is for.
        program = replace(program, attributes=subject.graph.program.attributes)
    return Reproducer(
        finding=0,
        text=print_program(program),
        op_count=len(job.program.functions[0].ops) - 1,
        chip=result.chip or subject.target.arch,
        data=_serialised(job) if subject.options.repro else b"",
    )


def _serialised(job: Job) -> bytes:
    arrays = {f"arg{position}": np.array(array, order="C") for position, array in enumerate(job.arguments)}
    return safetensors.numpy.save(arrays)
