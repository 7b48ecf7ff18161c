"""Other ways to lower an op, for calls that TT-NN does not run in the usual way. The closest to that comes first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ...model.types import TILE, DType
from ..tensors import FLOAT, Tensor, constant
from .call import Alternative, AtenCall
from .convolution import convolution
from .indexing import selected
from .movement import joined, sliced
from .patches import convolution_as_product
from .reduction import sort
from .registry import find, lowering_of
from .resampling import average_as_products


def _in_bfloat16(call: AtenCall, *args: Any, **kwargs: Any) -> Any:
    usual = lowering_of(call.op)
    if call.float_type is FLOAT or not usual:
        return NotImplemented
    args, kwargs = tree_map_only(Tensor, lambda x: x.to(FLOAT) if x.dtype is DType.F32 else x, (args, kwargs))
    return usual(replace(call, float_type=FLOAT), *args, **kwargs)


def _convolution_summed_in_bfloat16(call: AtenCall, *args: Any) -> Any:
    return convolution(replace(call, options=replace(call.options, fp32_accumulation=False)), *args)


def _topk_by_sorting(call: AtenCall, x: Tensor, k: int, dim: int, largest: bool, _ordered: bool) -> Any:
    return [sliced(part, dim, end=k) for part in sort(call, x, dim, descending=largest)]


def _repeat_by_joining(call: AtenCall, x: Tensor, counts: list[int]) -> Tensor:
    x = x.with_rank(len(counts))
    for dim, count in enumerate(counts):
        x = joined([x] * count, dim)
    return x


def _slice_by_lookup(call: AtenCall, x: Tensor, dim: int, start: int | None, end: int | None, step: int) -> Tensor:
    return selected(x, dim, constant(torch.arange(x.shape[dim])[start:end:step]))


_PLAIN_OPS = Alternative("is made of plain ops", None)
_PLAIN_ATTENTION = Alternative("is matrix products and a softmax, as with fused_attention=False", None)

_ALTERNATIVES: Mapping[str, Sequence[Alternative]] = MappingProxyType(
    {
        **dict.fromkeys(("_softmax", "native_layer_norm", "rms_norm"), (_PLAIN_OPS,)),
        "_scaled_dot_product_flash_attention_for_cpu": (_PLAIN_ATTENTION,),
        "avg_pool2d": (Alternative("is two matrix products", partial(average_as_products, 2)),),
        "convolution": (
            Alternative(f"has act_block_h_override = {TILE}", partial(convolution, act_block_h_override=TILE)),
            Alternative("accumulates in bfloat16, as with fp32_accumulation=False", _convolution_summed_in_bfloat16),
            Alternative("is a matrix product of the convolution's windows", convolution_as_product),
        ),
        "repeat": (Alternative("joins copies", _repeat_by_joining),),
        "scaled_dot_product_attention": (_PLAIN_ATTENTION,),
        "slice.Tensor": (Alternative("looks its elements up by index", _slice_by_lookup),),
        "topk": (Alternative("sorts all of the elements", _topk_by_sorting),),
    }
)
_IN_BFLOAT16 = Alternative("computes in bfloat16, not in float32", _in_bfloat16)


def alternatives_of(op: Any) -> Sequence[Alternative]:
    return (*(find(_ALTERNATIVES, op) or ()), _IN_BFLOAT16)
