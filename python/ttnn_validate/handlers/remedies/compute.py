"""The last remedy for a lack of L1: a compute config whose partial sums take less room, and are less precise."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache, partial

import numpy as np

from ...dialect.attributes import config
from ...dialect.traits import traits_of
from ...dialect.vocabulary import Compute, Family
from ...host.chip.arithmetic import Chip
from ...host.chip.compute import compute_of
from ...host.chip.formats import stored
from ...ir.attributes import make_attributes
from ...model.program import Op
from ...model.types import TILE, DType
from ..base import Proposal
from ..case import Case
from ..op_parts import anonymous
from .combining import in_sequence
from .configs import small_blocks, takes_convolution_config
from .precision import set_compute

_DEEPEST_EMULATED = 1 << 15
"""In terms of one sum."""
_SAMPLE = 16
"""The rows and the columns of the product that is emulated."""


def leaner_compute_proposals(case: Case) -> Iterator[Proposal]:
    """The least harmful first. Each summary says what it costs in accuracy."""
    op = case.op
    if not traits_of(op.name).tunable_compute and "compute_config" not in op.attributes:
        return
    current = compute_of(op, case.target.arch)
    for names in (("packer_l1_acc",), ("fp32_dest_acc_en",), ("fp32_dest_acc_en", "packer_l1_acc")):
        if not all(getattr(current, name) for name in names):
            continue
        leaner = replace(current, **dict.fromkeys(names, False))  # type: ignore[arg-type]
        settings = " and ".join(f"{name} = false" for name in names)
        cost = partial(_cost, op, current, leaner, case.target.arch)
        edit = partial(set_compute, schedule=case.schedule, step=case.step, compute=leaner)
        yield Proposal(settings, f"set {settings}", edit, lowers_precision=True, caveat=cost)
        if takes_convolution_config(op) and not (leaner.fp32_dest_acc_en or leaner.packer_l1_acc):
            summary = f"set act_block_h_override = {TILE} and {settings}"
            yield Proposal(summary, summary, in_sequence(edit, small_blocks(case)), lowers_precision=True, caveat=cost)


def _cost(op: Op, current: Compute, leaner: Compute, arch: str) -> str:
    depth = _depth(op)
    if not 0 < depth <= _DEEPEST_EMULATED:
        if current.fp32_dest_acc_en and not leaner.fp32_dest_acc_en:
            return "so that its sums are rounded to bf16 as they grow"
        return "so that its partial sums are rounded more often"
    before, after = (f"{100 * _error(anonymous(op), compute, arch):.2g}%" for compute in (current, leaner))
    error = f"the error of its sums of {depth:,} terms"
    change = f"leaves {error} at {before}" if before == after else f"takes {error} from {before} to {after}"
    return f"which {change} when emulated on random values"


def _depth(op: Op) -> int:
    """How many products make one element of its result. 0 for an op that is no matmul or convolution of floats."""
    family = traits_of(op.name).family
    if family not in (Family.MATMUL, Family.CONVOLUTION):
        return 0
    left = op.operands[0].tensor
    if not left.dtype.is_float:
        return 0
    if family is Family.MATMUL:
        return math.prod(left.shape[-2:-1] if op.attributes.get("transpose_a") else left.shape[-1:])
    channels = op.attributes.get("in_channels", 0) // (op.attributes.get("groups") or 1)
    return int(channels * math.prod(_kernel(op)))


def _kernel(op: Op) -> tuple[int, ...]:
    """A convolution's. That of one dimension runs as one row."""
    size = op.attributes.get("kernel_size", 0)
    return size if isinstance(size, tuple) else (1, size)


@lru_cache(maxsize=256)
def _error(op: Op, compute: Compute, arch: str) -> float:
    """The relative RMS error of a few sums as deep as the op's, against exact arithmetic."""
    texts = {**op.attributes.texts, "compute_config": config("device_compute_kernel_config", **asdict(compute))}
    chip = Chip(replace(op, attributes=make_attributes(texts)), arch)
    generator = np.random.default_rng(0)
    left = stored(generator.standard_normal((_SAMPLE, _depth(op)), np.float32), DType.BF16)
    right = stored(generator.standard_normal((_depth(op), _SAMPLE), np.float32), DType.BF16)
    if traits_of(op.name).family is Family.MATMUL:
        emulated = chip.matmul(left, right)
    else:
        emulated = chip.filter(left[None], right[None], rows=_kernel(op)[0])[0]
    exact = left.astype(np.float64) @ right
    return float(np.linalg.norm(chip.kept(emulated) - exact) / np.linalg.norm(exact))
