"""What a user can ask of a model's check, beyond what any validation takes."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ..dialect.vocabulary import FIDELITIES
from ..model.errors import UsageError
from ..model.option import NAME, option, switch
from ..validation.options import Options, PathLike
from .weight_formats import WeightFormat, check_weight_format

_ABOUT_VALUES = ("enable_golden", "accuracy_script", "kernels", "pcc", "rel_rms", "atol", "rtol", "min_agreement")
_ABOUT_MADE_UP_INPUTS = ("seed", "init")
_ONLY_OF_THE_COMMAND = ("visualizer", "emit_script", "jobs", "scheduler")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """How to lower and check a PyTorch model. `inputs`, `golden` and `reference` come from it, and cannot be set."""

    weight_format: WeightFormat = option("bf16", NAME, "the format of the weights of products and convolutions")
    math_fidelity: str = option("hifi4", NAME, "the fidelity of the same ops", choices=FIDELITIES)
    fp32_accumulation: bool = switch("whether they accumulate in float32", default=True)
    fused_attention: bool = switch("use TT-NN's fused attention where it applies", default=True)
    check_values: bool = switch("check the numbers, if the model and its inputs have values", default=True)
    no_memory: bool = switch("do not measure memory for the page, or for a check without values")
    progress: bool = switch("show a bar during long work, if standard error is a terminal", default=True)
    mlir: PathLike | None = None
    """Write the TTNN IR here."""
    accuracy_script: PathLike | None = None
    """Write the script here, and its inputs beside it."""
    html: PathLike | None = None
    """Write the page here, with the memory of every op."""
    json: PathLike | None = None
    junit: PathLike | None = None
    sarif: PathLike | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_weight_format(self.weight_format)
        for name in ("inputs", "golden", "reference"):
            if getattr(self, name) is not None:
                raise UsageError(f"the option '{name}' cannot be set for a model, which gives its own")
        for name, where in (("fix", "report.repair.text"), ("repro", "report.reproducers")):
            if isinstance(getattr(self, name), str | os.PathLike):
                raise UsageError(f"the option '{name}' is True or False, not a path; its result is in {where}")
        if self.memory and self.no_memory:
            raise UsageError("give memory or no_memory, not both")
        if not self.check_values:
            refuse_what_needs_values(self, "they are turned off")


def changed(options: ModelOptions | None, changes: Mapping[str, Any]) -> ModelOptions:
    """The options, or the defaults, with a user's keywords. Raises `UsageError`."""
    if options is not None and not isinstance(options, ModelOptions):
        raise UsageError(f"options must be ModelOptions, not {type(options).__name__}")
    known = [field.name for field in fields(ModelOptions)]
    for name in changes:
        if name in _ONLY_OF_THE_COMMAND:
            flag = "--" + name.replace("_", "-")
            raise UsageError(f"a model has no option '{name}'; write its IR with mlir=FILE, for ttnn-validate {flag}")
        if name not in known:
            guesses = "".join(f"; did you mean '{guess}'?" for guess in difflib.get_close_matches(name, known, n=1))
            raise UsageError(f"there is no option '{name}'{guesses}")
    # False is the default of these two fields, so only as a keyword does it say that something is unwanted.
    implied = {}
    if "enable_golden" in changes:
        implied["check_values"] = bool(changes["enable_golden"])
    if "memory" in changes:
        implied["no_memory"] = not changes["memory"]
    return replace(options or ModelOptions(), **{**implied, **changes})


def refuse_what_needs_values(options: ModelOptions, why_there_are_none: str) -> None:
    for name in _given(options, _ABOUT_VALUES):
        raise UsageError(f"the option '{name}' needs values, and {why_there_are_none}")


def idle_option_notes(options: ModelOptions) -> Iterator[str]:
    for name in _given(options, _ABOUT_MADE_UP_INPUTS):
        yield f"the option '{name}' was not used: it is for made-up inputs, and a model has its own"


def _given(options: ModelOptions, names: tuple[str, ...]) -> list[str]:
    """Those that do not have their defaults."""
    return [name for name in names if getattr(options, name) != getattr(ModelOptions, name)]
