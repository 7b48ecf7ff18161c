"""Remedies for a loss of precision, the cheapest on the chip first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from ...host.chip.compute import (
    CONFIGURABLE,
    CONVOLUTIONS,
    FIDELITIES,
    MATMULS,
    Compute,
    compute_of,
    program_config,
    weights_dtype,
)
from ...ir.type_builder import interleaved_like
from ...model.program import Op
from ...model.schedule import ARGUMENT, DEALLOCATE, Schedule, Step
from ...model.types import DType, TensorType
from ...model.wording import counted
from ..base import Proposal
from ..rewriter import Inapplicable, Rewriter
from .configs import PROGRAM_CONFIG, in_sequence, set_convolution_fields, set_fields, with_preparations

Change = Callable[[Rewriter], object]

_WIDER = ((DType.BFP4, DType.BFP8), (DType.BFP4, DType.BF16), (DType.BFP8, DType.BF16))
_KEEP_THEIR_TYPE = frozenset(
    f"ttnn.{name}"
    for name in (
        "from_device",
        "permute",
        "reshape",
        "slice_static",
        "to_device",
        "to_layout",
        "to_memory_config",
        "transpose",
    )
)
_FP32_SUBBLOCK_TILES = 4
"""A float32 accumulator holds half as many tiles."""


def describe_arithmetic(op: Op) -> str:
    """What it is about the op that rounds."""
    result = op.results[0].tensor.dtype if op.results else None
    if op.name == ARGUMENT:
        return f"this argument is rounded to {result}"
    if op.name not in CONFIGURABLE:
        return f"its result is rounded to {result}" if result else "it rounds what it stores"
    compute = compute_of(op)
    parts = [compute.math_fidelity, f"{'an f32' if compute.fp32_dest_acc_en else 'a bf16'} accumulator"]
    if op.name == "ttnn.softmax":
        parts += ["the approximate exp"] * compute.math_approx_mode
        parts += ["no subtraction of the maximum"] * (not op.attributes.get("numericStable"))
    if op.name in CONVOLUTIONS:
        parts.append(f"{weights_dtype(op)} weights")
    return f"it runs with {', '.join(parts)} and a {result} result"


def precision_proposals(schedule: Schedule, step: Step, contributors: Sequence[int]) -> Iterator[Proposal]:
    """For the op alone, then for all ops that add to the loss."""
    yield from _own_proposals(schedule, step)
    steps = list({schedule.steps[index].op.id: schedule.steps[index] for index in contributors}.values())
    configs = [_most_precise(schedule, other) for other in steps if _can_be_more_precise(other.op)]
    widenings = [change for other in steps for change in _widenings(schedule, other, DType.BF16)]
    if len(configs) > _can_be_more_precise(step.op):
        summary = (
            f"use hifi4, an f32 accumulator and no approximation in the {counted(len(configs), 'op')} that add to it"
        )
        yield Proposal("all precise", summary, in_sequence(*configs))
    if widenings and len(configs + widenings) > 1:
        for wider in (DType.BFP8, DType.BF16):
            if changes := [change for other in steps for change in _widenings(schedule, other, wider)]:
                summary = f"use {wider} for the {counted(len(changes), 'narrower tensor')} before it"
                yield Proposal(f"all {wider}", summary, in_sequence(*changes))
        if configs:
            summary = "use bf16 for every block-float tensor before it, and the most precise config for every op"
            yield Proposal("everything", summary, in_sequence(*configs, *widenings))


def _own_proposals(schedule: Schedule, step: Step) -> Iterator[Proposal]:
    op = step.op
    if op.name == "ttnn.softmax" and not op.attributes.get("numericStable"):
        yield Proposal("stable", "set numericStable = true", partial(_stabilize, op=op))
    for wider in (DType.BFP8, DType.BF16):
        if changes := _widenings(schedule, step, wider):
            what = "its weights" if op.name in CONVOLUTIONS else "its result"
            yield Proposal(f"as {wider}", f"keep {what} as {wider}", in_sequence(*changes))
    if op.name not in CONFIGURABLE:
        return
    compute, singles = compute_of(op), list[dict[str, Any]]()
    if op.name in MATMULS | CONVOLUTIONS and not compute.packer_l1_acc:
        singles.append({"packer_l1_acc": True})
    if op.name == "ttnn.softmax" and compute.math_approx_mode:
        singles.append({"math_approx_mode": False})
    if not compute.fp32_dest_acc_en:
        singles.append({"fp32_dest_acc_en": True})
    singles += [{"math_fidelity": name} for name in FIDELITIES[compute.passes :] if name != "hifi3"]
    for single in singles:
        ((name, value),) = single.items()
        setting = f"{name} = {str(value).lower()}"
        yield Proposal(
            setting,
            f"set {setting}",
            partial(_configure, schedule=schedule, step=step, compute=replace(compute, **single)),
        )
    if len(singles) > 1:
        yield Proposal("precise", "use hifi4, an f32 accumulator and no approximation", _most_precise(schedule, step))


def _precise(op: Op) -> Compute:
    compute = compute_of(op)
    return Compute("hifi4", False, True, compute.packer_l1_acc or op.name in MATMULS | CONVOLUTIONS)


def _can_be_more_precise(op: Op) -> bool:
    unstable = op.name == "ttnn.softmax" and not op.attributes.get("numericStable")
    return op.name in CONFIGURABLE and (unstable or compute_of(op) != _precise(op))


def _most_precise(schedule: Schedule, step: Step) -> Change:
    configure = partial(_configure, schedule=schedule, step=step, compute=_precise(step.op))
    return in_sequence(configure, partial(_stabilize, op=step.op)) if step.op.name == "ttnn.softmax" else configure


def _stabilize(rewriter: Rewriter, op: Op) -> None:
    rewriter.set_attributes(op, {"numericStable": "true"})


def _configure(rewriter: Rewriter, schedule: Schedule, step: Step, compute: Compute) -> None:
    """Every field is spelled out, since a config replaces all of the op's defaults."""
    fields = {name: str(value).lower() for name, value in asdict(compute).items()}
    for op in with_preparations(schedule, step):
        if "compute_config" not in rewriter.current(op).attributes:
            rewriter.set_attributes(op, {"compute_config": "#ttnn.device_compute_kernel_config<>"})
        set_fields(rewriter, op, "compute_config", fields)
    config = program_config(step.op)
    if compute.fp32_dest_acc_en and config and PROGRAM_CONFIG in step.op.attributes:
        height, width = (config.fields.get(name, 1) for name in ("out_subblock_h", "out_subblock_w"))
        if height * width > _FP32_SUBBLOCK_TILES:
            width = max(size for size in range(1, _FP32_SUBBLOCK_TILES + 1) if width % size == 0)
            set_fields(rewriter, step.op, PROGRAM_CONFIG, {"out_subblock_h": "1", "out_subblock_w": str(width)})


def _widenings(schedule: Schedule, step: Step, wider: DType) -> list[Change]:
    op, changes = step.op, list[Change]()
    if op.name in CONVOLUTIONS and (weights_dtype(op), wider) in _WIDER:
        changes.append(partial(set_convolution_fields, schedule=schedule, step=step, weights_dtype=str(wider)))
        makers = (schedule.producer(slot) for slot in step.operands)
        prepared = (maker for maker in makers if maker.op.name.startswith("ttnn.prepare_conv"))
        changes += [partial(_widen, schedule=schedule, slot=maker.results[0], dtype=wider) for maker in prepared]
        return [in_sequence(*changes)]
    # An argument's type is the caller's to change, and a move keeps the type that it is given.
    if op.id >= 0 and op.name not in _KEEP_THEIR_TYPE - {"ttnn.to_layout"} and step.results:
        source = op.operands[0].type if op.operands else None
        made = schedule.tensor(step.results[0]).dtype
        if (made, wider) in _WIDER and not (
            op.name == "ttnn.to_layout" and isinstance(source, TensorType) and source.dtype is made
        ):
            changes.append(partial(_widen, schedule=schedule, slot=step.results[0], dtype=wider))
    return changes


def _widen(rewriter: Rewriter, schedule: Schedule, slot: int, dtype: DType) -> None:
    """Retypes a value, and the values that it is only moved into."""
    type, maker = schedule.tensor(slot), schedule.producer(slot)
    if type.shard or any(slot in entry.outputs for entry in schedule.entries):
        raise Inapplicable("its type is fixed")
    rewriter.retype_result(maker.op, maker.results.index(slot), interleaved_like(type, dtype=dtype, buffer=type.buffer))
    for user in (schedule.steps[index] for index in schedule.users[slot]):
        if (
            user.op.name in _KEEP_THEIR_TYPE
            and user.op.name != DEALLOCATE
            and schedule.tensor(user.results[0]).dtype is type.dtype
        ):
            _widen(rewriter, schedule, user.results[0], dtype)
