"""`--version` and `--list-ops`."""

from __future__ import annotations

import importlib.metadata
import sys

from ...device.bindings.coverage import coverage
from ...device.wheel import ttnn_version
from ...reports.terminal import Terminal


def print_version() -> int:
    Terminal(sys.stdout).line(f"ttnn-validate {importlib.metadata.version('ttnn-validate')} (ttnn {ttnn_version()})")
    return 0


def print_ops() -> int:
    terminal = Terminal(sys.stdout)
    ops = coverage()
    rows = [(op.op, "yes" if op.covered else "no", op.reason or "") for op in ops]
    terminal.table(("op", "covered", "remark"), rows)
    terminal.line(f"{sum(op.covered for op in ops)} of {len(ops)} ops are covered")
    return 0
