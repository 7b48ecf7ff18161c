"""What a user can ask of a model's check, beyond what any validation takes."""

from __future__ import annotations

from dataclasses import dataclass
from types import MappingProxyType

from ..host.chip.compute import FIDELITIES
from ..model.errors import UsageError
from ..model.types import DType
from ..validation.options import Options, PathLike

WEIGHT_FORMATS = MappingProxyType({"bf16": DType.BF16, "bfp8": DType.BFP8, "bfp4": DType.BFP4})


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """`inputs`, `golden` and `reference` come from the model, and cannot be set."""

    weight_format: str = "bf16"
    """Of the weights of matrix products and convolutions."""
    math_fidelity: str = "hifi4"
    """Of the same ops."""
    fp32_accumulation: bool = True
    mlir: PathLike | None = None
    """Write the TTNN IR here."""
    accuracy_script: PathLike | None = None
    """Write the script here, and its inputs beside it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in (("weight_format", tuple(WEIGHT_FORMATS)), ("math_fidelity", FIDELITIES)):
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"there is no {name.replace('_', ' ')} '{value}'; choose from {', '.join(choices)}")
        for name in ("inputs", "golden", "reference"):
            if getattr(self, name) is not None:
                raise UsageError(f"the option '{name}' cannot be set for a model, which gives its own")
