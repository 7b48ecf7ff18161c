"""What a lowering knows of its aten op, besides the arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ...dialect import attributes
from ...model.types import DType
from ..options import ModelOptions
from ..tensors import Shape, Tensor, device_dtype
from ..weight_formats import format_of

Lowering = Callable[..., Any]
"""Takes an `AtenCall`, then the op's arguments with their defaults filled in, and gives a `Tensor` for each result.

It may give `NotImplemented` for arguments that PyTorch's decomposition of the op should handle.
"""


@dataclass(frozen=True)
class Alternative:
    """Another way to lower an op, for calls whose usual lowering TT-NN does not run."""

    summary: str
    """Ends the sentence "this lowering ...", in the report."""
    lowering: Lowering | None
    """None stands for the op's decomposition. A lowering gives `NotImplemented` for a call that it cannot help."""


@dataclass(frozen=True)
class AtenCall:
    """One call of an aten op as PyTorch ran it. `shape` and `dtype` are those of its first result on the device."""

    op: Any
    arguments: Sequence[Any]
    """PyTorch's own, for their types and strides. They may hold no elements."""
    keywords: Mapping[str, Any]
    results: Sequence[Any]
    used_results: Sequence[int]
    """The positions of the results that the graph reads."""
    options: ModelOptions
    float_type: DType
    """The type of its operands and results that are floats."""

    def argument(self, name: str) -> Any:
        """PyTorch's own, by its name in the op's schema."""
        if name in self.keywords:
            return self.keywords[name]
        names = [argument.name for argument in self.op._schema.arguments]
        return self.arguments[names.index(name)]

    @property
    def shape(self) -> Shape:
        return tuple(self.results[0].shape)

    @property
    def dtype(self) -> DType:
        return device_dtype(self.results[0].dtype, self.float_type)

    @property
    def float_dtype(self) -> DType:
        """The type to compute in where TT-NN has only floats. Integers need the bits of float32."""
        return self.dtype if self.dtype.is_float else DType.F32

    @property
    def is_mask(self) -> bool:
        return self.results[0].dtype is torch.bool

    def weight_format(self, weight: Tensor) -> DType:
        """The type in which to store this operand. What is computed while the model runs is no weight."""
        source = weight.constant
        return format_of(self.options.weight_format, source.name) if source and source.variable else self.float_type

    @property
    def product_config(self) -> str:
        """The compute config of matrix products and convolutions."""
        return attributes.compute_config(
            self.options.math_fidelity, fp32_accumulation=self.options.fp32_accumulation, packer_l1_acc=True
        )
