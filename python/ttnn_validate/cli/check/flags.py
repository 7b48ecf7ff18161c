"""The flags of `ttnn-validate FILE...`."""

from __future__ import annotations

from ..debug_flag import add_debug_flag
from ..flags import Parser, add_device_flags
from ..golden_options import add_golden_flags

_DESCRIPTION = "Check whether compiled TTNN graphs will run, on the real TT-NN with a mock device."
_EPILOG = (
    "Exit status: 2 if an input or the usage is invalid, else 1 if a graph fails, else 3 if something was not checked, "
    "else 0. The subcommands opt, translate, run and read take the flags of ttmlir-opt, ttmlir-translate and ttrt; "
    "write a path with one of those names as ./run."
)


def make_parser() -> Parser:
    parser = Parser("ttnn-validate", _DESCRIPTION, usage="%(prog)s FILE|DIR|- ... [options]", epilog=_EPILOG)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="TTNN IR or a log that holds it, .ttnn, .ttnv, or a folder of them")
    add("--strict", action="store_true", help="make warnings errors")
    add_debug_flag(parser)
    add("--function", dest="functions", action="append", default=[], metavar="NAME", help="run only this function")
    add("--list-ops", action="store_true", help="show which TTNN ops are covered, and why the rest are not")
    add("--version", action="store_true", help="show the versions of this tool and of TT-NN")

    add = parser.add_argument_group("reports (a FILE of - is standard output)").add_argument
    add("--json", metavar="FILE", help="write the report as JSON")
    add("--html", metavar="FILE", help="write one offline page, with the memory of every op")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--sarif", metavar="FILE", help="write SARIF, for code scanning")
    add("--visualizer", metavar="DIR", help="write the folder that ttnn-visualizer --profiler-path opens")

    add = parser.add_argument_group("repair").add_argument
    add("--fix", metavar="OUT.mlir", help="write the module with every verified fix applied")
    add("--fix-budget", type=int, metavar="N", help="trial runs for fixes (default: 200 with --fix, else up to 8)")
    add("--repro", metavar="DIR", help="write a minimal module and a standalone script for each root cause")
    add("--emit-script", metavar="FILE", help="write the whole graph as a standalone TT-NN script")
    add("--handler", dest="handlers", action="append", default=[], metavar="MODULE:NAME", help="use your own handler")

    add_golden_flags(parser)
    add_device_flags(parser)

    add = parser.add_argument_group("many graphs").add_argument
    add("--jobs", "-j", type=int, metavar="N", help="workers (default: one for each core, up to 4)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    add("--no-cache", dest="cache", action="store_false", help="neither read nor store cached reports")
    return parser
