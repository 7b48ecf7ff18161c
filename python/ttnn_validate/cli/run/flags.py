"""The flags of `ttrt run`: those of tt-mlir's that mean something here, and a refusal by name of the others."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace

from ...device.environment import DeviceKind
from ...device.simulator import find_simulator
from ...model.errors import UsageError
from ...model.option import Offered
from ...runtime.debug_env import DebugEnv
from ...validation.options import Options
from ..flags import Parser

ALL_PROGRAMS = "all"
_MOST_DIGITS = 9
_DESCRIPTION = "Run a binary's programs: by default on a card, or with --use-graph-capture on a mock device."
_EPILOG = "Exit status: 0 if all pass, 42 if the only failures are golden mismatches, 2 for bad usage, else 1."
_TTRTS_OWN = frozenset(
    """
    --atol-allclose --benchmark --blocking-cq --debugger --dirty-tensor-schedule --disable-blackhole-workarounds
    --disable-device-address-validation --disable-eth-dispatch --disable-read-update-index-for-kv-cache
    --disable-swap-binary-operands --disable-ttrt-callbacks --dump-device-rate --dump-kernels --enable-perf-trace
    --enable-program-cache --golden-diff-topk --identity --ignore-version --kernel-source-dir --load-kernels
    --memory-log-level --non-zero --ones-density --print-input-output-tensors --rtol-allclose --save-golden-tensors
    --use-loc-for-kernel-name
    """.split()  # noqa: SIM905
)


def parse_run_flags(argv: Sequence[str]) -> tuple[argparse.Namespace, Options]:
    """Also sets the runtime's `DebugEnv`, as the flags ask."""
    flags = [word.partition("=")[0] for word in argv]
    refused = [flag for flag in flags if flag in _TTRTS_OWN]
    if refused:
        raise UsageError(f"{', '.join(refused)}: tt-mlir's own ttrt takes this, and this runtime does not")
    parser = _make_parser()
    args = parser.parse_intermixed_args(argv)
    options = parser.options(args)
    if args.use_graph_capture and args.device not in (None, DeviceKind.MOCK):
        raise UsageError(f"--use-graph-capture runs on a mock device, not on the {args.device} device")
    if (args.board or args.cluster_desc) and not (args.use_graph_capture or args.device):
        raise UsageError("a board or a cluster descriptor describes a mock; add --use-graph-capture")
    if options.kernels:
        if not (args.use_graph_capture or args.device):
            raise UsageError("--kernels is for a mock; add --use-graph-capture")
        find_simulator()
    env = DebugEnv.get(
        use_graph_capture=args.use_graph_capture or args.device == DeviceKind.MOCK,
        use_simulator=args.device == DeviceKind.SIMULATOR,
    )
    return args, replace(options, device=str(env.device_kind))


def _make_parser() -> Parser:
    parser = Parser("ttrt run", _DESCRIPTION, offered=Offered.RUN, epilog=_EPILOG)
    add = parser.add_argument
    add("binaries", nargs="+", metavar="FILE", help=".ttnn, .ttnv, TTNN IR, or a folder of them")
    add("--use-graph-capture", action="store_true", help="run on a mock device, under TT-NN's graph capture")
    add("--program-index", type=_program_index, default=ALL_PROGRAMS, metavar="N", help="default: all that are public")
    parser.add_debug_flag()

    add = parser.add_argument_group("files").add_argument
    add("--result-file", default="run_results.json", metavar="FILE", help="default: %(default)s")
    add("--log-file", default="", metavar="FILE", help="write the diagnostics there too")
    add("--save-artifacts", action="store_true", help="write each program's results under the artifact folder")
    add("--artifact-dir", default="ttrt-artifacts", metavar="DIR", help="default: %(default)s")
    add("--clean-artifacts", action="store_true", help="first remove what earlier runs of these binaries saved")

    parser.add_option_flags()
    return parser


def _program_index(text: str) -> str:
    is_number = text.isascii() and text.isdecimal() and len(text) <= _MOST_DIGITS
    if text != ALL_PROGRAMS and not is_number:
        raise argparse.ArgumentTypeError(f"expected a number or '{ALL_PROGRAMS}', not '{text}'")
    return text
