"""`ttmlir-translate --ttnn-to-flatbuffer`"""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..model.errors import InputError, UsageError
from ..model.report import Report
from ..reports.outputs import STANDARD_OUTPUT, Outputs
from ..reports.terminal import Terminal
from ..validation.inputs.sources import STANDARD_INPUT, Source
from .flags import Parser, input_files, make_options
from .golden_options import add_embedding_flags


def main(argv: Sequence[str]) -> int:
    parser = Parser("ttmlir-translate", "Translate a TTNN module to the .ttnv flatbuffer that `ttrt run` takes.")
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, help="default: standard input")
    parser.add_argument("--ttnn-to-flatbuffer", "-ttnn-to-flatbuffer", action="store_true", required=True)
    parser.add_argument("-o", dest="output", default=STANDARD_OUTPUT, metavar="FILE", help="default: standard output")
    add_embedding_flags(parser)
    args = parser.parse_args(argv)
    options = make_options(args)
    if args.output == STANDARD_OUTPUT and sys.stdout.isatty():
        raise UsageError("a flatbuffer is not for a terminal; give -o FILE")
    outputs = Outputs([args.file, *input_files(options)])
    outputs.claim(args.output)
    from ..validation.inputs.graph import is_binary, load_graph

    try:
        data = Source(args.file).read()
        notes = () if is_binary(data) else _notes_on_form(data)
        graph = load_graph(data)
        binary = graph.binary
        if options.compares_goldens:
            from ..validation.analyses.accuracy.embedding import binary_with_goldens

            binary = binary_with_goldens(graph, options)
    except InputError as error:
        Terminal(sys.stderr).report(Report.invalid(args.file, error))
        return 2
    for note in (*notes, *(graph.module.notes if graph.module else ())):
        Terminal(sys.stderr).message(args.file, "note", note)
    outputs.write(args.output, binary)
    return 0


def _notes_on_form(data: bytes) -> tuple[str, ...]:
    """Refuses a file with a part that cannot be checked, since its binary would pass without that part."""
    from ..validation.inputs.document import read_document

    document = read_document(data)
    if document.gaps:
        raise InputError(document.gaps[0].cause, document.gaps[0].line)
    return document.notes
