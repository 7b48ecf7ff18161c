"""The format in which each weight of a model is stored."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from ..model.option import NAME, option
from ..model.types import DType

WEIGHT_FORMATS = MappingProxyType({"bf16": DType.BF16, "bfp8": DType.BFP8, "bfp4": DType.BFP4})


def weight_format_option() -> Any:
    """The declaration of `ModelOptions.weight_format`."""
    return option(
        "bf16", NAME, "the format of the weights of matrix products and convolutions", choices=tuple(WEIGHT_FORMATS)
    )


def format_of(weight_format: str, name: str) -> DType:
    """The type in which to store the weight of this name."""
    return WEIGHT_FORMATS[weight_format]
