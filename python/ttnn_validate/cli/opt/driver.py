"""What `ttmlir-opt` does with one file: each of its modules goes through the compiler if need be, then the passes."""

from __future__ import annotations

import sys
from dataclasses import replace

from ...ir.locations import parse_location
from ...ir.scan import scan
from ...ir.stages import WrongStageError, require_ttnn
from ...model.errors import InputError
from ...model.report import InputProblem, Verdict
from ...passes.compiler import Compiler
from ...passes.diagnostics import WARNING, Diagnostic, PassResult
from ...passes.expectations import unmet_expectations
from ...passes.manager import run_passes
from ...reports.terminal import Terminal
from ...validation.engine import Engine
from ...validation.inputs.document import read_document
from ...validation.inputs.sources import STANDARD_INPUT
from .flags import ONLY_EXPECTED, Command


class Driver:
    def __init__(self, command: Command, compiler: Compiler | None) -> None:
        self._command, self._pipeline, self._compiler = command, command.pipeline, compiler
        self._name = "<stdin>" if command.file == STANDARD_INPUT else command.file
        self._terminal = Terminal(sys.stderr)

    def on_file(self, data: bytes) -> tuple[Verdict, bytes]:
        """The verdict, and what to print."""
        document = read_document(data)
        if not self._command.split:
            document = document.unsplit()
        for note in document.notes:
            self._terminal.message(self._name, "note", note)
        for gap in document.gaps:
            self._terminal.message(f"{self._name}:{gap.line}", WARNING, f"not checked: {gap.cause}")
        modules = document.modules()
        verdicts = []
        if document.gaps:
            strict = any(pass_.strict for pass_ in self._pipeline.passes)
            verdicts.append(Verdict.FAIL if strict else Verdict.INCOMPLETE)
        results = []
        with Engine() as engine:
            for text in modules:
                outcome, printed = self._on_module(text, engine)
                verdicts.append(self._judge(text, outcome))
                results.append("" if outcome.failed else outcome.text if printed is None else printed)
        verdict, texts = Verdict.worst(verdicts), [result for result in results if isinstance(result, str)]
        if not any(results):
            return verdict, b""
        if len(texts) < len(results):
            return verdict, b"// -----\n".join(r if isinstance(r, bytes) else r.lstrip("\n").encode() for r in results)
        return verdict, data if texts == modules and not document.is_extract else document.with_modules(texts).encode()

    def _on_module(self, text: str, engine: Engine) -> tuple[PassResult, bytes | None]:
        """Also the compiler's print of the result, if the compiler ran."""
        pipeline = self._pipeline
        stage = _earlier_stage(text) if pipeline.lowering else None
        if self._compiler and (stage or pipeline.foreign):
            return self._through_compiler(self._compiler, text, engine)
        if stage:
            cause = f"this is {stage}, and lowering it needs tt-mlir's own ttmlir-opt, which is not on PATH"
            return PassResult.invalid(InputProblem(cause)), None
        if pipeline.lowering and pipeline.lowering.options:
            ignored = f"the module is TTNN already, so these options have no effect: {pipeline.lowering.options}"
            self._terminal.message(self._name, WARNING, ignored)
        return run_passes(self._name, text, pipeline.passes, engine), None

    def _through_compiler(self, compiler: Compiler, text: str, engine: Engine) -> tuple[PassResult, bytes | None]:
        arguments, passes = self._pipeline.arguments, self._pipeline.passes
        compiled = compiler.compile(self._name, text, arguments, collect=bool(self._command.verify))
        if compiled.failed:
            return compiled, None
        outcome = run_passes(self._name, compiled.text, passes, engine) if passes else replace(compiled, diagnostics=())
        moved = tuple(self._in_input(diagnostic) for diagnostic in outcome.diagnostics)
        printed = None if outcome.failed else compiler.print(outcome.text, arguments)
        return replace(outcome, diagnostics=compiled.diagnostics + moved), printed

    def _in_input(self, diagnostic: Diagnostic) -> Diagnostic:
        """Its line counts in the compiler's result. Only its location can lead back to the user's file."""
        source = parse_location(diagnostic.location).source
        line = source.line if source and source.file == self._name else None
        where = (("note", f"this is line {diagnostic.line} of the compiler's result"),) if diagnostic.line else ()
        return replace(diagnostic, line=line, column=None, details=diagnostic.details + where)

    def _judge(self, text: str, outcome: PassResult) -> Verdict:
        """Shows the diagnostics, or how they differ from those expected."""
        diagnostics, verdict = list(outcome.diagnostics), outcome.verdict
        if self._command.verify:
            diagnostics = unmet_expectations(text, diagnostics, self._command.verify == ONLY_EXPECTED)
            verdict = Verdict.FAIL if diagnostics else Verdict.PASS
        lines = text.split("\n") if diagnostics else []
        for diagnostic in diagnostics:
            line = diagnostic.line or 0
            position = ":".join([self._name, *(str(number) for number in (line, diagnostic.column) if number)])
            where = str(parse_location(diagnostic.location).source or position)
            excerpt = lines[line - 1].strip() if 0 < line <= len(lines) else ""
            self._terminal.message(where, diagnostic.severity, diagnostic.message)
            self._terminal.under(self._name, line, excerpt, diagnostic.details)
        return verdict


def _earlier_stage(text: str) -> str | None:
    try:
        require_ttnn({site.name for site in scan(text).sites}, may_be_empty=True)
    except WrongStageError as error:
        return error.dialect
    except InputError:
        pass
    return None
