"""What `ttmlir-opt` does with one file: each of its modules goes through the compiler if need be, then the passes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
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
from ...reports.diagnostics import problem_position
from ...reports.terminal import Terminal
from ...validation.engine import Engine
from ...validation.inputs.document import Document, read_document
from ...validation.inputs.sources import STANDARD_INPUT
from .flags import ONLY_EXPECTED, Command


class Driver:
    """Carries out one command line."""

    def __init__(self, command: Command, compiler: Compiler | None) -> None:
        self._command = command
        self._pipeline = command.pipeline
        self._compiler = compiler
        self._name = "<stdin>" if command.file == STANDARD_INPUT else command.file
        self._terminal = Terminal(sys.stderr)

    def on_file(self, data: bytes) -> tuple[Verdict, bytes]:
        """The verdict, and what to print."""
        document = read_document(data)
        if not self._command.split:
            document = document.unsplit()
        verdicts = [self._judge_form(document)]
        printed: list[str | bytes] = []
        with Engine() as engine:
            for text in document.modules():
                result, by_compiler = self._on_module(text, engine)
                verdicts.append(self._judge(text, result))
                if result.failed:
                    printed.append("")
                elif by_compiler is None:
                    printed.append(result.text)
                else:
                    printed.append(by_compiler)
        return Verdict.worst(verdicts), _joined(data, document, printed)

    def _judge_form(self, document: Document) -> Verdict:
        """Shows what was assumed in reading the file, and what of it cannot be checked."""
        for note in document.notes:
            self._terminal.message(self._name, "note", note)
        for gap in document.gaps:
            self._terminal.message(f"{self._name}:{gap.line}", WARNING, f"not checked: {gap.cause}")
        if not document.gaps:
            return Verdict.PASS
        is_strict = any(pass_.options.strict for pass_ in self._pipeline.passes)
        return Verdict.FAIL if is_strict else Verdict.INCOMPLETE

    def _on_module(self, text: str, engine: Engine) -> tuple[PassResult, bytes | None]:
        """The result, and the compiler's print of it if the compiler ran."""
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
        return run_passes(self._name, text, passes=pipeline.passes, engine=engine), None

    def _through_compiler(self, compiler: Compiler, text: str, engine: Engine) -> tuple[PassResult, bytes | None]:
        arguments = self._pipeline.arguments
        compiled = compiler.compile(self._name, text, arguments, collect=bool(self._command.verify))
        if compiled.failed:
            return compiled, None
        if not self._pipeline.passes:
            return compiled, compiler.print(compiled.text, arguments)
        result = run_passes(self._name, compiled.text, passes=self._pipeline.passes, engine=engine)
        ours = tuple(self._in_input(diagnostic) for diagnostic in result.diagnostics)
        printed = None if result.failed else compiler.print(result.text, arguments)
        return replace(result, diagnostics=compiled.diagnostics + ours), printed

    def _in_input(self, diagnostic: Diagnostic) -> Diagnostic:
        """Moves a diagnostic from the compiler's result to the user's file, to which only its location leads back."""
        source = parse_location(diagnostic.location).source
        line = source.line if source and source.file == self._name else None
        details = diagnostic.details
        if diagnostic.line:
            details += (("note", f"this is line {diagnostic.line} of the compiler's result"),)
        return replace(diagnostic, line=line, column=None, details=details)

    def _judge(self, text: str, result: PassResult) -> Verdict:
        """Shows the diagnostics, or how they differ from those expected."""
        if not self._command.verify:
            self._show(text, result.diagnostics)
            return result.verdict
        complaints = unmet_expectations(text, result.diagnostics, only_expected=self._command.verify == ONLY_EXPECTED)
        self._show(text, complaints)
        return Verdict.FAIL if complaints else Verdict.PASS

    def _show(self, text: str, diagnostics: Sequence[Diagnostic]) -> None:
        lines = text.split("\n") if diagnostics else []
        for diagnostic in diagnostics:
            line = diagnostic.line or 0
            position = problem_position(self._name, InputProblem(diagnostic.message, line, diagnostic.column))
            where = str(parse_location(diagnostic.location).source or position)
            excerpt = lines[line - 1].strip() if 0 < line <= len(lines) else ""
            self._terminal.message(where, diagnostic.severity, diagnostic.message)
            self._terminal.under(self._name, line, ir=excerpt, lines=diagnostic.details)


def _joined(data: bytes, document: Document, printed: Sequence[str | bytes]) -> bytes:
    """The output for a whole file. Each module is text, bytes if the compiler printed it, or empty if it failed."""
    if not any(printed):
        return b""
    texts = [module for module in printed if isinstance(module, str)]
    if len(texts) < len(printed):
        parts = [module if isinstance(module, bytes) else module.lstrip("\n").encode() for module in printed]
        return b"// -----\n".join(parts)
    if texts == document.modules() and not document.is_extract:
        return data
    return document.with_modules(texts).encode()


def _earlier_stage(text: str) -> str | None:
    try:
        require_ttnn({site.name for site in scan(text).sites}, may_be_empty=True)
    except WrongStageError as error:
        return error.dialect
    except InputError:
        pass
    return None
