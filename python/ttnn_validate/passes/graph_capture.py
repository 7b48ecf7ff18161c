"""The pass and its options. Nothing here imports MLIR or TT-NN, so that a pass that is off costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

from ..model.errors import UsageError
from ..model.report import Verdict
from ..validation.options import Options
from .diagnostics import PassResult, diagnose
from .syntax import split, unwrapped

if TYPE_CHECKING:
    from ..ir.module import Module
    from ..validation.engine import Engine


def read_bool(text: str) -> bool:
    """As LLVM spells it. An option with no value is on."""
    if text not in ("", "true", "True", "TRUE", "1", "false", "False", "FALSE", "0"):
        raise ValueError(text)
    return text.lower() not in ("false", "0")


def _integer(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def _word(text: str) -> str:
    if not text:
        raise ValueError(text)
    return text


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(unwrapped, split(_word(text), ",")))


def _option(default: Any, read: Callable[[str], object], form: str, meaning: str) -> Any:
    return field(default=default, metadata={"read": read, "form": form, "meaning": meaning})


def _switch(meaning: str) -> Any:
    return _option(False, read_bool, "true|false", meaning)


@dataclass(frozen=True, kw_only=True)
class ValidateGraphCapture:
    """Each field is a pass option, with hyphens for underscores, and sets the field of `Options` of its name."""

    name: ClassVar[str] = "ttnn-validate-graph-capture"
    summary: ClassVar[str] = "Run the graph on TT-NN's mock device, and report each failure at its op"

    strict: bool = _switch("make warnings errors, and so fail on whatever was not checked")
    fix: bool = _switch("repair the module, if verified fixes can make it validate")
    fix_budget: int | None = _option(None, _integer, "N", "trial runs for fixes")
    functions: tuple[str, ...] = _option((), _words, "NAME,...", "run only these functions")

    board: str | None = _option(None, _word, "NAME", "the board to mock")
    cluster_desc: str | None = _option(None, _word, "FILE", "mock the cluster that this descriptor gives")
    device: str = _option(Options.device, _word, "KIND", "what runs the ops")
    l1_small_size: int = _option(Options.l1_small_size, _integer, "BYTES", "L1_SMALL per core")
    trace_region_size: int = _option(Options.trace_region_size, _integer, "BYTES", "DRAM set aside for traces")
    fabric_config: str | None = _option(None, str.lower, "NAME", "the fabric between chips")
    retain_inputs: bool = _switch("never free a function's arguments")
    op_timeout: float = _option(Options.op_timeout, float, "SECONDS", "call an op hung after this long")

    enable_golden: bool = _switch("check values too")
    inputs: str | None = _option(None, _word, "FILE", "the values of the arguments")
    golden: str | None = _option(None, _word, "FILE", "the expected values")
    reference: str | None = _option(None, _word, "FILE", "the TTIR module to compare with")
    pcc: float = _option(Options.pcc, float, "NUMBER", "the least correlation with a golden")
    rel_rms: float = _option(Options.rel_rms, float, "NUMBER", "the largest relative RMS error")
    seed: int = _option(Options.seed, _integer, "N", "for random inputs")

    def __post_init__(self) -> None:
        self.options()

    @classmethod
    def of_options(cls, options: Iterable[tuple[str, str]]) -> ValidateGraphCapture:
        """From names and values as a user wrote them."""
        known, values = {option.name.replace("_", "-"): option for option in fields(cls)}, {}
        for name, text in options:
            if name not in known:
                raise UsageError(f"{cls.name} has no option '{name}'; choose from {', '.join(known)}")
            try:
                values[known[name].name] = known[name].metadata["read"](text)
            except ValueError:
                raise UsageError(f"{cls.name} takes {name}={known[name].metadata['form']}, not '{text}'") from None
        return cls(**values)

    @classmethod
    def describe_options(cls) -> Iterator[tuple[str, str]]:
        for option in fields(cls):
            default = f" (default: {option.default})" if option.default else ""
            yield f"{option.name.replace('_', '-')}={option.metadata['form']}", option.metadata["meaning"] + default

    def options(self) -> Options:
        return Options(**{option.name: getattr(self, option.name) for option in fields(self)})

    def apply(self, name: str, module: Module, engine: Engine) -> PassResult:
        """A pass that fails changes nothing, so a partial repair is not applied."""
        report = engine.validate_module(name, module, self.options())
        verdict = report.repair.verdict if report.repair else report.verdict
        text = report.repair.text if report.repair and verdict is not Verdict.FAIL else module.text
        return PassResult(verdict, tuple(diagnose(report)), text)
