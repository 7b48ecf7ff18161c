"""`ttmlir-translate --ttnn-to-flatbuffer`"""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..model.errors import InputError, UsageError
from ..model.option import Offered
from ..model.report import Report, Verdict
from ..reports.outputs import STANDARD_OUTPUT, Outputs
from ..reports.terminal import Terminal
from ..validation.inputs.sources import STANDARD_INPUT, Source
from ..validation.options import Options, input_files
from .flags import Parser
from .status import EXIT_STATUS

_DESCRIPTION = (
    "Translate a TTNN module to the .ttnv flatbuffer that `ttrt run` takes. With --enable-golden, inputs and goldens "
    "are embedded in it."
)


def main(argv: Sequence[str]) -> int:
    parser = Parser("ttmlir-translate", _DESCRIPTION, offered=Offered.TRANSLATE)
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, help="default: standard input")
    parser.add_argument("--ttnn-to-flatbuffer", "-ttnn-to-flatbuffer", action="store_true", required=True)
    parser.add_argument("-o", dest="output", default=STANDARD_OUTPUT, metavar="FILE", help="default: standard output")
    parser.add_option_flags()
    args = parser.parse_args(argv)
    options = parser.options(args)
    if args.output == STANDARD_OUTPUT and sys.stdout.isatty():
        raise UsageError("a flatbuffer is not for a terminal; give -o FILE")
    outputs = Outputs([args.file, *input_files(options)])
    outputs.claim(args.output)
    errors = Terminal(sys.stderr)
    try:
        binary, notes = _translate(Source(args.file).read(), options)
    except InputError as error:
        errors.report(Report.invalid(args.file, error))
        return EXIT_STATUS[Verdict.INVALID]
    for note in notes:
        errors.message(args.file, "note", note)
    outputs.write(args.output, binary)
    return 0


def _translate(data: bytes, options: Options) -> tuple[bytes, list[str]]:
    """The binary, and what was assumed in reading the input."""
    from ..validation.inputs.graph import is_binary, load_graph

    notes: list[str] = []
    if not is_binary(data):
        notes += _notes_on_form(data)
    graph = load_graph(data)
    if graph.module:
        notes += graph.module.notes
    if not options.compares_goldens:
        return graph.binary, notes
    from ..validation.analyses.accuracy.embedding import binary_with_goldens

    return binary_with_goldens(graph, options), notes


def _notes_on_form(data: bytes) -> tuple[str, ...]:
    """Refuses a file with a part that cannot be checked, since its binary would pass without that part."""
    from ..validation.inputs.document import read_document

    document = read_document(data)
    if document.gaps:
        raise InputError(document.gaps[0].cause, document.gaps[0].line)
    return document.notes
