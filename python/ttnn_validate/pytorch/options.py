"""What a user can ask of a model's check, beyond what any validation takes."""

from __future__ import annotations

from dataclasses import dataclass

from ..dialect.vocabulary import FIDELITIES
from ..model.errors import UsageError
from ..model.option import NAME, option, switch
from ..validation.options import Options, PathLike
from .weight_formats import WeightFormat, check_weight_format


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """How to lower and check a PyTorch model. `inputs`, `golden` and `reference` come from it, and cannot be set."""

    weight_format: WeightFormat = option("bf16", NAME, "the format of the weights of products and convolutions")
    math_fidelity: str = option("hifi4", NAME, "the fidelity of the same ops", choices=FIDELITIES)
    fp32_accumulation: bool = switch("whether they accumulate in float32", default=True)
    fused_attention: bool = switch("use TT-NN's fused attention where it applies", default=True)
    mlir: PathLike | None = None
    """Write the TTNN IR here."""
    accuracy_script: PathLike | None = None
    """Write the script here, and its inputs beside it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_weight_format(self.weight_format)
        for name in ("inputs", "golden", "reference"):
            if getattr(self, name) is not None:
                raise UsageError(f"the option '{name}' cannot be set for a model, which gives its own")
