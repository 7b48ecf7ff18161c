"""Runs passes on one module in MLIR's own `PassManager`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from iree.compiler import ir as mlir
from iree.compiler.passmanager import PassManager

from ..ir.module import Module, parse_module
from ..model.errors import InputError
from ..model.location import UNKNOWN_LOCATION
from ..model.report import InputProblem, Verdict
from ..validation.engine import Engine
from .diagnostics import ERROR, Diagnostic, PassResult
from .graph_capture import ValidateGraphCapture


def run_passes(name: str, text: str, passes: Sequence[ValidateGraphCapture], engine: Engine) -> PassResult:
    """Parse and verify, then run passes until one fails."""
    total = PassResult(Verdict.PASS, text=text)
    try:
        module = parse_module(text, ttnn_only=bool(passes))
        for pass_ in passes:
            # A repair is made in the text, since MLIR would print these modules with their aliases undefined.
            if total.text != module.text:
                module = parse_module(total.text)
            result = _PassRun(name, module, pass_=pass_, engine=engine).result()
            verdict = Verdict.worst((total.verdict, result.verdict))
            total = PassResult(verdict, total.diagnostics + result.diagnostics, result.text)
            if total.failed:
                break
    except InputError as error:
        return PassResult.invalid(InputProblem.of(error))
    return total


class _PassRun:
    """One pass on one module."""

    def __init__(self, name: str, module: Module, *, pass_: ValidateGraphCapture, engine: Engine) -> None:
        self._name = name
        self._module = module
        self._pass = pass_
        self._engine = engine
        self._result = PassResult(Verdict.INVALID)
        self._raised: BaseException | None = None

    def result(self) -> PassResult:
        manager = PassManager("builtin.module", context=self._module.mlir.context)
        manager.enable_verifier(False)
        manager.add(self._on_module, type(self._pass).__name__, self._pass.name, self._pass.summary)
        try:
            manager.run(self._module.mlir.operation)
        except mlir.MLIRError as error:
            if self._raised:
                raise self._raised from None
            if not self._result.diagnostics:
                return replace(self._result, diagnostics=(Diagnostic(ERROR, str(error)),))
        return self._result

    def _on_module(self, operation: Any, running: Any) -> None:
        try:
            self._result = self._pass.apply(self._name, self._module, self._engine)
            # The bindings can emit neither warnings nor notes, so the result carries every diagnostic in full.
            for diagnostic in self._result.diagnostics:
                if diagnostic.severity == ERROR:
                    self._location(diagnostic, operation).emit_error(diagnostic.message)
        except BaseException as error:
            # Not even Ctrl-C may unwind through MLIR, which is built without exceptions.
            self._raised = error
        if self._raised or self._result.failed:
            running.signal_pass_failure()

    def _location(self, diagnostic: Diagnostic, module: Any) -> Any:
        if diagnostic.location != UNKNOWN_LOCATION.text:
            # The bindings parse a location only on an op. Locations are uniqued, so this is the op's own.
            return mlir.Module.parse(f"module {{}} {diagnostic.location}", module.context).operation.location
        if diagnostic.line:
            return mlir.Location.file("-", diagnostic.line, diagnostic.column or 0, context=module.context)
        return module.location
