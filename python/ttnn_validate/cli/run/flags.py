"""The flags of `ttrt run`: those of tt-mlir's that mean something here, and a refusal by name of the others."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from ...model.errors import UsageError
from ..debug_flag import add_debug_flag
from ..flags import Parser, add_device_flags
from ..golden_options import add_golden_flags

ALL_PROGRAMS = "all"
_DESCRIPTION = "Run a binary's programs: on a card, or with --use-graph-capture on a mock device."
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


def parse_run_flags(argv: Sequence[str]) -> argparse.Namespace:
    if refused := [flag for word in argv if (flag := word.partition("=")[0]) in _TTRTS_OWN]:
        raise UsageError(f"{', '.join(refused)}: tt-mlir's own ttrt takes this, and this runtime does not")
    parser = Parser("ttrt run", _DESCRIPTION, epilog=_EPILOG)
    add = parser.add_argument
    add("binaries", nargs="+", metavar="FILE", help=".ttnn, .ttnv, TTNN IR, or a folder of them")
    add("--use-graph-capture", action="store_true", help="run on a mock device, under TT-NN's graph capture")
    add("--program-index", type=_program_index, default=ALL_PROGRAMS, metavar="N", help="default: all that are public")
    add("--loops", type=int, metavar="N", help="run each program this often, with its program cache kept")
    add("--strict", action="store_true", help="make warnings errors")
    add_debug_flag(parser)
    add("--no-cache", dest="cache", action="store_false", help="neither read nor store cached reports")

    add = parser.add_argument_group("files").add_argument
    add("--result-file", default="run_results.json", metavar="FILE", help="default: %(default)s")
    add("--log-file", default="", metavar="FILE", help="write the diagnostics there too")
    add("--save-artifacts", action="store_true", help="write each program's results under the artifact folder")
    add("--artifact-dir", default="ttrt-artifacts", metavar="DIR", help="default: %(default)s")
    add("--clean-artifacts", action="store_true", help="first remove what earlier runs of these binaries saved")

    add_golden_flags(parser)
    add_device_flags(parser)
    return parser.parse_intermixed_args(argv)


def _program_index(text: str) -> str:
    if text != ALL_PROGRAMS and not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"expected a number or '{ALL_PROGRAMS}', not '{text}'")
    return text
