"""Remedies for a loss of precision, the cheapest on the chip first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from ...dialect.attributes import config
from ...dialect.traits import attribute_of, traits_of
from ...dialect.vocabulary import FIDELITIES, Compute, Family
from ...host.chip.compute import compute_of, program_config, weights_dtype
from ...model.program import Op
from ...model.schedule import ARGUMENT, Schedule, Step
from ...model.types import DType
from ...model.wording import counted
from ..base import Proposal
from ..rewriter import Rewriter
from .combining import Change, in_sequence
from .configs import PROGRAM_CONFIG, set_fields, with_preparations
from .widening import WIDER_FORMATS, is_convolution, widenings

_SOFTMAX = "ttnn.softmax"
_COMPUTE_CONFIG = "compute_config"
_MOST_PRECISE = "use hifi4, an f32 accumulator and no approximation"
_FP32_SUBBLOCK_TILES = 4
"""A float32 accumulator holds half as many tiles."""


def describe_arithmetic(op: Op, arch: str) -> str:
    """What it is about the op that rounds."""
    result = op.results[0].tensor.dtype if op.results else None
    if op.name == ARGUMENT:
        return f"this argument is rounded to {result}"
    if not _is_tunable(op):
        return f"its result is rounded to {result}" if result else "it rounds what it stores"
    compute = compute_of(op, arch)
    accumulator = "an f32 accumulator" if compute.fp32_dest_acc_en else "a bf16 accumulator"
    parts = [compute.math_fidelity, accumulator]
    if op.name == _SOFTMAX and compute.math_approx_mode:
        parts.append("the approximate exp")
    if _is_unstable_softmax(op):
        parts.append("no subtraction of the maximum")
    if is_convolution(op):
        parts.append(f"{weights_dtype(op)} weights")
    return f"it runs with {', '.join(parts)} and a {result} result"


def precision_proposals(schedule: Schedule, step: Step, contributors: Sequence[int], arch: str) -> Iterator[Proposal]:
    """Remedies for the op alone, and then for all the ops that add to the loss."""
    yield from _own_proposals(schedule, step, arch)
    yield from proposals_for_all(schedule, contributors, arch, tried_alone=step)


def proposals_for_all(
    schedule: Schedule, contributors: Sequence[int], arch: str, tried_alone: Step | None = None
) -> Iterator[Proposal]:
    """Each is one change to all the ops that add to a loss. None is made that would change only `tried_alone`."""
    steps = _one_step_per_op(schedule, contributors)
    others = [step for step in steps if tried_alone is None or step.op.id != tried_alone.op.id]
    configs = [_most_precise(schedule, step) for step in steps if _can_be_more_precise(step.op, arch)]
    others_have_configs = any(_can_be_more_precise(step.op, arch) for step in others)
    if others_have_configs:
        verb = "adds" if len(configs) == 1 else "add"
        summary = f"{_MOST_PRECISE} in the {counted(len(configs), 'op')} that {verb} to it"
        yield Proposal("all precise", summary, in_sequence(*configs))
    to_bf16 = widenings(schedule, steps, DType.BF16)
    if not to_bf16 or (len(configs) + len(to_bf16) == 1 and not widenings(schedule, others, DType.BF16)):
        return
    for wider in WIDER_FORMATS:
        if changes := widenings(schedule, steps, wider):
            summary = f"use {wider} for the {counted(len(changes), 'narrower tensor')} before it"
            yield Proposal(f"all {wider}", summary, in_sequence(*changes))
    if configs:
        summary = "use bf16 for every block-float tensor before it, and the most precise config for every op"
        yield Proposal("everything", summary, in_sequence(*configs, *to_bf16))


def _one_step_per_op(schedule: Schedule, indexes: Sequence[int]) -> list[Step]:
    steps = [schedule.steps[index] for index in indexes]
    return list({step.op.id: step for step in steps}.values())


def _own_proposals(schedule: Schedule, step: Step, arch: str) -> Iterator[Proposal]:
    op = step.op
    if _is_unstable_softmax(op):
        yield Proposal("stable", "set numericStable = true", partial(_stabilize, op=op))
    for wider in WIDER_FORMATS:
        if changes := widenings(schedule, [step], wider):
            what = "its weights" if is_convolution(op) else "its result"
            yield Proposal(f"as {wider}", f"keep {what} as {wider}", in_sequence(*changes))
    if not _is_tunable(op):
        return
    current = compute_of(op, arch)
    settings = list(_better_settings(op, current))
    for name, value in settings:
        compute = replace(current, **{name: value})
        setting = f"{name} = {_spelled(value)}"
        yield Proposal(setting, f"set {setting}", partial(set_compute, schedule=schedule, step=step, compute=compute))
    if len(settings) > 1:
        yield Proposal("precise", _MOST_PRECISE, _most_precise(schedule, step))


def _better_settings(op: Op, compute: Compute) -> Iterator[tuple[str, Any]]:
    """Each change of one field that makes the op's compute config more precise."""
    if _is_product(op) and not compute.packer_l1_acc:
        yield "packer_l1_acc", True
    if op.name == _SOFTMAX and compute.math_approx_mode:
        yield "math_approx_mode", False
    if not compute.fp32_dest_acc_en:
        yield "fp32_dest_acc_en", True
    for fidelity in FIDELITIES[compute.passes :]:
        if fidelity != "hifi3":
            yield "math_fidelity", fidelity


def _is_tunable(op: Op) -> bool:
    return traits_of(op.name).tunable_compute


def _is_product(op: Op) -> bool:
    return traits_of(op.name).family in (Family.MATMUL, Family.CONVOLUTION)


def _is_unstable_softmax(op: Op) -> bool:
    return op.name == _SOFTMAX and not attribute_of(op, "numericStable")


def _precise_compute(op: Op) -> Compute:
    return Compute(
        math_fidelity="hifi4",
        math_approx_mode=False,
        fp32_dest_acc_en=True,
        packer_l1_acc=compute_of(op).packer_l1_acc or _is_product(op),
    )


def _can_be_more_precise(op: Op, arch: str) -> bool:
    if not _is_tunable(op):
        return False
    return _is_unstable_softmax(op) or compute_of(op, arch) != _precise_compute(op)


def _most_precise(schedule: Schedule, step: Step) -> Change:
    configure = partial(set_compute, schedule=schedule, step=step, compute=_precise_compute(step.op))
    if step.op.name == _SOFTMAX:
        return in_sequence(configure, partial(_stabilize, op=step.op))
    return configure


def _stabilize(rewriter: Rewriter, op: Op) -> None:
    rewriter.set_attributes(op, {"numericStable": "true"})


def _spelled(value: object) -> str:
    """A field's value as MLIR writes it."""
    return str(value).lower()


def set_compute(rewriter: Rewriter, schedule: Schedule, step: Step, compute: Compute) -> None:
    """Gives the op this compute config. Every field is spelled out, since a config replaces all of its defaults."""
    fields = {name: _spelled(value) for name, value in asdict(compute).items()}
    for op in with_preparations(schedule, step):
        if _COMPUTE_CONFIG not in rewriter.current(op).attributes:
            rewriter.set_attributes(op, {_COMPUTE_CONFIG: config("device_compute_kernel_config")})
        set_fields(rewriter, op, attribute=_COMPUTE_CONFIG, fields=fields)
    if compute.fp32_dest_acc_en:
        fit_subblocks_to_fp32(rewriter, step.op)


def fit_subblocks_to_fp32(rewriter: Rewriter, op: Op) -> None:
    config = program_config(op)
    if not config or PROGRAM_CONFIG not in op.attributes:
        return
    height = config.fields.get("out_subblock_h", 1)
    width = config.fields.get("out_subblock_w", 1)
    if height * width > _FP32_SUBBLOCK_TILES:
        narrower = max(size for size in range(1, _FP32_SUBBLOCK_TILES + 1) if width % size == 0)
        fields = {"out_subblock_h": "1", "out_subblock_w": str(narrower)}
        set_fields(rewriter, op, attribute=PROGRAM_CONFIG, fields=fields)
