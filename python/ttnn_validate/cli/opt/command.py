"""`ttmlir-opt`"""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ...model.errors import InputError, UsageError
from ...model.report import Report, Verdict
from ...reports.outputs import STANDARD_OUTPUT, Outputs
from ...reports.terminal import Terminal
from ...validation.inputs.sources import STANDARD_INPUT, Source
from ...validation.options import input_files
from ..status import EXIT_STATUS
from .flags import help_text, parse_command

_PLUGIN = "--plugin-protocol="


def main(argv: Sequence[str]) -> int:
    if argv and argv[0].startswith(_PLUGIN):
        return _answer_plugin(argv[0].removeprefix(_PLUGIN), argv[1:])
    command = parse_command(argv)
    if command.help:
        sys.stdout.write(help_text())
        return 0
    from ...passes.compiler import Compiler
    from .driver import Driver

    pipeline = command.pipeline
    compiler = Compiler.find()
    if pipeline.foreign and not compiler:
        raise UsageError(
            f"'{pipeline.foreign[0]}' is not known here, and PATH has no ttmlir-opt of tt-mlir's (see --help)"
        )
    if compiler and pipeline.foreign and not pipeline.passes:
        compiler.take_over(command.for_compiler())
    named_files = [path for pass_ in pipeline.passes for path in input_files(pass_.options)]
    outputs = Outputs([command.file, *named_files])
    outputs.claim(command.output)
    try:
        verdict, result = Driver(command, compiler).on_file(Source(command.file).read())
    except InputError as error:
        Terminal(sys.stderr).report(Report.invalid(command.file, error))
        return EXIT_STATUS[Verdict.INVALID]
    # As with mlir-opt, the parts of a split file that pass are printed, but a failure leaves no file.
    if verdict in (Verdict.PASS, Verdict.INCOMPLETE) or command.output == STANDARD_OUTPUT:
        outputs.write(command.output, result)
    return EXIT_STATUS[verdict]


def _answer_plugin(protocol: str, options: Sequence[str]) -> int:
    from ...passes.plugin import answer

    Outputs().write(STANDARD_OUTPUT, answer(protocol, options, Source(STANDARD_INPUT).read()))
    return 0
