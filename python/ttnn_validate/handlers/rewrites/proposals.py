"""Which rewrites there are for which ops. None is proposed unless the host finds it equal to the op."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from types import MappingProxyType

from ...dialect.traits import traits_of
from ...model.failure import Kind
from ...model.types import whole_tiles
from ..base import Proposal
from ..case import Case, all_tensors
from ..rewriter import Inapplicable, Rewriter
from . import heads, operands, scratch
from .proof import is_proven, is_too_large_to_prove_whole
from .sketch import Recipe, rewrite


@dataclass(frozen=True, slots=True)
class _Rewrite:
    summary: str
    recipe: Recipe
    only_for_room: bool = False
    """It helps against a lack of L1, and against nothing else."""


_ATTENTION = (
    _Rewrite("repeat its mask to the size of its scores", partial(operands.repeat_mask, every_axis=False)),
    _Rewrite("pad its heads with zeros to one width of whole tiles, and slice its result", operands.pad_head_width),
    _Rewrite("repeat its mask for every batch and head", partial(operands.repeat_mask, every_axis=True)),
)
_JOIN = (_Rewrite("join the heads by permute and reshape", heads.join_heads),)
_BATCHES = (_Rewrite("repeat its factors until their batch dimensions are equal", operands.repeat_batches),)
_SWAP = (
    _Rewrite("swap its long last dimension with a short one, and back", scratch.swap_long_rows, only_for_room=True),
)
_FOLD = (_Rewrite("reshape its long rows to matrices, and back", scratch.fold_long_rows, only_for_room=True),)


def _pieces(count: int) -> _Rewrite:
    recipe = partial(scratch.argmax_in_pieces, count=count)
    return _Rewrite(f"run it on {count} slices of its operand, and join the results", recipe)


def _reduction(name: str) -> tuple[_Rewrite]:
    recipe = partial(scratch.reduce_whole_image, reduction=name)
    return (_Rewrite(f"take the {name} over each image, which its window covers", recipe),)


_REWRITES = MappingProxyType(
    {
        "ttnn.avg_pool2d": _reduction("mean"),
        "ttnn.concat": _SWAP,
        "ttnn.concatenate_heads": _JOIN,
        "ttnn.embedding": (_Rewrite("reshape its table and its indices to matrices", operands.embed_with_matrices),),
        "ttnn.group_norm": (_Rewrite("reshape its weight and bias to short rows", operands.fold_affine_operands),),
        "ttnn.gather": (_Rewrite("reshape its vectors to rows, and its result back", operands.gather_from_one_row),),
        "ttnn.linear": _BATCHES,
        "ttnn.matmul": _BATCHES,
        "ttnn.max_pool2d": _reduction("max"),
        "ttnn.nlp_concat_heads": _JOIN,
        "ttnn.nlp_concat_heads_decode": (_Rewrite("join the heads by a reshape", heads.join_decode_heads),),
        "ttnn.nlp_create_qkv_heads_decode": (
            _Rewrite("split the heads by slices and reshapes", heads.split_decode_heads),
        ),
        "ttnn.pad": _SWAP,
        "ttnn.paged_scaled_dot_product_attention_decode": _ATTENTION,
        "ttnn.repeat": _FOLD,
        "ttnn.repeat_interleave": _FOLD,
        "ttnn.rotary_embedding": (_Rewrite("rotate by slices, two products and a sum", heads.rotate_by_halves),),
        "ttnn.scaled_dot_product_attention": _ATTENTION,
        "ttnn.scaled_dot_product_attention_decode": _ATTENTION,
        "ttnn.slice_static": _SWAP,
        "ttnn.split_query_key_value_and_split_heads": (
            _Rewrite("split the heads by slices, reshapes and permutes", heads.split_heads),
        ),
        "ttnn.upsample": (_Rewrite("pad its channels to whole tiles, and slice its result", operands.pad_channels),),
    }
)
_ARGMAX_IN_PIECES = tuple(map(_pieces, (4, 16, 64)))
_ABOUT_STORAGE = (Kind.DTYPE_UNSUPPORTED, Kind.LAYOUT_UNSUPPORTED, Kind.PROGRAM_CONFIG, Kind.SHARD_INVALID)


def rewrite_proposals(case: Case, for_room: bool = False) -> Iterator[Proposal]:
    """The rewrites of the failing op. `for_room` says that its scratch buffers are too large."""
    name = traits_of(case.op.name).renamed_to or case.op.name
    for each in _REWRITES.get(name, ()):
        if for_room or not each.only_for_room:
            yield _proposal(case, each)


def last_rewrite_proposals(case: Case, kind: Kind) -> Iterator[Proposal]:
    """Those that wait until no other storage has suited the op, because that is the likelier and the smaller fix."""
    if kind in _ABOUT_STORAGE:
        yield from rewrite_proposals(case)
    elif kind is Kind.CB_OVERFLOW and case.op.name == "ttnn.argmax":
        yield from (_proposal(case, each) for each in _ARGMAX_IN_PIECES)


def padded_result_proposals(case: Case) -> Iterator[Proposal]:
    """For a result that TT-NN returns with its tile padding."""
    actual = case.failure.actual
    declared = case.results.get(0)
    if actual is None or declared is None or len(actual.shape) != len(declared.shape):
        return
    rank = len(declared.shape)
    axes = tuple(axis for axis in range(-rank, 0) if actual.shape[axis] != declared.shape[axis])
    if axes and axes[0] >= -2 and all(actual.shape[axis] == whole_tiles(declared.shape[axis]) for axis in axes):
        yield _proposal(case, _slice_of_padding(axes))


@cache
def _slice_of_padding(axes: tuple[int, ...]) -> _Rewrite:
    """The same object for the same axes, since proofs are remembered by their recipe."""
    summary = "declare its result with the tile padding that TT-NN returns, and slice that off"
    return _Rewrite(summary, partial(operands.slice_padded_result, axes=axes))


def _proposal(case: Case, chosen: _Rewrite) -> Proposal:
    summary = chosen.summary
    if is_too_large_to_prove_whole(case.op):
        summary += ", as proven at a smaller size"
    return Proposal(
        chosen.summary,
        summary,
        partial(_rewrite_if_proven, case=case, recipe=chosen.recipe),
        # Elements that move may join other blocks, and are then rounded again.
        lowers_precision=any(type.dtype.is_block_float for type in all_tensors(case)),
        rewrite=True,
    )


def _rewrite_if_proven(rewriter: Rewriter, case: Case, recipe: Recipe) -> None:
    if any(type.quantization for type in all_tensors(case)):
        raise Inapplicable("quantized tensors cannot be converted")
    rewrite(rewriter, case.program, case.op, recipe)
    if not is_proven(case.op, recipe):
        raise Inapplicable("the host does not find the rewrite equal to the op")
