"""`--debug`"""

from __future__ import annotations

import argparse
from typing import Any

from ..model.debugging import start_debug_log


class _StartDebugLog(argparse.Action):
    def __call__(self, *_: Any, **__: Any) -> None:
        start_debug_log()


def add_debug_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--debug", action=_StartDebugLog, nargs=0, help="log to standard error, and keep TT-NN's log")
