"""The pass. Nothing here imports MLIR or TT-NN, so that a pass that is off costs nothing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from ..model.errors import UsageError
from ..model.report import Verdict
from ..validation.options import Options
from .diagnostics import PassResult, diagnose
from .options import pass_options, read_value, spelled_form
from .remarks import memory_remarks

if TYPE_CHECKING:
    from ..ir.module import Module
    from ..validation.engine import Engine


@dataclass(frozen=True)
class ValidateGraphCapture:
    """One use of the pass in a pipeline."""

    name: ClassVar[str] = "ttnn-validate-graph-capture"
    summary: ClassVar[str] = "Run the graph on TT-NN's mock device, and report each failure at its op"

    options: Options = field(default_factory=Options)

    @classmethod
    def of_options(cls, given: Iterable[tuple[str, str]]) -> ValidateGraphCapture:
        """From names and values as a user wrote them."""
        known = {option.hyphenated: option for option in pass_options()}
        values = {}
        for name, text in given:
            if name not in known:
                raise UsageError(f"{cls.name} has no option '{name}'; choose from {', '.join(known)}")
            option = known[name]
            try:
                values[option.name] = read_value(option, text)
            except ValueError:
                raise UsageError(f"{cls.name} takes {spelled_form(option)}, not '{text}'") from None
        return cls(Options(**values))

    def apply(self, name: str, module: Module, engine: Engine) -> PassResult:
        """A pass that fails changes nothing, so a partial repair is not applied."""
        report = engine.validate_module(name, module, self.options)
        diagnostics = (*diagnose(report), *memory_remarks(report))
        if report.repair is None:
            return PassResult(report.verdict, diagnostics, module.text)
        if report.repair.verdict is Verdict.FAIL:
            return PassResult(Verdict.FAIL, diagnostics, module.text)
        return PassResult(report.repair.verdict, diagnostics, report.repair.text)
