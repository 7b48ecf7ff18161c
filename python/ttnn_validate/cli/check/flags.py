"""The flags of `ttnn-validate FILE...`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

from ...model.errors import UsageError
from ...model.option import Group, Offered
from ...validation.options import Options
from ..flags import Parser
from .formats import check_format_flags
from .outputs import REPAIR_OUTPUTS, REPORT_OUTPUTS

_DESCRIPTION = "Check whether compiled TTNN graphs will run, on the real TT-NN with a mock device."
_USAGE = "%(prog)s FILE|DIR|- ... [options]\n       %(prog)s --python SCRIPT [options] [-- ARGUMENT ...]"
_EPILOG = (
    "Exit status: 2 if an input or the usage is invalid, else 1 if a graph fails, else 3 if something was not checked, "
    "else 0. The subcommands opt, translate, run and read take the flags of ttmlir-opt, ttmlir-translate and ttrt; "
    "write a path with one of those names as ./run."
)


def make_parser() -> Parser:
    parser = Parser("ttnn-validate", _DESCRIPTION, offered=Offered.CHECK, usage=_USAGE, epilog=_EPILOG)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="TTNN IR or a log that holds it, .ttnn, .ttnv, or a folder of them")
    add("--python", metavar="SCRIPT", help="run this TT-NN script on the mock, and check it; its arguments follow --")
    add("--watch", action="store_true", help="go on running, and check each graph again when its files change")
    add("--list-ops", action="store_true", help="show which TTNN ops are covered, and why the rest are not")
    add("--version", action="store_true", help="show the versions of this tool and of TT-NN")
    parser.add_debug_flag()

    reports = parser.add_argument_group("reports (a FILE of - is standard output)")
    for output in REPORT_OUTPUTS:
        reports.add_argument(output.flag, metavar=output.placeholder, help=output.meaning)
    for output in REPAIR_OUTPUTS:
        parser.group(Group.REPAIR).add_argument(output.flag, metavar=output.placeholder, help=output.meaning)

    parser.add_option_flags()
    add = parser.group(Group.ACCURACY).add_argument
    add("--holdout", metavar="FILE", help="with --choose-formats, a second set of inputs that must pass too")
    add = parser.group(Group.MEMORY).add_argument
    add("--no-memory", action="store_true", help="with --html or --compare, do not measure the ops, which is quicker")

    add = parser.add_argument_group("against an earlier run").add_argument
    add("--baseline", metavar="OLD.json", help="only findings that this report lacks make the exit status non-zero")
    add("--compare", metavar="OLD", help="show how the graph, or the export, differs from this other compile of it")

    add = parser.add_argument_group("many graphs").add_argument
    add(
        "--one-device",
        action="store_true",
        help="run each graph beside what the model's other graphs keep on the device",
    )
    add("--jobs", "-j", type=int, metavar="N", help="workers (default: one for each core, up to 4)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")

    add = parser.add_argument_group("installing the simulator").add_argument
    add("--install-simulator", action="store_true", help="download ttsim and sfpi, which --kernels needs, and try them")
    add("--from", dest="install_from", metavar="DIR", help="take sfpi/, libttsim_wh.so and libttsim_bh.so from DIR")
    add("--reinstall", action="store_true", help="also fetch what is up to date, and sfpi though the system has one")
    return parser


def check_install_flags(args: argparse.Namespace) -> None:
    if args.install_simulator and args.files:
        raise UsageError("--install-simulator takes no graph; give a folder with its parts as --from DIR")
    if args.install_from is not None and not args.install_simulator:
        raise UsageError("--from needs --install-simulator")
    if args.reinstall and not args.install_simulator:
        raise UsageError("--reinstall needs --install-simulator")
    if args.install_from == "":
        raise UsageError("--from needs a folder")


def split_arguments(argv: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """This command's own, and those of a script."""
    if "--" not in argv:
        return argv, ()
    cut = argv.index("--")
    has_a_script = any(argument.partition("=")[0] == "--python" for argument in argv[:cut])
    return (argv[:cut], argv[cut + 1 :]) if has_a_script else (argv, ())


def check_script_flags(args: argparse.Namespace) -> None:
    for file in args.files:
        if args.python is not None:
            raise UsageError(f"{file}: --python takes no graph; the script's own arguments follow --")
        if file.endswith(".py") and not os.path.isdir(file):
            raise UsageError(f"{file}: a script is run only if you ask for that: ttnn-validate --python {file}")
    for_graphs = {"--compare": args.compare, "--one-device": args.one_device, "--scheduler": args.scheduler}
    for flag, value in for_graphs.items():
        if value and args.python is not None:
            raise UsageError(f"{flag} is for compiled graphs, and not for a script")


def make_options(parser: Parser, args: argparse.Namespace) -> Options:
    """The options that are given, and those that the outputs need."""
    if args.memory and args.no_memory:
        raise UsageError("give --memory or --no-memory, not both")
    check_format_flags(args)
    writes_page = args.html is not None
    shows_memory = writes_page or args.compare is not None
    return parser.options(
        args,
        fix=args.fix is not None,
        repro=args.repro is not None,
        list_steps=writes_page,
        memory=bool(args.memory) or (shows_memory and not args.no_memory),
        enable_golden=bool(args.enable_golden) or args.choose_formats is not None,
    )
