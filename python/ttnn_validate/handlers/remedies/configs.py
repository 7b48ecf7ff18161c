"""Remedies that change the configuration of a convolution, a pool or a matmul."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from ...ir.attributes import join_dictionary, split_dictionary
from ...ir.conversions import memory_config_text
from ...ir.syntax import quote
from ...model.attributes import Struct
from ...model.program import Op
from ...model.schedule import Schedule, Step
from ...model.types import TILE
from ..base import Proposal
from ..case import Case
from ..rewriter import Inapplicable, Rewriter
from .live import LiveTensor
from .placement import run_in_dram, through_dram

CONVOLUTIONS = frozenset({"ttnn.conv1d", "ttnn.conv2d", "ttnn.conv_transpose2d"})
POOLS = frozenset({"ttnn.avg_pool2d", "ttnn.max_pool2d", "ttnn.max_pool2d_with_indices"})
MATMULS = frozenset({"ttnn.linear", "ttnn.matmul"})
PROGRAM_CONFIG = "matmul_program_config"
_SLICING = "conv2d_slice_config"
_SLICE_COUNTS = (4, 16, 64)


def set_fields(rewriter: Rewriter, op: Op, attribute: str, fields: Mapping[str, str | None]) -> None:
    """Change or remove fields of an attribute such as `#ttnn.conv2d_config<a = 1, b = 2>`."""
    head, _, body = rewriter.current(op).attributes.texts.get(attribute, f"#ttnn.{attribute}<>").partition("<")
    merged = {name: text for name, text in {**split_dictionary(body[:-1]), **fields}.items() if text is not None}
    rewriter.set_attributes(op, {attribute: f"{head}<{join_dictionary(merged)}>"})


def field(op: Op, attribute: str, name: str) -> object:
    config = op.attributes.get(attribute)
    return config.fields.get(name) if isinstance(config, Struct) else None


def with_preparations(schedule: Schedule, convolution: Step) -> list[Op]:
    """A convolution and the ops that prepare its weights. Unless they agree on its configuration, it computes junk."""
    makers = (schedule.producer(slot).op for slot in convolution.operands)
    return [convolution.op, *(op for op in makers if op.name.startswith("ttnn.prepare_conv"))]


def set_convolution_fields(rewriter: Rewriter, schedule: Schedule, step: Step, **fields: str | None) -> None:
    for op in with_preparations(schedule, step):
        set_fields(rewriter, op, "conv2d_config", fields)


def convolution_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Smaller blocks, then slices through DRAM."""
    if field(case.op, "conv2d_config", "act_block_h_override") != TILE:
        edit = partial(set_convolution_fields, schedule=case.schedule, step=case.step, act_block_h_override=str(TILE))
        yield Proposal("small blocks", f"set act_block_h_override = {TILE}, for smaller buffers", edit)
    slice = partial(_slice, case=case, tensors=tensors)
    yield Proposal("slices", "let TT-NN run it in slices from DRAM", partial(slice, slicing=None))
    for count in _SLICE_COUNTS:
        slicing = f"#ttnn.{_SLICING}<dram_height, {count}>"
        yield Proposal(f"{count} slices", f"run it in {count} slices from DRAM", partial(slice, slicing=slicing))

    def smallest(rewriter: Rewriter) -> None:
        slice(rewriter, slicing=None)
        set_convolution_fields(rewriter, case.schedule, case.step, act_block_h_override=str(TILE), shard_layout=None)

    yield Proposal("small slices", "let TT-NN shard it and slice it from DRAM, with the smallest blocks", smallest)


def _slice(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor], slicing: str | None) -> None:
    run_in_dram(rewriter, case, [tensor for tensor in tensors if tensor.is_operand])
    activations = rewriter.current(case.op).operands[0].tensor
    for op in with_preparations(case.schedule, case.step):
        rewriter.set_attributes(op, {_SLICING: slicing})
        if "input_memory_config" in op.attributes and activations != case.operands[0]:
            rewriter.set_attributes(op, {"input_memory_config": memory_config_text(activations)})


def matmul_proposals(case: Case) -> Iterator[Proposal]:
    if PROGRAM_CONFIG not in case.op.attributes:
        return
    drop = partial(_drop_program_config, op=case.op)
    summary = "drop its program config, so that TT-NN chooses one"
    yield Proposal("no config", summary, drop)
    in_dram = in_sequence(drop, partial(through_dram, op=case.op))
    yield Proposal("no config in dram", f"{summary}, and run it from DRAM to DRAM", in_dram)


def _drop_program_config(rewriter: Rewriter, op: Op) -> None:
    rewriter.set_attributes(op, {PROGRAM_CONFIG: None})
    fused = field(op, PROGRAM_CONFIG, "fused_activation")
    if fused is None:
        return
    # The config also says what to compute.
    if not isinstance(fused, Struct) or fused.fields.get("params") or "activation" in op.attributes:
        raise Inapplicable("the config's activation has no other place")
    rewriter.set_attributes(op, {"activation": quote(str(fused.fields.get("op_type")))})


def in_sequence(*edits: Callable[[Rewriter], object]) -> Callable[[Rewriter], object]:
    return lambda rewriter: [edit(rewriter) for edit in edits]
