"""Remedies that change the configuration of a convolution, a pool, a matmul or an attention."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...device.boards import usual_grid
from ...dialect.attributes import config, conv2d_slice_config, core_coord, memory_config
from ...dialect.traits import traits_of
from ...dialect.vocabulary import Family
from ...ir.attributes import join_dictionary, split_dictionary
from ...ir.syntax import quote
from ...model.attributes import Struct
from ...model.program import Op
from ...model.schedule import Schedule, Step
from ...model.types import TILE
from ..base import Proposal
from ..case import Case
from ..op_parts import updated
from ..rewriter import Inapplicable, Rewriter
from .combining import Change, in_sequence
from .live import LiveTensor
from .placement import run_in_dram, through_dram

PROGRAM_CONFIG = "matmul_program_config"
CONVOLUTION_CONFIG = "conv2d_config"
_SLICING = "conv2d_slice_config"
_SLICE_COUNTS = (4, 16, 64)
_CHUNKED_ATTENTION = (
    "ttnn.chunked_scaled_dot_product_attention",
    "ttnn.paged_scaled_dot_product_attention_decode",
    "ttnn.scaled_dot_product_attention_decode",
)
"""Those to which the dialect gives a program config."""


def takes_convolution_config(op: Op) -> bool:
    return traits_of(op.name).takes_conv2d_config


def takes_program_config(op: Op) -> bool:
    return traits_of(op.name).takes_matmul_config


def set_fields(rewriter: Rewriter, op: Op, attribute: str, fields: Mapping[str, str | None]) -> None:
    """Change or remove fields of an attribute such as `#ttnn.conv2d_config<a = 1, b = 2>`."""
    text = rewriter.current(op).attributes.texts.get(attribute, config(attribute))
    head, _, body = text.partition("<")
    old_fields = split_dictionary(body[:-1])
    new_body = join_dictionary(updated(old_fields, fields))
    rewriter.set_attributes(op, {attribute: f"{head}<{new_body}>"})


def field(op: Op, attribute: str, name: str) -> object:
    """One field of such an attribute, or None."""
    value = op.attributes.get(attribute)
    return value.fields.get(name) if isinstance(value, Struct) else None


def preparations(schedule: Schedule, convolution: Step) -> list[Step]:
    """The steps that prepare a convolution's weights and bias."""
    makers = [schedule.producer(slot) for slot in convolution.operands]
    return [maker for maker in makers if traits_of(maker.op.name).family is Family.WEIGHT_PREPARATION]


def with_preparations(schedule: Schedule, convolution: Step) -> list[Op]:
    """A convolution and the ops that prepare its weights. Unless they agree on its configuration, it computes junk."""
    return [step.op for step in (convolution, *preparations(schedule, convolution))]


def set_convolution_fields(rewriter: Rewriter, schedule: Schedule, step: Step, **fields: str | None) -> None:
    for op in with_preparations(schedule, step):
        set_fields(rewriter, op, attribute=CONVOLUTION_CONFIG, fields=fields)


def small_blocks(case: Case, **more: str | None) -> Change:
    """Has a convolution work on one row of tiles at a time. `more` are further fields of its config."""
    fields = {"act_block_h_override": str(TILE), **more}
    return lambda rewriter: set_convolution_fields(rewriter, case.schedule, case.step, **fields)


def convolution_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Ways for a convolution to need less L1: smaller blocks, then slices through DRAM."""
    if field(case.op, CONVOLUTION_CONFIG, "act_block_h_override") != TILE:
        yield Proposal("small blocks", f"set act_block_h_override = {TILE}, for smaller buffers", small_blocks(case))
    automatic_slices = partial(_slice, case=case, tensors=tensors, slicing=None)
    yield Proposal("slices", "let TT-NN run it in slices from DRAM", automatic_slices)
    for count in _SLICE_COUNTS:
        slices = partial(_slice, case=case, tensors=tensors, slicing=conv2d_slice_config("dram_height", count))
        yield Proposal(f"{count} slices", f"run it in {count} slices from DRAM", slices)
    smallest = in_sequence(automatic_slices, small_blocks(case, shard_layout=None))
    yield Proposal("small slices", "let TT-NN shard it and slice it from DRAM, with the smallest blocks", smallest)


def _slice(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor], slicing: str | None) -> None:
    run_in_dram(rewriter, case, [tensor for tensor in tensors if tensor.is_operand])
    activations = rewriter.current(case.op).operands[0].tensor
    for op in with_preparations(case.schedule, case.step):
        rewriter.set_attributes(op, {_SLICING: slicing})
        if "input_memory_config" in op.attributes and activations != case.operands[0]:
            rewriter.set_attributes(op, {"input_memory_config": memory_config(activations)})


def matmul_proposals(case: Case) -> Iterator[Proposal]:
    """Ways to run a matmul without its program config."""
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


def attention_proposals(case: Case) -> Iterator[Proposal]:
    """Ways for an attention to hold fewer keys at a time, and then fewer partial results of other cores."""
    if case.op.name not in _CHUNKED_ATTENTION:
        return
    summary = f"give it a program config with chunks of {TILE}"
    yield Proposal("small chunks", summary, partial(_use_small_chunks, case=case))
    one_core = partial(_use_small_chunks, case=case, max_cores_per_head_batch="1")
    yield Proposal("one core", f"{summary}, and one core for each head", one_core)


def _use_small_chunks(rewriter: Rewriter, case: Case, **more: str) -> None:
    if "program_config" not in case.op.attributes:
        rows, columns = case.target.setup.grid or usual_grid(case.target.arch)
        whole_grid = config("sdpa_program_config", compute_with_storage_grid_size=core_coord(columns, rows))
        rewriter.set_attributes(case.op, {"program_config": whole_grid})
    fields = {"q_chunk_size": str(TILE), "k_chunk_size": str(TILE), **more}
    set_fields(rewriter, case.op, attribute="program_config", fields=fields)
